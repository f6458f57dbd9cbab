"""The table of snapshots: a row for each customer as they are today, and then the rows of their past."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Self

import numpy as np
import pandas as pd

from churnlab.data.inference.outcome_values import MIN_ROWS_PER_CLASS, UNLABELLED
from churnlab.data.schema import SNAPSHOT_DAY, Column, Outcome, Role, Schema, SourceKind
from churnlab.data.sources.built import as_text, coded, column
from churnlab.data.sources.subscriptions.snapshots.renewals import renewal_cycles
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import format_count, unique_name

TENURE_MONTHS = "Months since start"
YEARS = "Whole years since start"
# By the months that a contract lasts.
RENEWALS = {12: "Months to anniversary", 24: "Months to two-year anniversary"}
MONTHLY_AMOUNT = "Monthly amount"
DAYS_TO_INVOICE = "Days to next invoice"
DAYS_OVERDUE = "Days overdue"
LEFT_IN_WINDOW = "Left in the window"
STATUS = "Snapshot status"
CUSTOMER = "Snapshot customer"
DAYS_OBSERVED = "Snapshot days seen"
ENDS_IN_LEAVING = "Snapshot ends in leaving"

# More snapshots than this add time and no accuracy, so a large business is sampled.
MOST_PAST_ROWS = 300_000
MOST_TEST_ROWS = 100_000


@dataclass(frozen=True)
class Snapshots:
    """Customers at points in time. Every array has an entry for each snapshot.

    Attributes
    ----------
    row
        The row of the file that describes the customer at that point.
    customer
        The customer's number, which is also the position of their row of today.
    day
        The day of the snapshot, counted from 1970. A table without dates has zeros.
    tenure
        The months for which they had been a customer without a break.
    days_seen
        The days from the snapshot until they left, or until the records end. For one who has left it is negative.
    leaves
        Whether those days end with their leaving.
    label
        1 if they left within the window, 0 if not, and UNLABELLED if the window is not over.
    """

    row: Array
    customer: Array
    day: Array
    tenure: Array
    days_seen: Array
    leaves: Array
    label: Array

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        return cls(
            *(
                np.concatenate([getattr(part, field.name) for part in parts])
                for field in fields(cls)
            )
        )

    @property
    def leavers(self) -> int:
        """The number of different customers who leave within a window."""
        return len(np.unique(self.customer[self.label == 1]))


def snapshot_table(
    file: Table, snapshots: Snapshots, statuses: Array, added: Mapping[str, pd.Series], dated: bool
) -> Table:
    """The file's columns for each snapshot, with the columns that are worked out.

    `statuses` has an entry for each customer, whose rows of today come first. `added` has further columns, with a cell
    for each snapshot. They replace the file's columns of the same name.
    """
    status = np.zeros(len(snapshots.row), dtype=np.int8)
    status[: len(statuses)] = statuses + 1
    tenure = snapshots.tenure.round(1)
    built = {
        TENURE_MONTHS: as_text(tenure),
        YEARS: as_text(tenure // 12),
        **{name: as_text(months - tenure % months) for months, name in RENEWALS.items()},
        LEFT_IN_WINDOW: coded(snapshots.label - UNLABELLED, ["", "No", "Yes"]),
        STATUS: coded(status, ["", *(one.label for one in Status)]),
        CUSTOMER: pd.Series(snapshots.customer).astype("str"),
        DAYS_OBSERVED: as_text(snapshots.days_seen.round()),
        ENDS_IN_LEAVING: coded(snapshots.leaves.astype(np.int8), ["No", "Yes"]),
    }
    if dated:
        position, days = pd.factorize(snapshots.day)
        built[SNAPSHOT_DAY] = coded(position, days.astype("datetime64[D]").astype(str).tolist())
    cells = file.cells.take(snapshots.row).reset_index(drop=True)
    for name, values in {**added, **built}.items():
        cells[name] = values
    return replace(file, cells=cells, is_built=True)


def rename_reserved_columns(file: Table) -> Table:
    """The file, with a number behind any column that has the name of a built one, as one of our downloads has."""
    built = [own.name for own in _built_columns(1, dated=True)]
    clashes = {name: unique_name(name, list(file.cells)) for name in built if name in file.cells}
    return replace(file, cells=file.cells.rename(columns=clashes)) if clashes else file


def snapshot_schema(
    kind: SourceKind,
    columns: Sequence[Column],
    id_column: str | None,
    window: int,
    as_of: date | None,
) -> Schema:
    """The schema of a table of snapshots, still without its outcome. Only a dated source has an `as_of`."""
    dated = as_of is not None
    return Schema(
        columns=(*columns, *_built_columns(window, dated)),
        id_column=id_column,
        period=(SNAPSHOT_DAY,) if dated else (),
        outcome_days=window,
        built_from=kind,
        as_of=as_of,
    )


def with_renewals(schema: Schema, learned: Snapshots) -> Schema:
    """The schema with the time to a renewal as a feature, if leaving peaks there in the snapshots that are learned."""
    known = learned.label != UNLABELLED
    for months in renewal_cycles(
        learned.tenure[known], learned.days_seen[known], learned.leaves[known]
    ):
        reason = f"More customers leave after each {months} months, as when contracts renew"
        schema = schema.with_column(
            column(RENEWALS[months], Role.NUMBER, reason, only_for="models")
        )
        # Given the exact tenure, trees learn each renewal by itself, and miss one that nobody has reached before.
        years = column(
            YEARS,
            Role.NUMBER,
            "Worked out for each snapshot",
            label="Years as a customer",
            only_for="models",
        )
        schema = schema.with_column(years).with_column(
            schema.column(TENURE_MONTHS).replace(only_for="segments")
        )
    return schema


def with_leaving(schema: Schema, past: Snapshots, advice: str) -> Schema:
    """The schema with leaving as its outcome. Too few leavers leave a table that can still be segmented."""
    stayers = len(np.unique(past.customer[past.label == 0]))
    if min(past.leavers, stayers) >= MIN_ROWS_PER_CLASS:
        return schema.replace(outcome=Outcome(column=LEFT_IN_WINDOW, positive="Yes", kind="loss"))
    seen = f"{format_count(past.leavers, 'customer')} can be seen to leave within a window of {schema.outcome_days:.0f} days"
    needed = f"A model needs at least {MIN_ROWS_PER_CLASS} of each"
    return schema.replace(no_outcome=f"{seen}, and {stayers:,} to stay. {needed}. {advice}")


def _built_columns(window: int, dated: bool) -> list[Column]:
    columns = [
        column(
            TENURE_MONTHS, Role.NUMBER, "Worked out for each snapshot", label="Months as a customer"
        ),
        column(
            LEFT_IN_WINDOW,
            Role.TARGET,
            f"An active customer leaves within {window} days",
            internal=True,
        ),
    ]
    bookkeeping = [YEARS, *RENEWALS.values(), STATUS, CUSTOMER, DAYS_OBSERVED, ENDS_IN_LEAVING]
    if dated:
        bookkeeping.append(SNAPSHOT_DAY)
    return columns + [
        column(name, Role.EXCLUDED, "Kept for the snapshots", internal=True) for name in bookkeeping
    ]
