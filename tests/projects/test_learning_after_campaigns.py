"""A model that learns from months with a campaign still forecasts what happens without one."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.retraining import retrain_after_campaigns
from churnlab import api
from churnlab.campaigns.untreated import ArmRows, untreated_weights
from tests.cli.commands import text_output
from tests.projects.support import QUICK


def randomised_campaign(kept, seed):
    rng = np.random.default_rng(seed)
    risk = np.full(3000, 0.4)
    risk[:1600] *= 1 - kept
    labels = (rng.random(3000) < risk).astype(int)
    return labels, ArmRows(contacts=np.arange(1600), controls=np.arange(1600, 2000))


@pytest.mark.parametrize("kept", [0.5, 1])
def test_weights_give_the_members_the_rate_that_they_would_have_had(kept):
    rates = []
    for seed in range(50):
        labels, arms = randomised_campaign(kept, seed=seed)
        weights = untreated_weights(labels, [[arms]])
        assert (weights[2000:] == 1).all()
        assert weights.sum() == pytest.approx(len(labels))
        rates.append(np.average(labels[:2000], weights=weights[:2000]))
    assert np.mean(rates) == pytest.approx(0.4, abs=0.015)


def test_a_campaign_that_did_nothing_mostly_changes_nothing():
    campaigns = [randomised_campaign(kept=0, seed=seed) for seed in range(200)]
    unchanged = [untreated_weights(labels, [[arms]]) is None for labels, arms in campaigns]
    assert np.mean(unchanged) == pytest.approx(0.68, abs=0.1)


@pytest.mark.slow
def test_subscriptions_are_forecast_as_without_the_campaigns(workspace):
    result = retrain_after_campaigns(8000, acceptance=1, seed=3, quarters=3)
    assert result.alone.leavers.value < 0.9 * result.truth
    assert result.in_project.leavers.value == pytest.approx(result.truth, rel=0.06)


def flagged_export(seed, kept=()):
    """Return simulated customers, each with the true risk. Those in `kept` do not leave."""
    score = np.random.default_rng(0).normal(size=6000).round(2)
    frame = pd.DataFrame({"Customer ID": [f"C{number}" for number in range(6000)], "Score": score})
    risk = 1 / (1 + np.exp(2 - 1.2 * score))
    leaves = np.random.default_rng(seed).random(6000) < risk
    frame["Churn"] = np.where(leaves & ~frame["Customer ID"].isin(kept), "Yes", "No")
    return frame, risk


@pytest.mark.slow
def test_a_flag_is_scored_as_without_the_campaign_after_a_refresh_and_after_training(
    workspace, tmp_path
):
    first, risk = flagged_export(seed=1)
    first.to_csv(tmp_path / "customers.csv", index=False)
    text_output(f"train {tmp_path}/customers.csv --project Club --left-within 1 {QUICK}")
    (run,) = workspace.runs()
    contacts = api.campaign(run.id, value=100, contact_cost=1, offer_cost=0, spend=1500)

    second, _ = flagged_export(seed=2, kept=contacts["Customer ID"])
    # The simulated offer fails with one contact in ten.
    fails = second["Customer ID"].isin(contacts["Customer ID"][::10])
    second["Churn"] = second["Churn"].mask(fails, flagged_export(seed=2)[0]["Churn"])
    stays = first["Churn"] == "No"
    second[stays].to_csv(tmp_path / "customers.csv", index=False)
    assert (second["Churn"][stays] == "Yes").mean() < 0.7 * risk[stays].mean()

    refreshed = api.refresh("Club")
    retrained = api.train(second[stays], model="logistic", trials=1, project="Club")
    for run_id in (refreshed.run, retrained.run):
        scores = api.score(run_id, second[stays].drop(columns="Churn"))
        assert scores["probability"].mean() == pytest.approx(risk[stays].mean(), rel=0.12)
