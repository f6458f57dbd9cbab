"""What a rule that goes by the learned effects would have done, measured on the test rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from churnlab.campaigns.readouts.effect import Z_95, IntervalEstimate
from churnlab.record import Array
from churnlab.uplift.randomised_test import Measure

PER_CUSTOMERS = 1000
RULES = ("By effect", "By risk alone", "Everyone", "Nobody")

_CURVE_POINTS = 51
_FIFTHS = 5
# The standard errors that a difference must span to be found four times in five.
_Z_FOR_POWER = Z_95 + float(ndtri(0.8))
# Learning who differs takes about as many customers again as measuring it does.
_LEARNING_FACTOR = 2


class Prices(NamedTuple):
    """The `worth` of a customer kept or won, if known, and the `cost` of a contact."""

    worth: float | None = None
    cost: float = 0
    currency: str = ""

    def counts_money(self, measure: Measure) -> bool:
        """Return whether earnings are money. Otherwise they are counted in the outcome itself."""
        return self.cost > 0 if measure.is_amount else self.worth is not None

    def for_measure(self, measure: Measure) -> tuple[float, float]:
        """Return the worth and the cost for `HeldOut.earnings`. An amount is its own worth."""
        if measure.is_amount:
            return 1, self.cost
        return (1, 0) if self.worth is None else (self.worth, self.cost)


def mean_with_interval(scores: Array) -> IntervalEstimate:
    """Return the mean of some unbiased scores, with its 95% interval."""
    margin = Z_95 * scores.std() / np.sqrt(max(len(scores) - 1, 1))
    value = scores.mean()
    return IntervalEstimate(value=value, low=value - margin, high=value + margin)


@dataclass(frozen=True)
class HeldOut:
    """The test rows of a randomised test. The matrices have a column for each offer.

    Attributes
    ----------
    effects
        Each row's predicted effects, by fits to the development rows.
    ranking
        The same before shrinking, which orders the rows even where no difference was found.
    scores
        Unbiased scores of the true effects. They are NaN for an offer that a row could not get.
    risk
        Each row's predicted outcome without an offer.
    """

    effects: Array
    ranking: Array
    scores: Array
    risk: Array

    def __len__(self) -> int:
        return len(self.risk)

    def of_offer(self, position: int) -> "HeldOut":
        """Return the rows that could get one offer, with that offer's columns alone."""
        rows = np.flatnonzero(~np.isnan(self.scores[:, position]))
        cells = (rows, slice(position, position + 1))
        return HeldOut(
            self.effects[cells], self.ranking[cells], self.scores[cells], self.risk[rows]
        )

    def _of_best_offer(self, by: Array, values: Array) -> Array:
        """Return each row's value for the offer that is highest `by` some matrix."""
        best = np.where(np.isnan(self.scores), -np.inf, by).argmax(axis=1)
        return np.asarray(values[np.arange(len(self)), best])

    @cached_property
    def _best_first(self) -> Array:
        return np.argsort(-self.ranking[:, 0], kind="stable")

    @cached_property
    def _common_offer_scores(self) -> Array:
        """The scores if everyone got the offer that is predicted to be best on average."""
        averages = np.broadcast_to(self.effects.mean(axis=0), self.scores.shape)
        return self._of_best_offer(averages, self.scores)

    def qini_curve(self) -> pd.DataFrame:
        """Return the gain for each 1,000 customers, if a `share` of them is contacted.

        They are chosen by `effect`, with a band from `low` to `high`, by `risk`, or at `random`.
        This and `fifths` are for a single offer, as `of_offer` gives it.
        """
        scores = self.scores[self._best_first, 0]
        by_risk = self.scores[np.argsort(-self.risk, kind="stable"), 0]
        counts = np.linspace(0, len(self), _CURVE_POINTS).round().astype(int)

        def total(values: Array) -> Array:
            return np.append(0, values.cumsum())[counts]

        scale = PER_CUSTOMERS / len(self)
        gain = total(scores)
        margin = Z_95 * np.sqrt((total(scores**2) - gain**2 / len(self)).clip(0))
        share = counts / len(self)
        return pd.DataFrame(
            {
                "share": share,
                "effect": gain * scale,
                "low": (gain - margin) * scale,
                "high": (gain + margin) * scale,
                "risk": total(by_risk) * scale,
                "random": share * by_risk.sum() * scale,
            }
        )

    def fifths(self) -> pd.DataFrame:
        """Return each fifth's `predicted` effect, and the measured `value` from `low` to `high`."""
        scores = self.scores[:, 0]
        effects = self.effects[:, 0]
        return pd.DataFrame(
            {
                "fifth": number,
                "customers": len(rows),
                "predicted": effects[rows].mean(),
                **dict(mean_with_interval(scores[rows])),
            }
            for number, rows in enumerate(np.array_split(self._best_first, _FIFTHS), start=1)
        )

    def earnings(self, worth: float = 1, cost: float = 0) -> pd.DataFrame:
        """Return what each of the RULES would have earned for each 1,000 customers.

        The rule by effect contacts those whose effect times `worth` is above the `cost` of a
        contact. Risk alone contacts as many. Each has its `contacts`, and its `value` from `low` to
        `high`.
        """
        pays = self._of_best_offer(self.effects, self.effects) * worth > cost
        is_riskiest = np.zeros(len(self), dtype=bool)
        is_riskiest[np.argsort(-self.risk, kind="stable")[: pays.sum()]] = True
        everyone = np.ones(len(self), dtype=bool)
        plans = [
            (pays, self._of_best_offer(self.effects, self.scores)),
            (is_riskiest, self._common_offer_scores),
            (everyone, self._common_offer_scores),
            (~everyone, self._common_offer_scores),
        ]
        return pd.DataFrame(
            {
                "rule": rule,
                "contacts": is_contacted.mean() * PER_CUSTOMERS,
                **dict(mean_with_interval(is_contacted * (scores * worth - cost) * PER_CUSTOMERS)),
            }
            for rule, (is_contacted, scores) in zip(RULES, plans, strict=True)
        )


def detectable_difference(scores: Array) -> float:
    """Return the least difference between two halves' effects that a test would usually find.

    `scores` are the unbiased effect scores of all its rows, for one offer.
    """
    known = scores[~np.isnan(scores)]
    return float(_Z_FOR_POWER * 2 * known.std() * np.sqrt(_LEARNING_FACTOR / len(known)))
