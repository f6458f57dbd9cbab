"""Which model leads, which are tied with it, and which are on the Pareto front."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from churnlab.evaluation.assessment import Assessment
from churnlab.evaluation.intervals import percentile_interval
from churnlab.record import Array

Verdict = Literal["recommended", "tied", "behind", "ahead"]


@dataclass(frozen=True)
class ModelStanding:
    index: int
    verdict: Verdict


def rank_models(
    assessments: Sequence[Assessment], ranked_last: Collection[int] = ()
) -> list[ModelStanding]:
    """Best first by validation log loss, with the `barred` positions last. Test rows only say who is tied."""
    order = sorted(
        range(len(assessments)),
        key=lambda i: (i in ranked_last, assessments[i].validation["log_loss"]),
    )
    standings = []
    for index in order:
        low, high = percentile_interval(
            np.subtract(assessments[index].auc_draws, assessments[order[0]].auc_draws)
        )
        verdict: Verdict = "ahead" if low > 0 else "behind" if high < 0 else "tied"
        standings.append(ModelStanding(index, "recommended" if index == order[0] else verdict))
    return standings


def pareto_front(costs: Array) -> Array:
    """Mark the rows of a two-column array that no other row beats on one cost while matching on the other."""
    distinct, inverse = np.unique(costs, axis=0, return_inverse=True)
    best_before = np.minimum.accumulate(np.append(np.inf, distinct[:-1, 1]))
    return np.asarray((distinct[:, 1] < best_before)[inverse])
