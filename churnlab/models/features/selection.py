"""Column selection: search for a subset that has both a low error and few columns.

The search is the Archimedes optimizer's by default. docs/methods/column-selection.md lists the
departures from its paper.
"""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from churnlab.auc import roc_auc
from churnlab.data.encoding import TableEncoder
from churnlab.record import Array, Record
from churnlab.search.minimise import EvaluatedCandidate, SearchLimits, minimise
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.search.space import SearchDomain
from churnlab.value.base_rate import shift_log_odds

if TYPE_CHECKING:
    import xgboost

DEFAULT_SUBSETS = 200

_MAX_ROWS_PER_CLASS = 2000
_INFORMED_STARTS = 10
_TREES = 25
_BOOSTER_PARAMS = {
    "objective": "binary:logistic",
    "max_depth": 4,
    "eta": 0.25,
    "lambda": 10,
    "max_bin": 32,
    "nthread": 1,
}

# The positions of some of a table's columns, in rising order.
Subset = tuple[int, ...]


class SelectionRecipe(Record):
    """How columns are selected. The fitness is alpha * error + (1 - alpha) * share of columns.

    Attributes
    ----------
    subsets
        The number of subsets to try.
    alpha
        The weight of the error in the fitness, which is minimised.
    error
        "ranked" is the share of pairs that are ranked wrongly, or 1 - AUC. "classified" is the
        paper's share of rows that are classified wrongly.
    informed
        Whether the search starts from the columns that the trees use most, and not at random.
    optimizer
        A key of `search.optimizers.OPTIMIZERS`.
    """

    subsets: int = Field(DEFAULT_SUBSETS, ge=1)
    alpha: float = Field(0.9, gt=0, lt=1)
    error: Literal["ranked", "classified"] = "ranked"
    informed: bool = True
    optimizer: str = "archimedes"


class SubsetScore(Record):
    """The figures of one subset that was tried.

    Attributes
    ----------
    columns
        The number of its columns.
    roc_auc
        Its cross-validated AUC.
    fitness
        The figure that the search minimises.
    """

    columns: int
    roc_auc: float
    fitness: float


class ColumnSelection(Record):
    """The result of one search.

    Attributes
    ----------
    kept
        The names of the columns in the best subset.
    tried
        The figures of every subset, in the order in which they were tried.
    """

    kept: tuple[str, ...]
    tried: tuple[SubsetScore, ...]


class _SubsetErrors(NamedTuple):
    """The two kinds of error that `SelectionRecipe.error` chooses between."""

    ranked: float
    classified: float


class _SubsetScorer:
    """Scores a subset by cross-validating a few small boosted trees, on a sample of each class."""

    def __init__(self, frame: pd.DataFrame, labels: Array, fold: Array, seed: int) -> None:
        rng = np.random.default_rng(seed)
        shuffled_classes = [rng.permutation(np.flatnonzero(labels == label)) for label in (0, 1)]
        rows = np.concatenate([members[:_MAX_ROWS_PER_CLASS] for members in shuffled_classes])
        self._labels = labels[rows]
        self._fold = fold[rows]
        # How many of the file's rows each sampled row of a class stands for.
        self._class_weights = np.bincount(labels) / np.bincount(self._labels)

        sample = frame.iloc[rows]
        encoder = TableEncoder.fit(sample)
        self._matrix = encoder.transform(sample)
        widths = [column_encoder.width for column_encoder in encoder.codes]
        # For each column of the matrix, the position of the table's column that it comes from.
        self._table_column = np.repeat(np.arange(len(widths)), widths)

    def columns_by_gain(self) -> Array:
        """Return the columns' positions, sorted by XGBoost's total gain, the highest first."""
        gains = _fit_trees(self._matrix, self._labels).get_score(importance_type="total_gain")
        matrix_gains = [gains.get(f"f{index}", 0.0) for index in range(len(self._table_column))]
        return np.argsort(-np.bincount(self._table_column, np.array(matrix_gains)), kind="stable")

    def errors(self, subset: Subset) -> _SubsetErrors:
        """Return the cross-validated errors of trees that see only these columns."""
        matrix = self._matrix[:, np.isin(self._table_column, subset)]
        log_odds = np.empty(len(self._labels))
        for fold_number in np.unique(self._fold):
            in_fold = self._fold == fold_number
            trees = _fit_trees(matrix[~in_fold], self._labels[~in_fold])
            log_odds[in_fold] = trees.inplace_predict(matrix[in_fold], predict_type="margin")

        # The sample may hold more of the rarer class than the file does. Shifting from 0.5 to this
        # share multiplies the odds by the ratio of the class weights, which restores the file's.
        weight_share = self._class_weights[1] / self._class_weights.sum()
        is_wrong = (shift_log_odds(log_odds, 0.5, weight_share) > 0) != self._labels
        return _SubsetErrors(
            ranked=1 - roc_auc(self._labels, log_odds),
            classified=float(np.average(is_wrong, weights=self._class_weights[self._labels])),
        )


