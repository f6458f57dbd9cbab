"""Text as coordinates, so that values with a small Levenshtein distance lie close together."""

from typing import Self

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from churnlab.data.encoding import category_keys, common_levels
from churnlab.record import Array, Record
from churnlab.segments.assignment import Rows

_SMALLEST_AXIS = 1e-3


class Spelling(Record):
    """Classical scaling of a column's commonest values. Any other value is placed by its distances to those.

    `places` has the landmarks' coordinates. Distances are between distinct values, never between rows.
    """

    name: str
    landmarks: tuple[str, ...]
    places: Rows

    @classmethod
    def fit(cls, name: str, values: pd.Series) -> Self:
        landmarks = common_levels(values, min_count=1)
        centring = np.eye(len(landmarks)) - 1 / len(landmarks)
        sizes, axes = np.linalg.eigh(
            -centring @ _squared_distances(landmarks, landmarks) @ centring / 2
        )
        kept = (sizes > _SMALLEST_AXIS) | (sizes == sizes.max())
        return cls(
            name=name,
            landmarks=landmarks,
            places=(axes[:, kept] * np.sqrt(sizes[kept].clip(0))).round(6),
        )

    def transform(self, values: pd.Series) -> Array:
        (keys, positions), places = category_keys(values), np.array(self.places)
        used, positions = np.unique(positions, return_inverse=True)
        usual = _squared_distances(self.landmarks, self.landmarks).mean(axis=0)
        beyond = _squared_distances(tuple(keys[used]), self.landmarks) - usual
        found = -beyond @ places / (2 * np.square(places).sum(axis=0) + 1e-12)
        return np.asarray(
            found.clip(places.min(axis=0), places.max(axis=0)).astype(np.float32)[positions]
        )


def _squared_distances(first: tuple[str, ...], second: tuple[str, ...]) -> Array:
    """Edits as a share of the longer text, doubled: wholly different values are as far apart as two categories."""
    return np.asarray(
        2 * cdist(first, second, scorer=Levenshtein.normalized_distance, dtype=np.float64)
    )
