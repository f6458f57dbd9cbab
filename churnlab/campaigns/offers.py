"""Several offers in one campaign, and the profit of a contact whose effect has been measured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from churnlab.errors import InputError
from churnlab.record import Array, Record
from churnlab.text import quote_names
from churnlab.value.profit import OfferTerms

# What the offer is called in a campaign that has only one.
THE_OFFER = "The offer"
MAX_OFFERS = 6

_BISECTION_STEPS = 50


class Offer(Record):
    """One of a campaign's offers, with its `name` and its `cost`. None is the usual cost."""

    name: str = Field(min_length=1)
    cost: float | None = Field(None, ge=0, le=1e12)


class MeasuredEffects(NamedTuple):
    """What a test has shown of some customers.

    Attributes
    ----------
    effects
        Each one's effect, by file row, with a column for each offer. It is the rise in the chance
        of staying or of buying.
    amount_margin
        Set if the effects are amounts instead: the share of them that is profit.
    """

    effects: pd.DataFrame
    amount_margin: float | None = None


def offer_costs(names: Sequence[str], offers: Sequence[Offer], usual_cost: float) -> Array:
    """Return the cost of each named offer. It is the `usual_cost` unless `offers` has its own."""
    costs = {offer.name.casefold(): offer.cost for offer in offers}
    own_costs = [costs.get(name.casefold()) for name in names]
    return np.array([usual_cost if cost is None else cost for cost in own_costs])


def check_offers(offers: Sequence[Offer], tested: Sequence[str] = ()) -> None:
    """Raise InputError for too many offers, a repeated name, or one that was not `tested`."""
    names = [offer.name.casefold() for offer in offers]
    if len(names) > MAX_OFFERS or len(set(names)) < len(names):
        raise InputError(f"Give up to {MAX_OFFERS} offers, each with a name of its own.")
    known = {name.casefold() for name in tested}
    if unknown := [offer.name for offer in offers if known and offer.name.casefold() not in known]:
        raise InputError(
            f"The test has no offer {quote_names(unknown)}. Choose from {quote_names(tested)}."
        )


def measured_profits(
    eligible: pd.DataFrame, measured: MeasuredEffects, terms: OfferTerms, costs: Array
) -> tuple[Array, Array]:
    """Return each eligible customer's effects and expected profits, with a column for each offer.

    No offer can keep more customers than would leave, so an effect is held within what the
    customer's own probability allows.
    """
    effects = measured.effects.loc[eligible.index].to_numpy()
    risk = eligible["offer_risk"].to_numpy()[:, None]
    takes_offer_anyway = 1 - risk if terms.loss else risk
    if measured.amount_margin is not None:
        gains = effects * measured.amount_margin
    else:
        probability = eligible["probability"].to_numpy()[:, None]
        is_good_anyway = 1 - probability if terms.loss else probability
        effects = effects.clip(-is_good_anyway, 1 - is_good_anyway)
        gains = effects * (eligible["worth"].to_numpy()[:, None] - costs)
    # Whoever would be driven away is left alone, even if that would save the cost of their offer.
    profits = gains - takes_offer_anyway * costs - terms.contact_cost
    return effects, np.where(effects > 0, profits, np.minimum(profits, 0))


def best_offers(profits: Array, costs: Array, budget: float | None) -> Array:
    """Return the position of each customer's best offer, given what each costs the budget at most.

    A tight budget makes a cheaper offer worth more. The budget is given a price (its Lagrange
    multiplier), which is raised until the offers that still pay fit into it.
    """

    def spending(price: float) -> float:
        net = profits - price * costs
        return float(costs[net.argmax(axis=1)] @ (net.max(axis=1) > 0))

    low = 0.0
    if budget is not None and np.ptp(costs) and spending(0) > budget:
        high = float(profits.max() / costs[costs > 0].min())
        for _ in range(_BISECTION_STEPS):
            middle = (low + high) / 2
            if spending(middle) > budget:
                low = middle
            else:
                high = middle
    return np.asarray((profits - low * costs).argmax(axis=1))
