"""What a randomised test shows: the difference between contacts and controls, with its interval.

Throughout, a label is 1 for a customer who had the outcome, 0 for one who did not, and below 0
where that is not known. Every interval is a 95% confidence interval.
"""

from typing import Literal, Self

import numpy as np
import scipy

from churnlab.record import Array, Record
from churnlab.value.profit import OfferTerms

# A 95% interval reaches this many standard errors to either side.
Z_95 = float(scipy.special.ndtri(0.975))
# The statistical power at which the minimum detectable effect is worked out.
_POWER = 0.8


class IntervalEstimate(Record):
    """An estimate with its confidence interval.

    Attributes
    ----------
    value
        The point estimate.
    low, high
        The ends of the interval, which need not be symmetric.
    """

    value: float
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        """Whether the whole interval lies on one side of zero."""
        return not self.low <= 0 <= self.high

    def scaled_by(self, factor: float) -> Self:
        """The estimate times a factor. A negative factor swaps the ends of the interval."""
        low, high = sorted((self.low * factor, self.high * factor))
        return type(self)(value=self.value * factor, low=low, high=high)

    def shifted_by(self, amount: float) -> Self:
        """The estimate plus an amount."""
        return type(self)(value=self.value + amount, low=self.low + amount, high=self.high + amount)


class ArmOutcomes(Record):
    """The outcomes in one arm of a test: the contacts, or the controls.

    Attributes
    ----------
    customers
        How many customers have a known outcome.
    events
        How many of those had the outcome.
    unknown
        How many further customers have no known outcome.
    """

    customers: int
    events: int
    unknown: int

    @classmethod
    def from_labels(cls, labels: Array) -> Self:
        """Count the labels of one arm."""
        return cls(
            customers=(labels >= 0).sum(), events=(labels == 1).sum(), unknown=(labels < 0).sum()
        )

    @property
    def rate(self) -> IntervalEstimate:
        """The share who had the outcome, with Wilson's interval."""
        low, high = scipy.stats.binomtest(self.events, self.customers).proportion_ci(
            method="wilson"
        )
        return IntervalEstimate(value=self.events / self.customers, low=low, high=high)

    @property
    def size(self) -> int:
        """How many customers the arm has, whether their outcome is known or not."""
        return self.customers + self.unknown


class AmountEffect(Record):
    """What contacting customers changed in an amount, such as their spend.

    Attributes
    ----------
    label
        The amount's name for people.
    contacts, controls
        The mean amount in each arm.
    contact_count
        How many contacts have a known amount.
    difference
        The contacts' mean less the controls'.
    is_loss
        Whether more of the amount is bad for the business.
    """

    label: str
    contacts: IntervalEstimate
    controls: IntervalEstimate
    contact_count: int
    difference: IntervalEstimate
    is_loss: bool = False

    @property
    def total(self) -> IntervalEstimate:
        """The difference over all contacts."""
        return self.difference.scaled_by(self.contact_count)


class TreatmentEffect(Record):
    """What contacting customers changed, against the control group.

    Attributes
    ----------
    contacts, controls
        The outcomes in the two arms.
    loss
        Whether the outcome is a loss, so that a lower rate is better.
    difference
        The contacts' rate less the controls'.
    profit
        What the campaign earned after costs, if the customers' value is known.
    unfinished
        Whether outcomes are still coming in.
    amount
        The change in an amount, if one was compared too. It then decides the verdict.
    """

    contacts: ArmOutcomes
    controls: ArmOutcomes
    loss: bool
    difference: IntervalEstimate
    profit: IntervalEstimate | None = None
    unfinished: bool = False
    amount: AmountEffect | None = None

    @property
    def incremental_customers(self) -> IntervalEstimate:
        """The customers that the campaign kept or won. It is negative if the campaign did harm."""
        sign = -1 if self.loss else 1
        return self.difference.scaled_by(self.contacts.customers * sign)

    @property
    def difference_bounds(self) -> tuple[float, float]:
        """The least and the most that the difference could be, were all outcomes known."""
        contacts = self.contacts
        controls = self.controls
        known_part = contacts.events / contacts.size - controls.events / controls.size
        least = known_part - controls.unknown / controls.size
        most = known_part + contacts.unknown / contacts.size
        return least, most

    @property
    def gain(self) -> IntervalEstimate:
        """What the verdict is about: the total of an amount, or else the customers kept or won."""
        if self.amount is None:
            return self.incremental_customers
        return self.amount.total.scaled_by(-1 if self.amount.is_loss else 1)

    @property
    def is_conclusive(self) -> bool:
        """Whether all outcomes are in, and the effect's 95% interval excludes zero."""
        return not self.unfinished and self.gain.excludes_zero

    @property
    def verdict(self) -> Literal["it worked", "it backfired", "too early to tell"]:
        """The result as one of three codes, for the commands' JSON. People get `verdict_label`."""
        if not self.is_conclusive:
            return "too early to tell"
        return "it worked" if self.gain.value > 0 else "it backfired"

    @property
    def verdict_label(self) -> str:
        """The result in a few words. It is only too early while outcomes are still coming in."""
        if not self.is_conclusive and not self.unfinished:
            return "No clear effect"
        return self.verdict.capitalize()


