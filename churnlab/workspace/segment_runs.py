"""Which of a dataset's segment runs is the current one, and whether it still fits the dataset."""

from collections.abc import Iterable

from churnlab.data.schema import Schema
from churnlab.segments.rfm.columns import find_rfm_columns
from churnlab.workspace.files import read_undamaged
from churnlab.workspace.records.requests import SegmentRequest
from churnlab.workspace.records.runs import Run, SegmentRun
from churnlab.workspace.store import Workspace


def current_segment_run(runs: Iterable[Run]) -> SegmentRun | None:
    """Return the segment run to show, which is the newest that the analyst asked for directly.

    A run that only served to compare methods is taken if there is no other.
    """
    segment_runs = [run for run in runs if isinstance(run, SegmentRun)]
    segment_runs.sort(key=lambda run: run.created)
    asked_for = [run for run in segment_runs if not run.request.for_comparison]
    candidates = asked_for or segment_runs
    return candidates[-1] if candidates else None


def open_current_segment_run(workspace: Workspace, dataset_id: str) -> SegmentRun | None:
    """Return a dataset's `current_segment_run`, among those whose files are whole."""
    runs = workspace.runs(dataset_id)
    while (run := current_segment_run(runs)) and not read_undamaged(workspace.run, [run.id]):
        runs.remove(run)
    return run


def renewed_request(run: SegmentRun, roles: Schema) -> SegmentRequest | None:
    """Return the request that brings a run up to date with `roles`, or None if it is so already.

    It keeps the run's method, its numbers of segments, and those chosen columns that are in use.
    RFM groups give way to k-means if their columns are no longer in use.
    """
    if run.request.is_rfm and find_rfm_columns(roles) is None:
        return SegmentRequest(dataset=run.request.dataset, roles=roles)
    feature_names = {column.name for column in roles.features}
    columns = tuple(name for name in run.request.columns or () if name in feature_names)
    renewed = run.request.replace(
        roles=roles, columns=columns or None, preset="quick", for_comparison=False
    )
    return None if _inputs(renewed) == _inputs(run.request) else renewed


def _inputs(request: SegmentRequest) -> object:
    """Return what decides on which columns and customers the segments are found."""
    roles = request.roles
    return request.used_columns, roles.id_column, roles.period, roles.as_of
