"""Metrics, curves and calibration, against scikit-learn and calculations by hand."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn import metrics as sk

from churnlab.evaluation import curves
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.calibration import Calibration
from churnlab.evaluation.metrics import (
    ConfusionMatrix,
    best_threshold,
    compute_metrics,
    compute_weighted_metrics,
    per_class_metrics,
)


def simulated_predictions(rows=600, seed=0):
    """Calibrated probabilities, rounded so that many are tied."""
    rng = np.random.default_rng(seed)
    probability = rng.beta(1.2, 3, rows).round(2).clip(0.01, 0.99)
    return (rng.random(rows) < probability).astype(np.int8), probability


def sklearn_metrics(labels, probability, threshold, weight=None):
    flagged = (probability >= threshold).astype(int)
    weighting = {"sample_weight": weight}
    return {
        "roc_auc": sk.roc_auc_score(labels, probability, **weighting),
        "average_precision": sk.average_precision_score(labels, probability, **weighting),
        "accuracy": sk.accuracy_score(labels, flagged, **weighting),
        "majority_accuracy": sk.accuracy_score(labels, np.zeros_like(labels), **weighting),
        "balanced_accuracy": sk.balanced_accuracy_score(labels, flagged, **weighting),
        "precision": sk.precision_score(labels, flagged, zero_division=0, **weighting),
        "recall": sk.recall_score(labels, flagged, **weighting),
        "specificity": sk.recall_score(labels, flagged, pos_label=0, **weighting),
        "f1": sk.f1_score(labels, flagged, **weighting),
        "mcc": sk.matthews_corrcoef(labels, flagged, **weighting),
        "log_loss": sk.log_loss(labels, probability, **weighting),
        "r2": sk.r2_score(labels, probability, **weighting),
        "mse": sk.mean_squared_error(labels, probability, **weighting),
        "rmse": sk.root_mean_squared_error(labels, probability, **weighting),
    }


@pytest.mark.parametrize("threshold", [0.001, 0.3, 0.5, 0.999])
def test_metrics_agree_with_scikit_learn(threshold):
    labels, probability = simulated_predictions()
    assert compute_metrics(labels, probability, threshold) == pytest.approx(
        sklearn_metrics(labels, probability, threshold)
    )


def test_weighted_metrics_agree_with_scikit_learn():
    labels, probability = simulated_predictions()
    weights = np.random.default_rng(1).poisson(1, (3, len(labels))).astype(float)
    ours = compute_weighted_metrics(labels, probability, 0.3, weights)
    for row, weight in enumerate(weights):
        assert {name: values[row] for name, values in ours.items()} == pytest.approx(
            sklearn_metrics(labels, probability, 0.3, weight)
        )


def test_per_class_agrees_with_scikit_learn():
    labels, probability = simulated_predictions()
    report = sk.classification_report(labels, (probability >= 0.3).astype(int), output_dict=True)
    for ours, name in zip(
        per_class_metrics(ConfusionMatrix.from_predictions(labels, probability, 0.3)),
        ["1", "0", "macro avg", "weighted avg"],
        strict=True,
    ):
        assert list(vars(ours).values()) == pytest.approx(list(report[name].values()))


def test_the_threshold_has_the_best_f1():
    labels, probability = simulated_predictions()
    assert sk.f1_score(labels, probability >= best_threshold(labels, probability)) == max(
        sk.f1_score(labels, probability >= threshold) for threshold in np.unique(probability)
    )


def test_curves():
    labels, probability = simulated_predictions()
    points = curves.roc(ScoredRows(labels, probability))
    assert np.trapezoid(points["y"], points["x"]) == pytest.approx(
        sk.roc_auc_score(labels, probability)
    )
    assert curves.precision_recall(ScoredRows(labels, probability)).iloc[-1]["x"] == 1
    assert curves.reliability(ScoredRows(labels, probability))["customers"].sum() == len(labels)


def test_lift_by_hand_and_with_ties():
    labels = np.array([1, 1, 1, 0, 1] + [0] * 15)
    assert curves.decile_lift(ScoredRows(labels, np.linspace(0.9, 0.1, 20))).tolist()[
        :4
    ] == pytest.approx([5, 2.5, 2.5, 0])
    assert curves.decile_lift(ScoredRows(labels, np.full(20, 0.2))).tolist() == pytest.approx(
        [1] * 10
    )


def test_calibration_undoes_a_planted_distortion_and_never_flips():
    labels, probability = simulated_predictions(30_000)
    distorted = expit(2 * logit(probability) + 1)
    assert Calibration.fit(labels, distorted).apply(distorted) == pytest.approx(
        probability, abs=0.02
    )
    assert Calibration.fit(labels, 1 - probability).slope > 0
