"""Tell a column that says something about the outcome from one that a model has fitted by chance.

A column is noise unless it passes one of two tests. The first is quick and can use many rows. The
second finds a column that matters only together with others.
"""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, xlogy

from churnlab.data.breakdown import group_values
from churnlab.record import Array

# The chance that one test passes a column of noise. It is small, as a file has many columns.
_SIGNIFICANCE = 0.001


def outcome_differs_by(values: pd.Series, labels: Array) -> bool:
    """Return whether the outcome's rate differs between a column's groups, by a G-test."""
    group = group_values(values).cat.codes.to_numpy()
    sizes = np.bincount(group)
    positives = np.bincount(group, labels)[sizes > 0]
    sizes = sizes[sizes > 0]
    rate = labels.mean()
    if len(sizes) < 2 or not 0 < rate < 1:
        return False
    observed = np.array([positives, sizes - positives])
    expected = np.outer([rate, 1 - rate], sizes)
    statistic = 2 * xlogy(observed, observed / expected).sum()
    return bool(chdtrc(len(sizes) - 1, statistic) < _SIGNIFICANCE)


def improves_scores(contribution: Array, probability: Array, labels: Array) -> bool:
    """Return whether a column's contribution foretells the errors of the score without it.

    This is a one-sided test of their correlation. The scores must come from fits that never saw
    these customers.
    """
    errors = labels - (probability - contribution)
    products = (contribution - contribution.mean()) * (errors - errors.mean())
    spread = np.sqrt(np.square(products).sum())
    return bool(spread > 0 and ndtr(-products.sum() / spread) < _SIGNIFICANCE)
