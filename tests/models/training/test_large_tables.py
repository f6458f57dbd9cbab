"""Sampling of large tables, and target encoding of categories with many values.

The limit on rows is lowered, so that a small table stands in for a large one.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from churnlab.data.known.simulated import simulate_customers
from churnlab.models.catalogue import MODELS
from churnlab.models.classifiers.logistic import LogisticClassifier
from churnlab.models.features.target_encoder import TargetEncoder
from churnlab.models.training import folds
from tests.models.support import train_frame


def first_model(frame, name="logistic", **options):
    return train_frame(frame, MODELS[name], trials=1, **options).models[0]


@pytest.fixture
def rare(monkeypatch):
    monkeypatch.setattr(folds, "MAX_TRAINING_ROWS", 1000)
    frame = simulate_customers(12_000)
    return frame[(frame["Churn"] == "No") | (frame.index % 5 == 0)].reset_index(drop=True)


@pytest.mark.parametrize("name", ["logistic", "lightgbm"])
def test_a_sample_scores_everyone_at_the_files_rate(rare, name):
    model = first_model(rare, name)
    left = rare["Churn"] == "Yes"
    assert model.report.sample_rows == 1000
    assert model.report.refitted
    assert model.predictions["test_probability"].count() == pytest.approx(len(rare) / 5, abs=1)
    assert model.predictions["probability"].mean() == pytest.approx(left.mean(), rel=0.1)
    auc = roc_auc_score(left, model.predictions["probability"])
    assert auc > 0.76
    # The simulated outcomes are partly chance, so only a fit that saw them could reach this.
    assert auc < 0.9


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
    monkeypatch.setattr(LogisticClassifier, "is_additive", False)
    model = first_model(rare, budget=budget)
    left = rare["Churn"] == "Yes"
    assert model.predictions.stack().dropna().round(12).nunique() == 1
    expected_sizes = [1000] * 4
    if budget > 0:
        expected_sizes += [3000] * 4
    assert [len(rows.y) for rows in fitted] == expected_sizes
    assert fitted[0].y.sum() == pytest.approx(0.6 * left.sum(), abs=1)
    assert fitted[0].outcome_rate == pytest.approx(left.mean(), abs=1e-3)


def test_a_target_encoding_is_shrunk_towards_the_average():
    values = pd.Series(["A"] * 20 + ["b"] * 70 + ["a "] * 10, dtype="category")
    encoder = TargetEncoder.fit("Town", values, np.array([1] * 15 + [0] * 75 + [1] * 10))
    encoded = encoder.transform(pd.Series(["a", "B", "Elsewhere", None], dtype="category"))
    assert encoded == pytest.approx(
        [logit(30 / 50) - logit(0.25), logit(5 / 90) - logit(0.25), 0, 0], abs=1e-4
    )


@pytest.mark.slow
@pytest.mark.parametrize(("effect", "min_gain"), [(1.5, 0.05), (0, -0.015)])
def test_towns_beyond_the_commonest_help_if_they_matter_and_do_no_harm_if_not(
    effect, min_gain, monkeypatch
):
    rng = np.random.default_rng(0)
    town = rng.integers(300, size=6000)
    calls = rng.normal(size=6000)
    left = rng.random(6000) < expit(effect * rng.normal(size=300)[town] + 0.7 * calls - 1)
    frame = pd.DataFrame(
        {"Town": [f"Town {n}" for n in town], "Calls": calls, "Churn": left.astype(int)}
    )
    report = first_model(frame, "lightgbm").report
    monkeypatch.setitem(MODELS, "lightgbm", replace(MODELS["lightgbm"], uses_target_encoding=False))
    without = first_model(frame, "lightgbm").report
    assert report.assessment.test["roc_auc"] - without.assessment.test["roc_auc"] > min_gain
    assert report.drivers[0].column == ("Town" if effect else "Calls")
