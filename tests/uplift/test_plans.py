"""From a campaign, through its readout, to a plan by effect, judged by the simulated truth."""

import numpy as np
import pytest

from churnlab import api
from churnlab.campaigns.offers import Offer
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.report.builder import build_report
from churnlab.report.deck import to_pptx
from churnlab.report.wording import campaign_words, readout_words
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.campaigns.effects import effects_for_plan
from churnlab.workflows.campaigns.uplift import learn_from_campaigns
from tests.support import later_customers, plan_for
from tests.uplift.churners import (
    COSTS,
    ID,
    churn_model,
    given_offers,
    random_test,
    run_campaign,
    simulate_churners,
)


def contact_ids(plan, churners):
    return churners.traits[ID].iloc[plan.contact_rows]


@pytest.mark.slow
def test_two_campaigns_teach_a_plan_that_earns_twice_as_much_and_what_it_expects(workspace):
    model = churn_model(workspace)
    for seed, control_share in ((1, 0.5), (2, 0.25)):
        earlier = simulate_churners(10_000, seed)
        customers = later_customers(model, earlier.traits)
        run_campaign(customers, earlier, seed, control_share=control_share)
    run = learn_from_campaigns(workspace, model.dataset_id, Progress())
    assert run.found
    assert len(run.campaigns) == 2

    now = simulate_churners(10_000, seed=3)
    customers = later_customers(model, now.traits)
    by_risk = plan_for(customers, budget=30_000, **COSTS)
    by_effect = plan_for(customers, budget=30_000, uplift=run.id, **COSTS)
    earned = now.true_profit(contact_ids(by_effect, now))
    assert earned > 2 * now.true_profit(contact_ids(by_risk, now)) > 0
    forecast = by_effect.proposal.forecast
    assert forecast.profit == pytest.approx(earned, rel=0.2)
    assert forecast.cost <= 30_000
    assert forecast.controls == pytest.approx(forecast.contacts / 4, abs=1)
    assert (now.traits["Logins"].iloc[by_effect.contact_rows] <= 2).mean() < 0.02
    assert "may put them off" in campaign_words.detail(by_effect.proposal)

    campaign = make_campaign(by_effect)
    report = build_report(customers, campaign)
    assert "learned from “2 campaigns”" in report.findings["The plan"]
    assert "Qini curve" in [section.topic for section in report.sections]
    assert report.findings["The offer"].startswith("Customers differ")
    assert to_pptx(report)
    # The list does not depend on the run that it was made with.
    workspace.uplift_runs.delete(run)
    assert "The offer" not in build_report(customers, campaign).findings


@pytest.mark.slow
def test_a_campaign_tests_two_offers_and_the_next_gives_each_their_best(workspace):
    model = churn_model(workspace)
    earlier = simulate_churners(24_000, seed=1)
    offers = [Offer(name="Discount", cost=20), Offer(name="Gift", cost=10)]
    customers = later_customers(model, earlier.traits)
    tested = run_campaign(customers, earlier, compare="Spend", offers=offers, control_share=0.34)
    dealt = given_offers(workspace, tested)
    assert dealt.value_counts().to_numpy() == pytest.approx([len(dealt) / 2] * 2, abs=1)
    readout = tested.latest_readout
    for name, effect in readout.offers.items():
        truth = (earlier.risk[name] - earlier.risk["None"])[dealt.index].mean()
        # That is three standard errors.
        assert effect.difference.value == pytest.approx(truth, abs=0.021)
    assert len(readout.offers) == 2
    assert "“Spend” per customer differs" in readout_words.detail(readout, model.outcome.words)
    assert learn_from_campaigns(workspace, model.dataset_id, Progress(), True).measure.is_amount

    run = api.uplift(campaigns=model.run.id).run
    now = simulate_churners(6000, seed=2)
    # The offers cost what they did in their campaign.
    costs = {offer.name: offer.cost for offer in offers}
    contacts = api.campaign(model.run.id, now.traits, uplift=run, contact_cost=2, spend=15_000)
    assert 14_500 < (contacts["Offer"].map(costs) + 2).sum() <= 15_000
    earned = sum(
        now.true_profit(group[ID], name, costs[name]) for name, group in contacts.groupby("Offer")
    )
    assert contacts["Expected profit"].sum() == pytest.approx(earned, rel=0.25)
    for name, cost in costs.items():
        assert earned > now.true_profit(contacts[ID], name, cost)
    with pytest.raises(InputError, match="no offer “Voucher”"):
        api.campaign(model.run.id, now.traits, uplift=run, offers={"Voucher": 5})


@pytest.mark.slow
def test_a_campaign_that_gave_each_their_best_offer_is_pooled_without_bias(workspace):
    model = churn_model(workspace)
    offers = [Offer(name="Discount"), Offer(name="Gift")]
    first = simulate_churners(16_000, seed=1)
    run_campaign(later_customers(model, first.traits), first, 1, offers=offers, control_share=0.34)
    run = learn_from_campaigns(workspace, model.dataset_id, Progress())
    second = simulate_churners(30_000, seed=2)
    campaign = run_campaign(later_customers(model, second.traits), second, 2, uplift=run.id)
    dealt = given_offers(workspace, campaign)
    for name, effect in campaign.latest_readout.offers.items():
        truth = (second.risk[name] - second.risk["None"])[dealt.index[dealt == name]].mean()
        assert effect.difference.value == pytest.approx(truth, abs=0.03)

    pooled = learn_from_campaigns(workspace, model.dataset_id, Progress())
    now = simulate_churners(6000, seed=3)
    effects = effects_for_plan(pooled, later_customers(model, now.traits)).effects
    for name in ("Discount", "Gift"):
        truth = (now.risk["None"] - now.risk[name]).to_numpy()
        assert np.corrcoef(effects[name], truth)[0, 1] > 0.85
        assert effects[name].mean() == pytest.approx(truth.mean(), abs=0.02)


def test_a_plan_stays_among_the_kind_of_customer_who_was_tested(workspace):
    model = churn_model(workspace)
    table, _ = random_test(9000, seed=1)
    run = api.uplift(table[table["Region"] != "West"], target="Churn").run
    customers = model.training_customers
    regions = customers.dataset.table.cells["Region"]

    within = plan_for(customers, uplift=run, **COSTS)
    assert set(regions[within.contact_rows]) == {"North", "South"}
    assert "unlike anyone in the test" in campaign_words.detail(within.proposal)
    beyond = plan_for(customers, uplift=run, beyond_tested=True, **COSTS)
    assert "West" in set(regions[beyond.contact_rows])
    assert "Beware" in " ".join(campaign_words.caveats(beyond.proposal))
