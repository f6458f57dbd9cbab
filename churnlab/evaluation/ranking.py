"""Which model leads, which are tied with it, and which are on the Pareto front."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from churnlab.evaluation.assessment import Assessment
from churnlab.evaluation.intervals import PERCENTILES
from churnlab.record import Array

RankVerdict = Literal["recommended", "tied", "behind", "ahead"]


@dataclass(frozen=True)
class ModelStanding:
    """One model's place in a ranking.

    Attributes
    ----------
    index
        The model's position among the assessments that were ranked.
    verdict
        The leader is "recommended". Another model is "ahead" of it or "behind" it if the 95%
        interval of their difference in test AUC excludes zero, and otherwise "tied".
    """

    index: int
    verdict: RankVerdict


def rank_models(
    assessments: Sequence[Assessment], ranked_last: Collection[int] = ()
) -> list[ModelStanding]:
    """Order models by their validation log loss. The test rows only say which are tied.

    Parameters
    ----------
    assessments
        The models' figures. All must come from one split.
    ranked_last
        The positions of models that come after all others, whatever their loss.

    Returns
    -------
    list of ModelStanding
        One for each model, the best first.
    """
    if not assessments:
        return []

    def sort_key(index: int) -> tuple[bool, float]:
        return index in ranked_last, assessments[index].validation["log_loss"]

    leader, *others = sorted(range(len(assessments)), key=sort_key)
    standings = [ModelStanding(leader, "recommended")]
    if others:
        draws = np.array([assessments[index].auc_draws for index in others])
        lows, highs = np.percentile(draws - assessments[leader].auc_draws, PERCENTILES, axis=1)
        standings += map(ModelStanding, others, map(_verdict, lows, highs))
    return standings


def pareto_front(costs: Array) -> Array:
    """Mark the rows that no other row beats on one cost while at least matching on the other.

    Parameters
    ----------
    costs
        An array of shape (rows, 2), in which lower is better.

    Returns
    -------
    Array
        True for each row on the front.
    """
    # Sorted by the first cost, a point is on the front if its second cost is the lowest so far.
    points, point_of_row = np.unique(costs, axis=0, return_inverse=True)
    second_cost = points[:, 1]
    lowest_before = np.minimum.accumulate(np.append(np.inf, second_cost[:-1]))
    return np.asarray((second_cost < lowest_before)[point_of_row])


def _verdict(low: float, high: float) -> RankVerdict:
    """Judge the interval of a model's test AUC less the leader's."""
    if low > 0:
        return "ahead"
    if high < 0:
        return "behind"
    return "tied"
