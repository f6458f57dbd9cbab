"""A randomised test: each customer's traits, arm and outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.campaigns.readouts.effect import IntervalEstimate, compare_arms, compare_means
from churnlab.errors import InputError
from churnlab.record import Array, Record
from churnlab.text import format_count, format_money, format_points, quote_names

CONTROL = 0
# An arm needs this many customers, and a yes or no this many of each answer in all.
MIN_ARM_SIZE = 30
_MIN_OUTCOMES = 20


class Measure(Record):
    """What a test's outcome is.

    Attributes
    ----------
    label
        Its name for people, such as "Visit".
    is_loss
        Whether more of it is bad for the business, as of leaving.
    is_amount
        Whether it is an amount, such as spend, and not a yes or a no.
    """

    label: str
    is_loss: bool
    is_amount: bool = False

    @property
    def sign(self) -> int:
        """What turns a change in the outcome into an effect."""
        return -1 if self.is_loss else 1

    @property
    def effect_name(self) -> str:
        """What an effect is, such as "rise in the “Visit” rate"."""
        change = "fall" if self.is_loss else "rise"
        label = quote_names([self.label])
        return (
            f"{change} in {label} per customer"
            if self.is_amount
            else f"{change} in the {label} rate"
        )

    @property
    def gain_name(self) -> str:
        """What the effects of several customers add up to."""
        if self.is_amount:
            return f"{'less' if self.is_loss else 'extra'} {quote_names([self.label])}"
        return "customers kept" if self.is_loss else "customers won"

    @property
    def score_rule(self) -> str:
        """What to call the rule that goes by the predicted outcome, and not by the effect."""
        return "By risk alone" if self.is_loss else "By score alone"

    def format(self, effect: float) -> str:
        """Write an effect with its sign: in percentage points, or as an amount."""
        if not self.is_amount:
            return format_points(effect)
        return f"{'+' if effect > 0 else ''}{format_money(effect, '')}"

    def format_with_unit(self, effect: float) -> str:
        """Write an effect such as "+3.2 points". An amount has no unit of its own."""
        return self.format(effect) if self.is_amount else f"{self.format(effect)} points"


class ArmSummary(Record):
    """One arm's result, on all of its rows.

    Attributes
    ----------
    name, customers
        The arm's name and its size.
    mean
        Its rate of the outcome, or its mean amount.
    difference
        That less the control group's, with its 95% interval. The control group has none.
    """

    name: str
    customers: int
    mean: float
    difference: IntervalEstimate | None = None


@dataclass(frozen=True)
class RandomisedTest:
    """A test's customers. Each array has an entry for each.

    Attributes
    ----------
    features
        Their typed columns from before the offer.
    arm, arm_names
        The position of each one's arm among the names, where CONTROL is first.
    propensity
        The chance that each had of being put into each arm, with a column for each. It differs
        between the campaigns of a pooled test.
    outcome, measure
        Their outcome as 1 or 0 or as an amount, and what it is.
    customer
        A number from 0, which the rows of one customer share.
    """

    features: pd.DataFrame
    arm: Array
    arm_names: tuple[str, ...]
    propensity: Array
    outcome: Array
    measure: Measure
    customer: Array

    @property
    def offers(self) -> range:
        """The positions of all arms but the control group."""
        return range(1, len(self.arm_names))

    def is_compared(self, offer: int) -> Array:
        """Return, for each row, whether it got this offer, or is a control who could have."""
        return np.asarray(np.isin(self.arm, (CONTROL, offer)) & (self.propensity[:, offer] > 0))

    def effect_scores(self, baseline: Array) -> Array:
        """Return an unbiased score of each row's effect, with a column for each offer.

        These are inverse propensity scores. The `baseline` is a prediction of the outcome that did
        not see the row, and only takes noise away. A row that could not get an offer has NaN.
        """
        weight = np.divide(
            np.eye(len(self.arm_names))[self.arm],
            self.propensity,
            out=np.full(self.propensity.shape, np.nan),
            where=self.propensity > 0,
        )
        residual = self.measure.sign * (self.outcome - baseline)
        return np.asarray(residual[:, None] * (weight[:, 1:] - weight[:, :1]))

    def summaries(self) -> tuple[ArmSummary, ...]:
        """Return each arm's mean outcome, and each offer's difference from the control group."""
        return tuple(
            ArmSummary(
                name=name,
                customers=int((self.arm == arm).sum()),
                mean=float(self.outcome[self.arm == arm].mean()),
                difference=None if arm == CONTROL else self._difference(arm),
            )
            for arm, name in enumerate(self.arm_names)
        )

    def _difference(self, offer: int) -> IntervalEstimate:
        """Compare an offer with the control group within each campaign, and weigh those by size."""
        rows = np.flatnonzero(self.is_compared(offer))
        chances = pd.DataFrame(self.propensity[rows][:, [CONTROL, offer]])
        parts = []
        for positions in chances.groupby([0, 1]).indices.values():
            outcome = self.outcome[rows[positions]]
            is_control = self.arm[rows[positions]] == CONTROL
            if is_control.all() or not is_control.any():
                continue
            if self.measure.is_amount:
                difference = compare_means(outcome, is_control).difference
            else:
                difference = compare_arms(outcome, is_control, self.measure.is_loss).difference
            parts.append((len(positions), difference.value, difference.low, difference.high))
        sizes, values, lows, highs = np.array(parts).T
        shares = sizes / sizes.sum()
        value = float(shares @ values)
        below = np.linalg.norm(shares * (values - lows))
        above = np.linalg.norm(shares * (highs - values))
        return IntervalEstimate(value=value, low=value - below, high=value + above)


def arm_shares(arm: Array, arm_count: int) -> Array:
    """Return the propensities of one test, in which everyone had the same chance of each arm."""
    return np.tile(np.bincount(arm, minlength=arm_count) / len(arm), (len(arm), 1))


def check_size(test: RandomisedTest) -> None:
    """Raise InputError if an arm has only a handful of customers, or the outcome hardly varies."""
    for name, size in zip(
        test.arm_names, np.bincount(test.arm, minlength=len(test.arm_names)), strict=True
    ):
        if size < MIN_ARM_SIZE:
            raise InputError(
                f"{quote_names([name])} has only {format_count(size, 'customer')} with an outcome, "
                f"and each arm needs {MIN_ARM_SIZE}. Leave that arm out, or run a larger test."
            )
    unusual = int((test.outcome != np.median(test.outcome)).sum())
    if unusual < _MIN_OUTCOMES:
        raise InputError(
            f"{quote_names([test.measure.label])} is the same for all but "
            f"{format_count(unusual, 'customer')}, which is too few to learn from. "
            "Choose a commoner outcome, or run a larger test."
        )
