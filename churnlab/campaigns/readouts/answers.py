"""What a readout has to ask about a file, and the analyst's answers."""

from collections.abc import Collection, Sequence
from typing import Literal

import pandas as pd

from churnlab.data.files.cells import value_key, value_keys
from churnlab.data.files.formats.base import InputFile
from churnlab.data.inference.outcome_values import could_be_outcome, outcome_values, to_labels
from churnlab.data.intake import read_customer_list
from churnlab.data.origin import NO_COLUMN, ReadOptions
from churnlab.data.schema import ANY_DATE, Outcome, OutcomeKind
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.workspace.records.datasets import AbsentOutcome
from churnlab.workspace.store import Workspace


class ReadoutAnswers(ReadOptions):
    """`target` is NO_COLUMN where being in the file is the outcome. `arm`, `treated` and `control` describe a test."""

    id_column: str | None = None
    target: str | None = None
    positive: str | None = None
    kind: OutcomeKind | None = None
    missing: AbsentOutcome | None = None
    empty: Literal["no", "unknown"] | None = None
    arm: str | None = None
    treated: str | None = None
    control: str | None = None

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(**{name: getattr(self, name) for name in ReadOptions.model_fields})


def read_outcome_table(
    workspace: Workspace, files: Sequence[InputFile], answers: ReadoutAnswers
) -> Table:
    with workspace.scratch.temporary_folder() as scratch:
        return read_customer_list(files, answers, scratch)


def few_valued(table: Table, but: Collection[str | None]) -> dict[str, str]:
    """The columns that could hold an outcome or an arm, as choices."""
    usable = (
        name
        for name, cells in table.cells.items()
        if could_be_outcome(cells) or cells.nunique() == 1
    )
    return {name: name for name in usable if name not in but}


def ask_labels(cells: pd.Series, answers: ReadoutAnswers, meaning: str) -> Array:
    """A column that holds one value is filled in only for those who have the outcome."""
    values = outcome_values(cells)
    if not values:
        raise InputError(
            f"{quote_names([str(cells.name)])} is empty in every row. Give a file that has the outcomes."
        )
    positive = ANY_DATE if values == [ANY_DATE] else answers.positive
    if positive is None:
        choices = {value: value for value in values} | (
            {NO_COLUMN: "None does"} if len(values) == 1 else {}
        )
        raise AmbiguousInputError(
            f"Which value of {quote_names([str(cells.name)])} {meaning}?", "positive", choices
        )
    if (
        positive not in (ANY_DATE, NO_COLUMN)
        and not (value_keys(cells) == value_key(positive)).any()
    ):
        raise InputError(
            f"{quote_names([str(cells.name)])} never holds {quote_names([positive])}. Choose one of {quote_names(values)}."
        )
    only = len(values) == 1 and positive != NO_COLUMN
    return to_labels(
        cells, Outcome(column=str(cells.name), positive=positive, kind="loss", empty_is_no=only)
    )


def check_arms(labels: Array, control: Array) -> None:
    if not ((labels[control] >= 0).any() and (labels[~control] >= 0).any()):
        raise InputError(
            "The file has no outcome for the contacts, or none for the controls. It must cover both."
        )
