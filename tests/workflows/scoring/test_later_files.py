"""What a later file shows: how the model performs on it, and who has changed group."""

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from churnlab.data.known.simulated import simulate_customers
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.scoring.customer_lists import (
    moved_customer_list,
    moves_since_first_file,
    ranked_scores,
)
from churnlab.workflows.scoring.later_files import delete_later_file, read_later_customers
from churnlab.workflows.scoring.later_performance import (
    later_performance,
    later_performance_by_absence,
    missing_from_later_file,
)
from churnlab.workflows.scoring.valuation import value_scored_customers
from tests.support import later_customers, on_disk, plan_for, with_shuffled_column


def new_customers(count):
    return simulate_customers(count, seed=1).assign(**{"Customer ID": range(count)})


@pytest.mark.slow
def test_new_outcomes_show_the_models_later_performance(model, customers):
    frame = new_customers(1500)
    scored = later_customers(model, frame)
    performance = later_performance(scored)
    assert performance.auc == pytest.approx(roc_auc_score(frame["Churn"], scored.probability))

    on_noise = later_performance(later_customers(model, with_shuffled_column(frame)))
    lowest_test_auc = model.report.assessment.intervals["roc_auc"][0]
    assert on_noise.interval[1] < lowest_test_auc < performance.interval[1]

    assert performance.is_fresh
    assert not later_performance(later_customers(model, customers.iloc[::-1])).is_fresh
    assert later_performance(later_customers(model, frame.drop(columns="Churn"))) is None


@pytest.mark.slow
def test_a_real_population_is_compared_with_the_true_rate(workspace, model):
    assumptions = model.assumptions.replace(true_rate=0.03)
    workspace.update_dataset(model.dataset_id, assumptions=assumptions)
    oversampled = new_customers(3000)
    population = oversampled[(oversampled["Churn"] == "No") | (oversampled.index % 10 == 0)]
    for frame in (oversampled, population):
        scores = later_performance(later_customers(model, frame)).scores
        assert scores.probability.mean() == pytest.approx(scores.labels.mean(), rel=0.3)
    ranked = ranked_scores(later_customers(model, population))
    assert ranked["Probability"].mean() == pytest.approx(0.03, rel=0.3)


def test_absence_from_an_export_can_be_the_outcome(workspace, model, customers):
    assumptions = model.assumptions.replace(true_rate=0.03)
    workspace.update_dataset(model.dataset_id, assumptions=assumptions)
    with_scores = customers.assign(score=model.training_customers.probability)
    stayers = with_scores.query("Churn == 'No'").sort_values("score")
    export = later_customers(model, stayers.iloc[:-40].drop(columns=["Churn", "score"]))
    assert later_performance_by_absence(export).auc == 1
    assert missing_from_later_file(export).sum() == 40
    # The chart of a column sets like against like.
    contract = next(drift for drift in export.drifts if drift.column.name == "Contract")
    assert set(contract.compared_rows[0]) == set(stayers.index)


def test_outcomes_in_a_file_of_their_own_may_have_any_heading(model, customers):
    contents = {
        "a.csv": customers.drop(columns="Churn"),
        "b.csv": customers[["Churn"]].set_axis(["Result"], axis=1),
    }
    with on_disk(contents) as files:
        scored = read_later_customers(model, files, ReadOptions())
    assert (scored.labels == model.dataset.labels).all()


def test_only_customers_who_changed_move_between_groups(workspace, model, customers):
    before = value_scored_customers(model.training_customers, model.assumptions)
    low_risk_rows = before.value_map.active.query("group == 1").index[:7]
    changed = customers.copy()
    risky_columns = ["Support calls", "Days since last use", "Contract"]
    changed.loc[low_risk_rows, risky_columns] = [9, 60, "Monthly"]
    newcomers = customers.head(3).assign(**{"Customer ID": list("abc")})
    scored = later_customers(model, pd.concat([changed.iloc[::-1], newcomers]))

    moves = moves_since_first_file(scored)
    moved = moved_customer_list(scored, moves)
    assert set(moved["Customer ID"]) == set(customers["Customer ID"][low_risk_rows])
    assert set(moved["Group before"]) == {"Nurture"}
    assert set(moved["Group now"]) == {"Rescue"}
    assert (moves["before"] == "New").sum() == 3

    make_campaign(plan_for(scored, budget=500))
    (stored_file,) = workspace.later_files.all()
    with pytest.raises(InputError, match="was drawn from this file"):
        delete_later_file(workspace, stored_file)
