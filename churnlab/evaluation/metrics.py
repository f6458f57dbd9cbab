"""Metrics of predicted probabilities against true outcomes.

Throughout, `labels` is 1 for each row that has the outcome and 0 for the others, and a row is
"flagged" when its `probability` is at or above the `threshold`. Rows may be weighted in many ways
at once, so that a batch of bootstrap resamples costs one matrix product.
"""

from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from churnlab.auc import auc_from_counts
from churnlab.record import Array

# The value of each metric, by its name in METRICS.
MetricValues = dict[str, float]

# A probability is clipped to at least this, so that its log loss is never infinite.
_MIN_PROBABILITY = 1e-15
# Thresholds are multiples of 0.1 percentage points.
_THRESHOLD_STEPS = 1000


@dataclass(frozen=True)
class Metric:
    """How one metric is named and explained to the user.

    Attributes
    ----------
    name
        Its key in stored results and in JSON.
    label
        Its name on a page.
    help
        A sentence that explains it.
    is_share
        Whether it is shown as a percentage.
    higher_is_better
        False for a loss or an error.
    """

    name: str
    label: str
    help: str
    is_share: bool = False
    higher_is_better: bool = True


_ALL_METRICS = (
    Metric(
        "roc_auc",
        "AUC",
        "How often a customer with the outcome outranks one without. Guessing gets 0.5.",
    ),
    Metric("average_precision", "Average precision", "Precision, averaged over all thresholds."),
    Metric(
        "accuracy",
        "Accuracy",
        "The share of customers who are classified correctly.",
        is_share=True,
    ),
    Metric(
        "majority_accuracy",
        "Always guessing the majority",
        "The accuracy that needs no model.",
        is_share=True,
    ),
    Metric(
        "balanced_accuracy",
        "Balanced accuracy",
        "The mean of recall and specificity.",
        is_share=True,
    ),
    Metric(
        "precision",
        "Precision",
        "Of the flagged customers, the share who have the outcome.",
        is_share=True,
    ),
    Metric(
        "recall",
        "Recall",
        "Of the customers with the outcome, the share who are flagged.",
        is_share=True,
    ),
    Metric(
        "specificity",
        "Specificity",
        "Of the customers without the outcome, the share left alone.",
        is_share=True,
    ),
    Metric("f1", "F1", "Precision and recall in one figure, from 0 to 1."),
    Metric("mcc", "MCC", "The correlation of flags with outcomes. Guessing gets 0."),
    Metric(
        "log_loss",
        "Log loss",
        "The penalty for wrong probabilities. Lower is better.",
        higher_is_better=False,
    ),
    Metric("r2", "R²", "The share of the variation in outcomes that the probabilities explain."),
    Metric(
        "mse",
        "MSE",
        "The mean squared gap between probability and outcome. Lower is better.",
        higher_is_better=False,
    ),
    Metric("rmse", "RMSE", "The square root of MSE. Lower is better.", higher_is_better=False),
)
METRICS = {metric.name: metric for metric in _ALL_METRICS}


@dataclass(frozen=True)
class ConfusionMatrix:
    """The number of rows for each combination of outcome and flag, at one threshold.

    Attributes
    ----------
    true_positives, false_negatives
        The rows with the outcome that are flagged, and those that are not.
    false_positives, true_negatives
        The rows without the outcome that are flagged, and those that are not.
    """

    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int

    @classmethod
    def from_predictions(
        cls, labels: Array, probability: Array, threshold: float
    ) -> "ConfusionMatrix":
        """Count the rows, flagging those whose probability is at or above the threshold."""
        return cls(*_confusion_cells(labels, probability, threshold).sum(axis=0).tolist())

    @property
    def positives(self) -> int:
        """The number of rows that have the outcome."""
        return self.true_positives + self.false_negatives

    def metrics(self) -> MetricValues:
        """Return the metrics that depend on the threshold, such as precision and recall."""
        counts = np.array(astuple(self), dtype=float)
        return {name: float(value) for name, value in _threshold_metrics(*counts).items()}

    def flipped(self) -> "ConfusionMatrix":
        """Return the same result with the other class as the positive one."""
        return ConfusionMatrix(
            true_positives=self.true_negatives,
            false_negatives=self.false_positives,
            false_positives=self.false_negatives,
            true_negatives=self.true_positives,
        )


@dataclass(frozen=True)
class ClassMetrics:
    """One line of a classification report.

    Attributes
    ----------
    precision, recall, f1
        The metrics of one class, or an average over both classes.
    customers
        The number of rows behind them, which scikit-learn calls the support.
    """

    precision: float
    recall: float
    f1: float
    customers: int


class ClassificationReport(NamedTuple):
    """The four lines of scikit-learn's `classification_report`.

    Attributes
    ----------
    positive, negative
        The class that has the outcome, and the other class.
    macro_average, weighted_average
        The plain average of the two, and their average weighted by size.
    """

    positive: ClassMetrics
    negative: ClassMetrics
    macro_average: ClassMetrics
    weighted_average: ClassMetrics


def per_class_metrics(confusion: ConfusionMatrix) -> ClassificationReport:
    """Return the precision, recall and F1 of each class, and their two averages."""
    positive = _positive_class_metrics(confusion)
    negative = _positive_class_metrics(confusion.flipped())
    values = np.array([[line.precision, line.recall, line.f1] for line in (positive, negative)])

    def average(weights: list[int]) -> ClassMetrics:
        precision, recall, f1 = np.average(values, axis=0, weights=weights).tolist()
        return ClassMetrics(precision, recall, f1, positive.customers + negative.customers)

    return ClassificationReport(
        positive=positive,
        negative=negative,
        macro_average=average([1, 1]),
        weighted_average=average([positive.customers, negative.customers]),
    )


