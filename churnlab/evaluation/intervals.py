"""Bootstrap intervals. Every model on a split meets the same resamples, so their differences are paired."""

from collections.abc import Iterator, Sequence

import numpy as np

from churnlab.evaluation.metrics import METRICS, weighted_scores
from churnlab.record import Array

DRAWS = 500
_AT_ONCE = 20

Interval = tuple[float, float]


def resamples(labels: Array, customer: Array) -> Iterator[Array]:
    """Row weights, a few resamples at a time. Copies are drawn together, and both classes are always present."""
    # Stored draws are paired with later ones, and RandomState is the one stream that NumPy promises never to change.
    rng = np.random.RandomState(0)
    position = np.unique(customer, return_inverse=True)[1]
    count = position.max() + 1
    kept: list[Array] = []
    for _ in range(DRAWS // _AT_ONCE):
        while len(kept) < _AT_ONCE:
            weights = np.bincount(rng.randint(count, size=count, dtype=np.int64), minlength=count)[position]
            if 0 < weights @ labels < weights.sum():
                kept.append(weights)
        yield np.array(kept, dtype=float)
        kept.clear()


def bootstrap(labels: Array, probability: Array, threshold: float, customer: Array) -> dict[str, Array]:
    """Every metric on each resample."""
    batches = [weighted_scores(labels, probability, threshold, weights) for weights in resamples(labels, customer)]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in METRICS}


def interval(draws: Array | Sequence[float]) -> Interval:
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(low), float(high)
