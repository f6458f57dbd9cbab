"""A shop's expected spend: Pareto/NBD for the number of purchases, and Gamma-Gamma for their size.

Pareto/NBD is by Schmittlein, Morrison and Colombo (1987), and Gamma-Gamma by Fader, Hardie and Lee (2005). Time is in
days, and a purchase is all that a customer bought on one day.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import exprel, gammaln, logsumexp

from churnlab.record import Array

_MOST_FITTED = 30_000
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(10)
# The backtest may correct a forecast by this factor at most, either way. More is a season or a promotion.
_LARGEST_CORRECTION = 1.25


class PurchaseHistories(NamedTuple):
    """For each customer: their `purchases`, the days since the first and since the last, and their total `spend`."""

    purchases: Array
    since_first: Array
    since_last: Array
    spend: Array

    def take(self, rows: Array) -> "PurchaseHistories":
        return PurchaseHistories(*(values[rows] for values in self))

    def after_silence(self, days: float) -> "PurchaseHistories":
        return self._replace(since_first=self.since_first + days, since_last=self.since_last + days)

    def sample(self) -> "PurchaseHistories":
        return self.take(np.arange(0, len(self.purchases), 1 + len(self.purchases) // _MOST_FITTED))


@dataclass(frozen=True)
class ParetoNBD:
    """Rates of buying are Gamma(r, alpha) over customers, and rates of stopping for good Gamma(s, beta)."""

    r: float
    alpha: float
    s: float
    beta: float

    @classmethod
    def fit(cls, histories: PurchaseHistories) -> Self:
        patterns, counts = np.unique(
            np.column_stack(histories.sample()[:3]), axis=0, return_counts=True
        )
        distinct = PurchaseHistories(
            patterns[:, 0], patterns[:, 1], patterns[:, 2], np.zeros(len(counts))
        )

        def loss(logs: Array) -> float:
            return -float(np.average(cls(*np.exp(logs)).log_likelihood(distinct), weights=counts))

        bounds = [(-4, 4), (-2, 9), (-5, 3), (0, 11)]
        return cls(
            *np.exp(minimize(loss, np.log([0.5, 50, 0.5, 100]), method="L-BFGS-B", bounds=bounds).x)
        )

    def log_likelihood(self, histories: PurchaseHistories) -> Array:
        shape = self.r + histories.purchases - 1
        scale = (
            gammaln(shape)
            - gammaln(self.r)
            + self.r * np.log(self.alpha)
            + self.s * np.log(self.beta)
        )
        return np.asarray(scale + np.logaddexp(*self._still_and_stopped(histories)))

    def expected_purchases(self, histories: PurchaseHistories, days: float) -> Array:
        still, stopped = self._still_and_stopped(histories)
        still_buying = np.exp(still - np.logaddexp(still, stopped))
        pace = (self.r + histories.purchases - 1) / (self.alpha + histories.since_first)
        growth = np.log1p(days / (self.beta + histories.since_first))
        days_buying = (self.beta + histories.since_first) * growth * exprel((1 - self.s) * growth)
        return np.asarray(still_buying * pace * days_buying)

    def chance_of_silence(self, histories: PurchaseHistories, days: float) -> Array:
        silent = self.log_likelihood(histories.after_silence(days))
        return np.asarray(np.exp(silent - self.log_likelihood(histories)).clip(1e-6, 1 - 1e-6))

    def _still_and_stopped(self, histories: PurchaseHistories) -> tuple[Array, Array]:
        """The log-likelihoods, but for a factor, of still buying and of having stopped since the last purchase."""
        shape = self.r + histories.purchases - 1
        age = histories.since_first
        last = self.alpha + age - histories.since_last
        still = -shape * np.log(self.alpha + age) - self.s * np.log(self.beta + age)
        # The day of stopping is integrated over log((alpha + day) / last), and only as far as it still adds anything.
        reach = np.minimum(
            np.log1p(histories.since_last.clip(1e-3) / last), 12 / (shape - 1).clip(1e-9)
        )
        shifted = np.log(last)[:, None] + reach[:, None] * (_NODES + 1) / 2
        day = (np.exp(shifted) - self.alpha).clip(0)
        density = (1 - shape[:, None]) * shifted - (self.s + 1) * np.log(self.beta + day)
        return still, logsumexp(density + np.log(_NODE_WEIGHTS), axis=1) + np.log(
            self.s * reach / 2
        )


@dataclass(frozen=True)
class GammaGamma:
    """A customer's next purchase is their own average, drawn towards `usual` as if by `weight` further purchases."""

    usual: float
    weight: float

    @classmethod
    def fit(cls, histories: PurchaseHistories) -> Self:
        paid = histories.take(histories.spend > 0).sample()
        average = paid.spend / paid.purchases
        if len(average) < 2 or np.ptp(average) < 1e-9:
            return cls(0.0, 0.0)

        def loss(logs: Array) -> float:
            p, q, gamma = np.exp(logs)
            shape = p * paid.purchases
            sizes = (
                shape * np.log(paid.spend)
                + q * np.log(gamma)
                - (shape + q) * np.log(gamma + paid.spend)
            )
            return -float(np.mean(gammaln(shape + q) - gammaln(shape) - gammaln(q) + sizes))

        bounds = [(-3, 5), (0.1, 5), (-10, 35)]
        p, q, gamma = np.exp(
            minimize(loss, np.log([2, 3, average.mean()]), method="L-BFGS-B", bounds=bounds).x
        )
        return cls(p * gamma / (q - 1), (q - 1) / p)

    def expected_size(self, histories: PurchaseHistories) -> Array:
        return np.asarray(
            (histories.spend.clip(0) + self.usual * self.weight)
            / (histories.purchases + self.weight)
        )


