"""Find the combinations of two columns that explain what the best model so far gets wrong.

A combination sorts the validation rows into groups: by its quantiles, or by its pairs of values.
It is of use if the model errs in the same direction, in the same groups, in different folds. Each
fold gets the combinations on which the three other folds agree, so its own rows choose none of its
columns. docs/methods.md has the test.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations as pairs_of
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from churnlab.data.sampling import subsample_rows
from churnlab.evaluation.splits import FOLDS
from churnlab.models.features.combinations import FORMULAS, Combination, apply_formula
from churnlab.models.features.tree_encoder import MAX_CUT_LEVELS, TreeColumn
from churnlab.models.training.cross_validation import Blend, CandidateFit, CrossValidator
from churnlab.record import Array

if TYPE_CHECKING:
    from churnlab.models.classifiers.lightgbm_classifier import LightGBMClassifier

_MAX_ROWS = 40_000
# Formulas and pairs of values are tried among this many of the most useful columns.
_FORMULA_COLUMNS = 20
_VALUE_COLUMNS = 16
_CONSIDERED_COLUMNS = 40
# A number with fewer distinct values is a flag or a code, and stands in no formula.
_MIN_FORMULA_VALUES = 5
# Values are only worth a rate if the average one has this many rows, and pairs if they have this.
_MIN_ROWS_PER_VALUE = 3
_MIN_ROWS_PER_PAIR = 1.25
_QUANTILES = 16
_ROWS_FOR_QUANTILES = 1000
# This is added to the variance of each group's errors, so that a tiny group counts for little.
_SMOOTHING = 3
# A combination is taken from this z-score. If at least so many sets of values pass the second
# score, the file is one of codes, and any set with a positive score is taken.
_MIN_SCORE = 3.5
_STRONG_SCORE = 4
_MIN_STRONG_VALUE_SETS = 4
_MAX_COMBINATIONS = 20

# A combination, with each row's group under it.
_Grouping = tuple[Combination, Array]


def search_combinations(
    validator: CrossValidator, trees: CandidateFit, leader: Blend, on_step: Callable[[], None]
) -> list[tuple[Combination, ...]]:
    """Return each fold's combinations, from the errors of the `leader` on the validation rows.

    `trees` is LightGBM's fit on the matrix for trees, whose gains say which columns are useful.
    """
    columns = validator.encoders(0).for_trees["trees"].columns
    gains = dict.fromkeys((column.name for column in columns), 0.0)
    for fold_number, classifier in enumerate(trees.classifiers):
        sources = validator.encoders(fold_number).for_trees["trees"].sources()
        column_gains = cast("LightGBMClassifier", classifier).column_gains()
        for (name,), gain in zip(sources, column_gains, strict=True):
            if name is not None:
                gains[name] += gain
    most_useful = sorted(columns, key=lambda column: -gains[column.name])[:_CONSIDERED_COLUMNS]

    rows = subsample_rows(np.arange(len(validator.rows)), _MAX_ROWS)
    frame = validator.validation_frame(rows)
    values = [column.transform(frame[column.name]).astype(np.float32) for column in most_useful]
    return find_combinations(
        list(zip(most_useful, values, strict=True)),
        validator.labels[rows],
        leader.out_of_fold[rows],
        validator.fold[rows],
        on_step,
    )


def find_combinations(
    columns: Sequence[tuple[TreeColumn, Array]],
    labels: Array,
    probability: Array,
    fold: Array,
    on_step: Callable[[], None],
) -> list[tuple[Combination, ...]]:
    """Return each fold's combinations, the most telling first.

    Parameters
    ----------
    columns
        The columns with their values in the tree matrix, the most useful first.
    labels, probability, fold
        Each row's outcome, its out-of-fold probability, and its fold.
    on_step
        Called often. It may raise an error to end the search.
    """
    errors = labels - probability
    # The variance that the model expects fails where it is too sure, and the observed one in a
    # group without any outcome. Their mean holds in both cases.
    variances = (probability * (1 - probability) + errors**2) / 2
    found = []
    scores = []
    for combination, group in _groupings(columns):
        on_step()
        found.append(combination)
        scores.append(_agreement_scores(group, fold, errors, variances))
    by_fold = np.reshape(scores, (-1, FOLDS)).T
    return [_choose(found, fold_scores) for fold_scores in by_fold]


def _groupings(columns: Sequence[tuple[TreeColumn, Array]]) -> Iterator[_Grouping]:
    """Yield each combination that is worth a test, with the groups that it makes."""
    numbers: dict[str, Array] = {}
    codes: dict[str, Array] = {}
    for column, values in columns:
        code, distinct = pd.factorize(values, use_na_sentinel=False)
        is_number = column.levels is None
        if is_number and len(distinct) >= _MIN_FORMULA_VALUES and len(numbers) < _FORMULA_COLUMNS:
            numbers[column.name] = values
        if len(distinct) * _MIN_ROWS_PER_VALUE <= len(values) and len(codes) < _VALUE_COLUMNS:
            codes[column.name] = code
            # Such a number may be a code, or an amount whose exact value matters, like a price.
            if is_number and len(distinct) > MAX_CUT_LEVELS:
                yield Combination(operation="values", columns=(column.name,)), code

    for first, second in pairs_of(numbers, 2):
        results = [apply_formula(name, numbers[first], numbers[second]) for name in FORMULAS]
        for operation, group in zip(FORMULAS, _quantile_groups(np.array(results)), strict=True):
            yield Combination(operation=operation, columns=(first, second)), group

    sizes = {name: code.max() + 1 for name, code in codes.items()}
    for first, second in pairs_of(codes, 2):
        group, distinct = pd.factorize(codes[first] * sizes[second] + codes[second])
        # If one column follows from the other, their pairs are no more than its own values.
        if max(sizes[first], sizes[second]) < len(distinct) <= len(group) / _MIN_ROWS_PER_PAIR:
            yield Combination(operation="values", columns=(first, second)), group


def _quantile_groups(results: Array) -> Array:
    """Number each value by its quantile within its row of `results`. NaN has a group of its own."""
    sample = np.sort(results[:, :: 1 + results.shape[1] // _ROWS_FOR_QUANTILES], axis=1)
    known_counts = (~np.isnan(sample)).sum(axis=1, keepdims=True)
    edges = np.take_along_axis(sample, np.arange(1, _QUANTILES) * known_counts // _QUANTILES, 1)
    groups = np.isnan(results) * np.uint8(_QUANTILES)
    for edge in edges.T:
        groups += results > edge[:, None]
    return np.asarray(groups)


def _agreement_scores(group: Array, fold: Array, errors: Array, variances: Array) -> Array:
    """Return for each fold a z-score of how far the other folds' errors agree within the groups.

    The statistic adds up the products of two different folds' summed errors in one group. If the
    groups say nothing, those sums are independent with a mean of 0, which gives its variance.
    """
    cell = group.astype(np.intp) * FOLDS + fold
    cell_count = (int(group.max()) + 1) * FOLDS
    error_sums = np.bincount(cell, errors, cell_count).reshape(-1, FOLDS)
    variance_sums = np.bincount(cell, variances, cell_count).reshape(-1, FOLDS)
    other_folds = 1 - np.eye(FOLDS)

    def products_of_different_folds(sums: Array) -> Array:
        return np.asarray((sums @ other_folds) ** 2 - sums**2 @ other_folds)

    weights = 1 / (variance_sums @ other_folds + _SMOOTHING)
    statistic = (weights * products_of_different_folds(error_sums)).sum(axis=0)
    variance = 2 * (weights**2 * products_of_different_folds(variance_sums)).sum(axis=0)
    return np.asarray(statistic / np.sqrt(variance.clip(1e-9)))


def _choose(found: Sequence[Combination], scores: Array) -> tuple[Combination, ...]:
    is_values = np.array([combination.operation == "values" for combination in found], dtype=bool)
    is_file_of_codes = (scores[is_values] > _STRONG_SCORE).sum() >= _MIN_STRONG_VALUE_SETS
    is_taken = scores > np.where(is_values & is_file_of_codes, 0, _MIN_SCORE)
    best_first = [index for index in np.argsort(-scores, kind="stable") if is_taken[index]]
    return tuple(found[index] for index in best_first[:_MAX_COMBINATIONS])
