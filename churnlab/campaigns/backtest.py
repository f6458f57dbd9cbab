"""What a plan's rule would have earned on the test rows, whose outcomes are known, beside three simpler rules."""

from typing import Literal

import numpy as np
import pandas as pd

from churnlab.campaigns.readouts.effect import Z_95
from churnlab.record import Array, Record
from churnlab.value.profit import OfferTerms

PER_CUSTOMERS = 1000
# With fewer chosen, one customer decides the result, and its interval is far too narrow.
_FEWEST_CHOSEN = 30
TargetingRule = Literal["plan", "risk", "random", "everyone"]


class RuleEarnings(Record):
    """For each PER customers. `margin` is half the width of the profit's 95% interval."""

    rule: TargetingRule
    contacts: float
    profit: float
    margin: float


class Backtest(Record):
    rows: int
    earned: tuple[RuleEarnings, ...]

    @property
    def has_enough_contacts(self) -> bool:
        return self.rows * self.earned[0].contacts / PER_CUSTOMERS >= _FEWEST_CHOSEN


def run_backtest(tested: pd.DataFrame, terms: OfferTerms, most_share: float) -> Backtest:
    """`tested` has `probability`, `offer_risk`, `worth`, `weight`, and what `happened` in the window.

    The budget reaches `most_share` of them. An outcome counts for more where an offer holds for longer than the window.
    """
    probability = tested["probability"].to_numpy()
    risk = tested["offer_risk"].to_numpy()
    worth = tested["worth"].to_numpy()
    weight = tested["weight"].to_numpy() / tested["weight"].sum()
    expected = terms.expected_profit(risk, worth)
    realised = terms.expected_profit(
        risk, worth, tested["happened"].to_numpy() * risk / probability
    )
    share = min(most_share, weight[expected > 0].sum())
    contacted: dict[TargetingRule, Array] = {
        "plan": _first(expected, weight, share),
        "risk": _first(probability, weight, share),
        "random": np.full(len(weight), share),
        "everyone": np.ones(len(weight)),
    }

    def earned(rule: TargetingRule) -> RuleEarnings:
        each = contacted[rule] * realised
        mean = weight @ each
        margin = Z_95 * np.linalg.norm(weight * (each - mean))
        return RuleEarnings(
            rule=rule,
            contacts=PER_CUSTOMERS * weight @ contacted[rule],
            profit=PER_CUSTOMERS * mean,
            margin=PER_CUSTOMERS * margin,
        )

    return Backtest(rows=len(tested), earned=tuple(map(earned, contacted)))


def _first(score: Array, weight: Array, share: float) -> Array:
    """How much of each row lies within the top `share`."""
    order, inside = np.argsort(-score, kind="stable"), np.empty(len(score))
    inside[order] = (1 - (weight[order].cumsum() - share) / weight[order]).clip(0, 1)
    return inside
