"""Nearest neighbours. The sample of training rows is all that is stored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.neighbors import NearestNeighbors

from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    StepCallback,
    TrainingRows,
    ValidationSet,
    clip_inputs,
)
from churnlab.record import Array

# The time grows with the square of the rows, so only a sample is remembered.
MAX_ROWS = 10_000
# This is added to every squared distance, so that rounding errors cannot rank identical rows.
_MIN_SQUARED_DISTANCE = 1e-3
# With so high a power, a vote is nearly whole until close to the farthest neighbour.
_FADE_POWER = 8


@dataclass(eq=False, repr=False)
class NeighbourClassifier(Classifier):
    """The outcome's rate among the nearest customers, smoothed with one vote at the base rate.

    A neighbour's vote fades to nothing at the farthest one's distance, so it does not matter how
    ties are broken.

    Parameters
    ----------
    neighbours : int
        The number of customers who vote.
    random_state : int
        The seed for the sample of at most 10,000 rows.
    """

    neighbours: int = 50
    random_state: int = 0

    def _fit(
        self, rows: TrainingRows, validation: ValidationSet | None, on_step: StepCallback
    ) -> None:
        sample = rows.sample(MAX_ROWS, self.random_state)
        self.known_rows_ = sample._replace(X=clip_inputs(sample.X))

    def _log_odds(self, X: Array) -> Array:
        known = self.known_rows_
        # One more is looked up, as the farthest has no vote.
        neighbour_count = min(self.neighbours + 1, len(known.y))
        index = NearestNeighbors(n_neighbors=neighbour_count, algorithm="brute")
        index.fit(known.X.astype(float))
        distances, nearest = index.kneighbors(clip_inputs(X).astype(float))

        squared = distances**2 + _MIN_SQUARED_DISTANCE
        closeness = 1 - (squared / squared[:, -1:]) ** _FADE_POWER
        votes = closeness * known.sample_weight[nearest]
        positive_votes = (votes * known.y[nearest]).sum(axis=1)
        return np.asarray(logit((positive_votes + known.outcome_rate) / (votes.sum(axis=1) + 1)))

    def _state(self) -> ClassifierState:
        known = self.known_rows_
        return {"points": known.X, "labels": known.y, "counts": known.sample_weight}

    def _restore(self, state: Any) -> None:
        self.known_rows_ = TrainingRows(state["points"], state["labels"], state["counts"])
