"""Customer lifetime value, and probabilities at the true base rate."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from churnlab.record import Array
from churnlab.value.assumptions import Assumptions, ValueSource


@dataclass(frozen=True)
class Retention:
    """The share of customers who stay from one month to the next, and what that figure rests on."""

    monthly: float
    basis: Literal["tenure", "rate", "assumed"]


def churn_retention(left: Array, tenure: Array | None, assumptions: Assumptions) -> Retention:
    """`left` is 0 or 1 for each customer with a known outcome."""
    # An oversampled file holds too many leavers for its customer-months, so a true rate comes first.
    if tenure is not None and assumptions.true_rate is None:
        known = tenure >= 0
        if tenure[known].sum() > left[known].sum():
            return Retention(float(1 - left[known].sum() / tenure[known].sum()), "tenure")
    rate = assumptions.true_rate or float(left.mean())
    return Retention((1 - rate) ** (1 / assumptions.window_months), "rate")


def amounts(source: ValueSource, columns: Array) -> Array:
    """Each customer's amount for one period, from a matrix of the source's columns. NaN where it is not known."""
    if source.constant is not None:
        return np.full(len(columns), source.constant)
    if source.band_amounts:
        columns = np.interp(columns, np.arange(len(source.band_amounts)), source.band_amounts)
    return np.where(np.isnan(columns).all(axis=1), np.nan, np.nansum(columns, axis=1)) * (source.price or 1.0)


def lifetime_multiple(source: ValueSource, assumptions: Assumptions, retention: float) -> float:
    """What one unit of the source's amount is worth over the horizon, after margin."""
    margin = assumptions.margin or 1.0
    if source.period == "lifetime":
        return margin
    months = np.arange(1, assumptions.horizon_months + 1)
    discounted_months = float(((retention / (1 + assumptions.monthly_discount)) ** months).sum())
    return margin * discounted_months / (12 if source.period == "yearly" else 1)


def at_true_rate(probability: Array, file_rate: float, true_rate: float | None) -> Array:
    """Undo oversampling, which adds the same amount to every customer's log-odds."""
    if true_rate is None:
        return probability
    return np.asarray(expit(logit(probability) + logit(true_rate) - logit(file_rate)))


def true_weights(labels: Array, file_rate: float, true_rate: float | None) -> Array:
    """How much each row of an oversampled file counts in the real population."""
    real = true_rate or file_rate
    return np.where(labels == 1, real / file_rate, (1 - real) / (1 - file_rate))
