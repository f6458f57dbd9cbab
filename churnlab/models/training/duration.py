"""How long a run with published settings will take, worked out beforehand and without TensorFlow.

One batch is timed through the network in NumPy, which measures both the network's size and this
computer's speed. The factors were measured on the Telco and TIC datasets of docs/benchmarks.md.
Early stopping makes the result uncertain by a factor of about two.
"""

import timeit
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from churnlab.data.dataset import Dataset
from churnlab.data.encoding import TableEncoder
from churnlab.evaluation.splits import FOLDS
from churnlab.models.classifiers.base import TrainingRows
from churnlab.models.classifiers.network import NetworkClassifier
from churnlab.models.entry import ModelEntry
from churnlab.models.features.order_encoder import OrderColumns
from churnlab.models.parallel import PARALLEL_FOLDS
from churnlab.models.published.routed_classifier import RoutedClassifier
from churnlab.models.training.folds import MAX_TRAINING_ROWS


class _SegmentCost(NamedTuple):
    """What one fold's segments cost, in units of `_unit_seconds`, and the most rows they use."""

    per_row: float
    per_cell: float
    max_rows: int


_SEGMENT_COSTS = {
    "csvw": _SegmentCost(per_row=30, per_cell=0.5, max_rows=2000),
    "dbn-hbl": _SegmentCost(per_row=18, per_cell=0.1, max_rows=20_000),
    "hfc": _SegmentCost(per_row=0.1, per_cell=0.002, max_rows=20_000),
}
# What one subset of a column selection costs, in the same units.
_SUBSET_COST = 40.0

_START_UP_SECONDS = 8.0
_DEVELOPMENT_SHARE = 0.8
_ROWS_FOR_ESTIMATING_WIDTH = 5000
# Training on a batch takes this many times as long as scoring it in NumPy.
_TRAINING_FACTOR = 1.3
# On top of that, a batch costs this much for each time step that has to wait for the one before.
_SECONDS_PER_TIME_STEP = 2e-4
# A typical fit has its lowest validation loss after this many epochs.
_EPOCHS_TO_BEST = 15
# The share of a whole fit that a swarm's average candidate gets before it is pruned.
_SHARE_BEFORE_PRUNING = 0.4


def estimate_training_seconds(
    entry: ModelEntry, dataset: Dataset, trials: int | None = None
) -> float:
    """Estimate the time that a run takes on this computer, if no budget cuts it short.

    Parameters
    ----------
    entry
        The paper preset of a published system. Its learner must be a network.
    dataset
        The dataset to train on.
    trials
        The most candidates to try, if there is such a limit.
    """
    labelled_rows = (dataset.labels >= 0).sum()
    rows = min(int(labelled_rows * _DEVELOPMENT_SHARE * (FOLDS - 1) / FOLDS), MAX_TRAINING_ROWS)
    frame = dataset.features[[column.name for column in dataset.schema.model_features]]
    width = TableEncoder.fit(frame.iloc[:: 1 + rows // _ROWS_FOR_ESTIMATING_WIDTH]).width
    orders = dataset.schema.order_column_names

    candidates = min(entry.expected_candidates, trials or np.inf)
    # The final refit is worth one more fit.
    whole_fits = 1 + max(1, candidates * _SHARE_BEFORE_PRUNING)
    with threadpool_limits(1):
        fold_seconds = whole_fits * _fit_seconds(entry, rows, width, orders)
        for method in entry.segment_methods:
            cost = _SEGMENT_COSTS[method]
            cost_per_row = cost.per_row + cost.per_cell * width
            fold_seconds += _unit_seconds() * min(rows, cost.max_rows) * cost_per_row
        if entry.selection:
            fold_seconds += _unit_seconds() * _SUBSET_COST * entry.selection.subsets
    return _START_UP_SECONDS + fold_seconds * FOLDS / PARALLEL_FOLDS


def _fit_seconds(entry: ModelEntry, rows: int, width: int, orders: OrderColumns) -> float:
    """Estimate one whole fit of the default candidate, on one fold."""
    classifier = entry.learner.build(entry.learner.candidate().settings)
    if orders and entry.learner.reads_orders:
        # Beside its measures, each order has a column that says whether it exists.
        order_width = len(orders[0]) + 1
        classifier = classifier.set_params(orders=len(orders), order_width=order_width)
        width += order_width * len(orders)
    # The learners that read orders are the recurrent ones. A convolution takes all steps at once.
    epoch_seconds_of = partial(_epoch_seconds, width=width, is_recurrent=entry.learner.reads_orders)
    if isinstance(classifier, RoutedClassifier):
        high_value_rows = int(rows * (1 - classifier.value_percentile / 100))
        networks = classifier.unfitted_networks()
        epoch_seconds = sum(epoch_seconds_of(network, high_value_rows) for network in networks)
    else:
        epoch_seconds = epoch_seconds_of(classifier, rows)
    settings = classifier.get_params()
    return epoch_seconds * min(settings["steps"], _EPOCHS_TO_BEST + settings["patience"])


def _epoch_seconds(
    classifier: NetworkClassifier, rows: int, width: int, is_recurrent: bool
) -> float:
    """Estimate one epoch, by timing how long the untrained network takes to score one batch."""
    size = classifier.rows_per_batch(rows)
    batch = TrainingRows(np.ones((size, width), np.float32), np.arange(size) % 2, np.ones(size))
    network = classifier.new_network(batch)
    scoring = min(timeit.repeat(lambda: network.log_odds(batch.X), number=1, repeat=3))
    waiting_steps = len(network.layout) if is_recurrent else 1
    batch_seconds = _TRAINING_FACTOR * scoring + _SECONDS_PER_TIME_STEP * waiting_steps
    return rows / size * batch_seconds


@cache
def _unit_seconds() -> float:
    """Measure this computer's speed: the time to multiply two matrices of 256 by 256."""
    square = np.ones((256, 256))
    return min(timeit.repeat(lambda: square @ square, number=1, repeat=10))
