"""How long a run with published settings will take, worked out before it starts and without TensorFlow.

One batch is timed through the network in NumPy, which measures both the network's size and this computer's speed. The
factors were measured on Telco and TIC. Early stopping makes the result uncertain by a factor of two or three.
"""

import timeit
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from churnlab.data.dataset import Dataset
from churnlab.data.encoding import TableEncoder
from churnlab.evaluation.splits import FOLDS
from churnlab.models.classifiers.base import TrainingRows
from churnlab.models.classifiers.network import NetworkClassifier
from churnlab.models.entry import ModelEntry
from churnlab.models.published.routed_classifier import RoutedClassifier
from churnlab.models.training.folds import MOST_ROWS, PARALLEL_FOLDS

_START_SECONDS = 15.0
# Training on a batch, against scoring it in NumPy; and what each batch and step costs beyond that.
_TRAINING_FACTOR, _STEP_SECONDS = 1.3, 2e-4
# Epochs until the best one, and the share of a whole fit that a swarm's average candidate gets before it is dropped.
_EPOCHS_TO_BEST, _RACED_SHARE = 15, 0.4
# One fold's segments, in the time of a product of two 256-square matrices: for a row and a cell, and the most rows.
_CLUSTER_COSTS = {
    "csvw": (100, 1.65, 2000),
    "dbn-hbl": (18, 0.1, 20_000),
    "hfc": (0.1, 0.002, 20_000),
}
_SELECTION_COST = 40.0


def estimate_training_seconds(
    entry: ModelEntry, dataset: Dataset, trials: int | None = None
) -> float:
    rows = int((dataset.labels >= 0).sum() * 0.8 * (FOLDS - 1) / FOLDS)
    rows = min(rows, MOST_ROWS)
    sample = dataset.features[[column.name for column in dataset.schema.model_features]].iloc[
        :: 1 + rows // 5000
    ]
    width = TableEncoder.fit(sample).width
    with threadpool_limits(1):
        # The final refit is worth one more fit.
        fits = 1 + max(1, min(entry.expected_candidates, trials or np.inf) * _RACED_SHARE)
        fold = fits * _fit_seconds(entry, rows, width, len(dataset.schema.order_column_names))
        for per_row, per_cell, most in map(_CLUSTER_COSTS.__getitem__, entry.segment_methods):
            fold += _product_seconds() * min(rows, most) * (per_row + per_cell * width)
        fold += (
            _product_seconds()
            * _SELECTION_COST
            * (entry.selection.subsets if entry.selection else 0)
        )
    return _START_SECONDS + fold * FOLDS / PARALLEL_FOLDS


def _fit_seconds(entry: ModelEntry, rows: int, width: int, orders: int) -> float:
    classifier = entry.learner.build(entry.learner.candidate().settings)
    if orders and entry.learner.reads_orders:
        classifier, width = classifier.set_params(orders=orders, order_width=3), width + 3 * orders
    if isinstance(classifier, RoutedClassifier):
        share = 1 - classifier.value_percentile / 100
        epoch = sum(
            _epoch_seconds(network, int(rows * share), width) for network in classifier.networks()
        )
    else:
        epoch = _epoch_seconds(classifier, rows, width)
    settings = classifier.get_params()
    return epoch * min(settings["steps"], _EPOCHS_TO_BEST + settings["patience"])


def _epoch_seconds(classifier: NetworkClassifier, rows: int, width: int) -> float:
    size = classifier.rows_per_batch(rows)
    batch = TrainingRows(np.ones((size, width), np.float32), np.arange(size) % 2, np.ones(size))
    network = classifier.new_network(batch)
    seconds = min(timeit.repeat(lambda: network.log_odds(batch.X), number=1, repeat=3))
    return rows / size * (_TRAINING_FACTOR * seconds + _STEP_SECONDS * len(network.layout))


@cache
def _product_seconds() -> float:
    square = np.ones((256, 256))
    return min(timeit.repeat(lambda: square @ square, number=1, repeat=10))
