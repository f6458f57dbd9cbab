"""A finished model: for each fold, a blend of classifiers that never saw that fold's customers."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.evaluation.calibration import Calibration
from churnlab.evaluation.splits import NO_FOLD
from churnlab.models.classifiers.base import Classifier
from churnlab.models.entry import Candidate
from churnlab.models.features.pipeline import FeaturePipeline
from churnlab.models.training.folds import PARALLEL_FOLDS
from churnlab.record import Array, Record


class EnsembleMember(Record):
    """A candidate's share of a blend, with the number of trees or epochs that validation chose."""

    candidate: Candidate
    steps: int | None
    weight: float


@dataclass(frozen=True)
class FoldModel:
    """`classifiers` has one entry for each member of the ensemble."""

    pipeline: FeaturePipeline
    classifiers: tuple[Classifier, ...]


@dataclass(frozen=True)
class Ensemble:
    members: tuple[EnsembleMember, ...]
    folds: tuple[FoldModel, ...]
    calibration: Calibration

    def predict(self, frame: pd.DataFrame, fold: Array) -> Array:
        """A row with a fold is scored by the one fit that left that fold out; a row with NO_FOLD by all of them."""
        scores = member_scores(self.folds, frame, np.arange(len(frame)), fold)
        return self.calibration.apply(np.array([member.weight for member in self.members]) @ scores)


def member_scores(
    folds: Sequence[FoldModel], frame: pd.DataFrame, rows: Array, fold: Array
) -> Array:
    """Each classifier's probabilities for these `rows` of the frame. `fold` has an entry for each of them."""

    def score(model: FoldModel, batch: Array) -> Array:
        matrix = model.pipeline.transform(frame.iloc[rows[batch]])
        return np.array(
            [classifier.predict_proba(matrix)[:, 1] for classifier in model.classifiers]
        )

    work = []
    for k, model in enumerate(folds):
        own, size = np.flatnonzero((fold == k) | (fold == NO_FOLD)), model.pipeline.rows_at_once
        work += [(model, own[first : first + size]) for first in range(0, len(own), size)]
    total = np.zeros((len(folds[0].classifiers), len(rows)))
    with ThreadPoolExecutor(PARALLEL_FOLDS) as pool:
        for (_, batch), scores in zip(
            work, pool.map(lambda piece: score(*piece), work), strict=True
        ):
            total[:, batch] += scores
    return np.asarray(total / np.where(fold == NO_FOLD, len(folds), 1))
