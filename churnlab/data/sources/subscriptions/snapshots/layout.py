"""The table of snapshots: its rows, its built columns and its schema.

It starts with a row for each customer as they are today. The rows of their past come after those.
Each row has the file's own columns, and the built ones that are named here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Self

import numpy as np
import pandas as pd

from churnlab.data.inference.outcome_values import MIN_ROWS_PER_CLASS, UNLABELLED
from churnlab.data.outcome import Outcome
from churnlab.data.schema import SNAPSHOT_DAY, Column, Role, Schema, SourceKind
from churnlab.data.sources.built import built_column, coded_cells, number_cells
from churnlab.data.sources.subscriptions.snapshots.renewals import renewal_cycles
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import format_count, unique_name

# The names of the built columns. They are stored, so they must not change.
TENURE_MONTHS = "Months since start"
TENURE_YEARS = "Whole years since start"
# The time to the next renewal, by the months that a contract lasts.
MONTHS_TO_RENEWAL = {12: "Months to anniversary", 24: "Months to two-year anniversary"}
LEFT_IN_WINDOW = "Left in the window"
# The label of the customer's `Status` in a row of today. It is empty in the rows of the past.
STATUS = "Snapshot status"
# These three hold the fields of `Snapshots` with the same names.
CUSTOMER = "Snapshot customer"
DAYS_OBSERVED = "Snapshot days seen"
ENDS_IN_LEAVING = "Snapshot ends in leaving"
# The built columns that count time, and so change even if the customer does not.
TIME_COLUMNS = (TENURE_MONTHS, TENURE_YEARS, *MONTHS_TO_RENEWAL.values())

# More snapshots than these add time and no accuracy, so a large business is sampled.
MAX_PAST_ROWS = 300_000
MAX_TEST_ROWS = 100_000

_TENURE_REASON = "Worked out for each snapshot"


@dataclass(frozen=True)
class Snapshots:
    """Customers at points in time. Each array has an entry for each snapshot.

    Attributes
    ----------
    row
        The row of the file that describes the customer at that point.
    customer
        The customer's number. With dates, it is also the position of their row of today. In a table
        with a tenure, copies of a row share one number.
    day
        The number of the snapshot's day. A table without dates has zeros.
    tenure
        The months for which they had been a customer without a break.
    days_observed
        The days from the snapshot until they left, or until the records end (where they are
        censored). In a row of today it is zero or less for one who has left, and otherwise NaN.
    ends_in_leaving
        In a row of the past, whether those days end with their leaving.
    label
        1 if they left within the window, 0 if not, and UNLABELLED if the window is not over.
    """

    row: Array
    customer: Array
    day: Array
    tenure: Array
    days_observed: Array
    ends_in_leaving: Array
    label: Array

    @classmethod
    def of_today(cls, row: Array, day: int, tenure: Array, days_observed: Array) -> Self:
        """Make one snapshot of each customer, in order, with an outcome that is not known yet."""
        count = len(row)
        return cls(
            row=row,
            customer=np.arange(count),
            day=np.full(count, day),
            tenure=tenure,
            days_observed=days_observed,
            ends_in_leaving=np.zeros(count, dtype=bool),
            label=np.full(count, UNLABELLED),
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join sets of snapshots, one after another."""
        names = [field.name for field in fields(cls)]
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return cls(**arrays)

    def __len__(self) -> int:
        return len(self.row)

    def count_customers_with(self, label: int) -> int:
        """Count the different customers who have a snapshot with this label."""
        return len(np.unique(self.customer[self.label == label]))

    @property
    def can_be_learned_from(self) -> bool:
        """Whether enough different customers are seen to leave, and enough to stay."""
        return min(self.count_customers_with(label) for label in (0, 1)) >= MIN_ROWS_PER_CLASS


