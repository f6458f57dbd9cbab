"""Build the table of snapshots from a table with a tenure, whose flag means "has ever left".

A customer with a tenure of ten months was a customer after one month, after two, and so on. Each of
those points is a snapshot, and only a leaver's last ones are followed by leaving.
"""

from dataclasses import replace

import numpy as np

from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import to_numbers
from churnlab.data.inference.outcome_values import UNLABELLED, outcome_values
from churnlab.data.inference.vocabulary import plain_words
from churnlab.data.origin import ReadOptions, TenureInfo, TenureUnit
from churnlab.data.sampling import sample_nested
from churnlab.data.schema import Column, Role, Schema
from churnlab.data.sources.built import BuiltTable
from churnlab.data.sources.subscriptions.snapshots.calendar import DEFAULT_WINDOW
from churnlab.data.sources.subscriptions.snapshots.hindsight import Lifetimes, exclude_hindsight
from churnlab.data.sources.subscriptions.snapshots.layout import (
    MAX_PAST_ROWS,
    Snapshots,
    snapshot_schema,
    snapshot_table,
    with_leaving_as_outcome,
    with_renewal_features,
)
from churnlab.data.sources.subscriptions.tenure.today import (
    MONTHS_PER_UNIT,
    snapshots_of_today,
    statuses_from_flag,
)
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import format_count, quote_names
from churnlab.window import MONTH_DAYS

# A tenure without a stated unit is taken to be in months if its highest value lies between these.
# A lower one may be in years and a higher one in days, so the analyst is asked.
_HIGHEST_IF_YEARS = 15
_HIGHEST_IF_MONTHS = 240
_ADVICE_IF_TOO_FEW = "Export more customers, or choose a longer window."


def build_tenure_table(dataset: Dataset, options: ReadOptions) -> BuiltTable:
    """Build snapshots of each customer at monthly points of their past tenure.

    Parameters
    ----------
    dataset
        The plain table, with its flag as the outcome.
    options
        The analyst's settings, which name the column with the tenure.

    Returns
    -------
    BuiltTable
        The table of snapshots. It has no dates, so customers are set aside for the test.

    Raises
    ------
    AmbiguousInputError
        If nothing says whether the tenure is in days, weeks, months or years.
    """
    flag = dataset.schema.required_outcome()
    tenure_column = dataset.schema.column(str(options.tenure))
    if flag.kind != "loss" or dataset.schema.outcome_days:
        raise InputError(
            "Only a flag that says who has left, once for each customer, can mean “at any time”."
        )
    customers = dataset.take(dataset.latest_rows)
    file = customers.table
    tenure = to_numbers(file.cells[tenure_column.name], file.decimal).to_numpy()
    tenure = np.where(np.isin(tenure, tenure_column.missing_numbers), np.nan, tenure)
    if not (tenure > 0).any():
        raise InputError(
            f"{quote_names([tenure_column.label])} holds no number above zero. Choose the column "
            "with the tenure."
        )

    unit = options.tenure_unit or find_tenure_unit(tenure_column, tenure)
    window = options.window or DEFAULT_WINDOW
    labels = customers.labels
    has_left = labels == 1
    info = TenureInfo(
        used=options.replace(tenure=tenure_column.name, tenure_unit=unit, window=window),
        flag=flag,
        flag_values=tuple(outcome_values(file.cells[flag.column])),
        # If someone left with a tenure of 0, a unit counts only once it is completed.
        rounded_down=bool((tenure[has_left] == 0).any() and _are_whole(np.nan_to_num(tenure))),
    )

    today = snapshots_of_today(tenure, info)
    usable_rows = np.flatnonzero((labels != UNLABELLED) & ~np.isnan(today.tenure))
    past = _take_past(usable_rows, tenure[usable_rows], has_left[usable_rows], info)
    snapshots = Snapshots.concatenate([today, past])
    # Copies of a customer keep one number, as in the plain table, so that no split parts them.
    copy_groups = dataset.customer_numbers[dataset.latest_rows]
    customer_of_row = np.unique(copy_groups, return_inverse=True)[1]
    snapshots = replace(snapshots, customer=customer_of_row[snapshots.row])
    statuses = statuses_from_flag(labels)
    table = snapshot_table(file, snapshots, statuses, extra_cells={}, is_dated=False)
    notes = (*file.notes, *_describe_tenure(info, unusable_count=len(labels) - len(usable_rows)))

    lifetimes = Lifetimes(usable_rows, today.tenure[usable_rows], has_left[usable_rows])
    columns = _assign_roles(dataset.schema, file, tenure_column.name, lifetimes)
    schema = snapshot_schema("tenure", columns, dataset.schema.id_column, window, as_of=None)
    schema = with_renewal_features(schema.replace(tests_latest=False), past)
    schema = with_leaving_as_outcome(schema, past, _ADVICE_IF_TOO_FEW)

    counts = {
        "customers": len(labels),
        "active": int((~has_left).sum()),
        "left": int(has_left.sum()),
    }
    return BuiltTable(replace(table, notes=notes), schema, {"tenure": info, "counts": counts})


