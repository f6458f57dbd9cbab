"""Bootstrap intervals of the test metrics.

Every model on a split is measured on the same resamples, so comparisons of models are paired.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from churnlab.evaluation.metrics import METRICS, compute_weighted_metrics
from churnlab.record import Array

# The lower and the upper end.
Interval = tuple[float, float]
# The ends of the interval that holds the middle 95%.
PERCENTILES = (2.5, 97.5)

_RESAMPLES = 500
_RESAMPLES_PER_BATCH = 20
# Above this many rows, rows are merged into bands of nearly equal probability, for speed.
_MAX_UNBANDED_ROWS = 20_000
_BANDS_PER_OUTCOME = 2000


class _BandedRows(NamedTuple):
    """Rows merged into groups that have one outcome and nearly one probability.

    Attributes
    ----------
    group
        The group of each row.
    labels, probability
        The outcome and the probability of each group.
    """

    group: Array
    labels: Array
    probability: Array


def bootstrap_weights(labels: Array, customer: Array) -> Iterator[Array]:
    """Yield the bootstrap's resamples as row weights, a batch at a time.

    Parameters
    ----------
    labels
        1 for each row that has the outcome, and 0 for the others. A resample that lacks one of the
        two is drawn again.
    customer
        The customer of each row. A customer's rows are drawn together.

    Yields
    ------
    Array
        An array of shape (resamples, rows) that says in a byte how often each row was drawn.
    """
    # Stored draws are paired with later ones, and RandomState is the one stream that NumPy
    # promises never to change.
    rng = np.random.RandomState(0)
    customer_position = np.unique(customer, return_inverse=True)[1]
    customer_count = customer_position.max() + 1
    positives = np.flatnonzero(labels == 1)
    for _ in range(_RESAMPLES // _RESAMPLES_PER_BATCH):
        batch: list[Array] = []
        while len(batch) < _RESAMPLES_PER_BATCH:
            drawn = rng.randint(customer_count, size=customer_count, dtype=np.int64)
            times_drawn = np.bincount(drawn, minlength=customer_count).astype(np.uint8)
            weights = times_drawn[customer_position]
            if 0 < np.count_nonzero(weights[positives]) < np.count_nonzero(weights):
                batch.append(weights)
        yield np.array(batch)


def bootstrap_metrics(
    labels: Array,
    probability: Array,
    threshold: float,
    customer: Array,
    paired: bool = True,
    resamples: Iterable[Array] | None = None,
) -> dict[str, Array]:
    """Return every metric on each of 500 bootstrap resamples.

    Parameters
    ----------
    labels, probability, threshold
        As for `metrics.compute_metrics`.
    customer
        The customer of each row. A customer's rows are drawn together.
    paired
        Whether the draws will be compared with another model's. If not, a table of over 20,000 rows
        with one row for each customer is resampled by band, which is far faster.
    resamples
        The `bootstrap_weights` of these rows, if they were drawn for an earlier model.

    Returns
    -------
    dict
        For each metric's name, an array with its value in each resample.
    """
    batches = resamples or bootstrap_weights(labels, customer)
    if len(labels) > _MAX_UNBANDED_ROWS:
        group, labels, probability = _merge_into_bands(labels, probability, threshold)
        if paired or np.bincount(customer).max() > 1:
            batches = (_sum_by_group(weights, group) for weights in batches)
        else:
            batches = [_draw_group_weights(group)]
    metrics_by_batch = [
        compute_weighted_metrics(labels, probability, threshold, weights.astype(float, copy=False))
        for weights in batches
    ]
    return {name: np.concatenate([batch[name] for batch in metrics_by_batch]) for name in METRICS}


def percentile_interval(draws: Array | Sequence[float]) -> Interval:
    """Return the interval that holds the middle 95% of the draws."""
    low, high = np.percentile(draws, PERCENTILES)
    return float(low), float(high)


def _merge_into_bands(labels: Array, probability: Array, threshold: float) -> _BandedRows:
    """Cut the probabilities into bands, and merge the rows of each band that have one outcome."""
    # The edges are the quantiles of each class, or a rare class would be crowded into a few bands.
    # The threshold is an edge too, so that no band mixes flagged and unflagged rows.
    levels = np.linspace(0, 1, _BANDS_PER_OUTCOME)
    quantiles = [np.quantile(probability[labels == label], levels) for label in (0, 1)]
    edges = np.union1d(quantiles, threshold)
    band = np.unique(np.searchsorted(edges, probability, side="right"), return_inverse=True)[1]

    band_mean = np.bincount(band, probability) / np.bincount(band)
    band_minimum = np.full(band.max() + 1, np.inf)
    np.minimum.at(band_minimum, band, probability)
    # Rounding must not take a band's mean below the threshold.
    band_probability = np.maximum(band_mean, band_minimum)

    # A key packs the band and the 0/1 label into one number, and divmod unpacks them.
    group_keys, group = np.unique(2 * band + labels, return_inverse=True)
    group_band, group_label = np.divmod(group_keys, 2)
    return _BandedRows(group, group_label, band_probability[group_band])


def _sum_by_group(row_weights: Array, group: Array) -> Array:
    """Turn each resample's weights of rows into weights of groups."""
    return np.array([np.bincount(group, weights) for weights in row_weights])


def _draw_group_weights(group: Array) -> Array:
    """Draw the groups' weights in all resamples directly. Each row must be its own customer."""
    group_shares = np.bincount(group) / len(group)
    return np.random.default_rng(0).multinomial(len(group), group_shares, _RESAMPLES)
