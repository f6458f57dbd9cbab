"""Quality indices: how distinct a segmentation's segments are, and how they match the outcome.

docs/methods/segments.md defines each index.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics.cluster import contingency_matrix, pair_confusion_matrix

from churnlab.record import Array, Record

# A segment that is narrower than this has no width, apart from rounding errors.
_MIN_DIAMETER = 1e-5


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


def dunn_index(distances: Array, segments: Array) -> float | None:
    """Return the smallest distance between two segments over the largest distance within one.

    `distances` is the matrix of all pairs of points. The result is None if no segment has a width.
    """
    same_segment = segments[:, None] == segments
    largest_diameter = distances.max(where=same_segment, initial=0)
    if largest_diameter <= _MIN_DIAMETER:
        return None
    smallest_gap = distances.min(where=~same_segment, initial=np.inf)
    return float(smallest_gap / largest_diameter)


def outcome_agreement(labels: Array, segments: Array) -> dict[str, float]:
    """Return the Rand index, the Dice index and the F-measure of segments against an outcome.

    Rand and Dice count pairs of customers. An F-measure on pairs would equal Dice, so this one
    matches each outcome with its best segment, and weights the outcomes by their size.
    """
    pair_counts = pair_confusion_matrix(labels, segments).astype(float)
    # Each name says what the two customers of a pair share.
    (neither, segment_only), (outcome_only, both) = pair_counts
    rand = (neither + both) / (neither + both + segment_only + outcome_only)
    dice_denominator = 2 * both + segment_only + outcome_only
    dice = 2 * both / (dice_denominator or 1)

    table = contingency_matrix(labels, segments)
    outcome_sizes = table.sum(axis=1)
    segment_sizes = table.sum(axis=0)
    f1_scores = 2 * table / np.add.outer(outcome_sizes, segment_sizes)
    f_measure = float(np.average(f1_scores.max(axis=1), weights=outcome_sizes))
    return {"rand": rand, "dice": dice, "f_measure": f_measure}
