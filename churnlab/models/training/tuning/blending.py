"""The weights of a blend: greedy ensemble selection (Caruana and others, 2004)."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from churnlab.evaluation.metrics import log_loss
from churnlab.record import Array

_MAX_PICKS = 10
# Each member costs time at every later step, so it must lower the loss by this share.
_PENALTY_PER_MEMBER = 2e-4


def choose_blend(labels: Array, predictions: Sequence[Array]) -> dict[int, float]:
    """Choose the weighted mean of some predictions with the lowest log loss, penalised by size.

    The prediction that helps most is picked, ten times over, and may be one that was picked before.
    The best of those ten blends wins, so it is never worse than the best prediction alone.

    Parameters
    ----------
    labels
        The rows' 0/1 outcomes.
    predictions
        Each candidate's out-of-fold probabilities for those rows.

    Returns
    -------
    dict
        The members' weights by their position in `predictions`, the heaviest first.
    """
    picks: list[int] = []
    sum_of_picks = np.zeros(len(labels))
    best_picks: list[int] = []
    best_cost = np.inf
    for pick_count in range(1, _MAX_PICKS + 1):
        costs = []
        for index, prediction in enumerate(predictions):
            loss = log_loss(labels, (sum_of_picks + prediction) / pick_count)
            member_count = len({*picks, index})
            costs.append(loss * (1 + _PENALTY_PER_MEMBER * member_count))
        pick = int(np.argmin(costs))
        picks.append(pick)
        sum_of_picks += predictions[pick]
        if costs[pick] < best_cost:
            best_cost = costs[pick]
            best_picks = list(picks)
    return {index: count / len(best_picks) for index, count in Counter(best_picks).most_common()}
