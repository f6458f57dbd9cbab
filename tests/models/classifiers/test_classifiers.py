"""The classifiers on a plain matrix."""

import inspect
import re

import numpy as np
import pytest
from scipy.special import expit
from sklearn.utils.estimator_checks import check_estimator

from churnlab.evaluation.metrics import log_loss
from churnlab.models.catalogue import LEARNERS
from churnlab.models.training.tuning.blending import choose_blend
from churnlab.search.space import default_settings

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1500, 6)).astype(np.float32)
TRUE_RISK = expit(1.5 * X[:, 0] - X[:, 1] - 1)
Y = (RNG.random(1500) < TRUE_RISK).astype(int)


def fit_with_validation(learner, **options):
    return learner.build(default_settings(learner.space), seed=1).fit(
        X[:1000], Y[:1000], (X[1000:], Y[1000:]), **options
    )


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "catboost", "ann", "rank-network", "cvlv"])
def test_early_stopping_rolls_back_to_the_best_step(name):
    steps = []
    classifier = fit_with_validation(LEARNERS[name], on_step=steps.append)
    losses = [step.validation for step in steps if step is not None]
    assert classifier.best_steps_ == np.argmin(losses) + 1 < len(losses)
    classifier.keep_steps(classifier.best_steps_)
    probability = classifier.predict_proba(X[1000:])[:, 1]
    assert log_loss(Y[1000:], probability) == pytest.approx(min(losses), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "spline",
        "xgboost",
        "lightgbm",
        "catboost",
        "naive-bayes",
        "ann",
        "knn",
        "tree",
        "svm",
        "extra-trees",
        "rank-network",
    ],
)
def test_scikit_learns_estimator_checks(name):
    settings = {}
    if LEARNERS[name].step_name:
        settings["steps"] = 30
    if name == "spline":
        settings["pieces"] = 3
    results = check_estimator(LEARNERS[name].build(settings), on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize("name", LEARNERS)
def test_every_parameter_is_documented(name):
    classifier = LEARNERS[name].build({})
    documented = set()
    for cls in type(classifier).__mro__:
        if cls.__module__.startswith("churnlab."):
            # In numpydoc, an unindented line names one or more parameters.
            for names in re.findall(r"^(\w+(?:, \w+)*)(?: : .*)?$", inspect.getdoc(cls), re.M):
                documented.update(names.split(", "))
    assert set(classifier.get_params()) <= documented


def test_the_penalty_is_that_of_ridge_logistic_regression():
    classifier = LEARNERS["logistic"].build({"penalty": 50}).fit(X, Y)
    gradient = X.T @ (classifier.predict_proba(X)[:, 1] - Y) + 50 * classifier.weights_
    assert abs(gradient).max() < 0.5 < abs(50 * classifier.weights_).max()


def test_naive_bayes_counts_a_repeated_column_once():
    once, thrice = (
        LEARNERS["naive-bayes"].build({}).fit(rows, Y) for rows in (X[:, :1], X[:, [0, 0, 0]])
    )
    assert thrice.predict_proba(X[:, [0, 0, 0]]) == pytest.approx(
        once.predict_proba(X[:, :1]), abs=0.005
    )


@pytest.mark.parametrize("usual", [0, 1])
def test_naive_bayes_sees_a_rare_flag(usual):
    flag = np.where(X[:, :1] > 1.7, 1 - usual, usual)
    assert LEARNERS["naive-bayes"].build({}).fit(flag, Y).predict(
        [[usual], [1 - usual]]
    ).tolist() == [0, 1]


def test_naive_bayes_adds_up_many_weak_columns():
    rng = np.random.default_rng(0)
    y = (rng.random(8000) < 0.1).astype(int)
    rows = rng.normal(size=(8000, 200)) * np.where(y, 1.1, 1)[:, None]
    probability = (
        LEARNERS["naive-bayes"]
        .build({})
        .fit(rows[:4000], y[:4000])
        .predict_proba(rows[4000:])[:, 1]
    )
    assert log_loss(y[4000:], probability) < 0.87 * log_loss(y[4000:], np.full(4000, 0.1))


@pytest.mark.parametrize("name", ["lightgbm", "catboost", "extra-trees", "rank-network"])
def test_a_fit_ends_when_a_step_raises(name):
    steps = []
    with pytest.raises(ZeroDivisionError):
        fit_with_validation(
            LEARNERS[name], on_step=lambda losses: steps.append(1 / (3 - len(steps)))
        )
    assert len(steps) == 3


def test_a_blend_takes_what_helps_and_leaves_the_rest():
    noise = np.random.default_rng(1).uniform(-0.9, 0.9, len(Y)) * np.minimum(
        TRUE_RISK, 1 - TRUE_RISK
    )
    weights = choose_blend(Y, [TRUE_RISK + noise, np.full(len(Y), 0.9), TRUE_RISK - noise])
    assert set(weights) == {0, 2}
    assert sum(weights.values()) == pytest.approx(1)
