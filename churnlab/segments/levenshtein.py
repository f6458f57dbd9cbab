"""Text as coordinates, so that values with a small Levenshtein distance lie close together.

The method is landmark multidimensional scaling. Distances are only ever worked out between
distinct values, and never between rows.
"""

from typing import Self

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from churnlab.data.encoding import category_keys, common_levels
from churnlab.record import Array, Record
from churnlab.segments.assignment import StoredMatrix

# An axis with a smaller eigenvalue is dropped, unless it is the largest.
_MIN_EIGENVALUE = 1e-3
_STORED_DECIMALS = 6


class SpellingEmbedding(Record):
    """The coordinates of one text column's values.

    The commonest values, the landmarks, are placed by classical multidimensional scaling. Any
    other value is placed by its distances to those.

    Attributes
    ----------
    name : str
        The column's name.
    landmarks : tuple of str
        The column's commonest values.
    places : matrix of shape (n_landmarks, n_axes)
        The landmarks' coordinates.
    """

    name: str
    landmarks: tuple[str, ...]
    places: StoredMatrix

    @classmethod
    def fit(cls, name: str, values: pd.Series) -> Self:
        """Choose the landmarks among a column's values, and place them."""
        landmarks = common_levels(values, min_count=1)
        # Double centring turns squared distances into inner products.
        centring = np.eye(len(landmarks)) - 1 / len(landmarks)
        inner_products = -centring @ _squared_edit_distances(landmarks, landmarks) @ centring / 2
        eigenvalues, eigenvectors = np.linalg.eigh(inner_products)
        is_kept = (eigenvalues > _MIN_EIGENVALUE) | (eigenvalues == eigenvalues.max())
        places = eigenvectors[:, is_kept] * np.sqrt(eigenvalues[is_kept].clip(0))
        return cls(name=name, landmarks=landmarks, places=places.round(_STORED_DECIMALS))

    @property
    def width(self) -> int:
        """The number of axes."""
        return len(self.places[0])

    def transform(self, values: pd.Series) -> Array:
        """Return each value's coordinates, which never lie beyond the landmarks' on any axis."""
        keys, key_of_row = category_keys(values)
        used_keys, used_key_of_row = np.unique(key_of_row, return_inverse=True)
        places = np.array(self.places)

        mean_distances = _squared_edit_distances(self.landmarks, self.landmarks).mean(axis=0)
        # Landmark MDS places a value by how far its squared distances exceed the landmarks' own.
        excess = _squared_edit_distances(tuple(keys[used_keys]), self.landmarks) - mean_distances
        eigenvalues = np.square(places).sum(axis=0)
        coordinates = -excess @ places / (2 * eigenvalues + 1e-12)
        coordinates = coordinates.clip(places.min(axis=0), places.max(axis=0))
        return np.asarray(coordinates.astype(np.float32)[used_key_of_row])


def _squared_edit_distances(first: tuple[str, ...], second: tuple[str, ...]) -> Array:
    """Return the squared distance that each pair of texts should have.

    It is twice their Levenshtein distance over the length of the longer text. Wholly different
    values then have a squared distance of 2, as two one-hot categories do.
    """
    edit_shares = cdist(first, second, scorer=Levenshtein.normalized_distance, dtype=np.float64)
    return np.asarray(2 * edit_shares)
