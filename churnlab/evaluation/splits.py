"""The one split of a dataset: development and test rows, and the folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from churnlab.data.dataset import Dataset
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.periods import latest_testable_period
from churnlab.errors import InputError
from churnlab.record import Array

FOLDS = 4
NO_FOLD = -1
TEST_ONE_IN, TEST_PART = 5, 2


@dataclass(frozen=True)
class Split:
    """One entry for each row. All rows of a customer have one fold, which is NO_FOLD if none of them is labelled.

    The outcome of an `embargoed` row reaches into the test window, so only the final refit may learn from it.
    """

    customer: Array
    fold: Array
    labelled: Array
    test: Array
    embargoed: Array | bool = False

    @property
    def development(self) -> Array:
        return np.asarray(self.labelled & ~self.test & np.logical_not(self.embargoed))

    @property
    def is_by_time(self) -> bool:
        """Whether the test is a later period of the same customers, and not other customers."""
        return bool((self.test_folds != NO_FOLD).any())

    @property
    def test_folds(self) -> Array:
        """For each test row, the fold whose fit must score it, as the others learned from that customer's past."""
        met = np.isin(self.customer[self.test], self.customer[self.development])
        return np.where(met, self.fold[self.test], NO_FOLD)


def split_dataset(dataset: Dataset) -> Split:
    """The split that all runs on a dataset share."""
    periods = dataset.period_ranks if dataset.schema.tests_latest else None
    return make_split(dataset.labels, dataset.customer_codes, periods, dataset.schema.embargo)


def make_split(
    labels: Array, customer: Array, periods: Array | None = None, embargo: int = 0
) -> Split:
    """With `periods`, the latest is the test and the earlier ones are for development, where they can be.

    The `embargo` periods just before the test are in neither part.
    """
    if periods is not None:
        latest = latest_testable_period(labels, periods)
        known = np.where((periods >= 0) & (periods <= latest), labels, UNLABELLED)
        test = (periods == latest) & (known != UNLABELLED)
        embargoed = (periods >= latest - embargo) & (periods < latest) & (known != UNLABELLED)
        split = replace(_deal(known, customer), test=test, embargoed=embargoed)
        if _is_usable(split, labels):
            return split
        labels = np.where(periods == latest, labels, UNLABELLED)
    return require_usable_split(_deal(labels, customer), labels)


def require_usable_split(split: Split, labels: Array) -> Split:
    if not _is_usable(split, labels):
        raise InputError(
            "Once repeated rows are counted as one customer, too few customers with and without the outcome are left "
            "to test a model. Export more customers, or check that the ID column really identifies customers."
        )
    return split


def make_experiment_split(
    labels: Array, customer: Array, parts: int, held: Sequence[int], share: float = 1.0
) -> Split:
    """For experiments. Customers are dealt into `parts`: the `held` ones test, and a `share` of the others develop."""
    turn = stratified_positions(labels, customer)
    test, fold = np.isin(turn % parts, held), np.full(len(turn), NO_FOLD)
    others = np.unique(turn[~test])
    learning = np.isin(turn, evenly_spaced(others, round(share * len(others))))
    fold[learning] = np.unique(turn[learning], return_inverse=True)[1] % FOLDS
    return Split(customer, fold, test | learning, test)


def stratified_positions(labels: Array, customer: Array) -> Array:
    """Each row's customer's place in a shuffled line, with those who have the outcome first."""
    rows = np.bincount(customer, labels != UNLABELLED)
    rate = np.bincount(customer, labels == 1) / np.maximum(rows, 1)
    order = np.lexsort((np.random.default_rng(0).random(len(rows)), -rows, -rate))
    return np.asarray(np.argsort(order)[customer])


def evenly_spaced(places: Array, most: int) -> Array:
    """Spread over the whole line, so that they have its outcome rate."""
    return (
        places
        if len(places) <= most
        else places[np.linspace(0, len(places) - 1, most).round().astype(int)]
    )


def _deal(labels: Array, customer: Array) -> Split:
    """Deal whole customers out like cards, so that every part has the file's rate."""
    labelled, turn = labels != UNLABELLED, stratified_positions(labels, customer)
    # 4 and 5 have no common factor, so the test rows spread evenly over the folds.
    fold = np.where(np.bincount(customer, labelled)[customer] > 0, turn % FOLDS, NO_FOLD)
    return Split(customer, fold, labelled, labelled & (turn % TEST_ONE_IN == TEST_PART))


def _is_usable(split: Split, labels: Array) -> bool:
    parts = [split.test] + [split.development & (split.fold == k) for k in range(FOLDS)]
    return all(len(np.unique(labels[part])) == 2 for part in parts)
