"""Check the arguments of the API's functions, and turn them into what the workflows take."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import TypeAlias, TypeVar

import pandas as pd
from pydantic import ValidationError

from churnlab.data.dataset import Dataset
from churnlab.data.files.formats.dataframe import write_dataframe
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.data.outcome import OutcomeKind
from churnlab.data.places import Place, fetch_files, parse_place
from churnlab.errors import InputError
from churnlab.explain.reason_choices import ReasonChoices
from churnlab.explain.typed_choices import with_typed_choices
from churnlab.record import Record
from churnlab.text import quote_names
from churnlab.value.assumptions import Assumptions, LeftWithin
from churnlab.workflows.scoring.customers import ScoringModel
from churnlab.workspace.store import Workspace

RecordT = TypeVar("RecordT", bound=Record)
Data: TypeAlias = (
    pd.DataFrame | Mapping[str, pd.DataFrame] | str | PathLike[str] | Sequence[str | PathLike[str]]
)
ReadSettings: TypeAlias = Mapping[str, object]


@contextmanager
def as_files(workspace: Workspace, data: Data, options: ReadOptions) -> Iterator[list[InputFile]]:
    """Offer the data as files. Those of DataFrames and databases last until the block ends."""
    if isinstance(data, pd.DataFrame):
        with workspace.scratch.reading_folder() as folder:
            yield [write_dataframe(data, folder)]
    elif isinstance(data, Mapping):
        with workspace.scratch.reading_folder() as folder:
            yield [write_dataframe(frame, folder, str(name)) for name, frame in data.items()]
    else:
        with workspace.scratch.reading_folder() as folder:
            yield fetch_files(places_of(data), options, folder)


def places_of(data: Data) -> tuple[Place, ...]:
    """Return the paths and the databases that the data names. DataFrames name none."""
    if isinstance(data, pd.DataFrame | Mapping):
        return ()
    return tuple(map(parse_place, [data] if isinstance(data, str | PathLike) else data))


def with_index_of(data: Data, dataset: Dataset, result: pd.DataFrame) -> pd.DataFrame:
    """Give a result the index of the DataFrame that it came from, if their rows correspond.

    pandas matches rows by their index, so a column of the result can then be assigned to the
    frame, however that is sorted.
    """
    if not isinstance(data, pd.DataFrame) or not dataset.source.keeps_file_rows:
        return result
    # A built dataset can hold several snapshots of one input row, so only the latest are counted.
    rows_read = len(dataset.latest_rows) if dataset.source.is_built else dataset.row_count
    if rows_read != len(data):
        return result
    # A named index is also a column of the result, and one name for both would be ambiguous.
    index = data.index[result.index].set_names([None] * data.index.nlevels)
    return result.set_axis(index)


def checked_read_options(read: ReadSettings | None, **keywords: object) -> ReadOptions:
    """Return the options in `read`. Keywords that are not None take the place of its entries."""
    given = {name: value for name, value in keywords.items() if value is not None}
    settings = {**(read or {}), **given}
    unknown_names = [str(name) for name in settings if name not in ReadOptions.model_fields]
    if unknown_names:
        raise InputError(
            f"read cannot hold {quote_names(unknown_names)}. "
            f"Choose from {quote_names(ReadOptions.model_fields, max_names=40)}."
        )
    return with_settings(ReadOptions(), **settings)


def checked_kind(kind: OutcomeKind | None) -> OutcomeKind | None:
    """Return the kind of outcome, or raise an InputError for any other word."""
    if kind not in (None, "loss", "gain"):
        raise InputError(f'kind cannot be {kind!r}. Give "loss" or "gain".')
    return kind


def checked_left_within(left_within: LeftWithin | None) -> LeftWithin | None:
    """Return the setting as it will be stored, or raise an InputError if it cannot be."""
    return with_settings(Assumptions(), left_within=left_within).left_within


def checked_reason_choices(
    model: ScoringModel, changeable: str | Sequence[str] | None, actions: Mapping[str, str] | None
) -> ReasonChoices | None:
    """Return the choices about reasons that these arguments give, or None without either."""
    if changeable is None and actions is None:
        return None
    if actions is not None:
        if not isinstance(actions, Mapping):
            raise InputError('actions must be a dict, such as {"Contract=Monthly": "Call them"}.')
        actions = {str(reason): text for reason, text in actions.items()}
    names = None if changeable is None else [str(name) for name in as_tuple(changeable)]
    return with_typed_choices(model.stored_dataset.reason_choices, model.dataset, names, actions)


def with_settings(record: RecordT, **settings: object) -> RecordT:
    """Return a record with these settings. A wrong one is an InputError, like any other mistake."""
    try:
        return record.replace(**settings)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"{problem['loc'][0]} cannot be {problem['input']!r}. {problem['msg']}."
        ) from None


def as_tuple(names: str | Sequence[str]) -> tuple[str, ...]:
    """Return one name, or several, as a tuple."""
    return (names,) if isinstance(names, str) else tuple(names)
