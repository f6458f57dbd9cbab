"""Bootstrap intervals. Every model on a split meets the same resamples, so their differences are paired."""

from collections.abc import Iterator, Sequence

import numpy as np

from churnlab.evaluation.metrics import METRICS, compute_weighted_metrics
from churnlab.record import Array

DRAWS = 500
_AT_ONCE = 20
_MOST_ROWS, _BANDS = 20_000, 2000

Interval = tuple[float, float]


def bootstrap_weights(labels: Array, customer: Array) -> Iterator[Array]:
    """Row weights, a few resamples at a time. Copies are drawn together, and both classes are always present."""
    # Stored draws are paired with later ones, and RandomState is the one stream that NumPy promises never to change.
    rng = np.random.RandomState(0)
    position = np.unique(customer, return_inverse=True)[1]
    count = position.max() + 1
    kept: list[Array] = []
    positive = labels == 1
    for _ in range(DRAWS // _AT_ONCE):
        while len(kept) < _AT_ONCE:
            weights = np.bincount(rng.randint(count, size=count, dtype=np.int64), minlength=count)[
                position
            ]
            if 0 < np.count_nonzero(positive & (weights > 0)) < np.count_nonzero(weights):
                kept.append(weights)
        yield np.array(kept, dtype=float)
        kept.clear()


def bootstrap_metrics(
    labels: Array, probability: Array, threshold: float, customer: Array, paired: bool = True
) -> dict[str, Array]:
    """Every metric on each resample. Draws that are never `paired` with others can be made far faster."""
    drawn = bootstrap_weights(labels, customer)
    if len(labels) > _MOST_ROWS:
        group, labels, probability = _grouped(labels, probability, threshold)
        if paired or np.bincount(customer).max() > 1:
            drawn = (np.array([np.bincount(group, row) for row in weights]) for weights in drawn)
        else:
            drawn = iter(
                [
                    np.random.default_rng(0).multinomial(
                        len(group), np.bincount(group) / len(group), DRAWS
                    )
                ]
            )
    batches = [
        compute_weighted_metrics(labels, probability, threshold, weights) for weights in drawn
    ]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in METRICS}


def _grouped(labels: Array, probability: Array, threshold: float) -> tuple[Array, Array, Array]:
    """Rows with one outcome and nearly one score stand together: each row's group, and each group's label and score."""
    # Each outcome has bands of its own, or a rare one would drown in the top band.
    steps = [
        np.quantile(probability[labels == label], np.linspace(0, 1, _BANDS)) for label in (0, 1)
    ]
    edges = np.union1d(steps, threshold)
    band = np.unique(np.searchsorted(edges, probability, side="right"), return_inverse=True)[1]
    keys, group = np.unique(2 * band + labels, return_inverse=True)
    lowest = np.full(band.max() + 1, np.inf)
    np.minimum.at(lowest, band, probability)
    # Rounding must not take a band's mean below the threshold.
    return (
        group,
        keys % 2,
        np.maximum(np.bincount(band, probability) / np.bincount(band), lowest)[keys // 2],
    )


def percentile_interval(draws: Array | Sequence[float]) -> Interval:
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(low), float(high)
