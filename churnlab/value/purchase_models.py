"""Two models of a shop's customers: Pareto/NBD for how often they buy, Gamma-Gamma for how much.

Pareto/NBD is by Schmittlein, Morrison and Colombo (1987), and Gamma-Gamma by Fader, Hardie and Lee
(2005). The parameters have the papers' letters. Time is in days, and a purchase is all that a
customer bought on one day.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy
from scipy.special import exprel, gammaln

from churnlab.record import Array

_MAX_FITTED_CUSTOMERS = 30_000
# Gauss-Legendre quadrature on the interval from -1 to 1.
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(10)
# An integral is cut off where its integrand has fallen by a factor of at least exp(12).
_NEGLIGIBLE_LOG_FALL = 12
_MIN_CHANCE = 1e-6

# The starting values of r, alpha, s and beta, and the bounds of their logarithms.
_PARETO_NBD_START = (0.5, 50, 0.5, 100)
_PARETO_NBD_LOG_BOUNDS = ((-4, 4), (-2, 9), (-5, 3), (0, 11))
# The bounds of the logarithms of p, q and gamma. The mean exists only where q is above 1.
_GAMMA_GAMMA_LOG_BOUNDS = ((-3, 5), (0.1, 5), (-10, 35))


class PurchaseHistories(NamedTuple):
    """What the models know of customers. Each array has an entry for each customer.

    Attributes
    ----------
    purchases
        The number of purchases, including the first.
    since_first
        The days since the first purchase.
    since_last
        The days since the last purchase.
    spend
        The total spend.
    """

    purchases: Array
    since_first: Array
    since_last: Array
    spend: Array

    def take(self, rows: Array) -> "PurchaseHistories":
        """Return the histories of the customers that positions or a mask choose."""
        return PurchaseHistories(*(values[rows] for values in self))

    def after_silence(self, days: float) -> "PurchaseHistories":
        """Return the histories as they will be after this many more days without a purchase."""
        return self._replace(since_first=self.since_first + days, since_last=self.since_last + days)

    def sample(self) -> "PurchaseHistories":
        """Return every n-th customer, so that at most `_MAX_FITTED_CUSTOMERS` are left."""
        count = len(self.purchases)
        return self.take(np.arange(0, count, 1 + count // _MAX_FITTED_CUSTOMERS))


@dataclass(frozen=True)
class ParetoNBD:
    """A model in which each customer buys at a rate of their own, until they drop out for good.

    Attributes
    ----------
    r, alpha
        The shape and the rate of the gamma distribution of customers' purchase rates.
    s, beta
        The shape and the rate of the gamma distribution of customers' dropout rates.
    """

    r: float
    alpha: float
    s: float
    beta: float

    @classmethod
    def fit(cls, histories: PurchaseHistories) -> Self:
        """Fit the model by maximum likelihood."""
        # Customers with the same timing have the same likelihood, so it is computed once for them.
        sample = histories.sample()
        timings = np.column_stack([sample.purchases, sample.since_first, sample.since_last])
        distinct_timings, counts = np.unique(timings, axis=0, return_counts=True)
        purchases, since_first, since_last = distinct_timings.T
        distinct = PurchaseHistories(purchases, since_first, since_last, np.zeros(len(counts)))

        def loss(log_parameters: Array) -> float:
            model = cls(*np.exp(log_parameters))
            return -float(np.average(model.log_likelihood(distinct), weights=counts))

        start = np.log(_PARETO_NBD_START)
        optimum = scipy.optimize.minimize(
            loss, start, method="L-BFGS-B", bounds=_PARETO_NBD_LOG_BOUNDS
        )
        return cls(*np.exp(optimum.x))

    def log_likelihood(self, histories: PurchaseHistories) -> Array:
        """Return the log-likelihood of each customer's history."""
        log_factor = (
            gammaln(self._posterior_shape(histories))
            - gammaln(self.r)
            + self.r * np.log(self.alpha)
            + self.s * np.log(self.beta)
        )
        log_alive = self._log_likelihood_alive(histories)
        log_dropped_out = self._log_likelihood_dropped_out(histories)
        return np.asarray(log_factor + np.logaddexp(log_alive, log_dropped_out))

    def expected_purchases(self, histories: PurchaseHistories, days: float) -> Array:
        """Return how many purchases each customer is expected to make in the next `days`."""
        log_alive = self._log_likelihood_alive(histories)
        log_dropped_out = self._log_likelihood_dropped_out(histories)
        chance_alive = np.exp(log_alive - np.logaddexp(log_alive, log_dropped_out))
        purchase_rate = self._posterior_shape(histories) / (self.alpha + histories.since_first)

        # `days_alive` is the expected number of the coming days before an active buyer drops out.
        # Written with exprel, the formula also holds where s is 1.
        posterior_beta = self.beta + histories.since_first
        log_growth = np.log1p(days / posterior_beta)
        days_alive = posterior_beta * log_growth * exprel((1 - self.s) * log_growth)
        return np.asarray(chance_alive * purchase_rate * days_alive)

    def chance_of_silence(self, histories: PurchaseHistories, days: float) -> Array:
        """Return each customer's chance of buying nothing in the next `days`."""
        log_if_silent = self.log_likelihood(histories.after_silence(days))
        chance = np.exp(log_if_silent - self.log_likelihood(histories))
        return np.asarray(chance.clip(_MIN_CHANCE, 1 - _MIN_CHANCE))

    def _posterior_shape(self, histories: PurchaseHistories) -> Array:
        """Return r plus each customer's repeat purchases, which are all but the first."""
        return np.asarray(self.r + histories.purchases - 1)

    def _log_likelihood_alive(self, histories: PurchaseHistories) -> Array:
        """Return the log-likelihood of still being a buyer, without the shared `log_factor`."""
        shape = self._posterior_shape(histories)
        age = histories.since_first
        return np.asarray(-shape * np.log(self.alpha + age) - self.s * np.log(self.beta + age))

    def _log_likelihood_dropped_out(self, histories: PurchaseHistories) -> Array:
        """Return the log-likelihood of a dropout since the last purchase, without `log_factor`.

        It is an integral over the day of the dropout, counted from the first purchase. The variable
        of integration is log(alpha + day), and the integral stops where the rest is negligible.
        """
        shape = self._posterior_shape(histories)
        at_last_purchase = self.alpha + histories.since_first - histories.since_last
        width_until_today = np.log1p(histories.since_last.clip(1e-3) / at_last_purchase)
        width_that_matters = _NEGLIGIBLE_LOG_FALL / (shape - 1).clip(1e-9)
        width = np.minimum(width_until_today, width_that_matters)

        # The quadrature's nodes are moved from [-1, 1] onto each customer's own interval.
        nodes = np.log(at_last_purchase)[:, None] + width[:, None] * (_NODES + 1) / 2
        day = (np.exp(nodes) - self.alpha).clip(0)
        log_density = (1 - shape[:, None]) * nodes - (self.s + 1) * np.log(self.beta + day)
        # The density is taken relative to the first node's, which keeps it within range.
        log_sum = log_density[:, 0] + np.log(
            np.exp(log_density - log_density[:, :1]) @ _NODE_WEIGHTS
        )
        return np.asarray(log_sum + np.log(self.s * width / 2))


