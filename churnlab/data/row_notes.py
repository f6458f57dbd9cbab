"""What a sceptical reader should know about a dataset's rows, in plain words."""

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.periods import latest_testable_period
from churnlab.record import Array
from churnlab.text import format_count, lower_first, quote_names

_COMPARED_ROWS = 2000


def describe_rows(dataset: Dataset) -> list[str]:
    if dataset.source.is_built:
        return []
    unlabelled = int((dataset.labels == UNLABELLED).sum()) if dataset.schema.outcome else 0
    notes = [
        f"{format_count(unlabelled, 'row')} without an outcome: scored, but never trained on."
    ] * bool(unlabelled)
    return notes + list(
        filter(
            None, [describe_periods(dataset) or describe_copies(dataset, dataset.customer_codes)]
        )
    )


def describe_built_test(dataset: Dataset) -> str:
    schema = dataset.schema
    outcome = f"The outcome: {lower_first(schema.column(schema.required_outcome().column).reason)}."
    if dataset.source.is_dated and schema.tests_latest and schema.as_of:
        return f"{outcome} The test is the latest window, and the model learned only from the time before it."
    if dataset.source.projection == "hazard":
        return f"{outcome} A customer counts once for each of their snapshots."
    return outcome


def describe_periods(dataset: Dataset) -> str | None:
    ranks = dataset.period_ranks
    if ranks is None:
        return None
    note = f"The rows follow {format_count(dataset.customer_count, 'customer')} through {ranks.max() + 1:,} periods."
    if dataset.schema.outcome is None:
        return note
    if dataset.schema.outcome_days is None:
        note += " The outcome is marked in many rows of each leaver, so it says who leaves at some time, not when."
    latest = latest_testable_period(dataset.labels, ranks)
    name = " ".join(
        dataset.table.cells[list(dataset.schema.period)].iloc[int((ranks == latest).argmax())]
    )
    which = "the latest" if latest == ranks.max() else "the latest with both outcomes"
    return f"{note} Models learn from earlier periods of other customers, and are tested on {which}, {quote_names([name])}."


def describe_copies(dataset: Dataset, customer: Array) -> str | None:
    """`customer` has a number for each row, which copies share."""
    copied = np.bincount(customer)[customer] > 1
    if not copied.any():
        return None
    note = f"{copied.sum():,} rows look alike, in {format_count(len(np.unique(customer[copied])), 'group')}"
    if repeats := int(dataset.table.cells[copied].duplicated().sum()):
        note += f"; {repeats:,} are exact repeats of an earlier row"
    elif (
        copied.sum() <= _COMPARED_ROWS
        and 0 < len(differs := _differing(dataset, customer, copied)) <= 6
    ):
        note += f": they differ only in {quote_names(differs)}"
    if dataset.schema.outcome and copied[dataset.labels == 1].mean() > 0.5:
        people = len(np.unique(customer[dataset.labels == 1]))
        note += f". The {(dataset.labels == 1).sum():,} {dataset.schema.outcome.words.people} are only {people:,} people"
    return f"{note}. None is removed. A group stays on one side of the test, or a model could recognise its rows."


def _differing(dataset: Dataset, customer: Array, copied: Array) -> list[str]:
    """The labels of the columns in which copies of one customer differ."""
    rows = np.flatnonzero(copied)
    rows = rows[np.argsort(customer[rows], kind="stable")]
    same_customer, cells = np.diff(customer[rows]) == 0, dataset.table.cells.iloc[rows]
    return [
        c.label
        for c in dataset.schema.columns
        if np.diff(pd.factorize(cells[c.name])[0])[same_customer].any()
    ]
