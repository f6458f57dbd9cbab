"""A customer's last orders, as the sequence that a recurrent network reads."""

from typing import Self

import numpy as np
import pandas as pd

from churnlab.record import Array, Record

# For each order, the oldest first, the names of the columns that hold its measures.
OrderColumns = tuple[tuple[str, ...], ...]


class OrderEncoder(Record):
    """Puts the measures of all orders on a common scale, and marks the orders that exist.

    Attributes
    ----------
    columns
        For each order, the oldest first, the names of the columns that hold its measures.
    centres, scales
        The mean and the standard deviation of log(1 + x) for each measure x, over all orders.
    """

    columns: OrderColumns
    centres: tuple[float, ...]
    scales: tuple[float, ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame, columns: OrderColumns) -> Self:
        """Learn each measure's centre and scale from the frame's rows."""
        measure_count = len(columns[0])
        measures = pd.DataFrame(_log_measures(frame, columns).reshape(-1, measure_count))
        return cls(
            columns=columns,
            centres=measures.mean().fillna(0),
            scales=measures.std().fillna(0).replace(0, 1),
        )

    @property
    def width(self) -> int:
        """The number of matrix columns for one order: its measures, and whether it exists."""
        return len(self.centres) + 1

    def transform(self, frame: pd.DataFrame) -> Array:
        """Return `width` columns for each order. Those of a missing order are all 0."""
        scaled = (_log_measures(frame, self.columns) - self.centres) / self.scales
        order_exists = ~np.isnan(scaled).all(axis=2)
        return np.dstack([np.nan_to_num(scaled), order_exists]).reshape(len(frame), -1)


def _log_measures(frame: pd.DataFrame, columns: OrderColumns) -> Array:
    """Return log(1 + x) by row, order and measure. A column that the analyst left out is NaN."""
    names = [name for order in columns for name in order]
    values = frame.reindex(columns=names).to_numpy(float)
    return np.asarray(np.log1p(values.clip(0)).reshape(len(frame), len(columns), -1))
