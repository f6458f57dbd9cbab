"""Whom to contact within a budget, who is held back to measure it, and what that should earn."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field

from churnlab.campaigns.filters import CustomerFilter
from churnlab.campaigns.readouts.effect import detectable_effect
from churnlab.record import Array, Record, rounded_floats
from churnlab.value.profit import DEFAULT_ACCEPTANCE, OfferTerms

MAX_AMOUNT = 1e12
_CURVE_POINTS = 200


class CampaignSettings(Record):
    """What the analyst asks of a campaign. A cost that is None is guessed from the customers' value.

    `not_opt_outs` names columns that only look as if they recorded consent.
    """

    budget: float | None = Field(None, ge=0, le=MAX_AMOUNT)
    contact_cost: float | None = Field(None, ge=0, le=MAX_AMOUNT)
    offer_cost: float | None = Field(None, ge=0, le=MAX_AMOUNT)
    acceptance: float = Field(DEFAULT_ACCEPTANCE, ge=0, le=1)
    control_share: float = Field(0.2, ge=0, le=0.5)
    filters: tuple[CustomerFilter, ...] = ()
    not_opt_outs: tuple[str, ...] = ()

    @property
    def tidied(self) -> Self:
        """Without the filters that have a column and no condition yet."""
        return self.replace(
            filters=[one for one in self.filters if one != CustomerFilter(column=one.column)]
        )

    def terms(self, usual_costs: tuple[float, float], loss: bool) -> OfferTerms:
        contact, offer = usual_costs
        return OfferTerms(
            contact_cost=contact if self.contact_cost is None else self.contact_cost,
            offer_cost=offer if self.offer_cost is None else self.offer_cost,
            acceptance=self.acceptance,
            loss=loss,
        )


def rank(profit: Array, most_contacts: int | None, control_share: float = 0.0) -> Array:
    """The positions of the chosen, best first: all that pay, or as many as the budget reaches beside the controls."""
    paying = np.argsort(-profit, kind="stable")[: int((profit > 0).sum())]
    if most_contacts is None:
        return paying
    sizes = np.arange(len(paying) + 1)
    return paying[: sizes[sizes - _controls(sizes, control_share) <= most_contacts].max()]


def _controls(chosen: Array | int, share: float) -> Array:
    return np.floor(np.multiply(chosen, share) + 1e-9).astype(int)


class CampaignForecast(Record):
    """`moved` counts the customers kept or won. `curve` is the profit of so many `curve_contacts`, the best first.

    `effect` and `detectable` are differences in the outcome's rate between contacts and controls.
    """

    eligible: int
    paying: int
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
    """`chosen` has some of the eligible customers' rows, best first, with their `profit` and who is a `control`."""

    chosen: pd.DataFrame
    forecast: CampaignForecast

    @classmethod
    def among(
        cls, eligible: pd.DataFrame, brief: CampaignSettings, terms: OfferTerms, seed: int
    ) -> Self:
        """`eligible` has each customer's `probability` in the window, `offer_risk` and `worth`."""
        profit = terms.expected_profit(
            eligible["offer_risk"].to_numpy(), eligible["worth"].to_numpy()
        )
        chosen = eligible.assign(profit=profit).iloc[
            rank(profit, terms.affordable_contacts(brief.budget), brief.control_share)
        ]
        controls = int(_controls(len(chosen), brief.control_share))
        chosen["control"] = np.random.default_rng(seed).permutation(len(chosen)) < controls
        contacts = chosen[~chosen["control"]]
        risk = contacts["offer_risk"].to_numpy()
        moved = float(terms.acceptance * terms.persuadable_chance(risk).sum())
        # A readout sees only those who would have gone within the window.
        seen = (
            terms.acceptance
            * terms.persuadable_chance(np.minimum(risk, contacts["probability"].to_numpy())).sum()
        )
        steps = np.unique(
            np.r_[np.linspace(0, len(profit), _CURVE_POINTS).astype(int), len(chosen)]
        )
        running, contacted = np.r_[0, np.sort(profit)[::-1].cumsum()], 1 - brief.control_share
        forecast = CampaignForecast(
            eligible=len(eligible),
            paying=(profit > 0).sum(),
            contacts=len(contacts),
            controls=controls,
            cost=terms.max_cost(len(contacts)),
            profit=contacts["profit"].sum(),
            moved=moved,
            break_even=terms.break_even_acceptance(risk, contacts["worth"].to_numpy()),
            effect=seen / max(len(contacts), 1),
            detectable=detectable_effect(chosen["probability"].mean(), len(contacts), controls)
            if controls
            else None,
            curve_contacts=rounded_floats(steps * contacted, 1),
            curve=rounded_floats(running[steps] * contacted, 2),
        )
        return cls(chosen, forecast)
