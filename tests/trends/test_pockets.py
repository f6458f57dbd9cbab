"""Pockets: a planted one comes first, and noise gives none."""

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.filters import CustomerFilter
from churnlab.trends.rule_search import find_rules
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.training.runs import stored_split
from churnlab.workflows.trends.pockets import list_pockets, pocket_customers, use_as_campaign_filter
from tests.support import plan_for, train_run
from tests.trends.planted import in_pocket, table_with_pocket
from tests.trends.support import stored_trends, trends_of

pytestmark = pytest.mark.slow


def test_a_planted_pocket_is_first_and_is_measured_on_the_test_rows(workspace):
    table = table_with_pocket(seed=0)
    trends = trends_of(workspace, table)
    first = list_pockets(trends).pockets[0]
    assert set(first.pocket.name.lower().split(", ")) == {
        "monthly",
        "internet: fibre",
        "tenure up to 11",
    }

    is_test = stored_split(workspace, trends.stored.id, trends.dataset).test
    has_left = table["Churn"] == "Yes"
    assert first.pocket.rate == pytest.approx(has_left[in_pocket(table) & is_test].mean(), abs=0.01)
    assert first.pocket.low < 0.5 < first.pocket.high
    active = table[in_pocket(table) & ~has_left]
    assert first.monthly_revenue == pytest.approx(active["Monthly charges"].sum())
    assert set(pocket_customers(trends, first)["Customer ID"]) == set(active["Customer ID"])


def test_shuffled_outcomes_give_no_pocket(workspace):
    for seed in range(12):
        trends = trends_of(workspace, table_with_pocket(seed, rows=2500, is_shuffled=True))
        assert list_pockets(trends).pockets == ()


def test_copies_of_a_few_leavers_are_no_pocket(workspace):
    table = table_with_pocket(0, rows=1500, is_shuffled=True)
    copies = pd.concat([table[table["Churn"] == "Yes"].head(40)] * 12)
    both = pd.concat([table, copies], ignore_index=True)
    both["Customer ID"] = [f"C{number}" for number in both.index]
    assert list_pockets(trends_of(workspace, both)).pockets == ()


def test_a_range_in_the_middle_of_a_number_is_one_condition():
    rng = np.random.default_rng(0)
    months = pd.DataFrame({"Months": rng.integers(0, 40, 8000).astype(float)})
    labels = rng.random(8000) < np.where(months["Months"].between(11, 13), 0.4, 0.05)
    assert find_rules(months, labels.astype(int)) == [
        (CustomerFilter(column="Months", low=11, high=13),)
    ]


def test_a_pocket_becomes_the_filter_of_a_campaign(workspace):
    table = table_with_pocket(seed=0)
    trends = trends_of(workspace, table)
    use_as_campaign_filter(workspace, trends.stored.id, list_pockets(trends).pockets[0].pocket)
    stored = workspace.dataset(trends.stored.id)
    model = open_model(workspace, train_run(workspace, stored).id)
    plan = plan_for(model.training_customers, filters=stored.campaign_settings.filters)
    assert plan.proposal.forecast.eligible == (in_pocket(table) & (table["Churn"] == "No")).sum()


def test_an_oversampled_file_has_its_pockets_at_the_true_rate(workspace):
    table = table_with_pocket(seed=1, rows=20_000)
    true_rate = (table["Churn"] == "Yes").mean()
    oversampled = table[(table["Churn"] == "Yes") | (table.index % 5 == 0)]
    stored = trends_of(workspace, oversampled).stored
    stored = workspace.update_dataset(
        stored.id, assumptions=stored.assumptions.replace(true_rate=true_rate)
    )
    pocket = list_pockets(stored_trends(workspace, stored)).pockets[0].pocket
    assert pocket.low < 0.5 < pocket.high
    assert pocket.test_outcomes / pocket.test_rows > pocket.high
