import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from churnlab.models.selection import SelectionRecipe
from churnlab.retention import reasons
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.value.lifetime import at_true_rate
from churnlab.workflows.customers import open_model
from churnlab.workflows.explaining import driver_effects, explain, facts, top_reasons, what_if
from tests.support import TELCO, later_of, opened, purchase_log, real_file, store, train

RECIPES = {
    "logistic": {"balance": "undersample"},
    "spline": {"selection": SelectionRecipe(subsets=8)},
    "xgboost": {"balance": "weights", "segments": SegmentRecipe(method="kmeans", k=3, columns=("Lines", "Contract"))},
    "tree": {},
    "auto": {"trials": 4},
}


@pytest.mark.parametrize("name", RECIPES)
def test_contributions_add_up_to_the_score(workspace, customers, name):
    model = open_model(workspace, train(workspace, store(workspace, customers), name, **RECIPES[name]).id)
    strangers = later_of(model, customers.head(40).assign(Lines=9, **{"Customer ID": range(40)}))
    for scored in (model.own, strangers):
        found = explain(scored, np.arange(40), true_rate=0.03)
        score = at_true_rate(scored.probability[:40], model.dataset.rate, 0.03)
        assert found.start + found.parts.sum(axis=1).to_numpy() == pytest.approx(score, abs=1e-6)
        assert (np.ptp(found.start), found.start.mean()) == pytest.approx((0, 0.025), abs=0.02)


def test_facts_have_their_units(workspace):
    dataset, rows = opened(workspace, pd.read_csv(real_file(TELCO), nrows=600)).dataset, np.array([0, 3])
    assert list(facts(dataset, "MonthlyCharges", rows)) == ["Monthly charges: $29.85", "Monthly charges: $42.30"]
    assert list(facts(dataset, "tenure", rows)) == ["Tenure: 1 month", "Tenure: 45 months"]


def test_a_network_that_reads_orders_is_explained_too(workspace):
    stored = store(workspace, purchase_log(250), window=60)
    model = open_model(workspace, train(workspace, stored, "lstm", epochs=2).id)
    rows = model.dataset.active_rows[:20]
    found = explain(model.own, rows, None)
    assert found.total == pytest.approx(model.own.probability[rows], abs=1e-5)
    assert found.parts["Days ago, purchase 1 back"].abs().max() > 0


def test_sampled_contributions_equal_the_exact_ones_of_a_linear_model(model, monkeypatch):
    exact = explain(model.own, np.arange(30), None).parts
    calls, sample = [], reasons._shapley
    monkeypatch.setattr(type(model.ensemble.folds[0].classifiers[0]), "contributions", lambda *_: None)
    monkeypatch.setattr(reasons, "_shapley", lambda *given: calls.append(1) or sample(*given))
    assert explain(model.own, np.arange(30), None).parts.to_numpy() == pytest.approx(exact.to_numpy(), abs=2e-3)
    assert len(calls) == 4


def test_reasons_are_the_planted_ones_in_the_files_words(model, customers):
    calm = {"Contract": "Two years", "Support calls": 0, "Days since last use": 1, "Payment": "Card", "Lines": 2}
    twins = customers.head(2).assign(**calm, **{"Months as customer": 40, "Monthly bill": 50, "Data use in GB": 20})
    twins.loc[0, ["Support calls", "Days since last use", "Contract"]] = [9, 25, "Monthly"]
    scored = later_of(model, twins)
    first, second = top_reasons(scored, np.arange(2)).to_numpy().tolist()
    assert first == ["Support calls: 9", "Days since last use: 25", "Contract: Monthly"]
    assert not any(reason.startswith(("Support", "Days", "Contract")) for reason in second)
    effects = driver_effects(model)
    assert effects["Support calls"]["effect"].is_monotonic_increasing
    assert effects["Contract"]["group"][0] == "Monthly"
    assert list(effects).index("Region") > 4


def test_what_if_equals_scoring_the_changed_row(model, customers):
    changes = {"Contract": "Two years", "Support calls": 5.0}
    expected = later_of(model, customers.assign(**changes)).probability[7]
    assert what_if(model.own, 7, changes, None) == pytest.approx(expected)
    assert logit(what_if(model.own, 7, {}, 0.01)) == pytest.approx(
        logit(model.own.probability[7]) + logit(0.01) - logit(model.dataset.rate)
    )
