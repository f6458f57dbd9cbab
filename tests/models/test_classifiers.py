"""One suite for every learner in the catalogue."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from churnlab.evaluation.metrics import log_loss
from churnlab.models.blend import choose_blend
from churnlab.models.catalogue import LEARNERS, NETWORK
from churnlab.search.space import defaults

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1500, 6)).astype(np.float32)
TRUE_RISK = expit(1.5 * X[:, 0] - X[:, 1] - 1)
Y = (RNG.random(1500) < TRUE_RISK).astype(int)


def fitted(learner, **options):
    return learner.build(defaults(learner.space), seed=1).fit(X[:1000], Y[:1000], (X[1000:], Y[1000:]), **options)


@pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
def test_learns_repeats_and_restores(learner):
    classifier = fitted(learner)
    probability = classifier.predict_proba(X[1000:])[:, 1]
    assert roc_auc_score(Y[1000:], probability) > roc_auc_score(Y[1000:], TRUE_RISK[1000:]) - 0.04
    assert (fitted(learner).predict_proba(X[1000:])[:, 1] == probability).all()
    restored = learner.build(defaults(learner.space)).restore(classifier.state())
    assert restored.predict_proba(X[1000:1001])[0, 1] == pytest.approx(probability[0], abs=1e-9)


@pytest.mark.parametrize("name", [name for name, learner in LEARNERS.items() if learner.step])
def test_early_stopping_rolls_back_to_the_best_step(name):
    losses = []
    classifier = fitted(LEARNERS[name], on_step=lambda pair: losses.append(pair[1]))
    assert classifier.best_steps_ == np.argmin(losses) + 1 < len(losses)
    classifier.keep_steps(classifier.best_steps_)
    assert log_loss(Y[1000:], classifier.predict_proba(X[1000:])[:, 1]) == pytest.approx(min(losses), abs=1e-6)


@pytest.mark.parametrize("name", ["spline", "xgboost"])
def test_scikit_learns_estimator_checks(name):
    classifier = LEARNERS[name].build({"steps": 30} if LEARNERS[name].step else {"pieces": 3})
    results = check_estimator(classifier, on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_the_penalty_is_that_of_ridge_logistic_regression():
    classifier = LEARNERS["logistic"].build({"penalty": 50}).fit(X, Y)
    gradient = X.T @ (classifier.predict_proba(X)[:, 1] - Y) + 50 * classifier.weights_
    assert abs(gradient).max() < 0.5 < abs(50 * classifier.weights_).max()


def test_the_networks_numpy_scores_are_those_of_keras():
    from churnlab.neural.feedforward import feedforward

    classifier = fitted(NETWORK)
    network = feedforward(X.shape[1], classifier.layers, classifier.units, classifier.dropout, 0.0, 0)
    network.set_weights(classifier.weights_)
    assert classifier.decision_function(X) == pytest.approx(network(X).numpy()[:, 0], abs=1e-4)


def test_a_blend_takes_what_helps_and_leaves_the_rest():
    noise = np.random.default_rng(1).uniform(-0.9, 0.9, len(Y)) * np.minimum(TRUE_RISK, 1 - TRUE_RISK)
    weights = choose_blend(Y, [TRUE_RISK + noise, np.full(len(Y), 0.9), TRUE_RISK - noise])
    assert set(weights) == {0, 2}
    assert sum(weights.values()) == pytest.approx(1)
