"""Judge one model: choices on validation predictions, reported figures on test predictions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from churnlab.evaluation.intervals import Interval, bootstrap, interval
from churnlab.evaluation.metrics import Scores, best_threshold, score
from churnlab.record import Array, Record, floats


@dataclass(frozen=True)
class Scored:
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
    training: Scores
    validation: Scores
    test: Scores
    intervals: dict[str, Interval]
    auc_draws: tuple[float, ...]
    beats_chance: bool
    plain_accuracy: float


def assess(training: Scored, validation: Scored, test: Scored, test_customers: Array) -> Assessment:
    threshold = best_threshold(validation.labels, validation.probability)
    on_training, on_validation, on_test = (
        score(rows.labels, rows.probability, threshold) for rows in (training, validation, test)
    )
    draws = bootstrap(test.labels, test.probability, threshold, test_customers)
    # A tiny test set can be sorted perfectly by luck, and its bootstrap would not show it. So validation must agree.
    beats_chance = interval(draws["roc_auc"])[0] > 0.5 and on_validation["roc_auc"] > _lucky_auc(validation.labels)
    return Assessment(
        threshold=threshold,
        training=on_training,
        validation=on_validation,
        test=on_test,
        intervals={name: interval(values) for name, values in draws.items()},
        auc_draws=floats(draws["roc_auc"]),
        beats_chance=beats_chance,
        plain_accuracy=((validation.probability >= 0.5) == validation.labels).mean(),
    )


def _lucky_auc(labels: Array) -> float:
    """The AUC that random scores exceed once in forty tries (Mann-Whitney)."""
    positives, rows = int(labels.sum()), len(labels)
    return float(0.5 + 1.96 * np.sqrt((rows + 1) / (12 * positives * (rows - positives))))
