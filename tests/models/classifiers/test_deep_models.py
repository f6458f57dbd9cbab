"""Extra trees, deep boosted trees and the small network: what they learn, and their reasons."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from churnlab.data.table import Memo
from churnlab.models.catalogue import LEARNERS
from churnlab.models.classifiers.base import TrainingRows
from churnlab.models.classifiers.tree_paths import TreeNodes, path_contributions
from churnlab.neural.flat_weights import flatten, unflatten

RNG = np.random.default_rng(0)
X = RNG.normal(size=(3000, 4)).astype(np.float32)
# Neither of the first two columns says anything alone, and the other two are noise.
TRUE_RISK = expit(3 * X[:, 0] * X[:, 1])
Y = (RNG.random(3000) < TRUE_RISK).astype(int)
DEEP_MODELS = {
    "extra-trees": {"column_share": 1.0, "leaf_size": 10},
    "rank-network": {"steps": 20},
    "lightgbm": {"leaves": 64, "leaf_size": 10, "column_share": 1.0, "steps": 60},
}


@pytest.mark.parametrize("name", DEEP_MODELS)
def test_an_interaction_is_learned_stored_and_explained(name):
    fitted = LEARNERS[name].build(DEEP_MODELS[name]).fit(X[:2000], Y[:2000])
    restored = LEARNERS[name].build(DEEP_MODELS[name]).restore(fitted.state())
    log_odds = restored.decision_function(X[2000:])
    assert log_odds == pytest.approx(fitted.decision_function(X[2000:]))
    assert roc_auc_score(Y[2000:], log_odds) > roc_auc_score(Y[2000:], TRUE_RISK[2000:]) - 0.03

    base_value, by_column = restored.contributions(X[2000:], typical=X[:500])
    assert base_value + by_column.sum(axis=1) == pytest.approx(log_odds, abs=1e-5)
    strengths = np.abs(by_column).mean(axis=0)
    assert strengths[:2].min() > 3 * strengths[2:].max()


@pytest.mark.parametrize("name", ["extra-trees", "lightgbm", "catboost"])
def test_trees_learn_from_a_gap(name):
    with_gaps = np.where((Y[:, None] == 1) & (X[:, 2:3] > 0), np.nan, X[:, 3:])
    classifier = LEARNERS[name].build({}).fit(with_gaps[:600], Y[:600], (with_gaps[600:], Y[600:]))
    assert classifier.predict([[np.nan], [0.0]]).tolist() == [1, 0]


def test_contributions_along_a_path_by_hand():
    # The root cuts column 0. Its right child cuts column 1, into the leaves 3 and 4.
    nodes = TreeNodes(
        parents=np.array([0, 0, 0, 2, 2]),
        columns=np.array([0, 0, 1, 0, 0]),
        values=np.array([5.0, 2, 8, 7, 11]),
    )
    base_value, by_column = path_contributions(nodes, np.array([[1], [4]]), column_count=2)
    assert base_value == [5]
    assert by_column.tolist() == [[-3, 0], [3, 3]]


def test_the_networks_gradient_equals_finite_differences():
    rows = TrainingRows(X[:40].astype(float), Y[:40], RNG.uniform(0.5, 1.5, 40))
    weights = LEARNERS["rank-network"].build({"units": 5, "steps": 2}).fit(X, Y).learned_
    masks = 2.0 * (RNG.random((2, 40, 5)) < 0.7)
    flat = flatten(weights).astype(float)

    def loss(values):
        return weights._make(unflatten(values, weights)).loss_and_gradient(rows, masks)[0]

    steps = 1e-7 * np.eye(len(flat))
    differences = [(loss(flat + step) - loss(flat - step)) / 2e-7 for step in steps]
    _, gradient = weights._make(unflatten(flat, weights)).loss_and_gradient(rows, masks)
    assert gradient == pytest.approx(differences, abs=1e-5)


def test_sharing_the_binned_rows_changes_no_candidate():
    def scores(settings, memo):
        classifier = LEARNERS["lightgbm"].build({"steps": 20, **settings})
        return classifier.fit(X[:2000], Y[:2000], (X[2000:], Y[2000:]), memo=memo).probability(X)

    memo = Memo()
    for settings in ({"leaf_size": 150}, {"leaf_size": 2, "leaves": 50}):
        assert scores(settings, memo).tolist() == scores(settings, None).tolist()