def find_tenure_unit(column: Column, tenure: Array) -> TenureUnit:
    """Find what a tenure counts, from its column's name or unit, or from its size, or else ask."""
    words = f"{plain_words(column.name)} {column.unit}"
    for unit in MONTHS_PER_UNIT:
        if unit.removesuffix("s") in words:
            return unit
    if _HIGHEST_IF_YEARS < np.nanmax(tenure) <= _HIGHEST_IF_MONTHS:
        return "months"
    question = f"What does {quote_names([column.label])} count?"
    choices = {str(unit): unit.capitalize() for unit in MONTHS_PER_UNIT}
    raise AmbiguousInputError(question, "tenure_unit", choices)


def _take_past(rows: Array, tenure: Array, has_left: Array, info: TenureInfo) -> Snapshots:
    """Take a snapshot of each customer once a month, for as long as they were observed.

    A stayer's last windows are unfinished (censored). Dropping those and keeping the leavers' would
    overstate the risk. So such a window is labelled 0 with a probability equal to the share of it
    that was observed, and is otherwise unlabelled.
    """
    rng = np.random.default_rng(0)
    window = info.used.window or DEFAULT_WINDOW
    months_observed, first_tenure = _exact_months(tenure, has_left, info, rng)
    snapshot_counts = np.ceil(months_observed - first_tenure).clip(0).astype(int)
    drawn = sample_nested(snapshot_counts, MAX_PAST_ROWS, rng)
    customer = drawn.group

    # `item - group_start` counts each customer's snapshots from 0, and they lie a month apart.
    tenure_then = first_tenure[customer] + drawn.item - drawn.group_start
    days_observed = (months_observed[customer] - tenure_then) * MONTH_DAYS
    leaves = has_left[customer]
    is_labelled = leaves | (rng.random(len(customer)) < days_observed / window)
    return Snapshots(
        row=rows[customer],
        customer=rows[customer],
        day=np.zeros(len(customer), dtype=int),
        tenure=tenure_then,
        days_observed=days_observed,
        ends_in_leaving=leaves,
        label=np.where(is_labelled, leaves & (days_observed <= window), UNLABELLED),
    )


def _exact_months(
    tenure: Array, has_left: Array, info: TenureInfo, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return the months that each customer was observed for, and their first snapshot's tenure.

    The first snapshot is at a random point of the first month, or at 0 if the tenure counts the
    months that were paid for.
    """
    unit = info.used.tenure_unit or "months"
    is_rounded = _are_whole(tenure)
    if is_rounded and unit == "months" and not info.rounded_down:
        # These are the months that were paid for, and a leaver went during the last of them.
        return np.where(has_left, tenure - 0.5, tenure), np.zeros(len(tenure))
    if is_rounded:
        # The true tenure lies anywhere within the unit that was rounded away.
        fraction = rng.random(len(tenure))
        tenure = tenure + fraction if info.rounded_down else (tenure - fraction).clip(0)
    return tenure * MONTHS_PER_UNIT[unit], rng.random(len(tenure))


def _are_whole(numbers: Array) -> bool:
    return bool((numbers % 1 == 0).all())


def _assign_roles(
    schema: Schema, file: Table, tenure_column: str, lifetimes: Lifetimes
) -> list[Column]:
    """Exclude the tenure, the flag and all hindsight. Other roles that the analyst chose stay."""
    reasons = {
        tenure_column: "The tenure at the export, which is worked back for each snapshot",
        schema.required_outcome().column: "Says who has left at some time",
    }
    columns = []
    for column in schema.columns:
        if column.name in reasons:
            column = column.reassigned(Role.EXCLUDED, reasons[column.name], fixed=True)
        elif column.from_events:
            reason = "As of one day, which cannot be worked back to an earlier point of tenure"
            column = column.reassigned(Role.EXCLUDED, reason, fixed=True)
        elif column.dates:
            # A snapshot has no day from which the days since a date could be counted.
            column = column.replace(role=Role.DATE, dates=None)
        columns.append(column)
    checked_columns = exclude_hindsight(file, columns, lifetimes)
    return [
        column if column.chosen_by_user else checked
        for column, checked in zip(columns, checked_columns, strict=True)
    ]


def _describe_tenure(info: TenureInfo, unusable_count: int) -> list[str]:
    used = info.used
    notes = [
        f"{quote_names([info.flag.column])} says who has left at some time, and "
        f"{quote_names([str(used.tenure)])} after how many {used.tenure_unit}. Models learn who "
        f"leaves within {used.window} days from each customer at monthly points of their tenure, "
        "and are tested on customers set aside."
    ]
    if unusable_count:
        count = format_count(unusable_count, "customer")
        notes.append(f"{count} without a tenure or an outcome: scored, but never trained on.")
    return notes
