"""Join a classifier's risk in the window to the hazard model's later months."""

import math
from typing import Self

import numpy as np
import scipy

from churnlab.data.dataset import Dataset
from churnlab.data.sampling import subsample_rows
from churnlab.models.survival.customer_months import customer_months, follow_up_of
from churnlab.models.survival.hazard import HazardModel
from churnlab.record import Array, Record
from churnlab.value.lifetime_value import cumulative_hazard_at
from churnlab.window import Window

_MONTHS_AFTER_WINDOW = 12
_MAX_SNAPSHOTS = 60_000
# With fewer leavers after the window, nothing is carried over.
_MIN_EVENTS = 30
_MAX_LOG_RATIO = 2.0


class CarryOver(Record):
    """How much of the gap between a classifier's risk and the hazard model's outlasts the window.

    After the window, a customer's hazard is multiplied by `exp(offset) * ratio ** share`. The ratio
    is the classifier's cumulative hazard in the window, divided by the hazard model's, and is
    clipped to between exp(-2) and exp(2).

    Attributes
    ----------
    share
        0 if the extra risk ends with the window, and 1 if all of it lasts.
    offset
        The correction that keeps the total of later leavers as the hazard model has it.
    """

    share: float = 0.0
    offset: float = 0.0

    @classmethod
    def fit(cls, hazard: HazardModel, dataset: Dataset, probability: Array, window: Window) -> Self:
        """Learn from the year that followed the windows of past snapshots.

        Parameters
        ----------
        hazard, dataset
            The hazard model, and the snapshots that it was fitted on.
        probability
            The classifier's risk for each row, from a fit that never saw that customer.
        window
            The time that the probability covers.
        """
        follow_up = follow_up_of(dataset)
        follow_up = follow_up.take(subsample_rows(np.arange(len(follow_up.rows)), _MAX_SNAPSHOTS))
        first_month = math.ceil(window.months) + 1
        last_month = first_month + _MONTHS_AFTER_WINDOW - 1
        months = customer_months(follow_up, first_month, last_month)
        if months.events.sum() < _MIN_EVENTS:
            return cls()

        cumulative = hazard.cumulative_hazard(dataset, follow_up.rows, last_month)
        window_hazard = cumulative_hazard_at(cumulative, window.months)
        log_ratio = _log_hazard_ratio(probability[follow_up.rows], window_hazard)[months.snapshot]
        # The differences start with the hazard of month 2.
        monthly_hazard = np.diff(cumulative, axis=1)[months.snapshot, months.month - 2]
        expected_events = months.exposure * monthly_hazard

        def offset_for(share: float) -> float:
            adjusted_total = expected_events @ np.exp(share * log_ratio)
            return float(np.log(expected_events.sum() / adjusted_total))

        def negative_log_likelihood(share: float) -> float:
            # The offset keeps the expected total fixed, so that term of the Poisson loss drops out.
            return -float(months.events @ (share * log_ratio + offset_for(share)))

        share = scipy.optimize.minimize_scalar(
            negative_log_likelihood, bounds=(0, 1), method="bounded", options={"xatol": 0.01}
        ).x
        return cls(share=share, offset=offset_for(share))

    def adjust_cumulative_hazard(
        self, cumulative: Array, probability: Array, window: Window
    ) -> Array:
        """Bend the hazard model's curves, so that they give the classifier's risk in the window.

        Parameters
        ----------
        cumulative
            The result of `HazardModel.cumulative_hazard`, of shape (customers, months).
        probability
            The classifier's risk for each of those customers.
        window
            The time that the probability covers.

        Returns
        -------
        Array
            The adjusted cumulative hazards, of the same shape.
        """
        window_hazard = cumulative_hazard_at(cumulative, window.months)
        factor_within = -np.log1p(-probability) / window_hazard
        log_ratio = _log_hazard_ratio(probability, window_hazard)
        factor_after = np.exp(self.offset + self.share * log_ratio)
        within = np.minimum(cumulative, window_hazard[:, None])
        after = cumulative - within
        return np.asarray(factor_within[:, None] * within + factor_after[:, None] * after)


def _log_hazard_ratio(probability: Array, window_hazard: Array) -> Array:
    """Return the clipped log-ratio of the classifier's hazard in the window to `window_hazard`."""
    classifier_hazard = -np.log1p(-probability)
    log_ratio = np.log(classifier_hazard / window_hazard)
    return np.asarray(log_ratio.clip(-_MAX_LOG_RATIO, _MAX_LOG_RATIO))
