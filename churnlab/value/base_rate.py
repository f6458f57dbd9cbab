"""Correct for oversampling: move probabilities from a sample's base rate to the true one.

If the outcome is more common in the training rows than in the population, all of a model's log-odds
are too high by the same constant. Removing that constant is known as prior correction.
"""

import numpy as np
from scipy.special import expit, logit

from churnlab.record import Array
from churnlab.text import format_percent
from churnlab.value.assumptions import EVER, Assumptions


def without_copied_rate(assumptions: Assumptions, file_rate: float) -> Assumptions:
    """Drop a true rate that equals the file's own, once both are rounded as on the page.

    The analyst has then only copied that figure, and a shift would add nothing but the rounding
    error. If the flag means leaving at any time, the true rate is a monthly one, and is kept.
    """
    if not assumptions.true_rate or assumptions.left_within == EVER:
        return assumptions
    if format_percent(assumptions.true_rate) != format_percent(file_rate):
        return assumptions
    return assumptions.replace(true_rate=None)


def shift_log_odds(log_odds: Array, from_rate: float, to_rate: float) -> Array:
    """Move log-odds that were learned at one base rate to another base rate.

    Parameters
    ----------
    log_odds
        Each customer's log-odds of the outcome.
    from_rate
        The outcome's rate in the rows that were learned from. It is 0.5 for balanced rows.
    to_rate
        The outcome's rate in the population that the result is to describe.

    Returns
    -------
    Array
        The log-odds, all moved by the same amount.
    """
    return np.asarray(log_odds + logit(to_rate) - logit(from_rate))


def shift_to_true_rate(probability: Array, file_rate: float, true_rate: float | None) -> Array:
    """Turn probabilities from an oversampled file into those of the real population.

    Parameters
    ----------
    probability
        Each customer's chance of the outcome, as the model gives it.
    file_rate
        The outcome's rate in the training file.
    true_rate
        The outcome's rate in the real population, or None if the file is not oversampled.

    Returns
    -------
    Array
        The corrected probabilities, or `probability` itself if there is no true rate.
    """
    if true_rate is None:
        return probability
    return np.asarray(expit(shift_log_odds(logit(probability), file_rate, true_rate)))


def true_rate_weights(labels: Array, file_rate: float, true_rate: float | None) -> Array:
    """Return sample weights under which an oversampled file has the true rate of the outcome.

    Parameters
    ----------
    labels
        1 for each row that has the outcome, and 0 for the others.
    file_rate
        The outcome's rate in the file.
    true_rate
        The outcome's rate in the real population. With None, every weight is 1.

    Returns
    -------
    Array
        How much each row counts in the real population.
    """
    population_rate = true_rate or file_rate
    positive_weight = population_rate / file_rate
    negative_weight = (1 - population_rate) / (1 - file_rate)
    return np.where(labels == 1, positive_weight, negative_weight)