class SpendBacktest(NamedTuple):
    """What a fit on the log up to so many `days` ago `forecast` for its `customers`, and what they then `spent`."""

    days: int
    customers: int
    forecast: float
    spent: float


class ExpectedSpend(NamedTuple):
    """For each customer: in `total`, if they buy in the window, and if they stay silent, with the chance of that."""

    total: Array
    if_buying: Array
    if_silent: Array
    silence: Array


@dataclass(frozen=True)
class SpendModel:
    """Every forecast is multiplied by the `correction` that the `backtest` calls for."""

    purchases: ParetoNBD
    sizes: GammaGamma
    correction: float = 1.0
    backtest: SpendBacktest | None = None

    @classmethod
    def fit(cls, today: PurchaseHistories, earlier: PurchaseHistories | None = None) -> Self:
        """`earlier` has the same customers at the start of the backtest, without purchases if they came later."""
        model = cls(ParetoNBD.fit(today), GammaGamma.fit(today))
        known = np.flatnonzero(earlier.purchases > 0) if earlier else np.zeros(0, dtype=int)
        if earlier is None or not len(known):
            return model
        before = earlier.take(known)
        days = round(float(today.since_first[known[0]] - before.since_first[0]))
        forecast = cls.fit(before).total(before, days)
        spent = today.spend[known] - before.spend
        backtest = SpendBacktest(days, len(known), float(forecast.sum()), float(spent.sum()))
        return replace(model, correction=_correction(forecast, spent), backtest=backtest)

    def total(self, histories: PurchaseHistories, days: float) -> Array:
        purchases = self.purchases.expected_purchases(histories, days)
        return np.asarray(self.correction * purchases * self.sizes.expected_size(histories))

    def expected_spend(
        self, histories: PurchaseHistories, days: float, window: float
    ) -> ExpectedSpend:
        """The spend in so many `days`, of which the first are the `window`."""
        total = self.total(histories, days)
        window = min(window, days)
        silence = self.purchases.chance_of_silence(histories, window)
        if_silent = self.total(histories.after_silence(window), days - window)
        if_buying = np.maximum((total - silence * if_silent) / (1 - silence), if_silent)
        return ExpectedSpend(total, if_buying, if_silent, silence)


def _correction(forecast: Array, spent: Array) -> float:
    """The ratio of spent to forecast, drawn towards 1 as far as chance could explain it."""
    if forecast.sum() <= 0 or spent.sum() <= 0:
        return 1.0
    miss = np.log(spent.sum() / forecast.sum())
    noise = np.sum((spent - forecast * np.exp(miss)) ** 2) / spent.sum() ** 2
    # Before the backtest is seen, a miss of about 15% is taken to be usual.
    trust = 0.15**2 / (0.15**2 + noise)
    return float(np.exp(trust * miss).clip(1 / _LARGEST_CORRECTION, _LARGEST_CORRECTION))
