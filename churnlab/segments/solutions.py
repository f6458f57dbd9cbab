"""The results of a sweep over the number of segments, k, and the choice of a k to suggest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field

from churnlab.record import Array, Record
from churnlab.segments.aisles import Aisle
from churnlab.segments.assignment import TINY_SHARE, StoredMatrix
from churnlab.segments.indices import QUALITY_INDICES, IndexValues
from churnlab.segments.profiles import SegmentProfile
from churnlab.segments.rfm.summary import RfmSummary
from churnlab.segments.segmenter import Segmenter

# Up to this mean silhouette, Kaufman and Rousseeuw's scale finds no substantial structure.
WEAK_SILHOUETTE = 0.25
# From this mean silhouette on, the same scale finds a reasonable structure.
CLEAR_SILHOUETTE = 0.5
# Silhouettes are quadratic in rows, so they, the other distance indices and the map use a sample.
SAMPLE_ROWS = 4000
# A silhouette within this much of the best one counts as equally good.
_SILHOUETTE_TOLERANCE = 0.02
# Above this share of empty cells, the user is warned that they inflate the silhouette.
_MANY_EMPTY_CELLS = 0.3
# The column of `SweepTables.members` with each customer's RFM group at the latest cut-off.
GROUP_AT_CUTOFF = "group_at_cutoff"


class SegmentSolution(Record):
    """The segmentation at one k. Its segments are numbered from 0, from the largest down.

    RFM groups keep their own fixed order instead. They have no traits, and some may be empty.

    Attributes
    ----------
    k : int
        The number of segments.
    spread : float
        The sum of squares within the segments, as a share of the total sum of squares.
    silhouette : float
        The mean silhouette of the sample.
    profiles : tuple of SegmentProfile
        The description of each segment.
    indices : IndexValues or None
        The other quality indices. A run stored in an early format has none.
    weights : matrix of shape (k, n_columns)
        How much each column counts in each segment, if the method weights columns.
    memberships : matrix of shape (k, k)
        For each segment, its customers' mean membership of every segment, if the method is fuzzy.
    fuzzifier : float or None
        The fuzzifier that a fuzzy method chose.
    aisles : tuple of tuple of Aisle
        Each segment's largest aisles, for an Instacart upload with the products of each order.
    rfm : RfmSummary or None
        The cut points, the spend and the moves, if the segments are RFM groups.
    """

    k: int
    spread: float
    silhouette: float
    profiles: tuple[SegmentProfile, ...]
    indices: IndexValues | None = None
    weights: StoredMatrix = ()
    memberships: StoredMatrix = ()
    fuzzifier: float | None = None
    aisles: tuple[tuple[Aisle, ...], ...] = ()
    rfm: RfmSummary | None = Field(default=None, exclude_if=lambda rfm: rfm is None)

    @staticmethod
    def letter(index: int) -> str:
        """Return the letter by which people know a segment: "A" for segment 0."""
        return chr(ord("A") + index)

    @property
    def is_weak(self) -> bool:
        """Whether the silhouette, as rounded on a page, shows no substantial structure."""
        return round(self.silhouette, 2) <= WEAK_SILHOUETTE

    @property
    def sizes(self) -> list[int]:
        """The number of current customers in each segment."""
        return [profile.size for profile in self.profiles]

    @property
    def filled_segments(self) -> list[int]:
        """The numbers of the segments that have customers. Only an RFM group can lack them."""
        return [segment for segment, size in enumerate(self.sizes) if size]

    @property
    def has_tiny_segment(self) -> bool:
        """Whether a segment holds under 1% of the customers."""
        return min(self.sizes) < TINY_SHARE * sum(self.sizes)

    @property
    def names(self) -> list[str]:
        """Each segment's name: the analyst's if there is one, and otherwise the suggested one."""
        return [profile.given_name or profile.name for profile in self.profiles]

    @property
    def given_names(self) -> list[str]:
        """The names that the analyst has given, if any."""
        return [profile.given_name for profile in self.profiles if profile.given_name]

    @property
    def titles(self) -> list[str]:
        """Each segment's letter and name, as in "A · High tenure"."""
        return [f"{self.letter(index)} · {name}" for index, name in enumerate(self.names)]

    @property
    def scores(self) -> dict[str, float | None]:
        """The value of each of QUALITY_INDICES, in that order, or None where there is none."""
        scores: dict[str, float | None] = dict.fromkeys(QUALITY_INDICES)
        scores["silhouette"] = self.silhouette
        if self.indices is not None:
            scores.update(dict(self.indices))
        return scores


