"""The customers of a table with a tenure as they are today, in the first file or a later one."""

import numpy as np

from churnlab.data.files.cells import to_numbers
from churnlab.data.inference.later_outcomes import later_column_labels
from churnlab.data.inference.outcome_values import outcome_values
from churnlab.data.origin import TenureInfo, TenureUnit
from churnlab.data.schema import find_name
from churnlab.data.sources.subscriptions.snapshots.layout import Snapshots, snapshot_table
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.window import MONTH_DAYS

MONTHS_PER_UNIT: dict[TenureUnit, float] = {
    "days": 1 / MONTH_DAYS,
    "weeks": 7 / MONTH_DAYS,
    "months": 1,
    "years": 12,
}
# A tenure of more than a hundred years is a placeholder or an error, and counts as unknown.
MAX_TENURE_MONTHS = 1200


def later_file_table(file: Table, info: TenureInfo) -> Table:
    """Return a later file's customers as snapshots of today. `info` is that of the first file."""
    tenure_column = find_name(file.cells, str(info.used.tenure))
    if tenure_column is None:
        raise InputError(
            f"The file lacks {quote_names([str(info.used.tenure)])}, which this run needs. Export "
            "it again."
        )
    statuses = statuses_from_flag(_later_labels(file, info))
    tenure = to_numbers(file.cells[tenure_column], file.decimal).to_numpy()
    today = snapshots_of_today(tenure, info)
    return snapshot_table(file, today, statuses, extra_cells={}, is_dated=False)


def snapshots_of_today(tenure: Array, info: TenureInfo) -> Snapshots:
    """Make a snapshot of each row, from its `tenure` in the file's own unit."""
    # If only completed units are counted, a customer is on average halfway through the next.
    units = tenure + 0.5 if info.rounded_down else tenure
    months = units * MONTHS_PER_UNIT[info.used.tenure_unit or "months"]
    is_plausible = (tenure >= 0) & (months <= MAX_TENURE_MONTHS)
    return Snapshots.of_today(
        row=np.arange(len(tenure)),
        day=0,
        tenure=np.where(is_plausible, months, np.nan),
        days_observed=np.full(len(tenure), np.nan),
    )


def statuses_from_flag(labels: Array) -> Array:
    """Return each customer's `Status`. One whose flag is unknown counts as active."""
    return np.where(labels == 1, Status.LEFT, Status.ACTIVE)


def _later_labels(file: Table, info: TenureInfo) -> Array:
    """Read a later file's flag. If the file lacks it, nobody has left."""
    flag_column = find_name(file.cells, info.flag.column)
    if not flag_column:
        return np.zeros(len(file.cells), dtype=int)
    cells = file.cells[flag_column]
    labels = later_column_labels(cells, info.flag, info.flag_values)
    if labels is None:
        raise InputError(
            f"{quote_names([flag_column])} holds {quote_names(outcome_values(cells))}, where the "
            f"first file has {quote_names(info.flag_values)}. Export it like that, or not at all."
        )
    return labels
