"""What contacting a customer earns and costs, and the expected maximum profit (EMP) of scores."""

from decimal import Decimal

import numpy as np
import scipy
from pydantic import Field

from churnlab.record import Array, Record

# From Verbraken, Verbeke and Baesens (2013): the acceptance rate is uncertain, with a beta
# distribution around 30%, and a customer worth 200 gets an offer of 10 by a contact that costs 1.
_ACCEPTANCE_ALPHA = 6
_ACCEPTANCE_BETA = 14
DEFAULT_ACCEPTANCE = 0.3
DEFAULT_CUSTOMER_VALUE = 200

# The default costs as shares of a lifetime value, and as shares of an amount a month.
_CONTACT_SHARE_OF_VALUE = 1 / DEFAULT_CUSTOMER_VALUE
_OFFER_SHARE_OF_VALUE = 10 / DEFAULT_CUSTOMER_VALUE
_CONTACT_SHARE_OF_MONTH = 0.02
_OFFER_SHARE_OF_MONTH = 0.2


class OfferTerms(Record):
    """What an offer costs, and how often it works. The terms are stored with a campaign.

    Attributes
    ----------
    contact_cost
        The cost of reaching one customer, whatever they do.
    offer_cost
        The cost of the offer, for each customer who takes it.
    acceptance
        For a loss, the share of would-be leavers who are kept. For a gain, the extra buyers as a
        share of those who would buy anyway or, where these are the majority, of those who would
        not.
    loss
        Whether the outcome is a loss, such as leaving, and not a gain, such as buying.
    """

    contact_cost: float = Field(ge=0)
    offer_cost: float = Field(ge=0)
    acceptance: float = Field(ge=0, le=1)
    loss: bool

    def max_cost(self, contacts: int) -> float:
        """Return what this many contacts cost if every one of them takes the offer."""
        return float(contacts * self._max_cost_per_contact)

    def affordable_contacts(self, budget: float | None) -> int | None:
        """Return how many contacts a budget covers at their highest cost, or None for no limit."""
        if budget is None or not self._max_cost_per_contact:
            return None
        return int(Decimal(str(budget)) / self._max_cost_per_contact)

    def persuadable_chance(self, probability: Array, labels: Array | None = None) -> Array:
        """Return, for each customer, the chance that an accepted offer changes the outcome.

        Given the `labels` that say what really happened, the result is 1 for those whose outcome
        it would have changed, and 0 for the others.
        """
        outcome = probability if labels is None else labels
        if self.loss:
            return outcome
        # For a gain, the persuadable are the smaller side: the buyers, or else the non-buyers. See
        # `acceptance` in the class's docstring.
        return np.where(probability <= 0.5, outcome, 1 - outcome)

    def expected_cost(self, outcome: Array) -> Array:
        """Return what each contact costs even if it changes nothing.

        Those who would stay, or buy, anyway take the offer too. `outcome` has each customer's
        probability or label.
        """
        takes_offer_anyway = 1 - outcome if self.loss else outcome
        return np.asarray(takes_offer_anyway * self.offer_cost + self.contact_cost)

    def expected_profit(
        self, probability: Array, value: Array, labels: Array | None = None
    ) -> Array:
        """Return the profit of contacting each customer, compared with leaving them alone.

        Parameters
        ----------
        probability
            Each customer's chance of the outcome while the offer holds.
        value
            What is gained if the offer changes the customer's outcome.
        labels
            What really happened, for a backtest. With None, the probabilities stand in for it.

        Returns
        -------
        Array
            The profit for each customer. It is negative where a contact does not pay.
        """
        persuaded = self.acceptance * self.persuadable_chance(probability, labels)
        gain = persuaded * (value - self.offer_cost)
        outcome = probability if labels is None else labels
        return np.asarray(gain - self.expected_cost(outcome))

    def break_even_acceptance(self, probability: Array, value: Array) -> float | None:
        """Return the acceptance rate at which contacting all these customers earns nothing.

        The result is None if not even an offer that everyone accepts would cover the cost.
        """
        max_gain = self.gain_if_all_accept(probability, value).sum()
        cost = self.expected_cost(probability).sum()
        if max_gain > 0 and max_gain >= cost:
            return float(cost / max_gain)
        return None

    def gain_if_all_accept(self, probability: Array, value: Array | float) -> Array:
        """Return what each contact would gain at an acceptance of 100%, before `expected_cost`."""
        return np.asarray(self.persuadable_chance(probability) * (value - self.offer_cost))

    @property
    def _max_cost_per_contact(self) -> Decimal:
        # In floating point, three contacts at 0.1 would overrun a budget of 0.3.
        return Decimal(str(self.contact_cost)) + Decimal(str(self.offer_cost))


