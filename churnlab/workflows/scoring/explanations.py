"""Explain a stored model's scores: contributions, each column's effect, and what-ifs."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from churnlab.data.breakdown import mean_by_group
from churnlab.data.dataset import Dataset
from churnlab.data.sampling import subsample_rows
from churnlab.explain.reasons import DERIVED_FEATURES, Contributions, ensemble_contributions
from churnlab.record import Array
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel

# The size of the SHAP background: the sample of training customers who give the base value.
_BACKGROUND_ROWS = 500
# The number of customers on whom the columns' effects are measured.
_EFFECT_ROWS = 600


def explain_scores(
    customers: ScoredCustomers, rows: Array, true_rate: float | None
) -> Contributions:
    """Split some customers' probabilities into the contributions of the file's columns.

    Parameters
    ----------
    customers : ScoredCustomers
        A file's customers, with the model that scored them.
    rows : ndarray
        The positions in that file of the customers to explain.
    true_rate : float or None
        The outcome's rate in the real population, to which the probabilities are shifted. With
        None, they stay at the training file's rate.

    Returns
    -------
    Contributions
        They are indexed by the file's rows, and `DERIVED_FEATURES` is their last column.
    """
    model = customers.model
    features = customers.dataset.features
    background_rows = subsample_rows(np.flatnonzero(model.split.development), _BACKGROUND_ROWS)
    typical = model.dataset.features.iloc[background_rows]
    contributions = ensemble_contributions(
        model.ensemble, features.iloc[rows], customers.fold[rows], typical
    )
    return contributions.limited_to(features.columns).transformed(
        lambda probability: shift_to_true_rate(probability, model.dataset.outcome_rate, true_rate)
    )


def driver_effects(model: ScoringModel) -> dict[str, pd.DataFrame]:
    """Measure how each column's values move the probability, on a sample of the training file.

    Returns
    -------
    dict of str to DataFrame
        A table for each column, the strongest column first. It has a row for each `group` of the
        column's values, with the number of its `customers` and their mean contribution, `effect`.
    """
    rows = subsample_rows(_rows_for_effects(model.dataset), _EFFECT_ROWS)
    contributions = explain_scores(model.training_customers, rows, model.assumptions.true_rate)
    by_column = contributions.by_column.drop(columns=DERIVED_FEATURES)
    values = model.dataset.features.iloc[rows]
    strongest_first = by_column.abs().mean().nlargest(by_column.shape[1]).index
    return {
        name: mean_by_group(values[name], by_column[name].to_numpy(), "effect")
        for name in strongest_first
    }


def _rows_for_effects(dataset: Dataset) -> Array:
    """Return the customers' current rows. In a table built from dates, return only active ones.

    There, customers who have lapsed or left would dominate the means, though no longer at risk.
    """
    rows = dataset.current_rows
    if not dataset.source.is_built:
        return rows
    active_rows = rows[~dataset.is_inactive[rows]]
    return active_rows if len(active_rows) else rows


def what_if_probability(
    customers: ScoredCustomers,
    row: int,
    changes: Mapping[str, float | str | None],
    true_rate: float | None,
) -> float:
    """Return the probability that one customer would have with other values in some columns.

    Parameters
    ----------
    customers : ScoredCustomers
        A file's customers, with the model that scored them.
    row : int
        The customer's position in that file.
    changes : mapping
        The new value of each column to change. None stands for a blank.
    true_rate : float or None
        As for `explain_scores`.
    """
    features = customers.dataset.features.iloc[[row]].copy()
    for name, value in changes.items():
        if pd.api.types.is_float_dtype(features[name]):
            features[name] = pd.Series([value], features.index, dtype=float)
        else:
            features[name] = pd.Series([value], features.index, dtype="str").astype("category")
    model = customers.model
    probability = model.ensemble.predict(features, customers.fold[[row]])
    return float(shift_to_true_rate(probability, model.dataset.outcome_rate, true_rate)[0])
