"""Find the hazard model's weights: a Poisson regression with Gaussian priors, by L-BFGS."""

import numpy as np
import scipy

from churnlab.models.survival.hazard_terms import (
    CURVE_PRIOR_SD,
    EFFECT_PRIOR_SD,
    INTERACTION_PRIOR_SD,
    MAX_INTERACTING_COLUMNS,
    curve_terms,
    effect_terms,
)
from churnlab.record import Array

# This keeps a wild step of the optimizer from overflowing.
_MAX_LOG_HAZARD = 20
_LBFGS_OPTIONS = {"maxiter": 100, "gtol": 0.03}


def fit_hazard_weights(
    matrix: Array, tenure: Array, ahead: Array, events: Array, exposure: Array, longest: int
) -> tuple[Array, Array]:
    """Return the maximum a posteriori weights, given the customer-months.

    Parameters
    ----------
    matrix
        The encoded and centred columns, with a row for each customer-month.
    tenure, ahead
        Each customer-month's month of tenure, and its month after the snapshot.
    events, exposure
        The leavers and the months at risk that each stands for.
    longest
        The last month of tenure that is well observed.

    Returns
    -------
    curve : Array
        The weights of the `curve_terms`.
    effects : Array
        A row for each column of `matrix`: the weights of its `effect_terms`, and then those of its
        interactions with the first MAX_INTERACTING_COLUMNS columns.
    """
    # Many customer-months share their (tenure, ahead), so the terms of each pair are worked out
    # once. A pair is packed into one integer, as two digits in this base.
    base = ahead.max() + 1
    clock_pairs, clock_of_row = np.unique(tenure * base + ahead, return_inverse=True)
    pair_tenure, pair_ahead = np.divmod(clock_pairs, base)
    curve_basis = curve_terms(pair_tenure, pair_ahead, longest)

    interacting = matrix[:, :MAX_INTERACTING_COLUMNS]
    # Single precision halves the time, and is far finer than the weights are known.
    matrix = matrix.astype(np.float32)
    effect_basis = np.hstack(
        [effect_terms(pair_tenure, pair_ahead, longest)[clock_of_row], interacting],
        dtype=np.float32,
    )
    effect_sd = np.append(EFFECT_PRIOR_SD, np.full(interacting.shape[1], INTERACTION_PRIOR_SD))
    prior_precision = np.concatenate([CURVE_PRIOR_SD, np.tile(effect_sd, matrix.shape[1])]) ** -2
    # Half a leaver keeps the logarithm finite if nobody has left.
    overall_log_hazard = np.log(max(events.sum(), 0.5) / exposure.sum())

    def unpack(weights: Array) -> tuple[Array, Array]:
        curve, effects = np.split(weights, [len(CURVE_PRIOR_SD)])
        return curve, effects.reshape(-1, len(effect_sd))

    def sum_by_weight(per_row: Array, of_curve: Array, columns: Array, of_effects: Array) -> Array:
        """For each weight, sum `per_row` times the term that the weight multiplies."""
        curve_sums = np.bincount(clock_of_row, per_row, len(clock_pairs)) @ of_curve
        effect_sums = (columns.T * per_row.astype(np.float32)) @ of_effects
        return np.concatenate([curve_sums, effect_sums.ravel()])

    # Diagonal preconditioning: each weight is searched in units of its approximate posterior
    # standard deviation, so L-BFGS needs far fewer steps.
    information = sum_by_weight(
        exposure * np.exp(overall_log_hazard) + events, curve_basis**2, matrix**2, effect_basis**2
    )
    unit = (information + prior_precision) ** -0.5

    def loss_and_gradient(weights_in_units: Array) -> tuple[float, Array]:
        weights = weights_in_units * unit
        curve, effects = unpack(weights)
        column_effects = np.einsum("ij,ij->i", matrix @ effects.astype(np.float32), effect_basis)
        log_hazard = overall_log_hazard + (curve_basis @ curve)[clock_of_row] + column_effects
        expected = exposure * np.exp(log_hazard.clip(max=_MAX_LOG_HAZARD))
        loss = expected.sum() - events @ log_hazard + prior_precision @ weights**2 / 2
        data_gradient = sum_by_weight(expected - events, curve_basis, matrix, effect_basis)
        return float(loss), (data_gradient + prior_precision * weights) * unit

    result = scipy.optimize.minimize(
        loss_and_gradient, np.zeros(len(unit)), jac=True, method="L-BFGS-B", options=_LBFGS_OPTIONS
    )
    curve, effects = unpack(result.x * unit)
    # The curve's first term is its level.
    curve[0] += overall_log_hazard
    return curve, effects
