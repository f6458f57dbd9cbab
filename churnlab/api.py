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

from churnlab.data.dataset import Dataset
from churnlab.data.files.grid import File
from churnlab.data.origin import Reading
from churnlab.errors import InputError
from churnlab.evaluation.intervals import Interval
from churnlab.progress import Progress
from churnlab.record import Record
from churnlab.retention.plan import Brief
from churnlab.segments.catalogue import DEFAULT_METHOD, LARGEST_K, SEGMENT_METHODS
from churnlab.text import listed
from churnlab.value.assumptions import Assumptions, LeftWithin, ValueSource
from churnlab.workflows import campaigns, later, runs
from churnlab.workflows.customers import Customers, Model, open_model
from churnlab.workflows.given import Given
from churnlab.workflows.left_within import answered
from churnlab.workflows.planning import audience_of
from churnlab.workflows.scoring import score_table
from churnlab.workflows.segments import customer_segments
from churnlab.workflows.windows import window_of
from churnlab.workspace.records import SegmentRequest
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
        given = Given(files, reading, target, positives, exclude=_several(exclude), left_within=months)
        upload, dataset = given.read()
        dataset.schema.required_outcome()
        stored = given.store(workspace, upload, dataset)
    (request,) = runs.train_requests(stored, model, False, budget=budget, trials=trials, seed=seed)
    run = runs.train(workspace, request, progress, opened=dataset)
    judged = run.models[0].assessment
    covered = window_of(dataset.schema, stored.assumptions)
    window_days = covered.whole_days if covered else None
    return Trained(run.id, judged.test, judged.intervals, judged.beats_chance, window_days, dataset.as_of)


def score(run: str, data: Data, *, accept_changes: bool = False) -> pd.DataFrame:
    """A row for each customer, in input order, with the ID, the `probability`, the `value` and the `status`."""
    customers = _customers(open_model(Workspace(), run), data, accept_changes)
    return _indexed_like(data, customers.dataset, score_table(customers))


def segment(
    data: Data, *, k: int | None = None, method: str = DEFAULT_METHOD, columns: str | Sequence[str] = (), seed: int = 0
) -> pd.DataFrame:
    """The customers with their `Segment`. Without `k`, the best number from 2 to 9 is taken."""
    if method not in SEGMENT_METHODS:
        raise InputError(f"There is no method {listed([method])}. Choose one of {listed(SEGMENT_METHODS, most=20)}.")
    if k is not None and not 2 <= k <= LARGEST_K:
        raise InputError(f"k is {k}. Give a number of segments from 2 to {LARGEST_K}.")
    workspace = Workspace()
    with _files(workspace, data) as (files, reading):
        upload, dataset = (given := Given(files, reading)).read()
        chosen = runs.segment_columns(dataset.schema, _several(columns)) or None
        stored = given.store(workspace, upload, dataset)
    request = SegmentRequest(dataset=stored.id, roles=stored.roles, method=method, columns=chosen, seed=seed)
    run = runs.segment(workspace, request.replace(smallest_k=k, largest_k=k) if k else request, Progress())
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
    model = answered(open_model(Workspace(), run), months, Reading(), Progress())
    if value is not None:
        model = replace(model, given=model.assumptions.replace(source=ValueSource(constant=value, period="lifetime")))
    customers = model.own if data is None else _customers(model, data, accept_changes)
    brief = Brief(budget=spend, contact_cost=contact_cost, offer_cost=offer_cost)
    planned, made = campaigns.plan_or_campaign(audience_of(customers, model.assumptions), brief)
    if made is None and not planned.proposal.forecast.contacts:
        return campaigns.empty_list(planned, (), False)
    return campaigns.campaign_list(model.workspace, made or campaigns.make_campaign(planned), customers.dataset)


def _customers(model: Model, data: Data, accept_changes: bool) -> Customers:
    with _files(model.workspace, data) as (files, reading):
        customers = later.read_later(model, files, reading)
    if not accept_changes:
        later.check_trusted(customers)
    return customers


@contextmanager
def _files(workspace: Workspace, data: Data) -> Iterator[tuple[list[File], Reading]]:
    """A frame is read as the CSV file that it would make, with its index if that has a name."""
    if not isinstance(data, pd.DataFrame):
        paths = [Path(data)] if isinstance(data, str | PathLike) else [Path(one) for one in data]
        yield [File(path.name, path) for path in paths], Reading()
        return
    with workspace.scratch.place() as folder:
        data.to_csv(path := folder / "Customers.csv", index=any(data.index.names))
        yield [File(path.name, path)], Reading(encoding="utf-8", separator="comma", decimal="point")


def _indexed_like(data: Data, dataset: Dataset, result: pd.DataFrame) -> pd.DataFrame:
    """pandas matches rows by their index, so a column of the result can then be assigned to a sorted frame."""
    if isinstance(data, pd.DataFrame) and dataset.source.keeps_rows and _file_rows(dataset) == len(data):
        return result.set_axis(data.index[result.index].set_names([None] * data.index.nlevels))
    return result


def _file_rows(dataset: Dataset) -> int:
    return len(dataset.latest_rows) if dataset.source.built else dataset.rows


def _checked(record: R, **settings: object) -> R:
    """The record with these settings. A wrong one is an InputError, like any other mistake."""
    try:
        return record.replace(**settings)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]} cannot be {problem['input']!r}. {problem['msg']}.") from None


def _several(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
