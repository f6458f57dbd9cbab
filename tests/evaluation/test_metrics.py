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


def simulated(rows=600, seed=0):
    """Calibrated probabilities, rounded so that many are tied."""
    rng = np.random.default_rng(seed)
    probability = rng.beta(1.2, 3, rows).round(2).clip(0.01, 0.99)
    return (rng.random(rows) < probability).astype(np.int8), probability


def by_sklearn(y, p, threshold, weight=None):
    flag, w = (p >= threshold).astype(int), {"sample_weight": weight}
    return {
        "roc_auc": sk.roc_auc_score(y, p, **w),
        "average_precision": sk.average_precision_score(y, p, **w),
        "accuracy": sk.accuracy_score(y, flag, **w),
        "majority_accuracy": sk.accuracy_score(y, np.zeros_like(y), **w),
        "balanced_accuracy": sk.balanced_accuracy_score(y, flag, **w),
        "precision": sk.precision_score(y, flag, zero_division=0, **w),
        "recall": sk.recall_score(y, flag, **w),
        "specificity": sk.recall_score(y, flag, pos_label=0, **w),
        "f1": sk.f1_score(y, flag, **w),
        "mcc": sk.matthews_corrcoef(y, flag, **w),
        "log_loss": sk.log_loss(y, p, **w),
        "r2": sk.r2_score(y, p, **w),
        "mse": sk.mean_squared_error(y, p, **w),
        "rmse": sk.root_mean_squared_error(y, p, **w),
    }


@pytest.mark.parametrize("threshold", [0.001, 0.3, 0.5, 0.999])
def test_metrics_agree_with_scikit_learn(threshold):
    y, p = simulated()
    assert compute_metrics(y, p, threshold) == pytest.approx(by_sklearn(y, p, threshold))


def test_weighted_metrics_agree_with_scikit_learn():
    y, p = simulated()
    weights = np.random.default_rng(1).poisson(1, (3, len(y))).astype(float)
    ours = compute_weighted_metrics(y, p, 0.3, weights)
    for row, weight in enumerate(weights):
        assert {name: values[row] for name, values in ours.items()} == pytest.approx(
            by_sklearn(y, p, 0.3, weight)
        )


def test_per_class_agrees_with_scikit_learn():
    y, p = simulated()
    report = sk.classification_report(y, (p >= 0.3).astype(int), output_dict=True)
    for ours, name in zip(
        per_class_metrics(ConfusionMatrix.from_predictions(y, p, 0.3)),
        ["1", "0", "macro avg", "weighted avg"],
        strict=True,
    ):
        assert list(vars(ours).values()) == pytest.approx(list(report[name].values()))


def test_the_threshold_has_the_best_f1():
    y, p = simulated()
    assert sk.f1_score(y, p >= best_threshold(y, p)) == max(
        sk.f1_score(y, p >= t) for t in np.unique(p)
    )


def test_curves():
    y, p = simulated()
    points = curves.roc(ScoredRows(y, p))
    assert np.trapezoid(points["y"], points["x"]) == pytest.approx(sk.roc_auc_score(y, p))
    assert curves.precision_recall(ScoredRows(y, p)).iloc[-1]["x"] == 1
    assert curves.reliability(ScoredRows(y, p))["customers"].sum() == len(y)


def test_lift_by_hand_and_with_ties():
    y = np.array([1, 1, 1, 0, 1] + [0] * 15)
    assert curves.decile_lift(ScoredRows(y, np.linspace(0.9, 0.1, 20))).tolist()[
        :4
    ] == pytest.approx([5, 2.5, 2.5, 0])
    assert curves.decile_lift(ScoredRows(y, np.full(20, 0.2))).tolist() == pytest.approx([1] * 10)


def test_calibration_undoes_a_planted_distortion_and_never_flips():
    y, p = simulated(30_000)
    distorted = expit(2 * logit(p) + 1)
    assert Calibration.fit(y, distorted).apply(distorted) == pytest.approx(p, abs=0.02)
    assert Calibration.fit(y, 1 - p).slope > 0
