"""Judge one model: choices on validation predictions, reported figures on test predictions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from churnlab.evaluation.intervals import Interval, bootstrap_metrics, percentile_interval
from churnlab.evaluation.metrics import MetricValues, best_threshold, compute_metrics
from churnlab.record import Array, Record, rounded_floats


@dataclass(frozen=True)
class ScoredRows:
    labels: Array
    probability: Array

    @cached_property
    def ties(self) -> tuple[Array, Array, Array]:
        """Each distinct probability in rising order, with its rows and its outcomes."""
        distinct, position = np.unique(self.probability, return_inverse=True)
        return distinct, np.bincount(position), np.bincount(position, self.labels)


class Assessment(Record):
    """`plain_accuracy` is on validation rows at a threshold of 50%, which is the same yardstick for every model."""

    threshold: float
    training: MetricValues
    validation: MetricValues
    test: MetricValues
    intervals: dict[str, Interval]
    auc_draws: tuple[float, ...]
    beats_chance: bool
    plain_accuracy: float


def assess(
    training: ScoredRows, validation: ScoredRows, test: ScoredRows, test_customers: Array
) -> Assessment:
    threshold = best_threshold(validation.labels, validation.probability)
    on_training, on_validation, on_test = (
        compute_metrics(rows.labels, rows.probability, threshold)
        for rows in (training, validation, test)
    )
    draws = bootstrap_metrics(test.labels, test.probability, threshold, test_customers)
    # A tiny test set can be sorted perfectly by luck, and its bootstrap would not show it. So validation must agree.
    beats_chance = percentile_interval(draws["roc_auc"])[0] > 0.5 and on_validation[
        "roc_auc"
    ] > _lucky_auc(validation.labels)
    return Assessment(
        threshold=threshold,
        training=on_training,
        validation=on_validation,
        test=on_test,
        intervals={name: percentile_interval(values) for name, values in draws.items()},
        auc_draws=rounded_floats(draws["roc_auc"]),
        beats_chance=beats_chance,
        plain_accuracy=((validation.probability >= 0.5) == validation.labels).mean(),
    )


def _lucky_auc(labels: Array) -> float:
    """The AUC that random scores exceed once in forty tries (Mann-Whitney)."""
    positives, rows = int(labels.sum()), len(labels)
    return float(0.5 + 1.96 * np.sqrt((rows + 1) / (12 * positives * (rows - positives))))
