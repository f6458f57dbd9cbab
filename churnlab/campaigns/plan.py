"""Whom to contact within a budget, who is held back as a control, and what that should earn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.campaigns.offers import MeasuredEffects, best_offers, measured_profits, offer_costs
from churnlab.campaigns.readouts.effect import detectable_effect
from churnlab.campaigns.settings import CampaignForecast, CampaignSettings, PlannedOffer
from churnlab.record import Array, rounded_floats
from churnlab.value.profit import OfferTerms

_CURVE_POINTS = 200
# In floating point, 100 * 0.29 is just under 29, and would be rounded down to 28 without this.
_ROUNDING_TOLERANCE = 1e-9


@dataclass(frozen=True)
class ContactSelection:
    """The customers who are chosen for a campaign, and the forecast for them.

    Attributes
    ----------
    chosen
        Their rows of the table of eligible customers, best first. Two columns are added: the
        expected `profit` of a contact, and whether the customer is a `control`. Named offers add
        the `offer`, and measured effects the `effect`.
    forecast
        What contacting them should cost and earn.
    terms
        The terms, in which the offer's cost is the average over the contacts.
    """

    chosen: pd.DataFrame
    forecast: CampaignForecast
    terms: OfferTerms


def select_contacts(
    eligible: pd.DataFrame, settings: CampaignSettings, terms: OfferTerms, seed: int
) -> ContactSelection:
    """Choose the customers with the highest expected profit, and draw the controls among them.

    Parameters
    ----------
    eligible
        For each eligible customer: the `probability` of the outcome in the window, the
        `offer_risk` of it while an offer holds, and what keeping or winning them is `worth`.
    settings
        They give the budget and the share of controls.
    terms
        The costs and the acceptance.
    seed
        The seed for drawing the controls.

    Returns
    -------
    ContactSelection
        All customers with an expected profit above zero, or as many as the budget reaches.
    """
    names = [offer.name for offer in settings.offers]
    costs = offer_costs(names, settings.offers, terms.offer_cost)
    if names:
        terms = terms.replace(offer_cost=costs.mean())
    profits = terms.expected_profit(eligible["offer_risk"].to_numpy(), eligible["worth"].to_numpy())
    max_contacts = terms.affordable_contacts(settings.budget)
    positions = _best_positions(profits, max_contacts, settings.control_share)
    chosen = eligible.assign(profit=profits).iloc[positions]

    lots, chosen["control"] = _draw_controls(len(chosen), settings.control_share, seed)
    forecast = _forecast(chosen, profits, terms, settings.control_share)
    if not names:
        return ContactSelection(chosen, forecast, terms)

    # The offers are dealt out by lot, the cheapest first, so they cost no more than their average.
    turn = (lots - chosen["control"].sum()) % len(names)
    dealt = np.array(names)[np.argsort(costs, kind="stable")][turn]
    chosen["offer"] = np.where(chosen["control"], "", dealt)
    return _with_offers(ContactSelection(chosen, forecast, terms), names, costs)


def select_by_effect(
    eligible: pd.DataFrame,
    measured: MeasuredEffects,
    settings: CampaignSettings,
    terms: OfferTerms,
    seed: int,
) -> ContactSelection:
    """Do as `select_contacts` does, with `measured` effects, and each customer's best offer."""
    names = list(measured.effects.columns)
    costs = offer_costs(names, settings.offers, terms.offer_cost)
    effects, profits_by_offer = measured_profits(eligible, measured, terms, costs)
    reserved = terms.contact_cost + costs
    # Controls cost nothing, so the budget reaches further among the chosen.
    reach = None if settings.budget is None else settings.budget / (1 - settings.control_share)
    offer = best_offers(profits_by_offer, reserved, reach)
    everyone = np.arange(len(eligible))
    profits = profits_by_offer[everyone, offer]

    if np.ptp(costs):
        positions = _best_for_their_cost(profits, reserved[offer], settings, seed)
    else:
        terms = terms.replace(offer_cost=costs[0])
        max_contacts = terms.affordable_contacts(settings.budget)
        positions = _best_positions(profits, max_contacts, settings.control_share)
    chosen = eligible.assign(profit=profits, effect=effects[everyone, offer]).iloc[positions]
    _, chosen["control"] = _draw_controls(len(chosen), settings.control_share, seed)

    order = np.concatenate([positions, np.setdiff1d(everyone, positions)])
    forecast = _forecast(chosen, profits, terms, settings.control_share, order)
    contact_effects = chosen.loc[~chosen["control"], "effect"]
    forecast = _with_measured_effects(forecast, contact_effects, len(contact_effects))
    if measured.amount_margin is not None:
        forecast = forecast.replace(detectable=None)
    selection = ContactSelection(chosen, forecast, terms)
    if len(names) == 1:
        return selection
    # A control keeps the offer that they would have got, as that is whom they are compared with.
    chosen["offer"] = np.array(names)[offer[positions]]
    return _with_offers(selection, names, costs)


