"""The one split of a dataset: development and test rows, and the folds."""

from dataclasses import dataclass

import numpy as np

from churnlab.data.outcome import UNLABELLED
from churnlab.errors import InputError
from churnlab.record import Array

FOLDS = 4
NO_FOLD = -1
_TEST_ONE_IN = 5


@dataclass(frozen=True)
class Split:
    """One entry for each row. All rows of a customer have one fold, which is NO_FOLD if none of them is labelled."""

    customer: Array
    fold: Array
    labelled: Array
    test: Array

    @property
    def development(self) -> Array:
        return np.asarray(self.labelled & ~self.test)


def make_split(labels: Array, customer: Array) -> Split:
    """Deal whole customers out like cards, those with the outcome first, so that every part has the file's rate."""
    labelled = labels != UNLABELLED
    rows = np.bincount(customer, labelled)
    rate = np.bincount(customer, labels == 1) / np.maximum(rows, 1)
    order = np.lexsort((np.random.default_rng(0).random(len(rows)), -rows, -rate))
    turn = np.empty(len(rows), dtype=int)
    turn[order] = np.arange(len(rows))
    # 4 and 5 have no common factor, so the test rows spread evenly over the folds.
    fold = np.where(rows[customer] > 0, turn[customer] % FOLDS, NO_FOLD)
    split = Split(customer, fold, labelled, labelled & (turn[customer] % _TEST_ONE_IN == 2))
    parts = [split.test] + [split.development & (fold == k) for k in range(FOLDS)]
    if any(len(np.unique(labels[part])) < 2 for part in parts):
        raise InputError(
            "Once repeated rows are counted as one customer, too few customers with and without the outcome are left "
            "to test a model. Export more customers, or check that the ID column really identifies customers."
        )
    return split
