"""The rows of a dataset that a cell uses, and which of those count as one customer."""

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


class CellSample(NamedTuple):
    """The rows that a cell uses.

    Attributes
    ----------
    dataset : Dataset
        Only those rows.
    rows : ndarray
        Their positions in the whole dataset. With a flaw, a position may repeat.
    labels : ndarray
        Their outcomes, or all 0 if the dataset has no outcome.
    customer_numbers : ndarray
        The customer of each row, numbered from 0. With a flaw, each row counts as a customer of
        its own, which lets copies land on both sides of a split.
    """

    dataset: Dataset
    rows: Array
    labels: Array
    customer_numbers: Array

    def split(self, holdout: Holdout, held: tuple[int, ...]) -> Split:
        """Deal the customers into the holdout's parts, and test on the `held` ones."""
        return make_experiment_split(
            self.labels, self.customer_numbers, holdout.parts, held, holdout.share
        )


def draw_sample(dataset: Dataset, holdout: Holdout, for_segments: bool = False) -> CellSample:
    """Return the rows for a cell with this holdout. Cells that need the same rows share them.

    A model uses the labelled rows, and a segment method the customers as they are now.
    """
    key = ("sample", holdout.customers, holdout.development, holdout.flaw, for_segments)
    return dataset.memo(key, lambda: _draw(dataset, holdout, for_segments))


def _draw(dataset: Dataset, holdout: Holdout, for_segments: bool) -> CellSample:
    has_outcome = dataset.schema.outcome is not None
    labels = dataset.labels if has_outcome else np.zeros(dataset.row_count, int)
    rows = dataset.current_rows if for_segments else np.flatnonzero(labels != UNLABELLED)

    # With periods, the test rows may be the current rows, which are all that segments use.
    needs_test_rows = for_segments and dataset.schema.period
    if holdout.development and has_outcome and not needs_test_rows:
        rows = rows[~split_dataset(dataset).test[rows]]

    if holdout.customers:
        # Customers that are evenly spaced in a stratified order keep the outcome's rate.
        positions = stratified_positions(labels[rows], _renumbered(dataset.customer_numbers[rows]))
        kept_positions = evenly_spaced(np.unique(positions), holdout.customers)
        rows = rows[np.isin(positions, kept_positions)]

    if holdout.flaw == "oversampled":
        rows = rows[oversampled_positions(labels[rows])]
    elif holdout.flaw == "doubled":
        rows = np.tile(rows, 2)

    if holdout.flaw:
        customer_numbers = np.arange(len(rows))
    else:
        customer_numbers = _renumbered(dataset.customer_numbers[rows])
    return CellSample(dataset.take(rows), rows, labels[rows], customer_numbers)


def _renumbered(customer_numbers: Array) -> Array:
    """Number the customers from 0, without gaps."""
    _, new_codes = np.unique(customer_numbers, return_inverse=True)
    return new_codes