def forecast_without(
    forecast: CampaignForecast, contacts: pd.DataFrame, is_withdrawn: Array, terms: OfferTerms
) -> CampaignForecast:
    """Restate a stored list's forecast for the contacts who are still on it.

    Parameters
    ----------
    forecast, terms
        The forecast and the terms that the list was made with.
    contacts
        The contacts in its table of members.
    is_withdrawn
        For each contact, whether they have since come off the list.

    Returns
    -------
    CampaignForecast
        A readout compares the arms as they were drawn. So the effect that it can detect is the
        same, and the effect that is expected shrinks with the offers that are not made.
    """
    remaining = contacts[~is_withdrawn]
    if "offer" in remaining:
        names = [offer.name for offer in forecast.offers]
        costs = np.array([offer.cost for offer in forecast.offers])
        forecast = forecast.replace(offers=_count_offers(remaining, names, costs))
    cost = _max_cost(len(remaining), forecast.offers, terms)
    if "effect" in remaining:
        forecast = forecast.replace(
            contacts=len(remaining), cost=cost, profit=remaining["profit"].sum()
        )
        return _with_measured_effects(forecast, remaining["effect"], len(contacts))
    offer_risk = _offer_risk(remaining, terms)
    moved_in_window = _moved_in_window(offer_risk, remaining["probability"].to_numpy(), terms)
    return forecast.replace(
        contacts=len(remaining),
        cost=cost,
        profit=remaining["profit"].sum(),
        moved=float(terms.acceptance * terms.persuadable_chance(offer_risk).sum()),
        break_even=terms.break_even_acceptance(offer_risk, member_worth(remaining)),
        effect=moved_in_window / len(contacts),
    )


def member_worth(members: pd.DataFrame) -> Array:
    """What keeping or winning each member of a stored campaign is worth."""
    # Campaigns from before workspace format 9 valued a kept customer at their lifetime value.
    return np.asarray(members["worth" if "worth" in members else "value"])


def budget_reach(settings: CampaignSettings, terms: OfferTerms, eligible_count: int) -> float:
    """The share of the eligible customers that the budget reaches, counting the controls.

    It is above 1 if the budget would reach more customers than there are.
    """
    max_contacts = terms.affordable_contacts(settings.budget)
    if max_contacts is None:
        return 1.0
    return max_contacts / (1 - settings.control_share) / max(eligible_count, 1)


def _best_positions(profits: Array, max_contacts: int | None, control_share: float) -> Array:
    """The positions of the customers to choose, best first. Controls do not use up the budget."""
    paying_count = int((profits > 0).sum())
    paying = np.argsort(-profits, kind="stable")[:paying_count]
    if max_contacts is None:
        return paying
    # Take the largest selection whose contacts, once its controls are set aside, are affordable.
    sizes = np.arange(paying_count + 1)
    contacts_by_size = sizes - _control_count(sizes, control_share)
    return paying[: sizes[contacts_by_size <= max_contacts].max()]


def _best_for_their_cost(
    profits: Array, costs: Array, settings: CampaignSettings, seed: int
) -> Array:
    """Like `_best_positions`, where contacts cost different amounts, which orders them too."""
    paying = np.flatnonzero(profits > 0)
    if settings.budget is None:
        return np.asarray(paying[np.argsort(-profits[paying], kind="stable")])
    paying = paying[np.argsort(-profits[paying] / costs[paying].clip(1e-9), kind="stable")]
    expected_spending = costs[paying].cumsum() * (1 - settings.control_share)
    count = int(np.searchsorted(expected_spending, settings.budget, side="right"))
    # The controls that are drawn may happen to be those with cheap offers.
    while (
        costs[paying[:count]] @ ~_draw_controls(count, settings.control_share, seed)[1]
        > settings.budget
    ):
        count -= 1 + count // 1000
    return np.asarray(paying[:count])


def _draw_controls(count: int, control_share: float, seed: int) -> tuple[Array, Array]:
    """Give each of the chosen a lot from 0, and say who is a control: those with the lowest."""
    lots = np.random.default_rng(seed).permutation(count)
    return lots, lots < _control_count(count, control_share)


def _with_offers(selection: ContactSelection, names: list[str], costs: Array) -> ContactSelection:
    """Count a selection's contacts by their offer, and give it the cost that follows."""
    contacts = selection.chosen[~selection.chosen["control"]]
    offers = _count_offers(contacts, names, costs)
    terms = selection.terms
    forecast = selection.forecast.replace(
        offers=offers, cost=_max_cost(len(contacts), offers, terms)
    )
    if "effect" in contacts and len(contacts):
        terms = terms.replace(
            offer_cost=np.average(costs, weights=[each.contacts for each in offers])
        )
    return ContactSelection(selection.chosen, forecast, terms)


