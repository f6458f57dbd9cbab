"""Join a model's risk in the window to the hazard model's later months."""

import math
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar

from churnlab.data.dataset import Dataset
from churnlab.data.sampling import subsample_rows
from churnlab.models.survival.customer_months import customer_months
from churnlab.models.survival.hazard import HazardModel, follow_up
from churnlab.record import Array, Record
from churnlab.value.lifetime_value import cumulative_hazard_at
from churnlab.window import Window

_MONTHS_AFTER = 12
_MOST_SNAPSHOTS = 60_000
_FEWEST_ENDINGS = 30
_LARGEST_LOG_RATIO = 2.0


class CarryOver(Record):
    """How much of a customer's extra risk lasts, where the model sees more of it than the hazard model does.

    After the window, the hazard is multiplied by exp(`offset`), and by the ratio of the two risks to the power `share`.
    """

    share: float = 0.0
    offset: float = 0.0

    @classmethod
    def fit(cls, hazard: HazardModel, dataset: Dataset, probability: Array, window: Window) -> Self:
        """From the year that followed the windows of past snapshots. `probability` is cross-fitted."""
        rows, months_seen, leaves = follow_up(dataset)
        chosen = subsample_rows(np.arange(len(rows)), _MOST_SNAPSHOTS)
        first = math.ceil(window.months) + 1
        last = first + _MONTHS_AFTER - 1
        months = customer_months(months_seen[chosen], leaves[chosen], first, last)
        if months.endings.sum() < _FEWEST_ENDINGS:
            return cls()
        cumulative = hazard.cumulative_hazard(dataset, rows[chosen], last)
        ratio = _log_ratio(
            probability[rows[chosen]], cumulative_hazard_at(cumulative, window.months)
        )[months.snapshot]
        expected = months.exposure * np.diff(cumulative, axis=1)[months.snapshot, months.month - 2]

        def offset(share: float) -> float:
            """Keeps the expected leavers of later months as the hazard model has them."""
            return float(np.log(expected.sum() / (expected @ np.exp(share * ratio))))

        def loss(share: float) -> float:
            return -float(months.endings @ (share * ratio + offset(share)))

        share = minimize_scalar(loss, bounds=(0, 1), method="bounded", options={"xatol": 0.01}).x
        return cls(share=share, offset=offset(share))

    def adjust_cumulative_hazard(
        self, cumulative: Array, probability: Array, window: Window
    ) -> Array:
        """The hazard model's `cumulative` hazards, changed so that they give `probability` at the window's end."""
        own = cumulative_hazard_at(cumulative, window.months)
        within = -np.log1p(-probability) / own
        after = np.exp(self.offset + self.share * _log_ratio(probability, own))
        inside = np.minimum(cumulative, own[:, None])
        return np.asarray(within[:, None] * inside + after[:, None] * (cumulative - inside))


def _log_ratio(probability: Array, hazard: Array) -> Array:
    return np.asarray(
        np.log(-np.log1p(-probability) / hazard).clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO)
    )
