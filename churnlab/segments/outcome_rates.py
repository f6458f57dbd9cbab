"""The segments' outcome rates: whether they really differ, and what they are in the population."""

import numpy as np
import scipy

from churnlab.record import Array
from churnlab.segments.solutions import SegmentSolution, SweepSummary
from churnlab.value.base_rate import shift_to_true_rate

_SIGNIFICANCE_LEVEL = 0.05


def outcome_rates_differ(segment: Array, labels: Array, k: int) -> bool:
    """Return whether a chi-squared test finds, at 5%, that the segments' outcome rates differ.

    Parameters
    ----------
    segment : ndarray of int
        Each row's segment, from 0 to `k - 1`.
    labels : ndarray of int
        Each row's outcome, 1 or 0. A row with a negative label has none, and is left out.
    k : int
        The number of segments.
    """
    is_labelled = labels >= 0
    # The contingency table has a row for each segment and a column for each label.
    cell = 2 * segment[is_labelled].astype(np.intp) + labels[is_labelled]
    counts = np.bincount(cell, minlength=2 * k).reshape(-1, 2)
    has_both_labels = counts.sum(axis=0).all()
    if not has_both_labels:
        return False
    filled_segments = counts[counts.any(axis=1)]
    return bool(scipy.stats.chi2_contingency(filled_segments).pvalue < _SIGNIFICANCE_LEVEL)


def with_outcome_rates(
    solution: SegmentSolution, segment: Array, labels: Array | None
) -> SegmentSolution:
    """Return a solution with the rates of another outcome, or without rates if there is none.

    `segment` and `labels` are as in `outcome_rates_differ`.
    """
    profiles = []
    for index, profile in enumerate(solution.profiles):
        rate = None
        if labels is not None:
            known_labels = labels[(segment == index) & (labels >= 0)]
            rate = float(known_labels.mean()) if len(known_labels) else None
        profiles.append(profile.replace(outcome_rate=rate))
    return solution.replace(profiles=profiles)


def without_outcome_agreement(sweep: SweepSummary) -> SweepSummary:
    """Return a sweep without Rand, Dice and F, which hold for the outcome of its day only."""
    solutions = []
    for solution in sweep.solutions:
        indices = solution.indices
        if indices is not None:
            indices = indices.replace(rand=None, dice=None, f_measure=None)
        solutions.append(solution.replace(indices=indices))
    return sweep.replace(solutions=solutions)


def with_true_rates(
    solution: SegmentSolution, file_rate: float, true_rate: float | None
) -> SegmentSolution:
    """Return a solution whose outcome rates are shifted from an oversampled file's to true ones."""
    profiles = []
    for profile in solution.profiles:
        rate = profile.outcome_rate
        if rate:
            rate = float(shift_to_true_rate(np.array(rate), file_rate, true_rate))
        profiles.append(profile.replace(outcome_rate=rate))
    return solution.replace(profiles=profiles)
