"""A table whose flag means “has left at some time”, as each customer at monthly points of their past tenure."""

from dataclasses import replace

import numpy as np

from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import to_numbers
from churnlab.data.inference.infer_schema import CHOSEN
from churnlab.data.inference.outcome_values import UNLABELLED, outcome_values
from churnlab.data.inference.vocabulary import plain_words
from churnlab.data.origin import ReadOptions, TenureInfo, TenureUnit
from churnlab.data.schema import Column, Role
from churnlab.data.sources.built import BuiltTable
from churnlab.data.sources.subscriptions.snapshots.calendar import USUAL_WINDOW
from churnlab.data.sources.subscriptions.snapshots.hindsight import Lifetimes, without_hindsight
from churnlab.data.sources.subscriptions.snapshots.layout import (
    MOST_PAST_ROWS,
    Snapshots,
    snapshot_schema,
    snapshot_table,
    with_leaving,
    with_renewals,
)
from churnlab.data.sources.subscriptions.tenure.today import MONTHS_IN, as_of_today, statuses_of
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import format_count, quote_names
from churnlab.window import MONTH_DAYS

_ADVICE = "Export more customers, or choose a longer window."


def build_tenure_table(dataset: Dataset, reading: ReadOptions) -> BuiltTable:
    """`dataset` is the table with its flag as the outcome, and `reading` names its tenure column."""
    outcome = dataset.schema.required_outcome()
    column = dataset.schema.column(str(reading.tenure))
    if outcome.kind != "loss" or dataset.schema.outcome_days:
        raise InputError(
            "Only a flag that says who has left, once for each customer, can mean “at any time”."
        )
    customers = dataset.take(dataset.latest_rows)
    file = customers.table
    counts = to_numbers(file.cells[column.name], file.decimal).to_numpy()
    if not (counts > 0).any():
        raise InputError(
            f"{quote_names([column.label])} holds no number above zero. Choose the column with the tenure."
        )
    unit = reading.tenure_unit or _unit(column, counts)
    labels = customers.labels
    window = reading.window or USUAL_WINDOW
    facts = TenureInfo(
        used=reading.replace(tenure=column.name, tenure_unit=unit, window=window),
        flag=outcome,
        flag_values=tuple(outcome_values(file.cells[outcome.column])),
        rounded_down=bool(
            (counts[labels == 1] == 0).any() and (np.nan_to_num(counts) % 1 == 0).all()
        ),
    )
    today = as_of_today(counts, facts)
    known = np.flatnonzero((labels != UNLABELLED) & ~np.isnan(today.tenure))
    left = labels[known] == 1
    past = _past(counts[known], left, known, facts)
    # Copies of a customer stay together, as they do in the table itself.
    copies = dataset.customer_codes[dataset.latest_rows]
    snapshots = Snapshots.stacked([today, past])
    snapshots = replace(
        snapshots, customer=np.unique(copies, return_inverse=True)[1][snapshots.customer]
    )
    table = snapshot_table(file, snapshots, statuses_of(labels), {}, dated=False)
    columns = _columns(dataset, file, column, Lifetimes(known, today.tenure[known], left))
    schema = snapshot_schema("tenure", columns, dataset.schema.id_column, window, None).replace(
        tests_latest=False
    )
    notes = [*file.notes, *_about(facts, len(labels) - len(known))]
    totals = {
        "customers": len(labels),
        "active": int((labels != 1).sum()),
        "left": int((labels == 1).sum()),
    }
    facts_of_upload = {"tenure": facts, "counts": totals}
    return BuiltTable(
        replace(table, notes=tuple(notes)),
        with_leaving(with_renewals(schema, past), past, _ADVICE),
        facts_of_upload,
    )


def _unit(column: Column, counts: Array) -> TenureUnit:
    words = f"{plain_words(column.name)} {column.unit}"
    for unit in MONTHS_IN:
        if unit.removesuffix("s") in words:
            return unit
    # A bare “Tenure” that stays this low may be years, and one that goes this high may be days.
    if 15 < np.nanmax(counts) <= 240:
        return "months"
    choices = {str(unit): unit.capitalize() for unit in MONTHS_IN}
    raise AmbiguousInputError(
        f"What does {quote_names([column.label])} count?", "tenure_unit", choices
    )


def _past(counts: Array, left: Array, rows: Array, facts: TenureInfo) -> Snapshots:
    """Each customer once a month, for as long as they were seen.

    A stayer's last windows are unfinished. Dropping them and keeping the leavers' would overstate the risk, so such a
    window counts as one without leaving with the chance that is the share of it which was seen.
    """
    rng = np.random.default_rng(0)
    window = facts.used.window or USUAL_WINDOW
    months, first_point = _months_seen(counts, left, facts, rng)
    points = np.ceil(months - first_point).clip(0).astype(int)
    total = int(points.sum())
    drawn = np.sort(rng.choice(total, min(total, MOST_PAST_ROWS), replace=False))
    ends = np.cumsum(points)
    who = np.searchsorted(ends, drawn, side="right")
    tenure = first_point[who] + drawn - (ends - points)[who]
    days_seen = (months[who] - tenure) * MONTH_DAYS
    counted_in = left[who] | (rng.random(len(who)) < days_seen / window)
    label = np.where(counted_in, left[who] & (days_seen <= window), UNLABELLED)
    return Snapshots(
        rows[who], rows[who], np.zeros(len(who), dtype=int), tenure, days_seen, left[who], label
    )


def _months_seen(
    counts: Array, left: Array, facts: TenureInfo, rng: np.random.Generator
) -> tuple[Array, Array]:
    """How many months each customer was seen for, and the tenure at their first snapshot."""
    unit = facts.used.tenure_unit or "months"
    whole = bool((counts % 1 == 0).all())
    if whole and unit == "months" and not facts.rounded_down:
        # Whole months that were paid for: a leaver went during the last of them.
        return counts - 0.5 * left, np.zeros(len(counts))
    if whole:
        within = rng.random(len(counts))
        counts = counts + within if facts.rounded_down else (counts - within).clip(0)
    return counts * MONTHS_IN[unit], rng.random(len(counts))


def _columns(dataset: Dataset, file: Table, tenure: Column, lifetimes: Lifetimes) -> list[Column]:
    """The table's columns. The roles that the analyst chose stay."""
    reasons = {
        tenure.name: "The tenure at the export, which is worked back for each snapshot",
        dataset.schema.required_outcome().column: "Says who has left at some time",
    }
    columns = []
    for own in dataset.schema.columns:
        if own.name in reasons:
            own = own.replace(role=Role.EXCLUDED, reason=reasons[own.name], leak=None, fixed=True)
        elif own.dates:
            own = own.replace(role=Role.DATE, dates=None)
        columns.append(own)
    judged = without_hindsight(file, columns, lifetimes)
    return [
        own if own.reason == CHOSEN else checked
        for own, checked in zip(columns, judged, strict=True)
    ]


def _about(facts: TenureInfo, unknown: int) -> list[str]:
    notes = [
        f"{quote_names([facts.flag.column])} says who has left at some time, and {quote_names([str(facts.used.tenure)])} after "
        f"how many {facts.used.tenure_unit}. Models learn who leaves within {facts.used.window} days from each "
        "customer at monthly points of their tenure, and are tested on customers set aside."
    ]
    if unknown:
        notes.append(
            f"{format_count(unknown, 'customer')} without a tenure or an outcome: scored, but never trained on."
        )
    return notes
