"""How well a model's scores predicted the outcomes that a later file shows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from churnlab.auc import roc_auc
from churnlab.data.inference.outcome_values import MIN_ROWS_PER_CLASS, UNLABELLED
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.intervals import Interval, bootstrap_metrics, percentile_interval
from churnlab.record import Array
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.workflows.scoring.customers import ScoredCustomers

# The bootstrap needs a threshold for its other metrics. The AUC does not depend on it.
_ANY_THRESHOLD = 0.5


@dataclass(frozen=True)
class LaterPerformance:
    """A model's performance on a later file.

    Attributes
    ----------
    scores
        The outcomes, with the probabilities that the model gave them.
    auc, interval
        The area under the ROC curve, and its bootstrap interval.
    repeated_share
        Of the later file's customers with the outcome, the share who were already inactive in the
        training file. Scoring those highly is no evidence that the model predicts.
    """

    scores: ScoredRows
    auc: float
    interval: Interval
    repeated_share: float = 0.0


def later_performance(customers: ScoredCustomers) -> LaterPerformance | None:
    """Test the model on the outcomes in a later file.

    The result is None unless each class has at least `MIN_ROWS_PER_CLASS` rows.
    """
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
        return _performance(has_left.to_numpy(int), probability, np.arange(len(has_left)))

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
    return _performance(has_left[rows].astype(int), probability, np.arange(len(rows)))


def _performance_from_labels(customers: ScoredCustomers) -> LaterPerformance | None:
    """Test the later file's own scores against its outcome column."""
    model = customers.model
    is_labelled = customers.labels != UNLABELLED
    labels = customers.labels[is_labelled]
    probability = customers.probability[is_labelled]

    file_rate = model.dataset.outcome_rate
    true_rate = model.assumptions.true_rate
    if true_rate and is_labelled.any():
        # A later file may be oversampled like the first, or be the real population. It is taken for
        # the real one if its rate is nearer to the true rate.
        later_rate = labels.mean()
        if abs(later_rate - true_rate) < abs(later_rate - file_rate):
            probability = shift_to_true_rate(probability, file_rate, true_rate)

    ids = customers.dataset.ids
    if ids is None:
        customer_numbers = np.arange(len(labels))
    else:
        customer_numbers, _ = pd.factorize(ids[is_labelled], use_na_sentinel=False)
    performance = _performance(labels, probability, customer_numbers)
    if performance is None:
        return None
    was_inactive = customers.carry_over_flags(model.dataset.is_inactive)
    return replace(performance, repeated_share=was_inactive[customers.labels == 1].mean())


def _performance(
    labels: Array, probability: Array, customer_numbers: Array
) -> LaterPerformance | None:
    """The AUC with its bootstrap interval. Rows with one customer number are resampled together."""
    if np.bincount(labels, minlength=2).min() < MIN_ROWS_PER_CLASS:
        return None
    draws = bootstrap_metrics(labels, probability, _ANY_THRESHOLD, customer_numbers, paired=False)
    return LaterPerformance(
        scores=ScoredRows(labels, probability),
        auc=roc_auc(labels, probability),
        interval=percentile_interval(draws["roc_auc"]),
    )
