"""The hazard model's basis functions of time, and the priors on their weights.

Each function returns a matrix with a row for each month and a column for each term. There are two
clocks: `tenure` is the month of the customer's tenure, and `ahead` is the month after the snapshot.
Both count from 1. `longest` is the last month of tenure that is well observed.

Stored weights follow the order of the terms, so that order must not change.
"""

import numpy as np

from churnlab.record import Array

# The knots of the linear spline over tenure, in months.
_KNOTS = np.array([1, 2, 3, 4, 6, 9, 12, 18, 24, 36, 48, 72, 120])
# Up to this month of tenure, each has a term of its own, as for the end of an introductory price.
_SINGLE_MONTHS = 60
# The time constants, in months, of two exponential terms. Newness falls from 1 towards 0 with a
# customer's tenure. Staleness rises from 0 towards 1 with the time since the snapshot.
_NEWNESS_MONTHS = 3
_STALENESS_MONTHS = 4

# The standard deviations of the Gaussian priors, one for each term and in the terms' order.
_SMOOTH_PRIOR_SD = np.concatenate(
    [
        [30.0],  # the level
        [0.5],  # the logarithm of tenure
        np.full(len(_KNOTS) - 1, 0.3),  # the rise from each knot to the next
    ]
)
_CONTRACT_PRIOR_SD = np.concatenate(
    [
        [1.0, 0.6],  # the month of a yearly renewal, and the month after it
        np.full(10, 0.15),  # the other months of the contract year
        [1.0],  # every second renewal
        [1.5, 1.5, 0.5],  # from month 12, after month 12, and after month 24
    ]
)
CURVE_PRIOR_SD = np.concatenate(
    [
        _SMOOTH_PRIOR_SD,
        _CONTRACT_PRIOR_SD,
        np.full(_SINGLE_MONTHS, 0.15),
        [0.3],  # the snapshot's staleness
    ]
)
EFFECT_PRIOR_SD = np.concatenate(
    [
        [0.6, 0.15, 0.08, 0.2],  # constant, newness, the logarithm of tenure, and staleness
        0.3 * _CONTRACT_PRIOR_SD,
    ]
)
INTERACTION_PRIOR_SD = 0.12

# Only this many encoded columns, the most predictive ones, interact with all the others.
MAX_INTERACTING_COLUMNS = 24


def curve_terms(tenure: Array, ahead: Array, longest: int) -> Array:
    """Return the terms of the baseline hazard, which all customers share."""
    is_single_month = tenure[:, None] == np.arange(1, _SINGLE_MONTHS + 1)
    is_observed = tenure[:, None] <= longest
    return np.column_stack(
        [
            smooth_terms(np.minimum(tenure, longest)),
            _contract_terms(tenure),
            is_single_month & is_observed,
            _staleness(ahead),
        ]
    )


def effect_terms(tenure: Array, ahead: Array, longest: int) -> Array:
    """Return the terms by which each column's effect may change with time. The first is 1."""
    observed_tenure = np.minimum(tenure, longest)
    newness = np.exp(-(observed_tenure - 1) / _NEWNESS_MONTHS)
    return np.column_stack(
        [
            np.ones(len(tenure)),
            newness,
            np.log(observed_tenure / 12),
            _staleness(ahead),
            _contract_terms(tenure),
        ]
    )


def smooth_terms(tenure: Array) -> Array:
    """Return the first of the `curve_terms`: a level, the logarithm of tenure, a linear spline."""
    ramps = ((tenure[:, None] - _KNOTS[:-1]) / np.diff(_KNOTS)).clip(0, 1)
    return np.column_stack([np.ones(len(tenure)), np.log(tenure / 12), ramps])


def _contract_terms(tenure: Array) -> Array:
    """Mark each month of the contract year, every second renewal, and steps at 12 and 24 months."""
    month_of_year = tenure[:, None] % 12 == np.arange(12)
    is_second_renewal = tenure % 24 == 0
    return np.column_stack(
        [month_of_year, is_second_renewal, tenure >= 12, tenure > 12, tenure > 24]
    )


def _staleness(ahead: Array) -> Array:
    """Return 0 in the month after a snapshot, and nearly 1 once what it showed has grown old."""
    return np.asarray(1 - np.exp(-(ahead - 1) / _STALENESS_MONTHS))
