"""Measures of a segmentation: how distinct it is, and how it lines up with the outcome."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics.cluster import contingency_matrix, pair_confusion_matrix

from churnlab.record import Array, Record


class IndexValues(Record):
    """Dunn is None where no segment has any width. Rand, Dice and F are None without an outcome."""

    davies_bouldin: float
    dunn: float | None
    rand: float | None = None
    dice: float | None = None
    f_measure: float | None = None
    stability: float
    seconds: float


@dataclass(frozen=True)
class QualityIndex:
    """A `sampled` index is measured on the sample of a large file."""

    label: str
    help: str
    digits: int = 3
    higher_is_better: bool = True
    sampled: bool = False

    def format_value(self, value: float | None) -> str:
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
        2,
        False,
        True,
    ),
    "dunn": QualityIndex(
        "Dunn", "The narrowest gap between two segments over the widest segment.", sampled=True
    ),
    "rand": QualityIndex(
        "Rand",
        "The share of pairs of customers on which segments and outcome agree: together, or apart.",
    ),
    "dice": QualityIndex(
        "Dice", "How much the pairs that share a segment overlap with those that share an outcome."
    ),
    "f_measure": QualityIndex(
        "F", "How well the best-fitting segment matches each outcome. Fewer segments score higher."
    ),
    "stability": QualityIndex(
        "Stability",
        "Agreement with segments found again in resampled customers: 1 is identical, 0 chance.",
        2,
        sampled=True,
    ),
    "seconds": QualityIndex(
        "Seconds", "The time to find these segments once, on one core.", 1, False
    ),
}


def dunn(distances: Array, segment: Array) -> float | None:
    together = segment[:, None] == segment
    widest = distances.max(where=together, initial=0)
    return float(distances.min(where=~together, initial=np.inf) / widest) if widest > 1e-5 else None


def against_outcome(labels: Array, segment: Array) -> dict[str, float]:
    """Rand and Dice count pairs. F on pairs would equal Dice, so F matches each outcome with its best segment."""
    (apart, joined), (parted, together) = pair_confusion_matrix(labels, segment).astype(float)
    table = contingency_matrix(labels, segment)
    matches = 2 * table / np.add.outer(table.sum(axis=1), table.sum(axis=0))
    return {
        "rand": (apart + together) / (apart + together + joined + parted),
        "dice": 2 * together / (2 * together + joined + parted or 1),
        "f_measure": float(np.average(matches.max(axis=1), weights=table.sum(axis=1))),
    }
