"""What the papers measure beyond the usual metrics: the other class, the mean of both, and profit."""

import numpy as np

from churnlab.evaluation.assessment import Scored
from churnlab.evaluation.intervals import resamples
from churnlab.evaluation.metrics import METRICS, Metric, weighted_scores
from churnlab.record import Array
from churnlab.segments.indices import INDICES
from churnlab.text import percent
from churnlab.value.profit import USUAL_ACCEPTANCE, USUAL_VALUE, Terms, usual_costs

# The papers flag a customer from here on. The Results page chooses its threshold, so its figures differ.
THRESHOLD = 0.5
CLUSTER_INDICES = ("silhouette", "davies_bouldin", "dunn", "rand", "dice", "f_measure")
_CONTACT, _OFFER = usual_costs(USUAL_VALUE, monthly=False)
_MORE = (
    Metric("other_precision", "Precision, other class", "Of those left alone, the share without the outcome.", True),
    Metric("other_f1", "F1, other class", "F1 for the customers without the outcome."),
    Metric("mean_precision", "Mean precision", "The mean of the two classes' precisions.", True),
    Metric("mean_f1", "Mean F1", "The mean of the two classes' F1."),
    Metric("error_rate", "Error rate", "The share of customers who are classified wrongly.", True, False),
    Metric(
        "profit",
        "Profit per 1,000 customers",
        f"It assumes that the average customer is worth {USUAL_VALUE}, a contact costs {_CONTACT:g}, the offer "
        f"{_OFFER:g}, and {USUAL_ACCEPTANCE:.0%} accept it. Everyone with an expected profit is contacted.",
    ),
    *(Metric(n, INDICES[n].label, INDICES[n].help, False, INDICES[n].higher_is_better) for n in CLUSTER_INDICES),
)
MEASURES = METRICS | {metric.name: metric for metric in _MORE}


def figure(name: str, value: float, signed: bool = False) -> str:
    text = percent(value) if MEASURES[name].is_share else f"{value:,.{0 if name == 'profit' else 3 + signed}f}"
    return (f"+{text}" if signed and value > 0 else text).replace("-", "−")


def profits(rows: Scored, value: Array, loss: bool) -> Array:
    """What following the model would have earned from each customer. Only the ratios of the values count."""
    value = value.clip(0)
    value = USUAL_VALUE * (value / value.mean() if value.any() else np.ones(len(value)))
    terms = Terms(contact_cost=_CONTACT, offer_cost=_OFFER, acceptance=USUAL_ACCEPTANCE, loss=loss)
    return np.asarray((terms.profit(rows.probability, value) > 0) * terms.profit(rows.probability, value, rows.labels))


def scores(rows: Scored, profit: Array) -> dict[str, float]:
    return {name: float(one[0]) for name, one in _weighted(rows, profit, np.ones((1, len(profit)))).items()}


def draws(rows: Scored, profit: Array, customer: Array) -> dict[str, Array]:
    """Every figure on each bootstrap resample."""
    batches = [_weighted(rows, profit, weights) for weights in resamples(rows.labels, customer)]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def _weighted(rows: Scored, profit: Array, weights: Array) -> dict[str, Array]:
    own = weighted_scores(rows.labels, rows.probability, THRESHOLD, weights)
    other = weighted_scores(1 - rows.labels, (rows.probability < THRESHOLD).astype(float), THRESHOLD, weights)
    return {
        **own,
        **{f"other_{name}": other[name] for name in ("precision", "f1")},
        **{f"mean_{name}": (own[name] + other[name]) / 2 for name in ("precision", "f1")},
        "error_rate": 1 - own["accuracy"],
        "profit": 1000 * weights @ profit / weights.sum(axis=1),
    }
