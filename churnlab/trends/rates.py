"""The 95% interval of a share, for many shares at once."""

import numpy as np
import pandas as pd

from churnlab.campaigns.readouts.effect import Z_95
from churnlab.record import Array


def rates_with_intervals(events: Array, sizes: Array) -> pd.DataFrame:
    """Return each `rate` of `events` among `sizes`, with Wilson's interval from `low` to `high`.

    The counts may be fractions, as effective sample sizes are. An empty group gets NaN.
    """
    sizes = np.where(sizes > 0, sizes, np.nan)
    rate = events / sizes
    shrinkage = 1 + Z_95**2 / sizes
    centre = (rate + Z_95**2 / (2 * sizes)) / shrinkage
    half_width = Z_95 * np.sqrt(rate * (1 - rate) / sizes + (Z_95 / (2 * sizes)) ** 2) / shrinkage
    low = np.clip(centre - half_width, 0, rate)
    high = np.clip(centre + half_width, rate, 1)
    return pd.DataFrame({"rate": rate, "low": low, "high": high})
