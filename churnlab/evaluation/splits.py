"""The one split of a dataset: its development rows, its test rows and its folds.

Models are tuned on the development rows, by cross-validation over the folds. The test rows are
scored once, at the end. All rows of a customer have the same fold.
"""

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
# Customers are dealt in turn into TEST_ONE_IN parts, numbered from 0. Part TEST_PART is the test.
TEST_ONE_IN = 5
TEST_PART = 2


@dataclass(frozen=True)
class Split:
    """The part that each row of a dataset plays. The fields are the columns of a stored table.

    Attributes
    ----------
    customer
        The number of each row's customer.
    fold
        Each row's fold. It is NO_FOLD if none of the customer's rows is labelled.
    labelled
        True where a row's outcome is known and may be used.
    test
        True for the test rows.
    embargoed
        True where a row's outcome reaches into the test window. Only the final refit may learn
        from such a row.
    """

    customer: Array
    fold: Array
    labelled: Array
    test: Array
    embargoed: Array | bool = False

    @property
    def development(self) -> Array:
        """True for the rows on which models are tuned and chosen."""
        return np.asarray(self.labelled & ~self.test & np.logical_not(self.embargoed))

    @property
    def is_by_time(self) -> bool:
        """Whether the test is a later period of the same customers, and not other customers."""
        return bool((self.test_folds != NO_FOLD).any())

    @property
    def test_folds(self) -> Array:
        """For each test row, the fold whose fit must score it, or NO_FOLD if every fit may.

        If a test customer also has development rows, only the fit that held out their fold has
        never learned from them.
        """
        is_in_development = np.isin(self.customer[self.test], self.customer[self.development])
        return np.where(is_in_development, self.fold[self.test], NO_FOLD)


def split_dataset(dataset: Dataset) -> Split:
    """Return the split that all runs on a dataset share."""
    periods = dataset.period_ranks if dataset.schema.tests_latest else None
    return make_split(dataset.labels, dataset.customer_numbers, periods, dataset.schema.embargo)


def make_split(
    labels: Array, customer: Array, periods: Array | None = None, embargo: int = 0
) -> Split:
    """Split the rows, stratified by outcome and the same way every time.

    Parameters
    ----------
    labels
        1, 0 or UNLABELLED for each row.
    customer
        The number of each row's customer, counted from 0.
    periods
        The rank of each row's period. The latest is then the test, and the earlier ones are for
        development. If that leaves a part without both outcomes, only the latest period is used,
        and is split by customer.
    embargo
        The number of periods just before the test that are in neither part.

    Raises
    ------
    InputError
        If the test rows or a fold would lack one of the two outcomes.
    """
    if periods is not None:
        latest = latest_testable_period(labels, periods)
        split = _split_by_period(labels, customer, periods, latest, embargo)
        if _is_usable(split, labels):
            return split
        labels = np.where(periods == latest, labels, UNLABELLED)
    return require_usable_split(_split_by_customer(labels, customer), labels)


def require_usable_split(split: Split, labels: Array) -> Split:
    """Return the split, or raise InputError if its test rows or a fold lack an outcome."""
    if not _is_usable(split, labels):
        raise InputError(
            "Once repeated rows are counted as one customer, too few customers with and without "
            "the outcome are left to test a model. Export more customers, or check that the ID "
            "column really identifies customers."
        )
    return split


def make_experiment_split(
    labels: Array, customer: Array, parts: int, held: Sequence[int], share: float = 1.0
) -> Split:
    """Split labelled rows in the proportions that a research experiment asks for.

    Parameters
    ----------
    labels, customer
        As for `make_split`.
    parts
        The number of equal parts that the customers are dealt into.
    held
        The numbers of the parts that are the test.
    share
        The share of the other customers who are used for development.
    """
    position = stratified_positions(labels, customer)
    is_test = np.isin(position % parts, held)
    other_positions = np.unique(position[~is_test])
    used_positions = evenly_spaced(other_positions, round(share * len(other_positions)))
    is_development = np.isin(position, used_positions)
    fold = np.full(len(position), NO_FOLD)
    # The development customers are renumbered without gaps, and then dealt into the folds in turn.
    _, development_position = np.unique(position[is_development], return_inverse=True)
    fold[is_development] = development_position % FOLDS
    return Split(customer, fold, labelled=is_test | is_development, test=is_test)


def stratified_positions(labels: Array, customer: Array) -> Array:
    """Line the customers up, and return the position of each row's customer in that line.

    The line is ordered by outcome rate and then by labelled rows, highest first, and is shuffled
    among equals. So every n-th customer makes a stratified sample.
    """
    labelled_rows = np.bincount(customer, labels != UNLABELLED)
    outcome_rate = np.bincount(customer, labels == 1) / np.maximum(labelled_rows, 1)
    tie_breaker = np.random.default_rng(0).random(len(labelled_rows))
    order = np.lexsort((tie_breaker, -labelled_rows, -outcome_rate))
    position_of_customer = np.argsort(order)
    return np.asarray(position_of_customer[customer])


def evenly_spaced(positions: Array, max_count: int) -> Array:
    """Pick at most `max_count` evenly spaced items of sorted `stratified_positions`.

    The result is a stratified sample, with about the outcome rate of the whole.
    """
    if len(positions) <= max_count:
        return positions
    return np.asarray(positions[np.linspace(0, len(positions) - 1, max_count).round().astype(int)])


def _split_by_period(
    labels: Array, customer: Array, periods: Array, latest: int, embargo: int
) -> Split:
    """Test on the `latest` period. Later rows, and rows without a period, count as unlabelled."""
    usable_labels = np.where((periods >= 0) & (periods <= latest), labels, UNLABELLED)
    is_labelled = usable_labels != UNLABELLED
    return replace(
        _split_by_customer(usable_labels, customer),
        test=is_labelled & (periods == latest),
        embargoed=is_labelled & (periods >= latest - embargo) & (periods < latest),
    )


def _split_by_customer(labels: Array, customer: Array) -> Split:
    """Deal whole customers out like cards, so that every part has the file's outcome rate."""
    is_labelled = labels != UNLABELLED
    position = stratified_positions(labels, customer)
    customer_has_label = np.bincount(customer, is_labelled)[customer] > 0
    # FOLDS and TEST_ONE_IN have no common factor, so the test rows spread evenly over the folds.
    fold = np.where(customer_has_label, position % FOLDS, NO_FOLD)
    is_test = is_labelled & (position % TEST_ONE_IN == TEST_PART)
    return Split(customer, fold, is_labelled, is_test)


def _is_usable(split: Split, labels: Array) -> bool:
    """Say whether the test rows and every fold of the development rows have both outcomes."""
    folds = [split.development & (split.fold == fold) for fold in range(FOLDS)]
    return all(len(np.unique(labels[part])) == 2 for part in [split.test, *folds])