def _count_offers(contacts: pd.DataFrame, names: list[str], costs: Array) -> list[PlannedOffer]:
    return [
        PlannedOffer(name=name, cost=cost, contacts=(contacts["offer"] == name).sum())
        for name, cost in zip(names, costs, strict=True)
    ]


def _max_cost(contact_count: int, offers: Sequence[PlannedOffer], terms: OfferTerms) -> float:
    if not offers:
        return terms.max_cost(contact_count)
    return sum(terms.replace(offer_cost=each.cost).max_cost(each.contacts) for each in offers)


def _with_measured_effects(
    forecast: CampaignForecast, effects: pd.Series, drawn_count: int
) -> CampaignForecast:
    """Put the contacts' measured effects in the place of what an acceptance rate would give."""
    moved = float(effects.sum())
    return forecast.replace(moved=moved, effect=moved / max(drawn_count, 1), break_even=None)


def _control_count(chosen_count: Array | int, control_share: float) -> Array:
    """How many of this many chosen customers are held back, rounded down."""
    return np.floor(np.multiply(chosen_count, control_share) + _ROUNDING_TOLERANCE).astype(int)


def _offer_risk(contacts: pd.DataFrame, terms: OfferTerms) -> Array:
    """Each stored contact's chance of the outcome while the offer holds.

    For a loss, it follows from the stored profit, which is linear in it.
    """
    if not terms.loss:
        return np.asarray(contacts["probability"])
    worth = member_worth(contacts)
    if_staying = terms.expected_profit(np.zeros(len(contacts)), worth)
    if_leaving = terms.expected_profit(np.ones(len(contacts)), worth)
    return np.asarray((contacts["profit"] - if_staying) / (if_leaving - if_staying))


def _moved_in_window(offer_risk: Array, probability: Array, terms: OfferTerms) -> float:
    """How many are kept or won who would have had the outcome within the window of a readout."""
    risk_in_window = np.minimum(offer_risk, probability)
    return float(terms.acceptance * terms.persuadable_chance(risk_in_window).sum())


def _forecast(
    chosen: pd.DataFrame,
    profits: Array,
    terms: OfferTerms,
    control_share: float,
    order: Array | None = None,
) -> CampaignForecast:
    """Forecast the campaign. `profits` has the expected profit of every eligible customer.

    An `order` of those starts with the chosen. By default, they are the most profitable.
    """
    contacts = chosen[~chosen["control"]]
    control_count = len(chosen) - len(contacts)
    offer_risk = contacts["offer_risk"].to_numpy()

    moved_in_window = _moved_in_window(offer_risk, contacts["probability"].to_numpy(), terms)
    detectable = None
    if control_count:
        detectable = detectable_effect(chosen["probability"].mean(), len(contacts), control_count)

    ordered = profits.copy() if order is None else profits[order]
    first_unordered = 0 if order is None else len(chosen)
    ordered[first_unordered:] = np.sort(ordered[first_unordered:])[::-1]
    curve_contacts, curve_profits = _profit_curve(
        ordered, chosen["control"].to_numpy(), control_share
    )
    return CampaignForecast(
        eligible=len(profits),
        profitable_count=(profits > 0).sum(),
        contacts=len(contacts),
        controls=control_count,
        cost=terms.max_cost(len(contacts)),
        profit=contacts["profit"].sum(),
        moved=float(terms.acceptance * terms.persuadable_chance(offer_risk).sum()),
        break_even=terms.break_even_acceptance(offer_risk, contacts["worth"].to_numpy()),
        effect=moved_in_window / max(len(contacts), 1),
        detectable=detectable,
        curve_contacts=rounded_floats(curve_contacts, 1),
        curve=rounded_floats(curve_profits, 2),
    )


def _profit_curve(profits: Array, is_control: Array, control_share: float) -> tuple[Array, Array]:
    """Numbers of contacts from none to all, the plan's among them, and the profit of each.

    `is_control` is for the chosen customers, best first, so that the curve passes through the plan.
    Beyond them, no controls have been drawn, and their share is taken off.
    """
    evenly_spaced = np.linspace(0, len(profits), _CURVE_POINTS).astype(int)
    sizes = np.unique(np.r_[evenly_spaced, len(is_control)])
    contacted_share = np.full(len(profits), 1.0 - control_share)
    contacted_share[: len(is_control)] = ~is_control
    cumulative_contacts = np.r_[0, contacted_share.cumsum()]
    cumulative_profit = np.r_[0, (profits * contacted_share).cumsum()]
    return cumulative_contacts[sizes], cumulative_profit[sizes]