def select_columns(
    frame: pd.DataFrame,
    labels: Array,
    fold: Array,
    recipe: SelectionRecipe,
    seed: int,
    limits: SearchLimits,
    report: Callable[[int], None] = lambda count: None,
) -> ColumnSelection | None:
    """Search for the fittest subset of the frame's columns. It knows only the rows it is given.

    Parameters
    ----------
    frame, labels, fold
        The rows to choose on, with the 0/1 outcome and the cross-validation fold of each.
    recipe
        The fitness and the optimizer.
    seed
        The seed for the sample of rows and for the search.
    limits
        When the search ends. This, and not the recipe, sets the number of subsets.
    report
        Called after each subset, with the number that have been tried.

    Returns
    -------
    ColumnSelection or None
        None if the search was stopped before its first subset.
    """
    scorer = _SubsetScorer(frame, labels, fold, seed)
    column_count = frame.shape[1]
    scores: dict[Subset, SubsetScore] = {}
    tried: list[SubsetScore] = []

    def fitness_of(subset: Subset) -> float:
        errors = scorer.errors(subset)
        error = errors.ranked if recipe.error == "ranked" else errors.classified
        fitness = recipe.alpha * error + (1 - recipe.alpha) * len(subset) / column_count
        scores[subset] = SubsetScore(
            columns=len(subset), roc_auc=round(1 - errors.ranked, 6), fitness=round(fitness, 6)
        )
        return fitness

    # Subsets are scored on several threads, but this is called in the search's own order.
    def record(evaluated: EvaluatedCandidate[Subset]) -> None:
        if evaluated.error is None:
            tried.append(scores[evaluated.candidate])
        report(len(tried))

    starts = np.empty((0, column_count))
    if recipe.informed:
        starts = _informed_starts(scorer.columns_by_gain(), seed)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        best = minimise(
            SearchDomain(starts, decode=subset_at, key=tuple),
            fitness_of,
            OPTIMIZERS[recipe.optimizer],
            seed,
            limits,
            on_candidate=record,
            mapper=pool.map,
            first_round_trials=DEFAULT_SUBSETS,
        )
    if best is None:
        return None
    return ColumnSelection(kept=tuple(frame.columns[list(best.candidate)]), tried=tried)


def times_kept(selections: Sequence[ColumnSelection]) -> dict[str, int]:
    """Count how many of the searches kept each column. The most often kept come first."""
    counts = Counter(name for selection in selections for name in selection.kept)
    return dict(counts.most_common())


def subset_at(position: Array) -> Subset:
    """Decode a search position: the columns above one half or, if there are none, the highest."""
    return tuple(np.flatnonzero(position > 0.5).tolist() or [int(position.argmax())])


def _informed_starts(columns_by_gain: Array, seed: int) -> Array:
    """Return search positions for all columns, and then for ever fewer of the most useful.

    Each coordinate lies near one half, so that a small move can add or drop its column.
    """
    subset_sizes = np.geomspace(len(columns_by_gain), 1, _INFORMED_STARTS).round()
    rank_of_column = np.argsort(columns_by_gain)
    # A row for each start: 1 puts a column above one half, and so into the subset.
    side = np.where(rank_of_column < subset_sizes[:, None], 1, -1)
    distance = np.random.default_rng(seed).uniform(0.01, 0.25, side.shape)
    return np.asarray(0.5 + side * distance)


def _fit_trees(matrix: Array, labels: Array) -> "xgboost.Booster":
    # Few runs select columns, so the others need not wait for this import.
    import xgboost

    return xgboost.train(_BOOSTER_PARAMS, xgboost.DMatrix(matrix, labels, nthread=1), _TREES)
