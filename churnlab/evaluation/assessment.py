"""Assess one model. Choices rest on its validation rows, and reported figures on its test rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from churnlab.evaluation.intervals import Interval, bootstrap_metrics, percentile_interval
from churnlab.evaluation.metrics import MetricValues, best_threshold, compute_metrics
from churnlab.record import Array, Record, rounded_floats

CHANCE_AUC = 0.5


class ScoreGroups(NamedTuple):
    """Rows grouped by their predicted probability.

    Attributes
    ----------
    probability
        Each distinct probability, in rising order.
    rows, positives
        The number of rows with that probability, and how many of them have the outcome.
    """

    probability: Array
    rows: Array
    positives: Array


@dataclass(frozen=True)
class ScoredRows:
    """Rows whose outcome is known, with a model's prediction for each.

    Attributes
    ----------
    labels
        1 for each row that has the outcome, and 0 for the others.
    probability
        Each row's predicted chance of the outcome.
    """

    labels: Array
    probability: Array

    @cached_property
    def groups(self) -> ScoreGroups:
        """The rows grouped by probability, so that a curve can treat tied rows alike."""
        distinct, group = np.unique(self.probability, return_inverse=True)
        return ScoreGroups(distinct, np.bincount(group), np.bincount(group, self.labels))


class Assessment(Record):
    """All the figures of one model, as they are stored with its run.

    Attributes
    ----------
    threshold
        The probability from which a customer is flagged. It has the best validation F1.
    training, validation, test
        Every metric at that threshold: on rows that the model learned from, on the cross-validated
        development rows, and on the test rows.
    intervals
        The 95% bootstrap interval of each test metric.
    auc_draws
        The test AUC in each bootstrap resample, for paired comparisons with other models.
    beats_chance
        Whether the test AUC's 95% interval lies above 0.5, and the validation AUC is also higher
        than random scores would get 97.5% of the time.
    plain_accuracy
        The validation accuracy at a threshold of 50%, which is the same yardstick for every model.
    """

    threshold: float
    training: MetricValues
    validation: MetricValues
    test: MetricValues
    intervals: dict[str, Interval]
    auc_draws: tuple[float, ...]
    beats_chance: bool
    plain_accuracy: float


def assess(
    training: ScoredRows,
    validation: ScoredRows,
    test: ScoredRows,
    test_customers: Array,
    resamples: Sequence[Array] | None = None,
) -> Assessment:
    """Choose a model's threshold, and work out its metrics and their intervals.

    Parameters
    ----------
    training
        Rows that the model learned from. Their figures only show overfitting.
    validation
        Cross-validated predictions of the development rows. They choose the threshold.
    test
        Predictions of the test rows.
    test_customers
        The customer of each test row. The bootstrap draws whole customers.
    resamples
        The `bootstrap_weights` of the test rows, if several models share them.
    """
    threshold = best_threshold(validation.labels, validation.probability)

    def metrics_of(rows: ScoredRows) -> MetricValues:
        return compute_metrics(rows.labels, rows.probability, threshold)

    validation_metrics = metrics_of(validation)
    draws = bootstrap_metrics(
        test.labels, test.probability, threshold, test_customers, resamples=resamples
    )
    intervals = {name: percentile_interval(values) for name, values in draws.items()}

    # A tiny test set can be sorted perfectly by luck, and its bootstrap would not show it. So the
    # validation rows must agree.
    lowest_test_auc, _ = intervals["roc_auc"]
    validation_agrees = validation_metrics["roc_auc"] > _best_auc_by_luck(validation.labels)
    return Assessment(
        threshold=threshold,
        training=metrics_of(training),
        validation=validation_metrics,
        test=metrics_of(test),
        intervals=intervals,
        auc_draws=rounded_floats(draws["roc_auc"]),
        beats_chance=lowest_test_auc > CHANCE_AUC and validation_agrees,
        plain_accuracy=((validation.probability >= 0.5) == validation.labels).mean(),
    )


def _best_auc_by_luck(labels: Array) -> float:
    """Return the 97.5th percentile of the AUC of random scores, as in the Mann-Whitney U test."""
    positives = int(labels.sum())
    negatives = len(labels) - positives
    standard_error = np.sqrt((len(labels) + 1) / (12 * positives * negatives))
    return float(CHANCE_AUC + 1.96 * standard_error)
