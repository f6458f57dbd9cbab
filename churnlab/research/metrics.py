"""The metrics of an experiment: the usual ones, and what the papers measure beyond those.

They add the class without the outcome, the mean of both classes, profit, and cluster indices. Each
metric that depends on a threshold comes twice: at the papers' 50%, and at the validation threshold.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.intervals import bootstrap_weights
from churnlab.evaluation.metrics import METRICS, Metric, compute_weighted_metrics
from churnlab.record import Array
from churnlab.segments.indices import QUALITY_INDICES
from churnlab.text import format_percent, lower_first
from churnlab.value.profit import (
    DEFAULT_ACCEPTANCE,
    DEFAULT_CUSTOMER_VALUE,
    OfferTerms,
    default_costs,
)

# We take the papers to flag a customer from this probability on, as most state no threshold.
PAPERS_THRESHOLD = 0.5
CLUSTER_INDICES = ("silhouette", "davies_bouldin", "dunn", "rand", "dice", "f_measure")
THRESHOLD_METRICS = (
    "accuracy",
    "balanced_accuracy",
    "precision",
    "recall",
    "specificity",
    "f1",
    "other_precision",
    "other_f1",
    "mean_precision",
    "mean_f1",
)
_AT_VALIDATION_THRESHOLD = "_at_validation_threshold"

_CONTACT_COST, _OFFER_COST = default_costs(DEFAULT_CUSTOMER_VALUE, is_monthly=False)
_PROFIT_PER_CUSTOMERS = 1000

_PREDICTION_METRICS = (
    Metric(
        "other_precision",
        "Precision, other class",
        "Of those left alone, the share without the outcome.",
        is_share=True,
    ),
    Metric("other_f1", "F1, other class", "F1 for the customers without the outcome."),
    Metric(
        "mean_precision",
        "Mean precision",
        "The mean of the two classes' precisions.",
        is_share=True,
    ),
    Metric("mean_f1", "Mean F1", "The mean of the two classes' F1."),
    Metric(
        "error_rate",
        "Error rate",
        "The share of customers who are classified wrongly.",
        is_share=True,
        higher_is_better=False,
    ),
    Metric(
        "profit",
        f"Profit per {_PROFIT_PER_CUSTOMERS:,} customers",
        f"It assumes that the average customer is worth {DEFAULT_CUSTOMER_VALUE}, a contact costs "
        f"{_CONTACT_COST:g}, the offer {_OFFER_COST:g}, and {DEFAULT_ACCEPTANCE:.0%} accept it. "
        "Everyone with an expected profit is contacted.",
    ),
)


def _cluster_metric(name: str) -> Metric:
    index = QUALITY_INDICES[name]
    return Metric(name, index.label, index.help, higher_is_better=index.higher_is_better)


def at_validation_threshold(name: str) -> str:
    """Return the name of a metric at the validation threshold. One without a threshold keeps it."""
    return name + _AT_VALIDATION_THRESHOLD if name in THRESHOLD_METRICS else name


def at_papers_threshold(name: str) -> str:
    """Return the name of a metric at the papers' threshold, whichever of the two it is given at."""
    return name.removesuffix(_AT_VALIDATION_THRESHOLD)


def _validation_threshold_metric(metric: Metric) -> Metric:
    label = f"{metric.label} at the validation threshold"
    return replace(metric, name=at_validation_threshold(metric.name), label=label)


_BASE_METRICS = {
    **METRICS,
    **{metric.name: metric for metric in _PREDICTION_METRICS},
    **{name: _cluster_metric(name) for name in CLUSTER_INDICES},
}
RESEARCH_METRICS = _BASE_METRICS | {
    at_validation_threshold(name): _validation_threshold_metric(_BASE_METRICS[name])
    for name in THRESHOLD_METRICS
}


class Thresholds(NamedTuple):
    """The two probabilities from which test rows are flagged.

    Attributes
    ----------
    papers : float
        The calibrated probability that stands for the papers' 50%.
    validation : float or ndarray
        The validation threshold. With several splits, each row has that of its own split.
    """

    papers: float
    validation: float | Array


