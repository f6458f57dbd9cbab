"""The rows that each fold's fits learn from and are validated on. A large table is sampled."""

import os
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from churnlab.data.encoding import MAX_LEVELS
from churnlab.data.sampling import subsample_rows
from churnlab.evaluation.splits import FOLDS
from churnlab.models.classifiers.base import TrainingRows
from churnlab.models.features.pipeline import FeaturePipeline
from churnlab.record import Array

T = TypeVar("T")
# Asked many times a second, with the seconds that this piece of work has taken so far.
GiveUp = Callable[[float], bool]
# From a fold, and the rows outside it with their labels.
FitFeatures = Callable[[int, pd.DataFrame, Array], FeaturePipeline]

PARALLEL_FOLDS = min(FOLDS, os.cpu_count() or 1)
# What one fit of a search may learn from. The limits ignore the budget, so that a seed still fixes the result.
MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 120_000, 10_000, 25_000_000
_ENOUGH_RARE = 2000


class Abandoned(Exception):
    """The work was given up, for a stop request or for lack of time."""


@dataclass(frozen=True)
class FoldRows:
    """All that a fit needs, as bare numbers."""

    learning: TrainingRows
    held_out: Array
    labels: Array


@dataclass(frozen=True)
class RowPool:
    """`frame`, `labels` and `fold` cover the whole table, and `rows` are the positions that may be used."""

    frame: pd.DataFrame
    labels: Array
    fold: Array
    rows: Array

    def row_limit(self) -> int:
        sample = self.frame.iloc[subsample_rows(self.rows, _FEWEST_ROWS)]
        width = sum(
            min(v.nunique(), MAX_LEVELS) if v.dtype == "category" else 1 for _, v in sample.items()
        )
        return min(MOST_ROWS, max(_MOST_CELLS // max(width, 1), _FEWEST_ROWS))

    def validation(self, most: int) -> Array:
        """Positions, with the outcome at its own rate in every fold. A rare one gets up to three times as many."""
        rarer = np.bincount(self.labels[self.rows]).min()
        most = int(np.clip(_ENOUGH_RARE * len(self.rows) / rarer, most, 3 * most))
        cell = 2 * self.fold[self.rows] + self.labels[self.rows]
        parts = [self.rows[cell == index] for index in range(2 * FOLDS)]
        return np.sort(
            np.concatenate(
                [subsample_rows(part, 1 + len(part) * most // len(self.rows)) for part in parts]
            )
        )

    def learning(
        self, k: int, most: int, fit_features: FitFeatures
    ) -> tuple[FeaturePipeline, TrainingRows]:
        """From outside the fold. A sample spends up to half on the rarer outcome, and weights restore the rate."""
        outside = self.rows[self.fold[self.rows] != k]
        rare, common = sorted((outside[self.labels[outside] == label] for label in (0, 1)), key=len)
        few = subsample_rows(rare, most // 2, k)
        many = subsample_rows(common, most - len(few), k)
        rows = np.union1d(few, many)
        frame, labels = self.frame.iloc[rows], self.labels[rows]
        counts = np.where(np.isin(rows, few), len(rare) / len(few), len(common) / len(many))
        features = fit_features(k, frame, labels)
        return features, TrainingRows(
            features.for_learning(frame, labels, self.fold[rows]), labels, counts / counts.mean()
        )


def each_fold(work: Callable[[int], T], give_up: GiveUp = lambda seconds: False) -> tuple[T, ...]:
    """Run on threads while this one watches, so that it can leave even when a fit cannot be interrupted."""
    started = time.monotonic()
    pool = ThreadPoolExecutor(PARALLEL_FOLDS)
    try:
        futures = [pool.submit(work, k) for k in range(FOLDS)]
        while True:
            done, pending = wait(futures, timeout=0.05, return_when=FIRST_EXCEPTION)
            results = {future: future.result() for future in done}
            if not pending:
                return tuple(results[future] for future in futures)
            if give_up(time.monotonic() - started):
                raise Abandoned
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
