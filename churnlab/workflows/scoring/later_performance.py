"""Pair a model's scores with the outcomes that a later file shows.

`evaluation.later_performance` measures and judges them.
"""

import numpy as np
import pandas as pd

from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.later_performance import (
    LaterPerformance,
    at_rate_of_later_file,
    can_be_measured,
    known_outcomes,
    measure_performance,
)
from churnlab.workflows.scoring.customers import ScoredCustomers


def later_performance(customers: ScoredCustomers) -> LaterPerformance | None:
    """Test the model on the outcomes in a later file. It is None if there are too few."""
    model = customers.model
    measure = _performance_from_dates if model.dataset.source.is_dated else _performance_from_labels
    return customers.memo(
        "later performance", lambda: measure(customers), model.assumptions.true_rate
    )


def later_performance_by_absence(customers: ScoredCustomers) -> LaterPerformance | None:
    """Test the model on an export of today's customers, taking those who are missing as leavers.

    The result is None for a gain, without IDs, or with too few leavers or stayers.
    """
    model = customers.model
    if not model.predicts_loss or customers.dataset.ids is None or model.dataset.ids is None:
        return None

    def measure() -> LaterPerformance | None:
        has_left = missing_from_later_file(customers)
        probability = model.training_customers.probability[has_left.index]
        return measure_performance(ScoredRows(has_left.to_numpy(int), probability))

    return customers.memo("later performance by absence", measure)


def missing_from_later_file(customers: ScoredCustomers) -> pd.Series:
    """For each active customer of the training file, by row: whether the later file lacks them."""
    rows = customers.model.dataset.active_rows
    return pd.Series(np.isin(rows, customers.training_rows, invert=True), rows)


def _performance_from_dates(customers: ScoredCustomers) -> LaterPerformance | None:
    """Test the training file's scores: a later file's dates show who left within their window."""
    model = customers.model
    training = model.dataset
    if training.as_of is None or model.window is None or customers.dataset.ids is None:
        return None
    has_left = training.source.left_within_days(
        customers.dataset, training.as_of, model.window.days
    )
    if has_left is None:
        return None
    rows = np.flatnonzero(customers.carry_over_flags(~training.is_inactive))
    probability = model.training_customers.probability[customers.training_rows[rows]]
    return measure_performance(ScoredRows(has_left[rows].astype(int), probability))


def _performance_from_labels(customers: ScoredCustomers) -> LaterPerformance | None:
    """Test the later file's own scores against its outcome column."""
    model = customers.model
    training = model.dataset
    is_labelled = customers.labels != UNLABELLED
    labels = customers.labels[is_labelled]
    # This spares a file without outcomes from being scored.
    if not can_be_measured(labels):
        return None
    rows = ScoredRows(labels, customers.probability[is_labelled])
    rows = at_rate_of_later_file(rows, training.outcome_rate, model.assumptions.true_rate)

    ids = customers.dataset.ids
    customer = None
    if ids is not None:
        customer, _ = pd.factorize(ids[is_labelled], use_na_sentinel=False)
    was_inactive = customers.carry_over_flags(training.is_inactive)
    is_known = known_outcomes(customers.dataset, training, customers.labels, was_inactive)
    return measure_performance(rows, customer, is_known[is_labelled])
