"""Metrics of probabilities against outcomes. Rows may be weighted, so that a bootstrap is one matrix product."""

from dataclasses import dataclass

import numpy as np

from churnlab.record import Array

MetricValues = dict[str, float]


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    help: str
    is_share: bool = False
    higher_is_better: bool = True


METRICS = {
    metric.name: metric
    for metric in (
        Metric(
            "roc_auc",
            "AUC",
            "How often a customer with the outcome outranks one without. Guessing gets 0.5.",
        ),
        Metric(
            "average_precision", "Average precision", "Precision, averaged over all thresholds."
        ),
        Metric(
            "accuracy", "Accuracy", "The share of customers who are classified correctly.", True
        ),
        Metric(
            "majority_accuracy",
            "Always guessing the majority",
            "The accuracy that needs no model.",
            True,
        ),
        Metric(
            "balanced_accuracy", "Balanced accuracy", "The mean of recall and specificity.", True
        ),
        Metric(
            "precision",
            "Precision",
            "Of the flagged customers, the share who have the outcome.",
            True,
        ),
        Metric(
            "recall",
            "Recall",
            "Of the customers with the outcome, the share who are flagged.",
            True,
        ),
        Metric(
            "specificity",
            "Specificity",
            "Of the customers without the outcome, the share left alone.",
            True,
        ),
        Metric("f1", "F1", "Precision and recall in one figure, from 0 to 1."),
        Metric("mcc", "MCC", "The correlation of flags with outcomes. Guessing gets 0."),
        Metric(
            "log_loss",
            "Log loss",
            "The penalty for wrong probabilities. Lower is better.",
            False,
            False,
        ),
        Metric(
            "r2", "R²", "The share of the variation in outcomes that the probabilities explain."
        ),
        Metric(
            "mse",
            "MSE",
            "The mean squared gap between probability and outcome. Lower is better.",
            False,
            False,
        ),
        Metric("rmse", "RMSE", "The square root of MSE. Lower is better.", False, False),
    )
}


@dataclass(frozen=True)
class ConfusionMatrix:
    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int

    @classmethod
    def from_predictions(
        cls, labels: Array, probability: Array, threshold: float
    ) -> "ConfusionMatrix":
        return cls(*_cells(labels, probability, threshold).sum(axis=0).tolist())

    def metrics(self) -> MetricValues:
        counts = np.array(
            [self.true_positives, self.false_negatives, self.false_positives, self.true_negatives],
            dtype=float,
        )
        return {name: float(value) for name, value in _from_counts(*counts).items()}

    def flipped(self) -> "ConfusionMatrix":
        """The same result, seen from the other class."""
        return ConfusionMatrix(
            self.true_negatives, self.false_positives, self.false_negatives, self.true_positives
        )


@dataclass(frozen=True)
class ClassMetrics:
    precision: float
    recall: float
    f1: float
    customers: int


def per_class_metrics(
    confusion: ConfusionMatrix,
) -> tuple[ClassMetrics, ClassMetrics, ClassMetrics, ClassMetrics]:
    """The outcome's class, the other class, their plain average, and their average weighted by size."""
    sides = (confusion, confusion.flipped())
    values = np.array(
        [[side.metrics()[name] for name in ("precision", "recall", "f1")] for side in sides]
    )
    sizes = np.array([side.true_positives + side.false_negatives for side in sides])

    def mixed(weights: Array, customers: int) -> ClassMetrics:
        precision, recall, f1 = np.average(values, axis=0, weights=weights).tolist()
        return ClassMetrics(precision, recall, f1, int(customers))

    first, second = np.eye(2)
    total = sizes.sum()
    return (
        mixed(first, sizes[0]),
        mixed(second, sizes[1]),
        mixed(first + second, total),
        mixed(sizes, total),
    )


def row_losses(labels: Array, probability: Array) -> Array:
    return np.asarray(
        -np.log(np.where(labels == 1, probability, 1 - probability).clip(1e-15), dtype=float)
    )


def log_loss(labels: Array, probability: Array) -> float:
    return float(row_losses(labels, probability).mean())


def compute_metrics(labels: Array, probability: Array, threshold: float) -> MetricValues:
    weighted = compute_weighted_metrics(labels, probability, threshold, np.ones((1, len(labels))))
    return {name: float(values[0]) for name, values in weighted.items()}


def compute_weighted_metrics(
    labels: Array, probability: Array, threshold: float, sample_weights: Array
) -> dict[str, Array]:
    """Every metric, once for each row of `weights`."""
    total = sample_weights.sum(axis=1)
    rate = sample_weights @ labels / total
    mse = sample_weights @ (labels - probability) ** 2 / total
    scores = {
        **_ranking(labels, probability, sample_weights),
        **_from_counts(*(sample_weights @ _cells(labels, probability, threshold)).T),
        "log_loss": sample_weights @ row_losses(labels, probability) / total,
        "r2": 1 - _ratio(mse, rate * (1 - rate)),
        "mse": mse,
        "rmse": np.sqrt(mse),
    }
    return {name: scores[name] for name in METRICS}


def best_threshold(labels: Array, probability: Array) -> float:
    """The threshold with the highest F1, in steps of 0.1 percentage points so that a slider can return to it."""
    steps = np.arange(1, 1000) / 1000
    flagged = len(labels) - np.searchsorted(np.sort(probability), steps)
    caught = labels.sum() - np.searchsorted(np.sort(probability[labels == 1]), steps)
    f1 = 2 * caught / (flagged + labels.sum())
    best = steps[f1 == f1.max()]
    return float(best[len(best) // 2])


def _cells(labels: Array, probability: Array, threshold: float) -> Array:
    flagged, positive = probability >= threshold, labels == 1
    return np.column_stack(
        [flagged & positive, ~flagged & positive, flagged & ~positive, ~flagged & ~positive]
    )


def _from_counts(tp: Array, fn: Array, fp: Array, tn: Array) -> dict[str, Array]:
    recall, specificity, total = _ratio(tp, tp + fn), _ratio(tn, tn + fp), tp + fn + fp + tn
    return {
        "accuracy": (tp + tn) / total,
        "majority_accuracy": np.maximum(tp + fn, tn + fp) / total,
        "balanced_accuracy": (recall + specificity) / 2,
        "precision": _ratio(tp, tp + fp),
        "recall": recall,
        "specificity": specificity,
        "f1": _ratio(2 * tp, 2 * tp + fp + fn),
        "mcc": _ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
    }


def _ranking(labels: Array, probability: Array, weights: Array) -> dict[str, Array]:
    order = np.argsort(-probability, kind="stable")
    last_of_ties = np.append(np.flatnonzero(np.diff(probability[order])), len(order) - 1)
    ranked = weights[:, order]
    flagged = ranked.cumsum(axis=1)[:, last_of_ties]
    caught = (ranked * labels[order]).cumsum(axis=1)[:, last_of_ties]
    newly_caught, alarms = np.diff(caught, prepend=0), flagged - caught
    area = (np.diff(alarms, prepend=0) * (caught - newly_caught / 2)).sum(axis=1)
    return {
        "roc_auc": _ratio(area, caught[:, -1] * alarms[:, -1]),
        "average_precision": _ratio(
            (newly_caught * _ratio(caught, flagged)).sum(axis=1), caught[:, -1]
        ),
    }


def _ratio(top: Array, bottom: Array) -> Array:
    return np.asarray(top / np.where(bottom == 0, np.inf, bottom))
