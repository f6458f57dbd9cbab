"""What a randomised test shows: the difference between contacts and controls, with its 95% interval."""

from typing import Literal, Self

import numpy as np
from scipy.stats import binomtest, norm

from churnlab.record import Array, Record
from churnlab.value.profit import OfferTerms

Z_95 = float(norm.ppf(0.975))
_POWER = 0.8


class IntervalEstimate(Record):
    value: float
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return not self.low <= 0 <= self.high

    def scaled_by(self, factor: float) -> Self:
        low, high = sorted((self.low * factor, self.high * factor))
        return type(self)(value=self.value * factor, low=low, high=high)


class ArmOutcomes(Record):
    """`customers` have a known outcome, which `events` of them had. The `unknown` are apart from them."""

    customers: int
    events: int
    unknown: int

    @classmethod
    def of(cls, labels: Array) -> Self:
        return cls(
            customers=(labels >= 0).sum(), events=(labels == 1).sum(), unknown=(labels < 0).sum()
        )

    @property
    def rate(self) -> IntervalEstimate:
        low, high = binomtest(self.events, self.customers).proportion_ci(method="wilson")
        return IntervalEstimate(value=self.events / self.customers, low=low, high=high)


class TreatmentEffect(Record):
    """`difference` is the contacts' rate less the controls'. With `unfinished`, outcomes are still coming in."""

    contacts: ArmOutcomes
    controls: ArmOutcomes
    loss: bool
    difference: IntervalEstimate
    profit: IntervalEstimate | None = None
    unfinished: bool = False

    @property
    def incremental_customers(self) -> IntervalEstimate:
        """The customers kept, or won, by the campaign."""
        return self.difference.scaled_by(self.contacts.customers * (-1 if self.loss else 1))

    @property
    def is_conclusive(self) -> bool:
        return not self.unfinished and self.incremental_customers.excludes_zero

    @property
    def verdict(self) -> Literal["it worked", "it backfired", "too early to tell"]:
        if not self.is_conclusive:
            return "too early to tell"
        return "it worked" if self.incremental_customers.value > 0 else "it backfired"


def compare_arms(labels: Array, control: Array, loss: bool) -> TreatmentEffect:
    """Newcombe's interval, which holds in small groups and for rare outcomes. A label below 0 is not known."""
    contacts, controls = ArmOutcomes.of(labels[~control]), ArmOutcomes.of(labels[control])
    one, other = contacts.rate, controls.rate
    value = one.value - other.value
    low = value - np.hypot(one.value - one.low, other.high - other.value)
    high = value + np.hypot(one.high - one.value, other.value - other.low)
    return TreatmentEffect(
        contacts=contacts,
        controls=controls,
        loss=loss,
        difference=IntervalEstimate(value=value, low=low, high=high),
    )


def with_profit(
    effect: TreatmentEffect,
    labels: Array,
    control: Array,
    value: Array,
    terms: OfferTerms,
    risk: Array | None = None,
) -> TreatmentEffect:
    """The value kept or won, less every contact, and the offer for each contact who stayed or bought.

    `risk` is each customer's probability, where that is known.
    """
    known = labels >= 0
    good, control, value = labels[known] != effect.loss, control[known], value[known]
    # Without the centring, an arm that happened to hold richer customers would look like an effect.
    gained, contacts = value * (good - good.mean()), effect.contacts.customers
    treated, held = gained[~control] - terms.offer_cost * good[~control], gained[control]
    profit = contacts * (treated.mean() - held.mean()) - terms.contact_cost * (
        contacts + effect.contacts.unknown
    )
    margin = Z_95 * contacts * np.sqrt(treated.var() / len(treated) + held.var() / len(held))
    # A handful of events understates the spread, so the interval is never narrower than that of the count implies.
    moved, typical = (
        effect.incremental_customers,
        np.sqrt(np.average(value**2, weights=None if risk is None else (risk * (1 - risk))[known])),
    )
    low, high = (max(margin, typical * abs(end - moved.value)) for end in (moved.low, moved.high))
    return effect.replace(
        profit=IntervalEstimate(value=profit, low=profit - low, high=profit + high)
    )


def detectable_effect(rate: float, contacts: int, controls: int) -> float:
    """The difference in rates that a test of this size finds four times in five."""
    return float(
        (Z_95 + norm.ppf(_POWER)) * np.sqrt(rate * (1 - rate) * (1 / contacts + 1 / controls))
    )