@dataclass(frozen=True)
class GammaGamma:
    """A model in which a customer's next purchase is their own average, shrunk towards everyone's.

    Attributes
    ----------
    prior_mean
        The size of an average customer's purchase.
    prior_weight
        The strength of the shrinkage, as a number of further purchases of that size.
    """

    prior_mean: float
    prior_weight: float

    @classmethod
    def fit(cls, histories: PurchaseHistories) -> Self:
        """Fit the model by maximum likelihood. If all averages are equal, nothing is shrunk."""
        payers = histories.take(histories.spend > 0).sample()
        average_size = payers.spend / payers.purchases
        if len(average_size) < 2 or np.ptp(average_size) < 1e-9:
            return cls(prior_mean=0.0, prior_weight=0.0)

        def loss(log_parameters: Array) -> float:
            p, q, gamma = np.exp(log_parameters)
            shape = p * payers.purchases
            log_factor = gammaln(shape + q) - gammaln(shape) - gammaln(q)
            log_density = (
                shape * np.log(payers.spend)
                + q * np.log(gamma)
                - (shape + q) * np.log(gamma + payers.spend)
            )
            return -float(np.mean(log_factor + log_density))

        start = np.log([2, 3, average_size.mean()])
        optimum = scipy.optimize.minimize(
            loss, start, method="L-BFGS-B", bounds=_GAMMA_GAMMA_LOG_BOUNDS
        )
        p, q, gamma = np.exp(optimum.x)
        return cls(prior_mean=p * gamma / (q - 1), prior_weight=(q - 1) / p)

    def expected_size(self, histories: PurchaseHistories) -> Array:
        """Return the expected size of each customer's next purchase."""
        spend = histories.spend.clip(0) + self.prior_mean * self.prior_weight
        return np.asarray(spend / (histories.purchases + self.prior_weight))
