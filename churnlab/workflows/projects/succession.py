"""Check that an export can follow a project's earlier ones."""

from datetime import date

import numpy as np

from churnlab.data.dataset import Dataset
from churnlab.data.matching import NO_MATCH, look_up_ids
from churnlab.errors import InputError
from churnlab.text import format_count, format_date
from churnlab.value.assumptions import Assumptions
from churnlab.value.outcome_window import needs_left_within, window_of
from churnlab.workflows.datasets.exports import StoredExport
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workspace.store import Workspace

# Chance alone could keep fewer old leavers than this in a flag.
_MIN_OLD_LEAVERS = 10


def check_not_before(day: date | None, earlier: StoredExport) -> None:
    """Refuse an export whose `day` lies before that of the last one, if both are known."""
    if day and earlier.has_known_day and day < earlier.day:
        raise InputError(
            f"The newest data ends on {format_date(day)}, and the project has data up to "
            f"{format_date(earlier.day)}. Check that the export is complete. If the last one was "
            "wrong, delete it in the dashboard."
        )


def check_flag_moves_on(workspace: Workspace, spec: DatasetSpec, dataset: Dataset) -> None:
    """Refuse to learn from a flag for a fixed period that still marks the leavers before it.

    A CRM's status does that. Its rate would grow with every export, and the forecasts with it.
    """
    earlier = spec.earlier
    if earlier is None or dataset.ids is None or not needs_left_within(dataset.schema):
        return
    # A period that is named for this export is the analyst's own word on it.
    left_within = None if spec.left_within else earlier.assumptions.left_within
    window = window_of(dataset.schema, Assumptions(left_within=left_within))
    if window is None or earlier.roles.outcome != dataset.schema.outcome:
        return
    first = Dataset(workspace.table(earlier.id), earlier.roles)
    if first.ids is None:
        return
    day = dataset.table.as_of or dataset.as_of or date.today()
    share_due_to_go = min((day - earlier.day).days / window.whole_days, 1)
    leavers = first.ids[first.labels == 1].dropna()
    found = look_up_ids(leavers, dataset.ids[dataset.labels == 1].dropna())
    kept = int(np.count_nonzero(found != NO_MATCH))
    due_to_go = share_due_to_go * len(leavers)
    if due_to_go >= _MIN_OLD_LEAVERS and len(leavers) - kept < due_to_go / 2:
        raise InputError(
            f"The flag still marks {format_count(kept, 'customer')} who had left by "
            f"{format_date(earlier.day)}, so it covers more than {window.whole_days} days. Leave "
            "out those who left before that period, or export the dates of leaving."
        )
