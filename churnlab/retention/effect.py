"""What a randomised test shows: the difference between contacts and controls, with its 95% interval."""

from typing import Literal, Self

import numpy as np
from scipy.stats import binomtest, norm

from churnlab.record import Array, Record
from churnlab.value.profit import Terms

Z_95 = float(norm.ppf(0.975))
_POWER = 0.8


class Estimate(Record):
    value: float
    low: float
    high: float

    @property
    def clear(self) -> bool:
        return not self.low <= 0 <= self.high

    def times(self, factor: float) -> Self:
        low, high = sorted((self.low * factor, self.high * factor))
        return type(self)(value=self.value * factor, low=low, high=high)


class Arm(Record):
    """`customers` have a known outcome, which `events` of them had. The `unknown` are apart from them."""

    customers: int
    events: int
    unknown: int

    @classmethod
    def of(cls, labels: Array) -> Self:
        return cls(customers=(labels >= 0).sum(), events=(labels == 1).sum(), unknown=(labels < 0).sum())

    @property
    def rate(self) -> Estimate:
        low, high = binomtest(self.events, self.customers).proportion_ci(method="wilson")
        return Estimate(value=self.events / self.customers, low=low, high=high)


class Effect(Record):
    """`difference` is the contacts' rate less the controls'. With `unfinished`, outcomes are still coming in."""

    contacts: Arm
    controls: Arm
    loss: bool
    difference: Estimate
    profit: Estimate | None = None
    unfinished: bool = False

    @property
    def moved(self) -> Estimate:
        """The customers kept, or won, by the campaign."""
        return self.difference.times(self.contacts.customers * (-1 if self.loss else 1))

    @property
    def clear(self) -> bool:
        return not self.unfinished and self.moved.clear

    @property
    def verdict(self) -> Literal["it worked", "it backfired", "too early to tell"]:
        if not self.clear:
            return "too early to tell"
        return "it worked" if self.moved.value > 0 else "it backfired"


def compare(labels: Array, control: Array, loss: bool) -> Effect:
    """Newcombe's interval, which holds in small groups and for rare outcomes. A label below 0 is not known."""
    contacts, controls = Arm.of(labels[~control]), Arm.of(labels[control])
    one, other = contacts.rate, controls.rate
    value = one.value - other.value
    low = value - np.hypot(one.value - one.low, other.high - other.value)
    high = value + np.hypot(one.high - one.value, other.value - other.low)
    return Effect(contacts=contacts, controls=controls, loss=loss, difference=Estimate(value=value, low=low, high=high))


def with_profit(
    effect: Effect, labels: Array, control: Array, value: Array, terms: Terms, risk: Array | None = None
) -> Effect:
    """The value kept or won, less every contact, and the offer for each contact who stayed or bought.

    `risk` is each customer's probability, where that is known.
    """
    known = labels >= 0
    good, control, value = labels[known] != effect.loss, control[known], value[known]
    # Without the centring, an arm that happened to hold richer customers would look like an effect.
    gained, contacts = value * (good - good.mean()), effect.contacts.customers
    treated, held = gained[~control] - terms.offer_cost * good[~control], gained[control]
    profit = contacts * (treated.mean() - held.mean()) - terms.contact_cost * (contacts + effect.contacts.unknown)
    margin = Z_95 * contacts * np.sqrt(treated.var() / len(treated) + held.var() / len(held))
    # A handful of events understates the spread, so the interval is never narrower than that of the count implies.
    moved, typical = (
        effect.moved,
        np.sqrt(np.average(value**2, weights=None if risk is None else (risk * (1 - risk))[known])),
    )
    low, high = (max(margin, typical * abs(end - moved.value)) for end in (moved.low, moved.high))
    return effect.replace(profit=Estimate(value=profit, low=profit - low, high=profit + high))


def detectable_effect(rate: float, contacts: int, controls: int) -> float:
    """The difference in rates that a test of this size finds four times in five."""
    return float((Z_95 + norm.ppf(_POWER)) * np.sqrt(rate * (1 - rate) * (1 / contacts + 1 / controls)))