def snapshot_table(
    file: Table,
    snapshots: Snapshots,
    statuses: Array,
    extra_cells: Mapping[str, pd.Series],
    is_dated: bool,
) -> Table:
    """Make the table with a row for each snapshot.

    Parameters
    ----------
    file
        The table whose rows the snapshots refer to.
    snapshots
        The snapshots of today, followed by those of the past.
    statuses
        Each customer's `Status` today.
    extra_cells
        Further columns, with a cell for each snapshot. They replace the file's of the same name.
    is_dated
        Whether the snapshots have days, and so get the column SNAPSHOT_DAY.

    Returns
    -------
    Table
        The file's columns, followed by the extra ones and the built ones.
    """
    # The code 0 is the empty cell of the rows of the past.
    status_codes = np.zeros(len(snapshots), dtype=np.int8)
    status_codes[: len(statuses)] = statuses + 1
    tenure = snapshots.tenure.round(1)

    built = {TENURE_MONTHS: number_cells(tenure), TENURE_YEARS: number_cells(tenure // 12)}
    for contract_months, name in MONTHS_TO_RENEWAL.items():
        built[name] = number_cells(contract_months - tenure % contract_months)
    # UNLABELLED is -1, so this turns the labels -1, 0 and 1 into the codes 0, 1 and 2.
    built[LEFT_IN_WINDOW] = coded_cells(snapshots.label - UNLABELLED, ["", "No", "Yes"])
    built[STATUS] = coded_cells(status_codes, ["", *(status.label for status in Status)])
    built[CUSTOMER] = pd.Series(snapshots.customer).astype("str")
    built[DAYS_OBSERVED] = number_cells(snapshots.days_observed.round())
    built[ENDS_IN_LEAVING] = coded_cells(snapshots.ends_in_leaving.astype(np.int8), ["No", "Yes"])
    if is_dated:
        day_codes, days = pd.factorize(snapshots.day)
        iso_dates = days.astype("datetime64[D]").astype(str).tolist()
        built[SNAPSHOT_DAY] = coded_cells(day_codes, iso_dates)

    cells = file.cells.take(snapshots.row).reset_index(drop=True)
    for name, values in {**extra_cells, **built}.items():
        cells[name] = values
    return replace(file, cells=cells, is_built=True)


def rename_reserved_columns(file: Table, extra_names: Sequence[str] = ()) -> Table:
    """Put a number behind each column that is named like a built one, as in churnlab's downloads.

    `extra_names` are those of the columns that the kind of source builds besides. If there is no
    such column, the very same table is returned.
    """
    # Only the names are needed, so any window will do.
    reserved = [column.name for column in _built_columns(window=1, is_dated=True)]
    taken = list(file.cells)
    new_names = {
        name: unique_name(name, taken) for name in (*reserved, *extra_names) if name in taken
    }
    if not new_names:
        return file
    return replace(file, cells=file.cells.rename(columns=new_names))


def snapshot_schema(
    kind: SourceKind,
    columns: Sequence[Column],
    id_column: str | None,
    window: int,
    as_of: date | None,
) -> Schema:
    """Return the schema of a table of snapshots, still without its outcome.

    `columns` are the file's and the extra ones. Only a source with dates has an `as_of`.
    """
    is_dated = as_of is not None
    return Schema(
        columns=(*columns, *_built_columns(window, is_dated)),
        id_column=id_column,
        period=(SNAPSHOT_DAY,) if is_dated else (),
        outcome_days=window,
        built_from=kind,
        as_of=as_of,
    )


def with_renewal_features(schema: Schema, development: Snapshots) -> Schema:
    """Make the time to a renewal a feature, if leaving peaks there.

    Only the `development` snapshots are looked at, so that the test has no say in the features.
    """
    is_labelled = development.label != UNLABELLED
    cycles = renewal_cycles(
        development.tenure[is_labelled],
        development.days_observed[is_labelled],
        development.ends_in_leaving[is_labelled],
    )
    if not cycles:
        return schema
    for months in cycles:
        reason = f"More customers leave after each {months} months, as when contracts renew"
        renewal = built_column(MONTHS_TO_RENEWAL[months], Role.NUMBER, reason, only_for="models")
        schema = schema.with_column(renewal)
    # Models then get whole years only. Given the exact tenure, trees would learn each renewal by
    # itself, and miss one that nobody has reached before.
    years = built_column(
        TENURE_YEARS, Role.NUMBER, _TENURE_REASON, label="Years as a customer", only_for="models"
    )
    exact_tenure = schema.column(TENURE_MONTHS).replace(only_for="segments")
    return schema.with_column(years).with_column(exact_tenure)


def with_leaving_as_outcome(schema: Schema, snapshots: Snapshots, advice: str) -> Schema:
    """Return the schema with its outcome or, if too few leave or too few stay, with the reason.

    That is no error, as the table can still be segmented. `advice` ends the reason.
    """
    if snapshots.can_be_learned_from:
        return schema.replace(outcome=Outcome(column=LEFT_IN_WINDOW, positive="Yes", kind="loss"))
    leavers = snapshots.count_customers_with(label=1)
    stayers = snapshots.count_customers_with(label=0)
    reason = (
        f"{format_count(leavers, 'customer')} can be seen to leave within a window of "
        f"{schema.outcome_days:.0f} days, and {stayers:,} to stay. A model needs at least "
        f"{MIN_ROWS_PER_CLASS} of each. {advice}"
    )
    return schema.replace(no_outcome=reason)


def _built_columns(window: int, is_dated: bool) -> list[Column]:
    """Describe the columns that `snapshot_table` builds."""
    outcome_meaning = f"An active customer leaves within {window} days"
    columns = [
        built_column(TENURE_MONTHS, Role.NUMBER, _TENURE_REASON, label="Months as a customer"),
        built_column(LEFT_IN_WINDOW, Role.TARGET, outcome_meaning, internal=True),
    ]
    bookkeeping = [TENURE_YEARS, *MONTHS_TO_RENEWAL.values()]
    bookkeeping += [STATUS, CUSTOMER, DAYS_OBSERVED, ENDS_IN_LEAVING]
    if is_dated:
        bookkeeping.append(SNAPSHOT_DAY)
    for name in bookkeeping:
        columns.append(built_column(name, Role.EXCLUDED, "Kept for the snapshots", internal=True))
    return columns
