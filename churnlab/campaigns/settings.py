"""What the analyst asks of a campaign, and what a plan should cost and earn. Both are stored."""

from typing import Self

from pydantic import Field

from churnlab.campaigns.filters import CustomerFilter
from churnlab.campaigns.offers import Offer
from churnlab.record import Record
from churnlab.value.profit import DEFAULT_ACCEPTANCE, OfferTerms

# The largest budget, cost or value that the analyst may enter.
MAX_AMOUNT = 1e12
MAX_CONTROL_SHARE = 0.5
MAX_REST_DAYS = 3650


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
    offers
        Named offers. Several are split at random among the contacts, to test them. With `uplift`,
        they only give the costs of that test's offers.
    uplift
        The ID of the uplift run whose effects take the place of `acceptance`.
    beyond_tested
        Whether such a plan may choose customers who are unlike anyone in its test.
    """

    budget: float | None = Field(None, ge=0, le=MAX_AMOUNT)
    contact_cost: float | None = Field(None, ge=0, le=MAX_AMOUNT)
    offer_cost: float | None = Field(None, ge=0, le=MAX_AMOUNT)
    acceptance: float = Field(DEFAULT_ACCEPTANCE, ge=0, le=1)
    control_share: float = Field(0.2, ge=0, le=MAX_CONTROL_SHARE)
    filters: tuple[CustomerFilter, ...] = ()
    not_opt_outs: tuple[str, ...] = ()
    rest_days: int = Field(90, ge=0, le=MAX_REST_DAYS)
    offers: tuple[Offer, ...] = ()
    uplift: str | None = None
    beyond_tested: bool = False

    def without_empty_filters(self) -> Self:
        """These settings without the filters that have a column but no condition yet."""
        return self.replace(filters=[rule for rule in self.filters if rule.has_condition])

    @property
    def has_guessed_costs(self) -> bool:
        """Whether the cost of the contact or of the offer is left to a guess."""
        return self.contact_cost is None or self.offer_cost is None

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


class PlannedOffer(Record):
    """An offer's `name`, its `cost` for each who takes it, and the number of its `contacts`."""

    name: str
    cost: float
    contacts: int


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
    offers
        The number of contacts who get each offer, and what it costs, if they have names.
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
    offers: tuple[PlannedOffer, ...] = ()
