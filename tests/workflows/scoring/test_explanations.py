import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from churnlab.explain import reasons
from churnlab.models.features.selection import SelectionRecipe
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.explanations import (
    describe_values,
    driver_effects,
    explain_scores,
    top_reasons,
    what_if_probability,
)
from tests.support import (
    TELCO,
    later_customers,
    purchase_log,
    real_file,
    store_dataset,
    train_run,
    trained_model,
)

RECIPES = {
    "logistic": {"balance": "undersample"},
    "spline": {"selection": SelectionRecipe(subsets=8)},
    "xgboost": {
        "balance": "weights",
        "segments": SegmentRecipe(method="kmeans", k=3, columns=("Lines", "Contract")),
    },
    "tree": {},
    "auto": {"trials": 4},
}


@pytest.mark.parametrize("name", RECIPES)
def test_contributions_add_up_to_the_score(workspace, customers, name):
    model = open_model(
        workspace,
        train_run(workspace, store_dataset(workspace, customers), name, **RECIPES[name]).id,
    )
    strangers = later_customers(
        model, customers.head(40).assign(Lines=9, **{"Customer ID": range(40)})
    )
    for scored in (model.training_customers, strangers):
        found = explain_scores(scored, np.arange(40), true_rate=0.03)
        score = shift_to_true_rate(scored.probability[:40], model.dataset.outcome_rate, 0.03)
        assert found.base_value + found.by_column.sum(axis=1).to_numpy() == pytest.approx(
            score, abs=1e-6
        )
        assert (np.ptp(found.base_value), found.base_value.mean()) == pytest.approx(
            (0, 0.025), abs=0.02
        )


def test_facts_have_their_units(workspace):
    dataset, rows = (
        trained_model(workspace, pd.read_csv(real_file(TELCO), nrows=600)).dataset,
        np.array([0, 3]),
    )
    assert list(describe_values(dataset, "MonthlyCharges", rows)) == [
        "Monthly charges: $29.85",
        "Monthly charges: $42.30",
    ]
    assert list(describe_values(dataset, "tenure", rows)) == [
        "Tenure: 1 month",
        "Tenure: 45 months",
    ]


def test_a_network_that_reads_orders_is_explained_too(workspace):
    stored = store_dataset(workspace, purchase_log(250), window=60)
    model = open_model(workspace, train_run(workspace, stored, "lstm", epochs=2).id)
    rows = model.dataset.active_rows[:20]
    found = explain_scores(model.training_customers, rows, None)
    assert found.total == pytest.approx(model.training_customers.probability[rows], abs=1e-5)
    assert found.by_column["Days ago, purchase 1 back"].abs().max() > 0


def test_sampled_contributions_equal_the_exact_ones_of_a_linear_model(model, monkeypatch):
    exact = explain_scores(model.own, np.arange(30), None).by_column
    calls, sample = [], reasons._shapley
    monkeypatch.setattr(
        type(model.ensemble.folds[0].classifiers[0]), "contributions", lambda *_: None
    )
    monkeypatch.setattr(reasons, "_shapley", lambda *given: calls.append(1) or sample(*given))
    assert explain_scores(model.own, np.arange(30), None).by_column.to_numpy() == pytest.approx(
        exact.to_numpy(), abs=2e-3
    )
    assert len(calls) == 4


def test_reasons_are_the_planted_ones_in_the_files_words(model, customers):
    calm = {
        "Contract": "Two years",
        "Support calls": 0,
        "Days since last use": 1,
        "Payment": "Card",
        "Lines": 2,
    }
    twins = customers.head(2).assign(
        **calm, **{"Months as customer": 40, "Monthly bill": 50, "Data use in GB": 20}
    )
    twins.loc[0, ["Support calls", "Days since last use", "Contract"]] = [9, 25, "Monthly"]
    scored = later_customers(model, twins)
    first, second = top_reasons(scored, np.arange(2)).to_numpy().tolist()
    assert first == ["Support calls: 9", "Days since last use: 25", "Contract: Monthly"]
    assert not any(reason.startswith(("Support", "Days", "Contract")) for reason in second)
    effects = driver_effects(model)
    assert effects["Support calls"]["effect"].is_monotonic_increasing
    assert effects["Contract"]["group"][0] == "Monthly"
    assert list(effects).index("Region") > 4


def test_what_if_equals_scoring_the_changed_row(model, customers):
    changes = {"Contract": "Two years", "Support calls": 5.0}
    expected = later_customers(model, customers.assign(**changes)).probability[7]
    assert what_if_probability(model.own, 7, changes, None) == pytest.approx(expected)
    assert logit(what_if_probability(model.own, 7, {}, 0.01)) == pytest.approx(
        logit(model.own.probability[7]) + logit(0.01) - logit(model.dataset.rate)
    )
