"""A category with many values as one number: how far each value's outcome rate lies from the average."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logit

from churnlab.data.encoding import category_keys, level_positions, row_levels
from churnlab.record import Array, Record, rounded_floats

# With fewer values, a 0/1 column for each is enough.
_FEWEST_LEVELS, _MOST_LEVELS = 13, 5000
# Each value starts with so many average customers, so that a rare one says little.
_PRIOR = 20


class TargetEncoder(Record):
    """`effects` are differences in log-odds. An unseen value gets 0."""

    name: str
    levels: tuple[str, ...]
    effects: tuple[float, ...]

    @classmethod
    def fit(cls, name: str, values: pd.Series, labels: Array) -> Self:
        levels, level = row_levels(values)
        rows, hits, rate = np.bincount(level), np.bincount(level, labels), labels.mean()
        kept = np.argsort(-rows, kind="stable")[: min(np.count_nonzero(rows), _MOST_LEVELS)]
        effects = logit((hits[kept] + _PRIOR * rate) / (rows[kept] + _PRIOR)) - logit(rate)
        return cls(name=name, levels=tuple(levels[kept]), effects=rounded_floats(effects, 4))

    def transform(self, values: pd.Series) -> Array:
        keys, positions = category_keys(values)
        return np.asarray(
            np.array([*self.effects, 0.0])[level_positions(keys, self.levels)][positions]
        )


def fit_rates(frame: pd.DataFrame, labels: Array) -> list[TargetEncoder]:
    many = [
        (name, v)
        for name, v in frame.items()
        if v.dtype == "category" and v.nunique() >= _FEWEST_LEVELS
    ]
    return [TargetEncoder.fit(name, values, labels) for name, values in many]
