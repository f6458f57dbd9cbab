"""The rows of a dataset that a cell uses, and which of them count as one customer."""

from typing import NamedTuple

import numpy as np

from churnlab.data.dataset import Dataset
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.evaluation.splits import (
    Split,
    evenly_spaced,
    make_experiment_split,
    split_dataset,
    stratified_positions,
)
from churnlab.models.classifiers.balancing import oversampled_positions
from churnlab.record import Array
from churnlab.research.cells import Holdout


class Sample(NamedTuple):
    """`rows` are positions in the whole dataset. Without an outcome, `labels` are all 0."""

    dataset: Dataset
    rows: Array
    labels: Array
    customer: Array

    def split(self, holdout: Holdout, held: tuple[int, ...]) -> Split:
        return make_experiment_split(self.labels, self.customer, holdout.parts, held, holdout.share)


def sample_of(dataset: Dataset, holdout: Holdout, for_segments: bool = False) -> Sample:
    """Models take the labelled rows, and segments the customers as they are now."""
    key = ("sample", holdout.customers, holdout.development, holdout.flaw, for_segments)
    return dataset.memo(key, lambda: _draw(dataset, holdout, for_segments))


def _draw(dataset: Dataset, holdout: Holdout, for_segments: bool) -> Sample:
    labels = dataset.labels if dataset.schema.outcome else np.zeros(dataset.row_count, int)
    rows = dataset.current_rows if for_segments else np.flatnonzero(labels != UNLABELLED)
    # Where the latest period is the test, segments have no other rows to use.
    if (
        holdout.development
        and dataset.schema.outcome
        and not (for_segments and dataset.schema.period)
    ):
        rows = rows[~split_dataset(dataset).test[rows]]
    if holdout.customers:
        turn = stratified_positions(labels[rows], _renumbered(dataset.customer_codes[rows]))
        rows = rows[np.isin(turn, evenly_spaced(np.unique(turn), holdout.customers))]
    if holdout.flaw == "oversampled":
        rows = rows[oversampled_positions(labels[rows])]
    elif holdout.flaw == "doubled":
        rows = np.tile(rows, 2)
    customer = np.arange(len(rows)) if holdout.flaw else _renumbered(dataset.customer_codes[rows])
    return Sample(dataset.take(rows), rows, labels[rows], customer)


def _renumbered(customer: Array) -> Array:
    return np.unique(customer, return_inverse=True)[1]
