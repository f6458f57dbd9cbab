"""The learning rate and the early stopping that LightGBM and CatBoost share."""

import numpy as np

# Up to this many rows, the learning rate is the one that was asked for.
_SMALL_TABLE_ROWS = 6000
_MAX_SPEED_UP = 3
_MAX_SCALED_RATE = 0.25
# Early stopping's patience is this divided by the learning rate: 40 trees at a rate of 0.06.
_TOTAL_RATE_WITHOUT_GAIN = 2.4
_MIN_PATIENCE = 15
_MAX_PATIENCE = 60


def scaled_learning_rate(learning_rate: float, row_count: int) -> float:
    """Return the learning rate for a table of this size.

    Above 6,000 rows it grows with the square root of the rows, so that a large table needs fewer
    trees. It is at most tripled, and never raised above 0.25.
    """
    speed_up = np.clip(np.sqrt(row_count / _SMALL_TABLE_ROWS), 1, _MAX_SPEED_UP)
    return float(min(learning_rate * speed_up, max(learning_rate, _MAX_SCALED_RATE)))


def early_stopping_rounds(learning_rate: float) -> int:
    """Return how many trees in a row may gain nothing before the fit stops."""
    return int(np.clip(_TOTAL_RATE_WITHOUT_GAIN / learning_rate, _MIN_PATIENCE, _MAX_PATIENCE))
