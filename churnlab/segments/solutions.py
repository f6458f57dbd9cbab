"""What a search for segments found at each k, and which k to suggest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from churnlab.record import Record
from churnlab.segments.aisles import Aisle
from churnlab.segments.assignment import Rows
from churnlab.segments.clusterers.base import TINY_SHARE
from churnlab.segments.indices import QUALITY_INDICES, IndexValues
from churnlab.segments.profiles import SegmentProfile
from churnlab.segments.segmenter import Segmenter

# Up to this mean silhouette, Kaufman and Rousseeuw's scale finds no substantial structure.
WEAK_SILHOUETTE = 0.25
CLEAR_SILHOUETTE = 0.5
# Silhouettes are quadratic in rows, so they, the other distance indices and the map use a sample.
SAMPLE_ROWS = 4000
_AS_GOOD = 0.02


class SegmentSolution(Record):
    """The segmentation at one k. Segments are numbered from the largest down.

    Where the method has them, `weights` has a row for each segment with an entry for each column segmented on, and
    `memberships` a row for each segment with its customers' mean membership of every segment.
    """

    k: int
    spread: float
    silhouette: float
    profiles: tuple[SegmentProfile, ...]
    indices: IndexValues | None = None
    weights: Rows = ()
    memberships: Rows = ()
    fuzzifier: float | None = None
    aisles: tuple[tuple[Aisle, ...], ...] = ()

    @staticmethod
    def letter(index: int) -> str:
        return chr(ord("A") + index)

    @property
    def is_weak(self) -> bool:
        return round(self.silhouette, 2) <= WEAK_SILHOUETTE

    @property
    def sizes(self) -> list[int]:
        return [profile.size for profile in self.profiles]

    @property
    def has_tiny_segment(self) -> bool:
        return min(self.sizes) < TINY_SHARE * sum(self.sizes)

    @property
    def names(self) -> list[str]:
        return [profile.given_name or profile.name for profile in self.profiles]

    @property
    def titles(self) -> list[str]:
        return [f"{self.letter(index)} · {name}" for index, name in enumerate(self.names)]

    @property
    def scores(self) -> dict[str, float | None]:
        """A value for each of INDICES."""
        return (
            dict.fromkeys(QUALITY_INDICES)
            | dict(self.indices or {})
            | {"silhouette": self.silhouette}
        )


class SweepSummary(Record):
    """`spread` of a solution is its within-segment sum of squares, as a share of the total.

    `empty_share` is the share of empty cells in the columns segmented on.
    """

    solutions: tuple[SegmentSolution, ...]
    suggested_k: int
    elbow_k: int
    map_variance: tuple[float, ...]
    empty_share: float = 0.0

    @property
    def ks(self) -> list[int]:
        return [solution.k for solution in self.solutions]

    @property
    def customer_count(self) -> int:
        return sum(self.solutions[0].sizes)

    @property
    def sample_size(self) -> int:
        """How many of the customers the sampled indices use."""
        return min(self.customer_count, SAMPLE_ROWS)

    def solution(self, k: int) -> SegmentSolution:
        return next(solution for solution in self.solutions if solution.k == k)

    def caveats(self, k: int) -> str:
        tiny = self.solution(k).has_tiny_segment
        gaps = f"{self.empty_share:.0%} of the cells used are empty and count as typical, which flatters the silhouette."
        alike = f"Segment {SegmentSolution.letter(k - 1)} holds under 1% of customers, as the rest are too alike to split."
        return " ".join([gaps] * (self.empty_share > 0.3) + [alike] * tiny)

    def with_segment_name(self, k: int, index: int, name: str) -> Self:
        """An empty name brings back the suggested one."""
        profiles = list(self.solution(k).profiles)
        profiles[index] = profiles[index].replace(given_name=" ".join(name.split()) or None)
        return self.replace(
            solutions=[s.replace(profiles=profiles) if s.k == k else s for s in self.solutions]
        )


@dataclass(frozen=True)
class SweepTables:
    """`members` has a column `segment_K` for each k.

    `sample` has `row`, `x`, `y`, and for each k `silhouette_K` and, if the method is fuzzy, the largest `membership_K`.
    """

    members: pd.DataFrame
    sample: pd.DataFrame


@dataclass(frozen=True)
class SweepResult:
    sweep: SweepSummary
    tables: SweepTables
    segmenters: Mapping[int, Segmenter]


def elbow(solutions: Sequence[SegmentSolution]) -> int:
    """The k that lies farthest below the straight line from one segment to the most segments."""
    ks, spreads = np.array([(solution.k, solution.spread) for solution in solutions]).T
    return int(ks[np.argmax(np.interp(ks, [1, ks[-1]], [1, spreads[-1]]) - spreads)])


def suggest_k(solutions: Sequence[SegmentSolution], elbow_k: int) -> int:
    """The best silhouette without a tiny segment, and among near-equals the k nearest the elbow.

    Where every silhouette is weak, it only rewards the fewest segments, so the elbow decides alone.
    """
    usable = [solution for solution in solutions if not solution.has_tiny_segment] or list(
        solutions
    )
    best = max(usable, key=lambda solution: solution.silhouette)
    close = [
        solution
        for solution in usable
        if solution.silhouette >= best.silhouette - _AS_GOOD or best.is_weak
    ]
    return min(close, key=lambda solution: (abs(solution.k - elbow_k), -solution.silhouette)).k
