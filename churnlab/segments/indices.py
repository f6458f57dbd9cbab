"""Quality indices: how distinct a segmentation's segments are, and how they match the outcome.

docs/methods/segments.md defines each index.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.record import Array, Record
from churnlab.segments.assignment import squared_distances

# A segment that is narrower than this has no width, apart from rounding errors.
_MIN_DIAMETER = 1e-5
_ROWS_PER_BLOCK = 128


class IndexValues(Record):
    """The indices of one segmentation, apart from the silhouette, which its solution holds.

    Attributes
    ----------
    davies_bouldin : float
        The Davies-Bouldin index. Lower is better.
    dunn : float or None
        The Dunn index, or None where no segment has any width.
    rand, dice, f_measure : float or None
        The agreement with the outcome, or None without an outcome.
    stability : float
        The mean adjusted Rand index against fits on bootstrap resamples.
    seconds : float
        The time of one fit.
    """

    davies_bouldin: float
    dunn: float | None
    rand: float | None = None
    dice: float | None = None
    f_measure: float | None = None
    stability: float
    seconds: float


@dataclass(frozen=True)
class QualityIndex:
    """How one index is shown and read.

    Attributes
    ----------
    label, help : str
        The index's name on a page, and a sentence on what it means.
    digits : int
        The decimals that it is shown with.
    higher_is_better : bool
        Which way it points.
    sampled : bool
        Whether a large file's value comes from a sample of its customers.
    """

    label: str
    help: str
    digits: int = 3
    higher_is_better: bool = True
    sampled: bool = False

    def format_value(self, value: float | None) -> str:
        """Write a value of this index for people, with a dash where there is none."""
        return "–" if value is None else f"{value:,.{self.digits}f}"


QUALITY_INDICES = {
    "silhouette": QualityIndex(
        "Silhouette",
        "How much nearer a customer is to their own segment than to the next.",
        sampled=True,
    ),
    "davies_bouldin": QualityIndex(
        "Davies-Bouldin",
        "The segments' widths over the distance between them. Lower is better.",
        digits=2,
        higher_is_better=False,
        sampled=True,
    ),
    "dunn": QualityIndex(
        "Dunn",
        "The narrowest gap between two segments over the widest segment.",
        sampled=True,
    ),
    "rand": QualityIndex(
        "Rand",
        "The share of pairs of customers on which segments and outcome agree: together, or apart.",
    ),
    "dice": QualityIndex(
        "Dice",
        "How much the pairs that share a segment overlap with those that share an outcome.",
    ),
    "f_measure": QualityIndex(
        "F",
        "How well the best-fitting segment matches each outcome. Fewer segments score higher.",
    ),
    "stability": QualityIndex(
        "Stability",
        "Agreement with segments found again in resampled customers: 1 is identical, 0 chance.",
        digits=2,
        sampled=True,
    ),
    "seconds": QualityIndex(
        "Seconds",
        "The time to find these segments once, on one core.",
        digits=1,
        higher_is_better=False,
    ),
}


def pairwise_distances(points: Array) -> Array:
    """Return the distance between each two points, as a float32 matrix."""
    distances = np.empty((len(points), len(points)), np.float32)
    # In single precision, two equal points would come out a little apart.
    exact = points.astype(float)
    for start in range(0, len(points), _ROWS_PER_BLOCK):
        block = slice(start, start + _ROWS_PER_BLOCK)
        distances[block] = squared_distances(exact, exact[block]).T
    np.fill_diagonal(distances, 0)
    return np.sqrt(distances, out=distances)


def silhouettes(distances: Array, segments: Array) -> Array:
    """Return each point's silhouette, which is 0 for one that is alone in its segment.

    This equals scikit-learn's `silhouette_samples`, whose loop over the points is far slower.
    """
    _, segments, sizes = np.unique(segments, return_inverse=True, return_counts=True)
    is_member = segments[:, None] == np.arange(len(sizes))
    sums = distances @ is_member.astype(distances.dtype)
    to_own = sums[is_member] / (sizes[segments] - 1).clip(1)
    to_nearest_other = np.where(is_member, np.inf, sums / sizes).min(axis=1)
    larger = np.maximum(to_own, to_nearest_other)
    is_defined = (sizes[segments] > 1) & (larger > 0) & np.isfinite(larger)
    return np.divide(to_nearest_other - to_own, larger, out=np.zeros(len(larger)), where=is_defined)


def dunn_index(distances: Array, segments: Array) -> float | None:
    """Return the smallest distance between two segments over the largest distance within one.

    `distances` is the matrix of all pairs of points. The result is None if no segment has a width.
    """
    largest_diameter = 0.0
    smallest_gap = np.inf
    for segment in np.unique(segments):
        is_member = segments == segment
        members = np.flatnonzero(is_member)
        for start in range(0, len(members), _ROWS_PER_BLOCK):
            block = distances[members[start : start + _ROWS_PER_BLOCK]]
            largest_diameter = block.max(axis=0)[is_member].max(initial=largest_diameter)
            smallest_gap = block.min(axis=0)[~is_member].min(initial=smallest_gap)
    if largest_diameter <= _MIN_DIAMETER:
        return None
    return float(smallest_gap / largest_diameter)


def outcome_agreement(labels: Array, segments: Array) -> dict[str, float]:
    """Return the Rand index, the Dice index and the F-measure of segments against an outcome.

    Rand and Dice count pairs of customers. An F-measure on pairs would equal Dice, so this one
    matches each outcome with its best segment, and weights the outcomes by their size.
    """
    segment_count = int(segments.max()) + 1
    outcome_of_row, outcomes = pd.factorize(labels)
    cell = outcome_of_row * segment_count + segments
    table = np.bincount(cell, minlength=len(outcomes) * segment_count).reshape(len(outcomes), -1)
    outcome_sizes = table.sum(axis=1)
    segment_sizes = table.sum(axis=0)

    def pairs(sizes: Array) -> float:
        return float((sizes * (sizes - 1)).sum() / 2)

    # Each name says what the two customers of a pair share.
    both = pairs(table)
    segment_only = pairs(segment_sizes) - both
    outcome_only = pairs(outcome_sizes) - both
    rand = 1 - (segment_only + outcome_only) / pairs(table.sum())
    dice_denominator = 2 * both + segment_only + outcome_only
    dice = 2 * both / (dice_denominator or 1)

    f1_scores = 2 * table / np.add.outer(outcome_sizes, segment_sizes)
    f_measure = float(np.average(f1_scores.max(axis=1), weights=outcome_sizes))
    return {"rand": rand, "dice": dice, "f_measure": f_measure}
