"""churnlab from Python. docs/python.md has examples. Runs and campaigns are stored where the dashboard shows them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TypeAlias, TypeVar

import pandas as pd
from pydantic import ValidationError

from churnlab.campaigns.plan import CampaignSettings
from churnlab.data.dataset import Dataset
from churnlab.data.files.formats.base import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError
from churnlab.evaluation.intervals import Interval
from churnlab.progress import Progress
from churnlab.record import Record
from churnlab.segments.catalogue import DEFAULT_SEGMENT_METHOD, MAX_SEGMENTS, SEGMENT_METHODS
from churnlab.text import quote_names
from churnlab.value.assumptions import AmountSource, Assumptions, LeftWithin
from churnlab.value.outcome_window import window_of
from churnlab.workflows.campaigns import contact_list
from churnlab.workflows.campaigns.audience import build_audience
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.scoring import later_files
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel, open_model
from churnlab.workflows.scoring.left_within import model_for_left_within
from churnlab.workflows.scoring.scores import score_table
from churnlab.workflows.scoring.segments import customer_segments
from churnlab.workflows.training import runs
from churnlab.workspace.records.datasets import SegmentRequest
from churnlab.workspace.store import Workspace

__all__ = ["Trained", "campaign", "score", "segment", "train"]

R = TypeVar("R", bound=Record)
Data: TypeAlias = pd.DataFrame | str | PathLike[str] | Sequence[str | PathLike[str]]


@dataclass(frozen=True)
class Trained:
    """The stored `run`'s ID, and its `metrics` on the test rows with their 95% `intervals`.

    Its probabilities cover `window_days` from the day `as_of`. Either is None where it is not known.
    """

    run: str
    metrics: dict[str, float]
    intervals: dict[str, Interval]
    beats_chance: bool
    window_days: int | None
    as_of: date | None


def train(
    data: Data,
    *,
    target: str | None = None,
    positive: object = None,
    exclude: str | Sequence[str] = (),
    model: str = "auto",
    budget: float | None = None,
    trials: int | None = None,
    seed: int = 0,
    left_within: LeftWithin | None = None,
    start: str | None = None,
    end: str | None = None,
    as_of: date | str | None = None,
    window: int | None = None,
) -> Trained:
    """Tune and test a model, as `churnlab train` does."""
    workspace, progress = Workspace(), Progress()
    with _files(workspace, data) as (files, reading):
        reading = _checked(reading, start_column=start, end_column=end, as_of=as_of, window=window)
        positives = () if positive is None else (str(positive),)
        months = _checked(Assumptions(), left_within=left_within).left_within
        given = DatasetSpec(
            files, reading, target, positives, exclude=_several(exclude), left_within=months
        )
        upload, dataset = given.read()
        dataset.schema.required_outcome()
        stored = given.store(workspace, upload, dataset)
    (request,) = runs.train_requests(stored, model, False, budget=budget, trials=trials, seed=seed)
    run = runs.run_training(workspace, request, progress, dataset=dataset)
    judged = run.models[0].assessment
    covered = window_of(dataset.schema, stored.assumptions)
    window_days = covered.whole_days if covered else None
    return Trained(
        run.id, judged.test, judged.intervals, judged.beats_chance, window_days, dataset.as_of
    )


def score(run: str, data: Data, *, accept_changes: bool = False) -> pd.DataFrame:
    """A row for each customer, in input order, with the ID, the `probability`, the `value` and the `status`."""
    customers = _customers(open_model(Workspace(), run), data, accept_changes)
    return _indexed_like(data, customers.dataset, score_table(customers))


def segment(
    data: Data,
    *,
    k: int | None = None,
    method: str = DEFAULT_SEGMENT_METHOD,
    columns: str | Sequence[str] = (),
    seed: int = 0,
) -> pd.DataFrame:
    """The customers with their `Segment`. Without `k`, the best number from 2 to 9 is taken."""
    if method not in SEGMENT_METHODS:
        raise InputError(
            f"There is no method {quote_names([method])}. Choose one of {quote_names(SEGMENT_METHODS, max_names=20)}."
        )
    if k is not None and not 2 <= k <= MAX_SEGMENTS:
        raise InputError(f"k is {k}. Give a number of segments from 2 to {MAX_SEGMENTS}.")
    workspace = Workspace()
    with _files(workspace, data) as (files, reading):
        upload, dataset = (given := DatasetSpec(files, reading)).read()
        chosen = runs.segment_columns(dataset.schema, _several(columns)) or None
        stored = given.store(workspace, upload, dataset)
    request = SegmentRequest(
        dataset=stored.id, roles=stored.roles, method=method, columns=chosen, seed=seed
    )
    run = runs.run_segmentation(
        workspace, request.replace(smallest_k=k, largest_k=k) if k else request, Progress()
    )
    return _indexed_like(data, dataset, customer_segments(workspace, run, dataset))


def campaign(
    run: str,
    data: Data | None = None,
    *,
    spend: float | None = None,
    contact_cost: float | None = None,
    offer_cost: float | None = None,
    value: float | None = None,
    left_within: LeftWithin | None = None,
    accept_changes: bool = False,
) -> pd.DataFrame:
    """The contacts, best first. A control group is held back. `value` is a lifetime amount for every customer."""
    months = _checked(Assumptions(), left_within=left_within).left_within
    model = model_for_left_within(open_model(Workspace(), run), months, ReadOptions(), Progress())
    if value is not None:
        model = replace(
            model,
            assumptions_override=model.assumptions.replace(
                source=AmountSource(constant=value, period="lifetime")
            ),
        )
    customers = (
        model.training_customers if data is None else _customers(model, data, accept_changes)
    )
    brief = CampaignSettings(budget=spend, contact_cost=contact_cost, offer_cost=offer_cost)
    planned, made = contact_list.plan_or_find_campaign(
        build_audience(customers, model.assumptions), brief
    )
    if made is None and not planned.proposal.forecast.contacts:
        return contact_list.empty_list(planned, (), False)
    return contact_list.campaign_list(
        model.workspace, made or contact_list.make_campaign(planned), customers.dataset
    )


def _customers(model: ScoringModel, data: Data, accept_changes: bool) -> ScoredCustomers:
    with _files(model.workspace, data) as (files, reading):
        customers = later_files.read_later_customers(model, files, reading)
    if not accept_changes:
        later_files.check_drift_accepted(customers)
    return customers


@contextmanager
def _files(workspace: Workspace, data: Data) -> Iterator[tuple[list[InputFile], ReadOptions]]:
    """A frame is read as the CSV file that it would make, with its index if that has a name."""
    if not isinstance(data, pd.DataFrame):
        paths = [Path(data)] if isinstance(data, str | PathLike) else [Path(one) for one in data]
        yield [InputFile(path.name, path) for path in paths], ReadOptions()
        return
    with workspace.scratch.temporary_folder() as folder:
        data.to_csv(path := folder / "Customers.csv", index=any(data.index.names))
        yield (
            [InputFile(path.name, path)],
            ReadOptions(encoding="utf-8", separator="comma", decimal="point"),
        )


def _indexed_like(data: Data, dataset: Dataset, result: pd.DataFrame) -> pd.DataFrame:
    """pandas matches rows by their index, so a column of the result can then be assigned to a sorted frame."""
    if (
        isinstance(data, pd.DataFrame)
        and dataset.source.keeps_file_rows
        and _file_rows(dataset) == len(data)
    ):
        return result.set_axis(data.index[result.index].set_names([None] * data.index.nlevels))
    return result


def _file_rows(dataset: Dataset) -> int:
    return len(dataset.latest_rows) if dataset.source.is_built else dataset.row_count


def _checked(record: R, **settings: object) -> R:
    """The record with these settings. A wrong one is an InputError, like any other mistake."""
    try:
        return record.replace(**settings)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"{problem['loc'][0]} cannot be {problem['input']!r}. {problem['msg']}."
        ) from None


def _several(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
