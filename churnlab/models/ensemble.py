"""A finished model: for each fold, a blend of classifiers that never saw that fold's customers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.evaluation.calibration import Calibration
from churnlab.evaluation.splits import NO_FOLD
from churnlab.models.classifiers.base import Classifier
from churnlab.models.entry import Candidate
from churnlab.models.features import Features
from churnlab.record import Array, Record


class Member(Record):
    """A candidate's share of a blend, with the number of trees or epochs that validation chose."""

    candidate: Candidate
    steps: int | None
    weight: float


@dataclass(frozen=True)
class FoldModel:
    """`classifiers` has one entry for each member of the ensemble."""

    features: Features
    classifiers: tuple[Classifier, ...]


@dataclass(frozen=True)
class Ensemble:
    members: tuple[Member, ...]
    folds: tuple[FoldModel, ...]
    calibration: Calibration

    def predict(self, frame: pd.DataFrame, fold: Array) -> Array:
        """A row with a fold is scored by the one fit that left that fold out; a row with NO_FOLD by all of them."""
        total = np.zeros(len(frame))
        for k, model in enumerate(self.folds):
            rows = (fold == k) | (fold == NO_FOLD)
            if rows.any():
                matrix = model.features.transform(frame[rows])
                for member, classifier in zip(self.members, model.classifiers, strict=True):
                    total[rows] += member.weight * classifier.predict_proba(matrix)[:, 1]
        return self.calibration.apply(total / np.where(fold == NO_FOLD, len(self.folds), 1))
