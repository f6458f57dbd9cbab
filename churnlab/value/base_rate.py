"""A customer's amount, and probabilities at the true base rate."""

import numpy as np
from scipy.special import expit, logit

from churnlab.record import Array
from churnlab.value.assumptions import AmountSource


def customer_amounts(source: AmountSource, columns: Array) -> Array:
    """Each customer's amount for one period, from a matrix of the source's columns. NaN where it is not known."""
    if source.constant is not None:
        return np.full(len(columns), source.constant)
    if source.band_amounts:
        columns = np.interp(columns, np.arange(len(source.band_amounts)), source.band_amounts)
    return np.where(np.isnan(columns).all(axis=1), np.nan, np.nansum(columns, axis=1)) * (
        source.price or 1.0
    )


def shift_to_true_rate(probability: Array, file_rate: float, true_rate: float | None) -> Array:
    """Undo oversampling, which adds the same amount to every customer's log-odds."""
    if true_rate is None:
        return probability
    return np.asarray(expit(logit(probability) + logit(true_rate) - logit(file_rate)))


def true_rate_weights(labels: Array, file_rate: float, true_rate: float | None) -> Array:
    """How much each row of an oversampled file counts in the real population."""
    real = true_rate or file_rate
    return np.where(labels == 1, real / file_rate, (1 - real) / (1 - file_rate))