def compare_means(amounts: Array, is_control: Array, label: str = "") -> AmountEffect:
    """Compare the contacts' mean amount with the controls', with Welch's interval.

    An amount is NaN where it is not known. Both arms must have a known one.
    """
    is_known = ~np.isnan(amounts)
    arms = [amounts[is_known & ~is_control], amounts[is_known & is_control]]
    means = np.array([arm.mean() for arm in arms])
    sizes = np.array([len(arm) for arm in arms])
    # A small arm in which nobody happens to spend has no spread of its own.
    variances = np.array([arm.var() or amounts[is_known].var() for arm in arms]) / (sizes - 1).clip(
        1
    )

    def with_interval(value: float, parts: Array, part_sizes: Array) -> IntervalEstimate:
        degrees = (
            parts.sum() ** 2 / (parts**2 / (part_sizes - 1).clip(1)).sum() if parts.any() else 1
        )
        margin = scipy.special.stdtrit(degrees, 0.975) * np.sqrt(parts.sum())
        return IntervalEstimate(value=value, low=value - margin, high=value + margin)

    return AmountEffect(
        label=label,
        contacts=with_interval(means[0], variances[:1], sizes[:1]),
        controls=with_interval(means[1], variances[1:], sizes[1:]),
        contact_count=sizes[0],
        difference=with_interval(means[0] - means[1], variances, sizes),
    )


def compare_arms(labels: Array, is_control: Array, is_loss: bool) -> TreatmentEffect:
    """Compare the outcome's rate among contacts with that among controls.

    Parameters
    ----------
    labels
        Each customer's outcome. Both arms must have a known one.
    is_control
        For each customer, whether they were held back.
    is_loss
        Whether the outcome is a loss, such as leaving, and not a gain, such as buying.

    Returns
    -------
    TreatmentEffect
        The difference has Newcombe's interval, which holds in small groups and for rare outcomes.
    """
    contacts = ArmOutcomes.from_labels(labels[~is_control])
    controls = ArmOutcomes.from_labels(labels[is_control])
    contact_rate = contacts.rate
    control_rate = controls.rate
    value = contact_rate.value - control_rate.value
    below = np.hypot(contact_rate.value - contact_rate.low, control_rate.high - control_rate.value)
    above = np.hypot(contact_rate.high - contact_rate.value, control_rate.value - control_rate.low)
    difference = IntervalEstimate(value=value, low=value - below, high=value + above)
    return TreatmentEffect(
        contacts=contacts, controls=controls, loss=is_loss, difference=difference
    )


def with_profit(
    effect: TreatmentEffect,
    labels: Array,
    is_control: Array,
    values: Array,
    terms: OfferTerms,
    probability: Array | None = None,
) -> TreatmentEffect:
    """Add the campaign's profit to its effect.

    The profit is the value that was kept or won, less the cost of every contact, and less the offer
    for each contact who stayed or bought.

    Parameters
    ----------
    effect
        The result of `compare_arms` for the same customers.
    labels, is_control
        As for `compare_arms`.
    values
        What keeping or winning each customer is worth.
    terms
        The costs of a contact and of the offer.
    probability
        Each customer's predicted probability of the outcome, where a model gave one.
    """
    is_known = labels >= 0
    is_control = is_control[is_known]
    values = values[is_known]
    # The good result is label 0 for a loss, and label 1 for a gain.
    good_label = 0 if effect.loss else 1
    stayed_or_bought = labels[is_known] == good_label

    # Without the centring, an arm that happened to hold richer customers would look like an effect.
    gains = values * (stayed_or_bought - stayed_or_bought.mean())
    contact_gains = gains[~is_control] - terms.offer_cost * stayed_or_bought[~is_control]
    control_gains = gains[is_control]
    contact_count = effect.contacts.customers
    contact_costs = terms.contact_cost * effect.contacts.size
    profit = contact_count * (contact_gains.mean() - control_gains.mean()) - contact_costs

    variance = contact_gains.var() / len(contact_gains) + control_gains.var() / len(control_gains)
    margin = Z_95 * contact_count * np.sqrt(variance)
    # With few events, the sample variance is too small. So the interval is never narrower than that
    # of the customers kept or won, times a typical value. That value is the root mean square,
    # weighted by the variance p(1 - p) of each customer's outcome where there is a probability.
    weights = None if probability is None else (probability * (1 - probability))[is_known]
    typical_value = np.sqrt(np.average(values**2, weights=weights))
    customers = effect.incremental_customers
    below = max(margin, typical_value * abs(customers.low - customers.value))
    above = max(margin, typical_value * abs(customers.high - customers.value))
    return effect.replace(
        profit=IntervalEstimate(value=profit, low=profit - below, high=profit + above)
    )


def detectable_effect(rate: float, contacts: int, controls: int) -> float:
    """The minimum detectable effect: the difference in rates that a test finds with 80% power.

    Parameters
    ----------
    rate
        The outcome's rate without a campaign.
    contacts, controls
        The sizes of the two arms.
    """
    standard_error = np.sqrt(rate * (1 - rate) * (1 / contacts + 1 / controls))
    return float((Z_95 + scipy.special.ndtri(_POWER)) * standard_error)