class SweepSummary(Record):
    """The solutions of one sweep, without anything about single customers.

    Attributes
    ----------
    solutions : tuple of SegmentSolution
        One for each k that was finished, from the smallest up.
    suggested_k, elbow_k : int
        The results of `suggest_k` and `find_elbow`.
    map_variance : tuple of float
        The share of the variance along each of the map's two axes.
    empty_share : float
        The share of empty cells in the columns that were segmented on.
    """

    solutions: tuple[SegmentSolution, ...]
    suggested_k: int
    elbow_k: int
    map_variance: tuple[float, ...]
    empty_share: float = 0.0

    @property
    def ks(self) -> list[int]:
        """The numbers of segments that have a solution."""
        return [solution.k for solution in self.solutions]

    @property
    def customer_count(self) -> int:
        """The number of customers who were segmented."""
        return sum(self.solutions[0].sizes)

    @property
    def sample_size(self) -> int:
        """The number of customers on whom the sampled indices were measured."""
        return min(self.customer_count, SAMPLE_ROWS)

    def solution(self, k: int) -> SegmentSolution:
        """Return the solution with `k` segments, which must be one of `ks`."""
        return next(solution for solution in self.solutions if solution.k == k)

    def caveats(self, k: int) -> str:
        """Return the warnings that go with the solution at `k`, or "" if there are none."""
        sentences = []
        if self.empty_share > _MANY_EMPTY_CELLS:
            sentences.append(
                f"{self.empty_share:.0%} of the cells used are empty and count as typical, which "
                "flatters the silhouette."
            )
        if self.solution(k).has_tiny_segment:
            smallest = SegmentSolution.letter(k - 1)
            sentences.append(
                f"Segment {smallest} holds under 1% of customers, as the rest are too alike to "
                "split."
            )
        return " ".join(sentences)

    def with_segment_name(self, k: int, index: int, name: str) -> Self:
        """Return a copy in which one segment has this name. "" brings back the suggested one."""
        given_name = " ".join(name.split()) or None
        profiles = list(self.solution(k).profiles)
        profiles[index] = profiles[index].replace(given_name=given_name)
        renamed = self.solution(k).replace(profiles=profiles)
        return self.replace(
            solutions=[renamed if solution.k == k else solution for solution in self.solutions]
        )


@dataclass(frozen=True)
class SweepTables:
    """What a sweep found about single customers. K stands for each number of segments.

    Attributes
    ----------
    members : DataFrame
        The segment of every row of the dataset, in the columns `segment_K`. RFM groups also have
        GROUP_AT_CUTOFF, which is filled in today's rows, if the dataset has a cut-off.
    sample : DataFrame
        For each customer of the sample: their `row` in the dataset, their `x` and `y` on the map,
        their `silhouette_K` and, if the method is fuzzy, their largest `membership_K`.
    """

    members: pd.DataFrame
    sample: pd.DataFrame

    def segments(self, k: int) -> Array:
        """Return the number of each row's segment, in the solution with `k` segments."""
        return np.asarray(self.members[f"segment_{k}"].to_numpy())


@dataclass(frozen=True)
class SweepResult:
    """Everything that a sweep produces.

    Attributes
    ----------
    sweep : SweepSummary
        The solution at each k.
    tables : SweepTables
        Each customer's segments.
    segmenters : mapping of int to Segmenter
        For each k, what assigns the customers of a later file. RFM groups have none here, as their
        solution holds its own.
    """

    sweep: SweepSummary
    tables: SweepTables
    segmenters: Mapping[int, Segmenter]


def find_elbow(solutions: Sequence[SegmentSolution]) -> int:
    """Return the elbow: the k whose spread is farthest below the line from k = 1 to the last k."""
    ks = np.array([solution.k for solution in solutions])
    spreads = np.array([solution.spread for solution in solutions])
    # One segment leaves all of the spread, a share of 1.
    straight_line = np.interp(ks, [1, ks[-1]], [1, spreads[-1]])
    return int(ks[np.argmax(straight_line - spreads)])


def suggest_k(solutions: Sequence[SegmentSolution], elbow_k: int) -> int:
    """Return the k nearest the elbow, among those within 0.02 of the best silhouette.

    A solution with a segment under 1% only counts if all have one. If even the best silhouette is
    weak, the silhouette merely favours the fewest segments, so the elbow decides alone.
    """
    candidates = [solution for solution in solutions if not solution.has_tiny_segment]
    if not candidates:
        candidates = list(solutions)
    best = max(candidates, key=lambda solution: solution.silhouette)
    if not best.is_weak:
        good_enough = best.silhouette - _SILHOUETTE_TOLERANCE
        candidates = [solution for solution in candidates if solution.silhouette >= good_enough]
    return min(candidates, key=lambda solution: (abs(solution.k - elbow_k), -solution.silhouette)).k
