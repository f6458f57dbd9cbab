"""Word what a sceptical reader should know about a dataset's rows: its periods and its copies."""

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.periods import latest_testable_period
from churnlab.record import Array
from churnlab.text import format_count, lower_first, quote_names

# A note names the columns in which copies differ only up to this many copies, and columns.
_MAX_COMPARED_ROWS = 2000
_MAX_NAMED_COLUMNS = 6


def describe_rows(dataset: Dataset) -> list[str]:
    """Return the notes on an uploaded table's rows. A built table comes with notes of its own."""
    if dataset.source.is_built:
        return []
    notes = []
    if dataset.schema.outcome:
        unlabelled_rows = int((dataset.labels == UNLABELLED).sum())
        if unlabelled_rows:
            rows = format_count(unlabelled_rows, "row")
            notes.append(f"{rows} without an outcome: scored, but never trained on.")
    # With periods, a customer's several rows are not copies.
    if note := describe_periods(dataset) or describe_copies(dataset, dataset.customer_numbers):
        notes.append(note)
    return notes


def describe_built_test(dataset: Dataset) -> str:
    """Say what the outcome of a built table means, and what its models are tested on."""
    schema = dataset.schema
    outcome_column = schema.column(schema.required_outcome().column)
    note = f"The outcome: {lower_first(outcome_column.reason)}."
    if dataset.source.is_dated and schema.tests_latest and schema.as_of:
        note += (
            " The test is the latest window, and the model learned only from the time before it."
        )
    elif dataset.source.projection == "hazard":
        note += " A customer counts once for each of their snapshots."
    return note


def describe_periods(dataset: Dataset) -> str | None:
    """Say how many periods the rows span, and which one is the test. None without periods."""
    schema = dataset.schema
    ranks = dataset.period_ranks
    if ranks is None:
        return None
    customers = format_count(dataset.customer_count, "customer")
    note = f"The rows follow {customers} through {ranks.max() + 1:,} periods."
    if schema.outcome is None:
        return note
    if schema.outcome_days is None:
        note += (
            " The outcome is marked in many rows of each leaver, so it says who leaves at some "
            "time, not when."
        )

    test_period = latest_testable_period(dataset.labels, ranks)
    first_test_row = int((ranks == test_period).argmax())
    period_name = " ".join(dataset.table.cells[list(schema.period)].iloc[first_test_row])
    which = "the latest" if test_period == ranks.max() else "the latest with both outcomes"
    return (
        f"{note} Models learn from earlier periods of other customers, and are tested on {which}, "
        f"{quote_names([period_name])}."
    )


def describe_copies(dataset: Dataset, customer_of_row: Array) -> str | None:
    """Say how many rows are copies of one another, and how they are handled. None without any.

    `customer_of_row` has a number for each row, which copies share.
    """
    is_copy = np.bincount(customer_of_row)[customer_of_row] > 1
    if not is_copy.any():
        return None
    group_count = len(np.unique(customer_of_row[is_copy]))
    ids = dataset.ids
    if ids is not None and ids[is_copy].notna().all() and ids[is_copy].nunique() == group_count:
        likeness = "share their ID with another"
    else:
        likeness = "look alike"
    note = f"{is_copy.sum():,} rows {likeness}, in {format_count(group_count, 'group')}"

    if exact_repeats := int(dataset.table.cells[is_copy].duplicated().sum()):
        note += f"; {exact_repeats:,} are exact repeats of an earlier row"
    elif is_copy.sum() <= _MAX_COMPARED_ROWS:
        differing = _differing_columns(dataset, customer_of_row, is_copy)
        if 0 < len(differing) <= _MAX_NAMED_COLUMNS:
            note += f": they differ only in {quote_names(differing)}"

    if outcome := dataset.schema.outcome:
        is_positive = dataset.labels == 1
        # Where most positive rows are copies, the file was probably oversampled.
        if is_copy[is_positive].mean() > 0.5:
            people = len(np.unique(customer_of_row[is_positive]))
            note += f". The {is_positive.sum():,} {outcome.words.people} are only {people:,} people"
    return (
        f"{note}. None is removed. Copies are tested together or not at all, so that a model "
        "cannot pass its test by remembering them."
    )


def _differing_columns(dataset: Dataset, customer_of_row: Array, is_copy: Array) -> list[str]:
    """Return the labels of the columns in which copies of one customer differ."""
    # Sorting puts each copy right after another row of the same customer.
    rows = np.flatnonzero(is_copy)
    rows = rows[np.argsort(customer_of_row[rows], kind="stable")]
    follows_same_customer = np.diff(customer_of_row[rows]) == 0
    cells = dataset.table.cells.iloc[rows]

    labels = []
    for column in dataset.schema.columns:
        codes, _ = pd.factorize(cells[column.name])
        if np.diff(codes)[follows_same_customer].any():
            labels.append(column.label)
    return labels
