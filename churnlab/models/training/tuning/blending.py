"""Greedy ensemble selection (Caruana and others, 2004), on held-out predictions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from churnlab.evaluation.metrics import log_loss
from churnlab.record import Array

_SLOTS = 10
# A new member costs time at every later step, so it must lower the loss by this share.
_WORTH_A_MEMBER = 2e-4


def choose_blend(labels: Array, predictions: Sequence[Array]) -> dict[int, float]:
    """Weights by position in `predictions`. The blend is never worse than the best one alone."""
    picks: list[int] = []
    total = np.zeros(len(labels))
    best_loss, best_picks = np.inf, picks
    for slot in range(1, _SLOTS + 1):
        losses = [log_loss(labels, (total + prediction) / slot) for prediction in predictions]
        costs = [
            loss * (1 + _WORTH_A_MEMBER * len({*picks, index})) for index, loss in enumerate(losses)
        ]
        pick = int(np.argmin(costs))
        picks, total = [*picks, pick], total + predictions[pick]
        if costs[pick] < best_loss:
            best_loss, best_picks = costs[pick], picks
    return {index: count / len(best_picks) for index, count in Counter(best_picks).most_common()}
