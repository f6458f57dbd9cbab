"""The one implementation of the AUC, against scikit-learn and a count by hand."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from churnlab.auc import auc_drops, auc_from_counts, roc_auc

RNG = np.random.default_rng(0)
LABELS = (RNG.random(400) < 0.2).astype(np.int8)
SIGNAL = LABELS + RNG.normal(size=400)
SCORES = {
    "distinct": SIGNAL,
    "tied": SIGNAL.round(),
    "constant": np.zeros(400),
    "reversed": -SIGNAL,
    "perfect": LABELS.astype(float),
}


def test_a_tie_counts_as_half_a_pair():
    # Of the four pairs, three are in order and one is tied.
    assert roc_auc(np.array([0, 1, 0, 1]), np.array([0.1, 0.4, 0.4, 0.9])) == 3.5 / 4


@pytest.mark.parametrize("name", SCORES)
def test_the_plain_auc_agrees_with_scikit_learn(name):
    assert roc_auc(LABELS, SCORES[name]) == pytest.approx(roc_auc_score(LABELS, SCORES[name]))


def test_many_sets_of_scores_agree_with_scikit_learn():
    reference, *others = (roc_auc_score(LABELS, scores) for scores in SCORES.values())
    drops = auc_drops(LABELS, np.array(list(SCORES.values())))
    assert drops == pytest.approx(reference - np.array(others))


@pytest.mark.parametrize("name", SCORES)
def test_weighted_counts_agree_with_scikit_learn(name):
    weightings = np.random.default_rng(1).exponential(size=(3, 400))
    group = np.unique(SCORES[name], return_inverse=True)[1]
    positives = np.array([np.bincount(group, weight * LABELS) for weight in weightings])
    negatives = np.array([np.bincount(group, weight * (1 - LABELS)) for weight in weightings])
    expected = [roc_auc_score(LABELS, SCORES[name], sample_weight=weight) for weight in weightings]
    assert auc_from_counts(positives, negatives) == pytest.approx(expected)
    assert auc_from_counts(positives[0], negatives[0]) == pytest.approx(expected[0])


def test_counts_of_one_outcome_alone_give_zero():
    assert auc_from_counts(np.array([2.0, 1.0]), np.zeros(2)) == 0
