"""Sampling, with its limit lowered so that a small table stands in for a large one, and categories of many values."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from churnlab.data.simulated import simulate_customers
from churnlab.evaluation.splits import make_split
from churnlab.models.catalogue import MODELS
from churnlab.models.classifiers.logistic import LogisticClassifier
from churnlab.models.features.target_encoder import TargetEncoder
from churnlab.models.training import folds
from churnlab.models.training.protocol import TrainPlan, train
from churnlab.progress import Progress
from churnlab.search.optimizers import OPTIMIZERS
from tests.support import dataset_of


def first_model(frame, name="logistic", **options):
    dataset, plan = (
        dataset_of(frame),
        TrainPlan(MODELS[name], OPTIMIZERS["pso"], trials=1, **options),
    )
    return train(dataset, make_split(dataset.labels, dataset.customers), plan, Progress()).models[0]


@pytest.fixture
def rare(monkeypatch):
    monkeypatch.setattr(folds, "MOST_ROWS", 1000)
    frame = simulate_customers(12_000)
    return frame[(frame["Churn"] == "No") | (frame.index % 5 == 0)].reset_index(drop=True)


@pytest.mark.parametrize("name", ["logistic", "lightgbm"])
def test_a_sample_scores_everyone_at_the_files_rate(rare, name):
    model, left = first_model(rare, name), rare["Churn"] == "Yes"
    assert (model.report.sampled, model.report.refitted) == (1000, True)
    assert model.predictions["test_probability"].count() == pytest.approx(len(rare) / 5, abs=1)
    assert model.predictions["probability"].mean() == pytest.approx(left.mean(), rel=0.1)
    assert 0.76 < roc_auc_score(left, model.predictions["probability"]) < 0.84


@pytest.mark.parametrize("budget", [np.inf, 0.0], ids=["refitted", "out of time"])
def test_a_sample_keeps_the_rare_outcome_and_never_the_customer_it_scores(
    rare, monkeypatch, budget
):
    fitted = []

    def memorise(self, rows, validation, on_step):
        self.seen = {row.tobytes() for row in rows.X}
        fitted.append(rows)

    def recognise(self, X):
        return np.array([row.tobytes() in self.seen for row in X])

    monkeypatch.setattr(LogisticClassifier, "_fit", memorise)
    monkeypatch.setattr(LogisticClassifier, "_log_odds", recognise)
    model, left = first_model(rare, budget=budget), rare["Churn"] == "Yes"
    assert model.predictions.stack().dropna().round(12).nunique() == 1
    assert [len(rows.y) for rows in fitted] == [1000] * 4 + [3000] * 4 * (budget > 0)
    assert fitted[0].y.sum() == pytest.approx(0.6 * left.sum(), abs=1)
    assert fitted[0].rate == pytest.approx(left.mean(), abs=1e-3)


def test_a_rate_is_shrunk_towards_the_average():
    values = pd.Series(["A"] * 20 + ["b"] * 70 + ["a "] * 10, dtype="category")
    code = TargetEncoder.fit("Town", values, np.array([1] * 15 + [0] * 75 + [1] * 10))
    found = code.transform(pd.Series(["a", "B", "Elsewhere", None], dtype="category"))
    assert found == pytest.approx(
        [logit(30 / 50) - logit(0.25), logit(5 / 90) - logit(0.25), 0, 0], abs=1e-4
    )


@pytest.mark.parametrize(("effect", "least"), [(1.5, 0.05), (0, -0.015)])
def test_towns_beyond_the_commonest_help_if_they_matter_and_do_no_harm_if_not(
    effect, least, monkeypatch
):
    rng = np.random.default_rng(0)
    town, calls = rng.integers(300, size=6000), rng.normal(size=6000)
    left = rng.random(6000) < expit(effect * rng.normal(size=300)[town] + 0.7 * calls - 1)
    frame = pd.DataFrame(
        {"Town": [f"Town {n}" for n in town], "Calls": calls, "Churn": left.astype(int)}
    )
    report = first_model(frame, "lightgbm").report
    monkeypatch.setitem(MODELS, "lightgbm", replace(MODELS["lightgbm"], uses_target_encoding=False))
    without = first_model(frame, "lightgbm").report
    assert report.assessment.test["roc_auc"] - without.assessment.test["roc_auc"] > least
    assert report.drivers[0].column == ("Town" if effect else "Calls")
