"""What the papers measure beyond the usual metrics: the other class, the mean of both, and profit."""

import numpy as np

from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.intervals import bootstrap_weights
from churnlab.evaluation.metrics import METRICS, Metric, compute_weighted_metrics
from churnlab.record import Array
from churnlab.segments.indices import QUALITY_INDICES
from churnlab.text import format_percent
from churnlab.value.profit import (
    DEFAULT_ACCEPTANCE,
    DEFAULT_CUSTOMER_VALUE,
    OfferTerms,
    default_costs,
)

# The papers flag a customer from here on. The Results page chooses its threshold, so its figures differ.
THRESHOLD = 0.5
CLUSTER_INDICES = ("silhouette", "davies_bouldin", "dunn", "rand", "dice", "f_measure")
_CONTACT, _OFFER = default_costs(DEFAULT_CUSTOMER_VALUE, is_monthly=False)
_MORE = (
    Metric(
        "other_precision",
        "Precision, other class",
        "Of those left alone, the share without the outcome.",
        True,
    ),
    Metric("other_f1", "F1, other class", "F1 for the customers without the outcome."),
    Metric("mean_precision", "Mean precision", "The mean of the two classes' precisions.", True),
    Metric("mean_f1", "Mean F1", "The mean of the two classes' F1."),
    Metric(
        "error_rate",
        "Error rate",
        "The share of customers who are classified wrongly.",
        True,
        False,
    ),
    Metric(
        "profit",
        "Profit per 1,000 customers",
        f"It assumes that the average customer is worth {DEFAULT_CUSTOMER_VALUE}, a contact costs {_CONTACT:g}, the offer "
        f"{_OFFER:g}, and {DEFAULT_ACCEPTANCE:.0%} accept it. Everyone with an expected profit is contacted.",
    ),
    *(
        Metric(
            n,
            QUALITY_INDICES[n].label,
            QUALITY_INDICES[n].help,
            False,
            QUALITY_INDICES[n].higher_is_better,
        )
        for n in CLUSTER_INDICES
    ),
)
RESEARCH_METRICS = METRICS | {metric.name: metric for metric in _MORE}


def format_metric(name: str, value: float, signed: bool = False) -> str:
    text = (
        format_percent(value)
        if RESEARCH_METRICS[name].is_share
        else f"{value:,.{0 if name == 'profit' else 3 + signed}f}"
    )
    return (f"+{text}" if signed and value > 0 else text).replace("-", "−")


def profits(rows: ScoredRows, value: Array, loss: bool) -> Array:
    """What following the model would have earned from each customer. Only the ratios of the values count."""
    value = value.clip(0)
    value = DEFAULT_CUSTOMER_VALUE * (value / value.mean() if value.any() else np.ones(len(value)))
    terms = OfferTerms(
        contact_cost=_CONTACT, offer_cost=_OFFER, acceptance=DEFAULT_ACCEPTANCE, loss=loss
    )
    return np.asarray(
        (terms.expected_profit(rows.probability, value) > 0)
        * terms.expected_profit(rows.probability, value, rows.labels)
    )


def scores(rows: ScoredRows, profit: Array) -> dict[str, float]:
    return {
        name: float(one[0])
        for name, one in _weighted(rows, profit, np.ones((1, len(profit)))).items()
    }


def draws(rows: ScoredRows, profit: Array, customer: Array) -> dict[str, Array]:
    """Every figure on each bootstrap resample."""
    batches = [
        _weighted(rows, profit, weights) for weights in bootstrap_weights(rows.labels, customer)
    ]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def _weighted(rows: ScoredRows, profit: Array, weights: Array) -> dict[str, Array]:
    own = compute_weighted_metrics(rows.labels, rows.probability, THRESHOLD, weights)
    other = compute_weighted_metrics(
        1 - rows.labels, (rows.probability < THRESHOLD).astype(float), THRESHOLD, weights
    )
    return {
        **own,
        **{f"other_{name}": other[name] for name in ("precision", "f1")},
        **{f"mean_{name}": (own[name] + other[name]) / 2 for name in ("precision", "f1")},
        "error_rate": 1 - own["accuracy"],
        "profit": 1000 * weights @ profit / weights.sum(axis=1),
    }
