"""A shop's expected spend, which stands in for lifetime value where nobody is seen to leave.

It is the expected number of purchases times their expected size, from the two models in
`purchase_models.py`, corrected by how well they forecast the end of the shop's purchase log.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from churnlab.record import Array
from churnlab.value.purchase_models import GammaGamma, ParetoNBD, PurchaseHistories

# The backtest may correct a forecast by this factor at most, either way. A larger miss is put down
# to a season or a promotion.
_MAX_CORRECTION = 1.25
# The prior standard deviation of log(spent / forecast): a forecast is taken to miss by about 15%.
_PRIOR_MISS = 0.15


class SpendBacktest(NamedTuple):
    """How well a fit on the earlier part of a purchase log forecast the rest of it.

    Attributes
    ----------
    days
        The length of the part that was forecast.
    customers
        The number of customers who had bought before it.
    forecast
        The total spend that was forecast for them.
    spent
        The total that they really spent.
    """

    days: int
    customers: int
    forecast: float
    spent: float


class ExpectedSpend(NamedTuple):
    """The forecast of customers' spend. Each array has an entry for each customer.

    Attributes
    ----------
    total
        The expected spend.
    if_buying
        The expected spend if the customer buys within the window.
    if_silent
        The expected spend if they do not.
    silence
        The chance that they do not.
    """

    total: Array
    if_buying: Array
    if_silent: Array
    silence: Array


@dataclass(frozen=True)
class SpendModel:
    """A fitted model of what a shop's customers will spend.

    Attributes
    ----------
    purchases
        The model of the number of purchases.
    sizes
        The model of their size.
    correction
        The factor that the backtest calls for. Every forecast is multiplied by it.
    backtest
        The backtest's totals, or None if there was no backtest.
    """

    purchases: ParetoNBD
    sizes: GammaGamma
    correction: float = 1.0
    backtest: SpendBacktest | None = None

    @classmethod
    def fit(cls, today: PurchaseHistories, earlier: PurchaseHistories | None = None) -> Self:
        """Fit both models, and correct them by a backtest if one is possible.

        Parameters
        ----------
        today
            The customers' histories at the end of the log.
        earlier
            The same customers' histories at the start of the backtest. Those who came later have
            no purchases in it.

        Returns
        -------
        SpendModel
            The fitted model.
        """
        model = cls(ParetoNBD.fit(today), GammaGamma.fit(today))
        if earlier is None:
            return model
        had_bought = np.flatnonzero(earlier.purchases > 0)
        if not len(had_bought):
            return model

        before = earlier.take(had_bought)
        after = today.take(had_bought)
        # Every customer has aged by the length of the backtest, so any one of them shows it.
        days = round(float(after.since_first[0] - before.since_first[0]))
        forecast = cls.fit(before).total(before, days)
        spent = after.spend - before.spend
        backtest = SpendBacktest(days, len(had_bought), float(forecast.sum()), float(spent.sum()))
        return replace(model, correction=_correction_factor(forecast, spent), backtest=backtest)

    def total(self, histories: PurchaseHistories, days: float) -> Array:
        """Return what each customer is expected to spend in the next `days`."""
        purchases = self.purchases.expected_purchases(histories, days)
        return np.asarray(self.correction * purchases * self.sizes.expected_size(histories))

    def expected_spend(
        self, histories: PurchaseHistories, days: float, window_days: float
    ) -> ExpectedSpend:
        """Forecast each customer's spend, in all and by whether they buy within the window.

        Parameters
        ----------
        histories
            The customers as they are today.
        days
            The number of days ahead that the forecast covers.
        window_days
            The length of the window, which is the first part of those days.

        Returns
        -------
        ExpectedSpend
            The forecasts, before any margin.
        """
        total = self.total(histories, days)
        window_days = min(window_days, days)
        silence = self.purchases.chance_of_silence(histories, window_days)
        if_silent = self.total(histories.after_silence(window_days), days - window_days)
        # The total is the average of the two cases, weighted by their chances.
        if_buying = (total - silence * if_silent) / (1 - silence)
        return ExpectedSpend(total, np.maximum(if_buying, if_silent), if_silent, silence)


def _correction_factor(forecast: Array, spent: Array) -> float:
    """Return the ratio of spent to forecast, shrunk towards 1 as far as chance could explain it."""
    if forecast.sum() <= 0 or spent.sum() <= 0:
        return 1.0
    log_ratio = np.log(spent.sum() / forecast.sum())
    residuals = spent - forecast * np.exp(log_ratio)
    # This is the sampling variance of `log_ratio`. With a normal prior around 0, the posterior mean
    # is `shrinkage * log_ratio`.
    noise_variance = np.sum(residuals**2) / spent.sum() ** 2
    shrinkage = _PRIOR_MISS**2 / (_PRIOR_MISS**2 + noise_variance)
    return float(np.exp(shrinkage * log_ratio).clip(1 / _MAX_CORRECTION, _MAX_CORRECTION))
