"""Carry the names that an analyst gave to segments over to a new search of the same customers."""

import numpy as np

from churnlab.record import Array
from churnlab.segments.solutions import SweepSummary, SweepTables

# Two segments are the same if they share this much of the customers who are in either (Jaccard's
# index). Above a half, no segment can match two others.
_MIN_OVERLAP = 0.75


def with_given_names(
    sweep: SweepSummary, tables: SweepTables, earlier: SweepSummary, earlier_tables: SweepTables
) -> SweepSummary:
    """Return `sweep` with the analyst's name on each segment that she has named in `earlier`.

    Segments are matched at the same number of segments, by their customers and not their letters.
    """
    for k in sorted(set(sweep.ks) & set(earlier.ks)):
        if not earlier.solution(k).given_names or f"segment_{k}" not in earlier_tables.members:
            continue
        overlaps = _overlaps(earlier_tables.segments(k), tables.segments(k), k)
        for earlier_index, index in np.argwhere(overlaps >= _MIN_OVERLAP):
            if name := earlier.solution(k).profiles[earlier_index].given_name:
                sweep = sweep.with_segment_name(k, index, name)
    return sweep


def _overlaps(first: Array, second: Array, k: int) -> Array:
    """Return Jaccard's index of each segment of `first`, in rows, with each one of `second`."""
    shared = np.bincount(first.astype(np.intp) * k + second, minlength=k * k).reshape(k, k)
    in_either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    # An RFM group may be empty in both.
    return np.asarray(shared / np.maximum(in_either, 1))
