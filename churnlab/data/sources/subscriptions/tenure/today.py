"""The customers of a table with a tenure as they are today, in the first file and in any later one."""

import numpy as np

from churnlab.data.files.cells import to_numbers
from churnlab.data.inference.later_outcomes import later_column_labels
from churnlab.data.inference.outcome_values import UNLABELLED, outcome_values
from churnlab.data.origin import TenureInfo, TenureUnit
from churnlab.data.schema import find_name
from churnlab.data.sources.subscriptions.snapshots.layout import Snapshots, snapshot_table
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.window import MONTH_DAYS

MONTHS_IN: dict[TenureUnit, float] = {
    "days": 1 / MONTH_DAYS,
    "weeks": 7 / MONTH_DAYS,
    "months": 1,
    "years": 12,
}
_LONGEST_MONTHS = 1200


def todays_table(file: Table, facts: TenureInfo) -> Table:
    """A later file's customers as they are now. Without the flag, they count as active."""
    name = find_name(file.cells, str(facts.used.tenure))
    if name is None:
        raise InputError(
            f"The file lacks {quote_names([str(facts.used.tenure)])}, which this run needs. Export it again."
        )
    labels = np.zeros(len(file.cells), dtype=int)
    if flag := find_name(file.cells, facts.flag.column):
        read = later_column_labels(file.cells[flag], facts.flag, facts.flag_values)
        if read is None:
            raise InputError(
                f"{quote_names([flag])} holds {quote_names(outcome_values(file.cells[flag]))}, where the first file has "
                f"{quote_names(facts.flag_values)}. Export it like that, or not at all."
            )
        labels = read
    today = as_of_today(to_numbers(file.cells[name], file.decimal).to_numpy(), facts)
    return snapshot_table(file, today, statuses_of(labels), {}, dated=False)


def statuses_of(labels: Array) -> Array:
    return np.where(labels == 1, Status.LEFT, Status.ACTIVE)


def as_of_today(counts: Array, facts: TenureInfo) -> Snapshots:
    months = (counts + 0.5 * facts.rounded_down) * MONTHS_IN[facts.used.tenure_unit or "months"]
    rows = np.arange(len(counts))
    return Snapshots(
        row=rows,
        customer=rows,
        day=np.zeros(len(rows), dtype=int),
        tenure=np.where((counts >= 0) & (months <= _LONGEST_MONTHS), months, np.nan),
        days_seen=np.full(len(rows), np.nan),
        leaves=np.zeros(len(rows), dtype=bool),
        label=np.full(len(rows), UNLABELLED),
    )
