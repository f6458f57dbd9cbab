"""Whom to contact within a budget, who is held back as a control, and what that should earn."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field

from churnlab.campaigns.filters import CustomerFilter
from churnlab.campaigns.readouts.effect import detectable_effect
from churnlab.record import Array, Record, rounded_floats
from churnlab.value.profit import DEFAULT_ACCEPTANCE, OfferTerms

# The largest budget, cost or value that the analyst may enter.
MAX_AMOUNT = 1e12
MAX_CONTROL_SHARE = 0.5
MAX_REST_DAYS = 3650
_CURVE_POINTS = 200
# In floating point, 100 * 0.29 is just under 29, and would be rounded down to 28 without this.
_ROUNDING_TOLERANCE = 1e-9


class CampaignSettings(Record):
    """What the analyst asks of a campaign.

    Attributes
    ----------
    budget
        The most that contacts and offers may cost together. None is no limit.
    contact_cost, offer_cost
        The cost of contacting a customer, and of an offer that is taken. A cost that is None is
        guessed from the customers' value.
    acceptance
        For a loss, the share of would-be leavers whom the offer keeps. For a gain, see
        `OfferTerms`.
    control_share
        The share of the chosen customers who are held back, to measure the effect.
    filters
        The conditions that a customer must meet.
    not_opt_outs
        Columns that only look as if they recorded consent, and so bar nobody.
    rest_days
        For how many days after an earlier campaign its contacts stay off this one.
    """

    budget: float | None = Field(None, ge=0, le=MAX_AMOUNT)
    contact_cost: float | None = Field(None, ge=0, le=MAX_AMOUNT)
    offer_cost: float | None = Field(None, ge=0, le=MAX_AMOUNT)
    acceptance: float = Field(DEFAULT_ACCEPTANCE, ge=0, le=1)
    control_share: float = Field(0.2, ge=0, le=MAX_CONTROL_SHARE)
    filters: tuple[CustomerFilter, ...] = ()
    not_opt_outs: tuple[str, ...] = ()
    rest_days: int = Field(90, ge=0, le=MAX_REST_DAYS)

    def without_empty_filters(self) -> Self:
        """These settings without the filters that have a column but no condition yet."""
        return self.replace(filters=[rule for rule in self.filters if rule.has_condition])

    def offer_terms(self, default_costs: tuple[float, float], is_loss: bool) -> OfferTerms:
        """The terms of the offer, with a guess for each cost that the analyst has not given.

        Parameters
        ----------
        default_costs
            The guesses for the cost of a contact and of the offer.
        is_loss
            Whether the outcome is a loss, such as leaving, and not a gain, such as buying.
        """
        default_contact_cost, default_offer_cost = default_costs
        return OfferTerms(
            contact_cost=default_contact_cost if self.contact_cost is None else self.contact_cost,
            offer_cost=default_offer_cost if self.offer_cost is None else self.offer_cost,
            acceptance=self.acceptance,
            loss=is_loss,
        )


class CampaignForecast(Record):
    """What a plan should cost and earn. Controls neither cost nor earn.

    Attributes
    ----------
    eligible
        How many customers could be chosen.
    profitable_count
        How many of those have an expected profit above zero if they are contacted.
    contacts, controls
        How many of the chosen are contacted, and how many are held back.
    cost
        The most that the campaign can cost, which is if every contact takes the offer.
    profit
        The expected profit of the contacts, after costs.
    moved
        How many customers should be kept or won.
    break_even
        The acceptance at which the campaign earns nothing. None if no acceptance covers its cost.
    effect
        The expected difference in the outcome's rate between contacts and controls.
    detectable
        The smallest such difference that a readout finds with 80% power. None without controls.
    curve_contacts, curve
        The profit curve: numbers of contacts, taken best first, and the profit of each number.
    """

    eligible: int
    profitable_count: int = Field(alias="paying")
    contacts: int
    controls: int
    cost: float
    profit: float
    moved: float
    break_even: float | None
    effect: float
    detectable: float | None
    curve_contacts: tuple[float, ...]
    curve: tuple[float, ...]


@dataclass(frozen=True)
class ContactSelection:
    """The customers who are chosen for a campaign, and the forecast for them.

    Attributes
    ----------
    chosen
        Their rows of the table of eligible customers, best first. Two columns are added: the
        expected `profit` of a contact, and whether the customer is a `control`.
    forecast
        What contacting them should cost and earn.
    """

    chosen: pd.DataFrame
    forecast: CampaignForecast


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
    profits = terms.expected_profit(eligible["offer_risk"].to_numpy(), eligible["worth"].to_numpy())
    max_contacts = terms.affordable_contacts(settings.budget)
    positions = _best_positions(profits, max_contacts, settings.control_share)
    chosen = eligible.assign(profit=profits).iloc[positions]

    control_count = int(_control_count(len(chosen), settings.control_share))
    chosen["control"] = np.random.default_rng(seed).permutation(len(chosen)) < control_count
    return ContactSelection(chosen, _forecast(chosen, profits, terms, settings.control_share))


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
    offer_risk = _offer_risk(remaining, terms)
    moved_in_window = _moved_in_window(offer_risk, remaining["probability"].to_numpy(), terms)
    return forecast.replace(
        contacts=len(remaining),
        cost=terms.max_cost(len(remaining)),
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
    chosen: pd.DataFrame, profits: Array, terms: OfferTerms, control_share: float
) -> CampaignForecast:
    """Forecast the campaign. `profits` has the expected profit of every eligible customer."""
    contacts = chosen[~chosen["control"]]
    control_count = len(chosen) - len(contacts)
    offer_risk = contacts["offer_risk"].to_numpy()

    moved_in_window = _moved_in_window(offer_risk, contacts["probability"].to_numpy(), terms)
    detectable = None
    if control_count:
        detectable = detectable_effect(chosen["probability"].mean(), len(contacts), control_count)

    curve_contacts, curve_profits = _profit_curve(
        profits, chosen["control"].to_numpy(), control_share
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
    cumulative_profit = np.r_[0, (np.sort(profits)[::-1] * contacted_share).cumsum()]
    return cumulative_contacts[sizes], cumulative_profit[sizes]
