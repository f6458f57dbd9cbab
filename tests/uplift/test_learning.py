"""What is learned from simulated tests whose true effects are known, and what is refused."""

import numpy as np
import pandas as pd
import pytest
from pptx import Presentation

from churnlab import api
from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.workflows.campaigns.uplift import learn_other_outcome, other_outcomes
from tests.cli.commands import json_output, refusal, text_output
from tests.uplift.churners import ID, random_test, simulate_churners
from tests.uplift.small_tests import KINDS, claims_a_difference


@pytest.mark.slow
def test_a_difference_is_seldom_claimed_where_there_is_none():
    """`benchmarks.uplift false-alarms` has 400 runs of each kind."""
    claims = [claims_a_difference(kind, seed) for kind in KINDS[:3] for seed in range(30)]
    assert np.mean(claims) <= 0.08


@pytest.mark.slow
def test_new_customers_get_the_offer_that_truly_suits_them(workspace):
    table, _ = random_test(30_000, offers=("Discount", "Gift"))
    result = api.uplift(table)
    assert result.found
    assert list(result.left_out) == ["Spend"]
    new = simulate_churners(4000, seed=1)
    scores = api.score(result.run, new.traits)
    truth = new.risk.rsub(new.risk["None"], axis=0).rename(columns={"None": "Control"})
    for offer in ("Discount", "Gift"):
        assert np.corrcoef(scores[f"effect_{offer}"], truth[offer])[0, 1] > 0.8
    gained = truth.to_numpy()[scores.index, truth.columns.get_indexer(scores["best_arm"])]
    assert gained.mean() > 0.85 * truth.max(axis=1).mean() > 1.5 * truth.mean().max()
    assert (scores["best_arm"][new.traits["Logins"] <= 2] == "Control").mean() > 0.8
    put_off = [
        each for each in workspace.uplift_runs.get(result.run).groups if each.effect.high < 0
    ]
    assert put_off
    assert all("ogins" in group.name for group in put_off)


def test_a_small_test_gives_everyone_the_average_and_says_how_large_one_would_do(tmp_path):
    table, churners = random_test(300, seed=3)
    table.to_csv(tmp_path / "test.csv", index=False)
    said = text_output(f"uplift {tmp_path / 'test.csv'} --arm Arm --control Control")
    assert "shows no difference between customers" in said
    assert "To show a gap of" in said
    (listed,) = json_output("runs")["uplift_runs"]
    assert not listed["found"]
    rates = (table["Churn"] == "Yes").groupby(table["Arm"]).mean()
    effects = api.score(listed["run"], churners.traits)["effect"]
    assert effects.tolist() == pytest.approx([rates["Control"] - rates["Discount"]] * 300)


@pytest.mark.slow
def test_the_commands_learn_an_amount_and_write_its_effects_and_slides(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, churners = random_test(12_000)
    table.to_csv("test.csv", index=False)
    result = json_output("uplift test.csv --arm Arm --control Control --target Spend --out a.pptx")
    means = table.groupby("Arm")["Spend"].mean()
    assert result["arms"][1]["effect"] == pytest.approx(means["Discount"] - means["Control"])
    assert result["found"]
    assert list(result["left_out"]) == ["Churn"]
    assert len(Presentation("a.pptx").slides) >= 4

    churners.traits.to_csv("customers.csv", index=False)
    assert json_output(f"score {result['run']} customers.csv --out effects.csv")["rows"] == 12_000
    scores = pd.read_csv("effects.csv")
    assert list(scores) == [ID, "best_arm", "effect", "like_tested"]
    kept = (churners.risk["None"] - churners.risk["Discount"]).to_numpy()
    assert np.corrcoef(scores["effect"], kept * churners.traits["Monthly charge"])[0, 1] > 0.8
    assert "also needs a model" in refusal(f"campaign {result['run']} --dry-run")

    readout = json_output("readout test.csv --target Spend")
    assert readout["amount"]["difference"]["value"] == pytest.approx(result["arms"][1]["effect"])


def test_another_outcome_of_a_test_is_learned_without_the_first_as_a_trait(workspace):
    table, _ = random_test(1500)
    first = workspace.uplift_runs.get(api.uplift(table).run)
    assert other_outcomes(first, workspace.table(first.dataset)) == ["Spend"]
    second = learn_other_outcome(workspace, first, ReadoutAnswers(target="Spend"), Progress())
    assert second.column_names == first.column_names
    assert list(second.left_out) == ["Churn"]
    assert second.arms[0].mean == pytest.approx(table["Spend"][table["Arm"] == "Control"].mean())


def _picked_by_charge(table):
    return table.assign(Arm=np.where(table["Monthly charge"] > 60, "Discount", table["Arm"]))


def _with_a_tiny_arm(table):
    return table.assign(Arm=table["Arm"].mask(table.index < 8, "Gift"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_picked_by_charge, "not random: they differ in “Monthly charge”"),
        (_with_a_tiny_arm, "“Gift” has only 8 customers"),
        (lambda table: table.assign(Arm="Discount"), "needs contacts and controls"),
        (lambda table: pd.concat([table, table[:5].assign(Logins=99)]), "have several rows"),
    ],
)
def test_a_test_that_cannot_show_an_effect_gets_a_message_and_no_model(workspace, spoil, message):
    with pytest.raises(InputError, match=message):
        api.uplift(spoil(random_test(2000)[0]), arm="Arm", target="Churn")
    assert workspace.uplift_runs.all() == workspace.datasets() == []


def test_offers_without_a_control_group_are_not_compared_unasked(workspace):
    table, _ = random_test(2000, offers=("Discount", "Gift"))
    with pytest.raises(InputError, match=r"left alone|control"):
        api.uplift(table[table["Arm"] != "Control"], arm="Arm")
    assert workspace.uplift_runs.all() == []
