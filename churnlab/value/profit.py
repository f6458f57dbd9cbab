"""What contacting a customer earns and costs, and the most that a ranking can be expected to earn."""

from decimal import Decimal

import numpy as np
from pydantic import Field
from scipy.stats import beta
from sklearn.isotonic import IsotonicRegression

from churnlab.record import Array, Record

# Verbraken, Verbeke and Baesens (2013): the acceptance rate is uncertain around 30%, and a customer worth 200 gets an
# offer of 10 through a contact that costs 1.
_ACCEPTANCE = (6, 14)
DEFAULT_CUSTOMER_VALUE = 200
DEFAULT_ACCEPTANCE = 0.3
# The guesses for a contact and an offer, as shares of a value for the lifetime and of an amount a month.
_LIFETIME_SHARES = (1 / DEFAULT_CUSTOMER_VALUE, 10 / DEFAULT_CUSTOMER_VALUE)
_MONTHLY_SHARES = (0.02, 0.2)


class OfferTerms(Record):
    """For a `loss`, `acceptance` is the share of would-be leavers who are kept.

    For a gain, it is the extra buyers as a share of those who would buy anyway or, where these are the majority, of
    those who would not.
    """

    contact_cost: float = Field(ge=0)
    offer_cost: float = Field(ge=0)
    acceptance: float = Field(ge=0, le=1)
    loss: bool

    def max_cost(self, contacts: int) -> float:
        """The most that so many contacts can cost."""
        return float(contacts * self._each)

    def affordable_contacts(self, budget: float | None) -> int | None:
        """None for any number."""
        return int(Decimal(str(budget)) / self._each) if budget is not None and self._each else None

    def persuadable_chance(self, probability: Array, labels: Array | None = None) -> Array:
        """The chance that an accepted offer changes the outcome. Given what `happened`, whether it would have."""
        outcome = probability if labels is None else labels
        return outcome if self.loss else np.where(probability <= 0.5, outcome, 1 - outcome)

    def expected_cost(self, outcome: Array) -> Array:
        """Those who would stay, or buy, anyway take the offer too."""
        return np.asarray(
            (1 - outcome if self.loss else outcome) * self.offer_cost + self.contact_cost
        )

    def expected_profit(
        self, probability: Array, value: Array, labels: Array | None = None
    ) -> Array:
        """Of contacting each customer, against leaving them alone."""
        won = (
            self.acceptance
            * self.persuadable_chance(probability, labels)
            * (value - self.offer_cost)
        )
        return np.asarray(won - self.expected_cost(probability if labels is None else labels))

    def break_even_acceptance(self, probability: Array, value: Array) -> float | None:
        """The acceptance rate at which contacting all of these earns nothing. None if no rate would cover the cost."""
        most, cost = (
            (self.persuadable_chance(probability) * (value - self.offer_cost)).sum(),
            self.expected_cost(probability).sum(),
        )
        return float(cost / most) if most > 0 and most >= cost else None

    @property
    def _each(self) -> Decimal:
        # In binary fractions, three contacts at 0.1 would overrun a budget of 0.3.
        return Decimal(str(self.contact_cost)) + Decimal(str(self.offer_cost))


def default_costs(typical_amount: float, is_monthly: bool) -> tuple[float, float]:
    """Starting guesses for the cost of a contact and of the offer, from a typical amount a month or typical value."""
    if is_monthly:
        contact, offer = (round(typical_amount * share, 2) for share in _MONTHLY_SHARES)
    else:
        contact, offer = (
            round(float(f"{typical_amount * share:.1g}"), 2) for share in _LIFETIME_SHARES
        )
    return contact, offer


def expected_maximum_profit(
    labels: Array,
    scores: Array,
    value: float,
    terms: OfferTerms,
    sample_weight: Array | None = None,
    risk_multiplier: float = 1.0,
) -> tuple[float, float]:
    """The profit for each customer at the best threshold, and the share contacted, over all acceptance rates.

    `stretch` is the risk in the months for which an offer holds, as a multiple of that in the window.
    """
    # The steps of an isotonic fit are the edges of the ROC curve's hull. Each pays from some acceptance rate on.
    rate, step = np.unique(
        IsotonicRegression().fit_transform(scores, labels, sample_weight=sample_weight),
        return_inverse=True,
    )
    sample_weight = np.bincount(step, sample_weight)
    rate = np.minimum(rate * risk_multiplier, 1)
    most, cost = (
        terms.persuadable_chance(rate) * (value - terms.offer_cost),
        terms.expected_cost(rate),
    )
    pays_from = np.divide(cost, most, out=np.ones(len(rate)), where=most > 0)
    a, b = _ACCEPTANCE
    contacted = beta.sf(pays_from, a, b)
    profit = most * a / (a + b) * beta.sf(pays_from, a + 1, b) - cost * contacted
    return float(np.average(profit, weights=sample_weight)), float(
        np.average(contacted, weights=sample_weight)
    )
