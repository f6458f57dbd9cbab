"""Contributions add up to the score, and the effects are the ones that were planted."""

from unittest import mock

import numpy as np
import pytest
from scipy.special import logit

from churnlab.evaluation.splits import FOLDS
from churnlab.explain import reasons
from churnlab.models.features.selection import SelectionRecipe
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.explanations import (
    driver_effects,
    explain_scores,
    what_if_probability,
)
from tests.support import (
    later_customers,
    purchase_log,
    store_dataset,
    train_run,
)

SETTINGS_BY_MODEL = {
    "logistic": {"balance": "undersample"},
    "spline": {"selection": SelectionRecipe(subsets=8)},
    "xgboost": {
        "balance": "weights",
        "segments": SegmentRecipe(method="kmeans", k=3, columns=("Lines", "Contract")),
    },
    "tree": {},
    "auto": {"trials": 4},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SETTINGS_BY_MODEL)
def test_contributions_add_up_to_the_score(workspace, customers, name):
    stored = store_dataset(workspace, customers)
    model = open_model(workspace, train_run(workspace, stored, name, **SETTINGS_BY_MODEL[name]).id)
    new_customers = customers.head(40).assign(Lines=9, **{"Customer ID": range(40)})
    for scored in (model.training_customers, later_customers(model, new_customers)):
        explained = explain_scores(scored, np.arange(40), true_rate=0.03)
        score = shift_to_true_rate(scored.probability[:40], model.dataset.outcome_rate, 0.03)
        total = explained.base_value + explained.by_column.sum(axis=1).to_numpy()
        assert total == pytest.approx(score, abs=1e-6)
        assert np.ptp(explained.base_value) == pytest.approx(0, abs=0.02)
        assert explained.base_value.mean() == pytest.approx(0.025, abs=0.02)


@pytest.mark.slow
def test_a_network_that_reads_orders_is_explained_too(workspace):
    stored = store_dataset(workspace, purchase_log(250), window=60)
    model = open_model(workspace, train_run(workspace, stored, "lstm", epochs=2).id)
    rows = model.dataset.active_rows[:20]
    explained = explain_scores(model.training_customers, rows, None)
    assert explained.total == pytest.approx(model.training_customers.probability[rows], abs=1e-5)
    assert explained.by_column["Days ago, purchase 1 back"].abs().max() > 0


def test_sampled_contributions_equal_the_exact_ones_of_a_linear_model(model, monkeypatch):
    rows = np.arange(30)
    exact = explain_scores(model.training_customers, rows, None).by_column

    classifier_class = type(model.ensemble.folds[0].classifiers[0])
    monkeypatch.setattr(classifier_class, "contributions", lambda *_: None)
    sampler = mock.Mock(wraps=reasons._sample_shapley_values)
    monkeypatch.setattr(reasons, "_sample_shapley_values", sampler)
    sampled = explain_scores(model.training_customers, rows, None).by_column

    assert sampled.to_numpy() == pytest.approx(exact.to_numpy(), abs=2e-3)
    assert sampler.call_count == FOLDS


def test_effects_follow_the_planted_ones(model):
    effects = driver_effects(model)
    assert effects["Support calls"]["effect"].is_monotonic_increasing
    assert effects["Contract"]["group"][0] == "Monthly"
    # The simulated region has nothing to do with churn.
    assert list(effects).index("Region") > 4


def test_what_if_equals_scoring_the_changed_row(model, customers):
    scored = model.training_customers
    changes = {"Contract": "Two years", "Support calls": 5.0}
    expected = later_customers(model, customers.assign(**changes)).probability[7]
    assert what_if_probability(scored, 7, changes, None) == pytest.approx(expected)

    at_true_rate = what_if_probability(scored, 7, {}, 0.01)
    shift = logit(0.01) - logit(model.dataset.outcome_rate)
    assert logit(at_true_rate) == pytest.approx(logit(scored.probability[7]) + shift)
