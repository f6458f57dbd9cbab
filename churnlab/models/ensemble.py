"""A finished model: for each fold, a blend of classifiers that never saw that fold's customers."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from churnlab.evaluation.calibration import Calibration
from churnlab.evaluation.splits import NO_FOLD
from churnlab.models.entry import Candidate, MatrixKind
from churnlab.models.features.pipeline import FeaturePipeline
from churnlab.models.features.tree_encoder import TreeEncoder
from churnlab.models.parallel import PARALLEL_FOLDS
from churnlab.record import Array, Record

if TYPE_CHECKING:
    from churnlab.models.classifiers.base import Classifier

# What turns a table's rows into the matrix that a classifier reads.
Encoder = FeaturePipeline | TreeEncoder


class EnsembleMember(Record):
    """One candidate's part in a blend. A model that is no blend has one member, of weight 1.

    Attributes
    ----------
    candidate
        The learner and its settings.
    steps
        The number of trees or epochs that validation chose, if it learns in steps.
    weight
        Its share of the blended probability.
    """

    candidate: Candidate
    steps: int | None
    weight: float


@dataclass(frozen=True)
class FoldEncoders:
    """The encoders that were fitted without one fold.

    Attributes
    ----------
    pipeline
        The encoders of the standard matrix.
    for_trees
        The encoder of each other kind of matrix that is in use.
    """

    pipeline: FeaturePipeline
    for_trees: Mapping[MatrixKind, TreeEncoder]

    def of_kind(self, kind: MatrixKind) -> Encoder:
        """Return the encoder of one kind of matrix."""
        return self.pipeline if kind == "standard" else self.for_trees[kind]


@dataclass(frozen=True)
class FoldModel:
    """All that was fitted without one fold.

    Attributes
    ----------
    encoders
        What makes the classifiers' matrices.
    classifiers, matrix_kinds
        One fitted classifier for each member of the ensemble, and the matrix that each reads.
    """

    encoders: FoldEncoders
    classifiers: tuple["Classifier", ...]
    matrix_kinds: tuple[MatrixKind, ...]

    @property
    def pipeline(self) -> FeaturePipeline:
        """The encoders of the standard matrix."""
        return self.encoders.pipeline

    def matrices(self, frame: pd.DataFrame) -> list[Array]:
        """Return each classifier's matrix of these rows. Each kind is made once."""
        by_kind = {
            kind: self.encoders.of_kind(kind).transform(frame) for kind in set(self.matrix_kinds)
        }
        return [by_kind[kind] for kind in self.matrix_kinds]

    def take(self, positions: Sequence[int]) -> "FoldModel":
        """Return the model that has only the classifiers at these positions."""
        return FoldModel(
            self.encoders,
            classifiers=tuple(self.classifiers[position] for position in positions),
            matrix_kinds=tuple(self.matrix_kinds[position] for position in positions),
        )


@dataclass(frozen=True)
class Ensemble:
    """A model that can score customers.

    Attributes
    ----------
    members
        The candidates that are blended, with their weights.
    folds
        For each fold, the members as they were fitted without it.
    calibration
        The correction of the blended probability.
    """

    members: tuple[EnsembleMember, ...]
    folds: tuple[FoldModel, ...]
    calibration: Calibration

    @property
    def weights(self) -> Array:
        """The weight of each member."""
        return np.array([member.weight for member in self.members])

    def predict(self, frame: pd.DataFrame, fold: Array) -> Array:
        """Return each row's calibrated probability of the outcome.

        Parameters
        ----------
        frame
            The rows' typed columns, as in `Dataset.features`.
        fold
            Each row's fold. A row is scored by the one fit that left its fold out. A row with
            NO_FOLD gets the mean of all fits.
        """
        probabilities = member_probabilities(self.folds, frame, np.arange(len(frame)), fold)
        return self.calibration.apply(self.weights @ probabilities)


def member_probabilities(
    fold_models: Sequence[FoldModel], frame: pd.DataFrame, rows: Array, fold: Array
) -> Array:
    """Return each member's uncalibrated probabilities, as an array of shape (members, rows).

    `rows` are positions in the frame. `fold` has an entry for each, as in `Ensemble.predict`.
    """
    models: list[FoldModel] = []
    batches: list[Array] = []
    for fold_number, model in enumerate(fold_models):
        to_score = np.flatnonzero((fold == fold_number) | (fold == NO_FOLD))
        size = model.pipeline.rows_per_batch
        for start in range(0, len(to_score), size):
            models.append(model)
            batches.append(to_score[start : start + size])

    def score_batch(model: FoldModel, batch: Array) -> Array:
        members = zip(model.classifiers, model.matrices(frame.iloc[rows[batch]]), strict=True)
        return np.array([classifier.probability(matrix) for classifier, matrix in members])

    total = np.zeros((len(fold_models[0].classifiers), len(rows)))
    with ThreadPoolExecutor(PARALLEL_FOLDS) as pool:
        for batch, scores in zip(batches, pool.map(score_batch, models, batches), strict=True):
            total[:, batch] += scores
    times_scored = np.where(fold == NO_FOLD, len(fold_models), 1)
    return np.asarray(total / times_scored)
