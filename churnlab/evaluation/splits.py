"""The one split of a dataset: development and test rows, and the folds."""

from dataclasses import dataclass, replace

import numpy as np

from churnlab.data.outcome import UNLABELLED
from churnlab.data.periods import latest_period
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

    @property
    def test_folds(self) -> Array:
        """For each test row, the fold whose fit must score it, as the others learned from that customer's past."""
        met = np.isin(self.customer[self.test], self.customer[self.development])
        return np.where(met, self.fold[self.test], NO_FOLD)


def make_split(labels: Array, customer: Array, periods: Array | None = None) -> Split:
    """With `periods`, the latest is the test and the earlier ones are for development, where they can be."""
    if periods is not None:
        latest = latest_period(labels, periods)
        known = np.where((periods >= 0) & (periods <= latest), labels, UNLABELLED)
        split = replace(_deal(known, customer), test=(periods == latest) & (known != UNLABELLED))
        if _is_usable(split, labels):
            return split
        labels = np.where(periods == latest, labels, UNLABELLED)
    if not _is_usable(split := _deal(labels, customer), labels):
        raise InputError(
            "Once repeated rows are counted as one customer, too few customers with and without the outcome are left "
            "to test a model. Export more customers, or check that the ID column really identifies customers."
        )
    return split


def _deal(labels: Array, customer: Array) -> Split:
    """Deal whole customers out like cards, those with the outcome first, so that every part has the file's rate."""
    labelled = labels != UNLABELLED
    rows = np.bincount(customer, labelled)
    rate = np.bincount(customer, labels == 1) / np.maximum(rows, 1)
    order = np.lexsort((np.random.default_rng(0).random(len(rows)), -rows, -rate))
    turn = np.empty(len(rows), dtype=int)
    turn[order] = np.arange(len(rows))
    # 4 and 5 have no common factor, so the test rows spread evenly over the folds.
    fold = np.where(rows[customer] > 0, turn[customer] % FOLDS, NO_FOLD)
    return Split(customer, fold, labelled, labelled & (turn[customer] % _TEST_ONE_IN == 2))


def _is_usable(split: Split, labels: Array) -> bool:
    parts = [split.test] + [split.development & (split.fold == k) for k in range(FOLDS)]
    return all(len(np.unique(labels[part])) == 2 for part in parts)
