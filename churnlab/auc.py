"""The area under the ROC curve (AUC), for every part of churnlab.

The AUC is the share of pairs, of one row with the outcome and one without, in which the first has
the higher score. A tie counts as half a pair. `_count_ordered_pairs` counts those pairs, and every
function here is built on it. None of them checks its input, because the checks are what makes
scikit-learn's `roc_auc_score` slow in a loop over columns or resamples.
"""

import numpy as np


def roc_auc(labels: np.ndarray, scores: np.ndarray) -> float:
    """Return the AUC of one score for each row.

    Parameters
    ----------
    labels
        1 for each row that has the outcome, and 0 for the others. Both must occur.
    scores
        A number for each row, and no NaN. Only their order matters.
    """
    positives = int(labels.sum())
    negatives = len(labels) - positives
    (mean_rank,) = _mean_positive_ranks(labels, np.asarray(scores)[None])
    # This is the rank-sum formula for the AUC.
    return float((mean_rank - (positives + 1) / 2) / negatives)


def auc_drops(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return how far the AUC of each of many sets of scores lies below that of the first set.

    Parameters
    ----------
    labels
        1 for each row that has the outcome, and 0 for the others. Both must occur.
    scores
        An array of shape (sets, rows). The first set is the reference.

    Returns
    -------
    np.ndarray
        One difference for each set after the first.
    """
    # This is the AUC plus a constant that depends on the labels alone, and so cancels out.
    shifted_aucs = _mean_positive_ranks(labels, scores) / (labels == 0).sum()
    return np.asarray(shifted_aucs[0] - shifted_aucs[1:])


def auc_from_counts(positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """Return the AUC of rows that are already grouped by score, and may be weighted.

    Parameters
    ----------
    positives, negatives
        The number, or total weight, of the rows with and without the outcome at each distinct
        score. The last axis runs from the lowest score to the highest. An axis before it can hold
        many weightings at once, such as bootstrap resamples.

    Returns
    -------
    np.ndarray
        One AUC for each weighting. It is 0 where one of the two outcomes has no weight.
    """
    all_pairs = positives.sum(axis=-1) * negatives.sum(axis=-1)
    ordered_pairs = _count_ordered_pairs(positives, negatives)
    return np.asarray(ordered_pairs / np.where(all_pairs == 0, np.inf, all_pairs))


def _count_ordered_pairs(positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """Count the pairs in which the row with the outcome scores higher: Mann and Whitney's U."""
    negatives_up_to = negatives.cumsum(axis=-1)
    higher_or_tied = np.einsum("...i,...i->...", positives, negatives_up_to)
    tied = np.einsum("...i,...i->...", positives, negatives)
    return np.asarray(higher_or_tied - tied / 2)


def _mean_positive_ranks(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the mean rank of the rows with the outcome, in each set of `scores`.

    An AUC from this rank can differ from `auc_from_counts` by a rounding error. That error decides
    the order of otherwise tied drivers, so a stored run is reproduced exactly only with the rank.
    """
    positive_count = int(labels.sum())
    ordered_pairs = _count_ordered_pairs(*_count_by_score(labels, scores))
    rank_sums = ordered_pairs + positive_count * (positive_count + 1) / 2
    return np.asarray(rank_sums / positive_count)


def _count_by_score(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Count the rows with and without the outcome at each distinct score, in each set of `scores`.

    Both results have the shape of `scores`, and run from the lowest score to the highest. A set
    with ties has fewer distinct scores than rows, so its counts are padded with zeros.
    """
    set_count, row_count = scores.shape
    order = scores.argsort(axis=1)
    sorted_scores = np.take_along_axis(scores, order, axis=1)
    # Each distinct score of each set gets a cell of its own, so that one bincount serves all sets.
    cell = np.zeros(scores.shape, np.intp)
    np.cumsum(sorted_scores[:, 1:] != sorted_scores[:, :-1], axis=1, out=cell[:, 1:])
    cell += row_count * np.arange(set_count)[:, None]
    rows = np.bincount(cell.ravel(), minlength=scores.size)
    positives = np.bincount(cell.ravel(), np.asarray(labels)[order].ravel(), minlength=scores.size)
    return positives.reshape(scores.shape), (rows - positives).reshape(scores.shape)