def metric_in_sentence(name: str) -> str:
    """Return what the middle of a sentence calls one of RESEARCH_METRICS."""
    special_names = {
        "silhouette": "the silhouette",
        "davies_bouldin": "the Davies-Bouldin index",
        "profit": "profit",
    }
    return special_names.get(name, lower_first(RESEARCH_METRICS[name].label))


def format_metric(name: str, value: float, signed: bool = False) -> str:
    """Write the value of one of RESEARCH_METRICS for people.

    A `signed` value is a difference: it gets a plus sign if it is positive and, unless it is a
    share or a profit, a fourth decimal.
    """
    if RESEARCH_METRICS[name].is_share:
        text = format_percent(value)
    elif name == "profit":
        text = f"{value:,.0f}"
    else:
        decimals = 4 if signed else 3
        text = f"{value:,.{decimals}f}"
    if signed and value > 0:
        text = f"+{text}"
    return text.replace("-", "−")


def realised_profits(rows: ScoredRows, customer_values: Array, outcome_is_loss: bool) -> Array:
    """Return what following the model would have earned from each customer.

    Everyone with an expected profit is contacted, on the default terms. The values are scaled to
    the default mean, so only their ratios count.
    """
    values = customer_values.clip(0)
    relative_values = values / values.mean() if values.any() else np.ones(len(values))
    values = DEFAULT_CUSTOMER_VALUE * relative_values
    terms = OfferTerms(
        contact_cost=_CONTACT_COST,
        offer_cost=_OFFER_COST,
        acceptance=DEFAULT_ACCEPTANCE,
        loss=outcome_is_loss,
    )
    is_contacted = terms.expected_profit(rows.probability, values) > 0
    profit_if_contacted = terms.expected_profit(rows.probability, values, rows.labels)
    return np.where(is_contacted, profit_if_contacted, 0.0)


def prediction_scores(rows: ScoredRows, profits: Array, thresholds: Thresholds) -> dict[str, float]:
    """Return every prediction metric for these rows, given each one's realised profit."""
    equal_weights = np.ones((1, len(profits)))
    scores = _weighted_scores(rows, profits, thresholds, equal_weights)
    return {name: float(values[0]) for name, values in scores.items()}


def bootstrap_scores(
    rows: ScoredRows, profits: Array, thresholds: Thresholds, customer_numbers: Array
) -> dict[str, Array]:
    """Return every prediction metric on each bootstrap resample of the customers."""
    batches = [
        _weighted_scores(rows, profits, thresholds, sample_weight.astype(float))
        for sample_weight in bootstrap_weights(rows.labels, customer_numbers)
    ]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def _weighted_scores(
    rows: ScoredRows, profits: Array, thresholds: Thresholds, sample_weight: Array
) -> dict[str, Array]:
    """Return each metric once for each row of `sample_weight`, which weights the scored rows."""
    labels = rows.labels
    probability = rows.probability
    scores = compute_weighted_metrics(labels, probability, thresholds.papers, sample_weight)
    scores |= _flagging_scores(labels, probability >= thresholds.papers, sample_weight)
    validated = _flagging_scores(labels, probability >= thresholds.validation, sample_weight)
    return {
        **scores,
        **{at_validation_threshold(name): values for name, values in validated.items()},
        "error_rate": 1 - scores["accuracy"],
        "profit": _PROFIT_PER_CUSTOMERS * sample_weight @ profits / sample_weight.sum(axis=1),
    }


def _flagging_scores(labels: Array, is_flagged: Array, sample_weight: Array) -> dict[str, Array]:
    """Return the THRESHOLD_METRICS of flagging these rows, for each row of `sample_weight`."""
    flags = is_flagged.astype(float)
    scores = compute_weighted_metrics(labels, flags, PAPERS_THRESHOLD, sample_weight)
    # The other class's metrics come from swapping both the labels and the predictions.
    other_class = compute_weighted_metrics(1 - labels, 1 - flags, PAPERS_THRESHOLD, sample_weight)
    scores |= {
        "other_precision": other_class["precision"],
        "other_f1": other_class["f1"],
        "mean_precision": (scores["precision"] + other_class["precision"]) / 2,
        "mean_f1": (scores["f1"] + other_class["f1"]) / 2,
    }
    return {name: scores[name] for name in THRESHOLD_METRICS}
