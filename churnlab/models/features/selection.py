"""Archimedes feature selection: the subset of columns with the best balance of error against number."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import numpy as np
import pandas as pd
import xgboost
from pydantic import Field
from scipy.special import logit

from churnlab.auc import roc_auc
from churnlab.data.encoding import TableEncoder
from churnlab.record import Array, Record
from churnlab.search.minimise import EvaluatedCandidate, SearchLimits, minimise
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.search.space import SearchDomain

DEFAULT_SUBSETS = 200
_ROWS_OF_EACH_CLASS = 2000
_TREES = 25
_JUDGE = {
    "objective": "binary:logistic",
    "max_depth": 4,
    "eta": 0.25,
    "lambda": 10,
    "max_bin": 32,
    "nthread": 1,
}

Subset = tuple[int, ...]


class SelectionRecipe(Record):
    """Fitness is alpha * error + (1 - alpha) * share of columns.

    The `error` is the share of pairs that are `ranked` wrongly, 1 - AUC, or the paper's share of rows `classified`
    wrongly. With `informed`, the search starts from the columns that the judge uses most, and not at random.
    """

    subsets: int = Field(DEFAULT_SUBSETS, ge=1)
    alpha: float = Field(0.9, gt=0, lt=1)
    error: Literal["ranked", "classified"] = "ranked"
    informed: bool = True
    optimizer: str = "archimedes"


class SubsetScore(Record):
    columns: int
    roc_auc: float
    fitness: float


class ColumnSelection(Record):
    """One search. `tried` has every subset's figures, in order; the columns `kept` are those of the fittest."""

    kept: tuple[str, ...]
    tried: tuple[SubsetScore, ...]


class Judge:
    """Scores a subset by cross-validating a few small boosted trees, on a sample of each class."""

    def __init__(self, frame: pd.DataFrame, labels: Array, fold: Array, seed: int) -> None:
        rng = np.random.default_rng(seed)
        rows = np.concatenate(
            [rng.permutation(np.flatnonzero(labels == y))[:_ROWS_OF_EACH_CLASS] for y in (0, 1)]
        )
        self._labels, self._fold, sample = labels[rows], fold[rows], frame.iloc[rows]
        self._weights = np.bincount(labels) / np.bincount(self._labels)
        encoder = TableEncoder.fit(sample)
        self._matrix = encoder.transform(sample)
        self._source = np.repeat(
            np.arange(len(encoder.codes)), [code.width for code in encoder.codes]
        )

    def ranking(self) -> Array:
        """The columns, from the one that gains the trees most to the one that gains least."""
        gains = _boost(self._matrix, self._labels).get_score(importance_type="total_gain")
        by_axis = [gains.get(f"f{axis}", 0.0) for axis in range(len(self._source))]
        return np.argsort(-np.bincount(self._source, np.array(by_axis)), kind="stable")

    def errors(self, subset: Subset) -> dict[str, float]:
        matrix, margin = self._matrix[:, np.isin(self._source, subset)], np.empty(len(self._labels))
        for k in np.unique(self._fold):
            learn = self._fold != k
            margin[~learn] = _boost(matrix[learn], self._labels[learn]).inplace_predict(
                matrix[~learn], predict_type="margin"
            )
        # The sample holds more of the rarer class than the file does.
        wrong = (margin + logit(self._weights[1] / self._weights.sum()) > 0) != self._labels
        classified = float(np.average(wrong, weights=self._weights[self._labels]))
        return {"ranked": 1 - roc_auc(self._labels, margin), "classified": classified}


def select_columns(
    frame: pd.DataFrame,
    labels: Array,
    fold: Array,
    recipe: SelectionRecipe,
    seed: int,
    limits: SearchLimits,
    report: Callable[[int], None] = lambda count: None,
) -> ColumnSelection | None:
    """Knows only the rows that it is given. `report` hears how many subsets were tried. None after an early stop."""
    judge, width = Judge(frame, labels, fold, seed), frame.shape[1]
    scores: dict[Subset, SubsetScore] = {}
    tried: list[SubsetScore] = []

    def fitness(subset: Subset) -> float:
        errors = judge.errors(subset)
        value = recipe.alpha * errors[recipe.error] + (1 - recipe.alpha) * len(subset) / width
        scores[subset] = SubsetScore(
            columns=len(subset), roc_auc=round(1 - errors["ranked"], 6), fitness=round(value, 6)
        )
        return value

    def note(one: EvaluatedCandidate[Subset]) -> None:
        if one.error is None:
            tried.append(scores[one.candidate])
        report(len(tried))

    starts = _informed_starts(judge.ranking(), seed) if recipe.informed else np.empty((0, width))
    domain, optimizer = SearchDomain(starts, chosen, tuple), OPTIMIZERS[recipe.optimizer]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        best = minimise(
            domain,
            fitness,
            optimizer,
            seed,
            limits,
            note,
            pool.map,
            first_round_trials=DEFAULT_SUBSETS,
        )
    return (
        ColumnSelection(kept=tuple(frame.columns[list(best.candidate)]), tried=tried)
        if best
        else None
    )


def times_kept(selections: Sequence[ColumnSelection]) -> dict[str, int]:
    """How many of the searches kept each column, the most first."""
    return dict(Counter(name for selection in selections for name in selection.kept).most_common())


def chosen(position: Array) -> Subset:
    """The columns above one half or, if there are none, the highest."""
    return tuple(np.flatnonzero(position > 0.5).tolist() or [int(position.argmax())])


def _informed_starts(ranking: Array, seed: int) -> Array:
    """All columns, and then ever fewer of the most useful. Each lies near the border, so that a move can flip it."""
    counts = np.geomspace(len(ranking), 1, 10).round()
    side = np.where(np.argsort(ranking) < counts[:, None], 1, -1)
    return np.asarray(0.5 + side * np.random.default_rng(seed).uniform(0.01, 0.25, side.shape))


def _boost(matrix: Array, labels: Array) -> xgboost.Booster:
    return xgboost.train(_JUDGE, xgboost.DMatrix(matrix, labels, nthread=1), _TREES)
