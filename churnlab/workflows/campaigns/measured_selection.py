"""Choose a campaign's contacts by the effects that a test has measured."""

import pandas as pd

from churnlab.campaigns.offers import MeasuredEffects, check_offers
from churnlab.campaigns.plan import (
    ContactSelection,
    select_by_effect,
)
from churnlab.campaigns.settings import CampaignSettings
from churnlab.value.profit import OfferTerms
from churnlab.workflows.campaigns.audience import Audience
from churnlab.workflows.campaigns.effects import effects_for_plan, tested_offers
from churnlab.workspace.records.campaigns import (
    MeasuredBasis,
)
from churnlab.workspace.records.uplift import UpliftRun


def select_by_test(
    run: UpliftRun,
    audience: Audience,
    eligible: pd.DataFrame,
    settings: CampaignSettings,
    terms: OfferTerms,
    seed: int,
) -> tuple[ContactSelection, MeasuredBasis]:
    """Choose by a test's effects, among the kinds of customer that it had unless told otherwise."""
    check_offers(settings.offers, tested=run.offer_names)
    # An offer costs what it did in its own campaign, unless the settings say otherwise.
    priced = [offer for offer in settings.offers if offer.cost is not None]
    settings = settings.replace(offers=[*tested_offers(audience.workspace, run), *priced])
    effects, is_unlike_tested = effects_for_plan(run, audience.customers)
    is_unlike = is_unlike_tested.loc[eligible.index]
    if not settings.beyond_tested:
        eligible = eligible[~is_unlike]
    margin = (audience.valuation.assumptions.margin or 1) if run.measure.is_amount else None
    selection = select_by_effect(eligible, MeasuredEffects(effects, margin), settings, terms, seed)
    basis = MeasuredBasis(
        run=run.id,
        name=run.name,
        tested=run.customers,
        found=run.found,
        is_clear=run.found or any(effect.low > 0 for effect in run.average_effects),
        is_amount=run.measure.is_amount,
        put_off=(effects.loc[eligible.index].max(axis=1) < 0).sum(),
        unlike_tested=is_unlike.sum(),
    )
    return selection, basis
