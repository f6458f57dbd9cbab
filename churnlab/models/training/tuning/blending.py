"""The weights of a blend: greedy ensemble selection (Caruana and others, 2004)."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from churnlab.record import Array

_MAX_PICKS = 10
# Each member costs time at every later step, so it must lower the loss by this share.
_PENALTY_PER_MEMBER = 2e-4
# This keeps the logarithm finite where a prediction is sure and wrong.
_MIN_CHANCE = 1e-15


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
    # The chance that a blend gives to the true outcome is the blend of its members' chances.
    chances = np.abs(1 - labels - np.array(predictions)).clip(_MIN_CHANCE).astype(np.float32)
    picks: list[int] = []
    sum_of_picks = np.zeros(len(labels), np.float32)
    best_picks: list[int] = []
    best_cost = np.inf
    for pick_count in range(1, _MAX_PICKS + 1):
        losses = -np.log((sum_of_picks + chances) / pick_count).mean(axis=1, dtype=float)
        member_counts = np.array([len({*picks, index}) for index in range(len(chances))])
        costs = losses * (1 + _PENALTY_PER_MEMBER * member_counts)
        pick = int(np.argmin(costs))
        picks.append(pick)
        sum_of_picks += chances[pick]
        if costs[pick] < best_cost:
            best_cost = costs[pick]
            best_picks = list(picks)
    return {index: count / len(best_picks) for index, count in Counter(best_picks).most_common()}