def log_loss(labels: Array, probability: Array) -> float:
    """Return the mean negative logarithm of the probability that was given to the true outcome."""
    return float(_row_log_losses(labels, probability).mean())


def compute_metrics(labels: Array, probability: Array, threshold: float) -> MetricValues:
    """Return every metric in METRICS, with all rows counting the same.

    Parameters
    ----------
    labels
        1 for each row that has the outcome, and 0 for the others.
    probability
        Each row's predicted chance of the outcome.
    threshold
        The probability from which a row is flagged.
    """
    equal_weights = np.ones((1, len(labels)))
    metrics = compute_weighted_metrics(labels, probability, threshold, equal_weights)
    return {name: float(values[0]) for name, values in metrics.items()}


def compute_weighted_metrics(
    labels: Array, probability: Array, threshold: float, sample_weights: Array
) -> dict[str, Array]:
    """Return every metric in METRICS, once for each of several weightings of the rows.

    Parameters
    ----------
    labels, probability, threshold
        As for `compute_metrics`.
    sample_weights
        An array of shape (weightings, rows), such as a batch from `intervals.bootstrap_weights`.

    Returns
    -------
    dict
        For each metric's name, an array with its value under each weighting.
    """
    total_weight = sample_weights.sum(axis=1)
    outcome_rate = sample_weights @ labels / total_weight
    mse = sample_weights @ (labels - probability) ** 2 / total_weight
    confusion_counts = sample_weights @ _confusion_cells(labels, probability, threshold)
    metrics = {
        **_ranking_metrics(labels, probability, sample_weights),
        **_threshold_metrics(*confusion_counts.T),
        "log_loss": sample_weights @ _row_log_losses(labels, probability) / total_weight,
        "r2": 1 - _ratio_or_zero(mse, outcome_rate * (1 - outcome_rate)),
        "mse": mse,
        "rmse": np.sqrt(mse),
    }
    return {name: metrics[name] for name in METRICS}


def best_threshold(labels: Array, probability: Array) -> float:
    """Return the threshold with the highest F1, or the middle one if several are tied.

    It is a multiple of 0.1 percentage points, so that a slider can return to it.
    """
    thresholds = np.arange(1, _THRESHOLD_STEPS) / _THRESHOLD_STEPS
    positives = labels.sum()
    flagged = len(labels) - np.searchsorted(np.sort(probability), thresholds)
    true_positives = positives - np.searchsorted(np.sort(probability[labels == 1]), thresholds)
    f1 = 2 * true_positives / (flagged + positives)
    best_thresholds = thresholds[f1 == f1.max()]
    return float(best_thresholds[len(best_thresholds) // 2])


def _positive_class_metrics(confusion: ConfusionMatrix) -> ClassMetrics:
    metrics = confusion.metrics()
    return ClassMetrics(metrics["precision"], metrics["recall"], metrics["f1"], confusion.positives)


def _row_log_losses(labels: Array, probability: Array) -> Array:
    chance_of_truth = np.where(labels == 1, probability, 1 - probability)
    return np.asarray(-np.log(chance_of_truth.clip(_MIN_PROBABILITY)), dtype=float)


def _confusion_cells(labels: Array, probability: Array, threshold: float) -> Array:
    """Mark each row's cell of the confusion matrix, in the order of ConfusionMatrix's fields."""
    flagged = probability >= threshold
    positive = labels == 1
    return np.column_stack(
        [flagged & positive, ~flagged & positive, flagged & ~positive, ~flagged & ~positive]
    )


def _threshold_metrics(tp: Array, fn: Array, fp: Array, tn: Array) -> dict[str, Array]:
    """Return the metrics that follow from the true and false positives and negatives."""
    total = tp + fn + fp + tn
    recall = _ratio_or_zero(tp, tp + fn)
    specificity = _ratio_or_zero(tn, tn + fp)
    mcc_scale = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return {
        "accuracy": (tp + tn) / total,
        "majority_accuracy": np.maximum(tp + fn, tn + fp) / total,
        "balanced_accuracy": (recall + specificity) / 2,
        "precision": _ratio_or_zero(tp, tp + fp),
        "recall": recall,
        "specificity": specificity,
        "f1": _ratio_or_zero(2 * tp, 2 * tp + fp + fn),
        "mcc": _ratio_or_zero(tp * tn - fp * fn, mcc_scale),
    }


def _ranking_metrics(labels: Array, probability: Array, sample_weights: Array) -> dict[str, Array]:
    """Return the AUC and the average precision, which depend only on the order of the scores."""
    order = np.argsort(-probability, kind="stable")
    last_of_ties = np.append(np.flatnonzero(np.diff(probability[order])), len(order) - 1)
    sorted_weights = sample_weights.take(order, axis=1)
    # From here on there is a column for each distinct probability, the highest first.
    flagged = sorted_weights.cumsum(axis=1).take(last_of_ties, axis=1)
    true_positives = (sorted_weights * labels[order]).cumsum(axis=1).take(last_of_ties, axis=1)
    positives = np.diff(true_positives, prepend=0)
    negatives = np.diff(flagged, prepend=0) - positives
    precision = _ratio_or_zero(true_positives, flagged)
    all_positives = true_positives[:, -1]
    return {
        "roc_auc": auc_from_counts(positives[:, ::-1], negatives[:, ::-1]),
        "average_precision": _ratio_or_zero((positives * precision).sum(axis=1), all_positives),
    }


def _ratio_or_zero(numerator: Array, denominator: Array) -> Array:
    return np.asarray(numerator / np.where(denominator == 0, np.inf, denominator))
