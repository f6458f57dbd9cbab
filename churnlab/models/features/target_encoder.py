"""Target encoding: a category with many values becomes one number, from each value's outcomes."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logit

from churnlab.data.encoding import category_keys, level_positions, row_levels
from churnlab.record import Array, Record, rounded_floats

# With fewer values, a 0/1 column for each is enough.
_MIN_LEVELS = 13
_MAX_LEVELS = 5000
# Each value's rate is smoothed with this many rows at the base rate, so a rare one says little.
_PRIOR_ROWS = 20


class TargetEncoder(Record):
    """Replaces each value of one category by how far its outcome rate lies from the average.

    Attributes
    ----------
    name
        The column's name.
    levels
        Its values, the commonest first.
    effects
        For each level, its log-odds of the outcome less the overall log-odds.
    """

    name: str
    levels: tuple[str, ...]
    effects: tuple[float, ...]

    @classmethod
    def fit(cls, name: str, values: pd.Series, labels: Array) -> Self:
        """Learn each value's effect from a column and the 0/1 labels of its rows."""
        levels, level_of_row = row_levels(values)
        row_counts = np.bincount(level_of_row)
        positives = np.bincount(level_of_row, labels)
        overall_rate = labels.mean()
        kept_count = min(np.count_nonzero(row_counts), _MAX_LEVELS)
        kept = np.argsort(-row_counts, kind="stable")[:kept_count]
        rates = (positives[kept] + _PRIOR_ROWS * overall_rate) / (row_counts[kept] + _PRIOR_ROWS)
        effects = logit(rates) - logit(overall_rate)
        return cls(name=name, levels=tuple(levels[kept]), effects=rounded_floats(effects, 4))

    def transform(self, values: pd.Series) -> Array:
        """Return each row's effect. A value that was never seen gets 0."""
        keys, key_of_row = category_keys(values)
        # An unseen value has the position -1, and so finds the 0 at the end.
        effect_of_key = np.array([*self.effects, 0.0])[level_positions(keys, self.levels)]
        return np.asarray(effect_of_key[key_of_row])


def fit_target_encoders(frame: pd.DataFrame, labels: Array) -> list[TargetEncoder]:
    """Return an encoder for each category of the frame that has many values."""
    return [
        TargetEncoder.fit(name, values, labels)
        for name, values in frame.items()
        if values.dtype == "category" and values.nunique() >= _MIN_LEVELS
    ]