def default_costs(typical_amount: float, is_monthly: bool) -> tuple[float, float]:
    """Guess the costs of a contact and of the offer, for the analyst to start from.

    Parameters
    ----------
    typical_amount
        What a typical customer pays a month, or is worth in all.
    is_monthly
        Whether `typical_amount` is a monthly amount.

    Returns
    -------
    tuple of float
        The cost of a contact, and the cost of the offer.
    """
    if is_monthly:
        contact_cost = typical_amount * _CONTACT_SHARE_OF_MONTH
        offer_cost = typical_amount * _OFFER_SHARE_OF_MONTH
    else:
        contact_cost = _to_one_significant_digit(typical_amount * _CONTACT_SHARE_OF_VALUE)
        offer_cost = _to_one_significant_digit(typical_amount * _OFFER_SHARE_OF_VALUE)
    return round(contact_cost, 2), round(offer_cost, 2)


def expected_maximum_profit(
    labels: Array,
    scores: Array,
    value: float,
    terms: OfferTerms,
    sample_weight: Array | None = None,
    risk_multiplier: float = 1.0,
) -> tuple[float, float]:
    """Compute the expected maximum profit (EMP) of Verbraken, Verbeke and Baesens (2013).

    It is the profit at the best threshold, averaged over a Beta(6, 14) acceptance rate.

    Parameters
    ----------
    labels
        1 for each customer who had the outcome, and 0 for the others.
    scores
        The model's scores. Only their order matters.
    value
        What is gained if the offer changes a customer's outcome.
    terms
        The costs. Their acceptance rate is not used.
    sample_weight
        How much each customer counts. With None, all count the same.
    risk_multiplier
        The risk in the months for which an offer holds, as a multiple of the risk in the window.

    Returns
    -------
    tuple of float
        The mean profit over all customers, contacted or not, and the share who are contacted.
    """
    # Every stored campaign needs this module, and few commands need scikit-learn.
    from sklearn.isotonic import IsotonicRegression

    # The steps of an isotonic fit are the edges of the ROC curve's convex hull. The customers on
    # one step are contacted together, from the acceptance rate at which that step pays.
    fitted_rates = IsotonicRegression().fit_transform(scores, labels, sample_weight=sample_weight)
    step_rates, step_of_customer = np.unique(fitted_rates, return_inverse=True)
    step_weights = np.bincount(step_of_customer, sample_weight)
    step_risks = np.minimum(step_rates * risk_multiplier, 1)

    max_gain = terms.gain_if_all_accept(step_risks, value)
    cost = terms.expected_cost(step_risks)
    break_even = np.divide(cost, max_gain, out=np.ones(len(step_risks)), where=max_gain > 0)

    # A step is contacted if the acceptance rate X ~ Beta(a, b) exceeds its break-even rate t, and
    # E[X | X > t] * P(X > t) = a / (a + b) * P(Beta(a + 1, b) > t).
    a = _ACCEPTANCE_ALPHA
    b = _ACCEPTANCE_BETA
    chance_of_contact = scipy.stats.beta.sf(break_even, a, b)
    gain = max_gain * a / (a + b) * scipy.stats.beta.sf(break_even, a + 1, b)
    profit = gain - cost * chance_of_contact

    mean_profit = float(np.average(profit, weights=step_weights))
    share_contacted = float(np.average(chance_of_contact, weights=step_weights))
    return mean_profit, share_contacted


def _to_one_significant_digit(amount: float) -> float:
    return float(f"{amount:.1g}")
