"""Segment a dataset at each k of a range, measure the results, and suggest one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances, silhouette_samples

from churnlab.data.dataset import Dataset
from churnlab.data.encoding import Encoder
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.record import Array, Record, floats
from churnlab.segments.catalogue import SegmentMethod
from churnlab.segments.profiles import Profile, Profiler
from churnlab.segments.space import embed

# Up to this mean silhouette, Kaufman and Rousseeuw's scale finds no substantial structure.
WEAK_SILHOUETTE = 0.25
CLEAR_SILHOUETTE = 0.5
# Silhouettes are quadratic in rows, so they and the map use a sample.
SAMPLE_ROWS = 4000
_FIT_ROWS = 100_000
_TINY_SHARE = 0.01
_AS_GOOD = 0.02


class Solution(Record):
    """The segmentation at one k. Segments are numbered from the largest down."""

    k: int
    spread: float
    silhouette: float
    profiles: tuple[Profile, ...]

    @staticmethod
    def letter(index: int) -> str:
        return chr(ord("A") + index)

    @property
    def weak(self) -> bool:
        return round(self.silhouette, 2) <= WEAK_SILHOUETTE

    @property
    def titles(self) -> list[str]:
        return [f"{self.letter(index)} · {profile.name}" for index, profile in enumerate(self.profiles)]


class Sweep(Record):
    """`spread` of a solution is its within-segment sum of squares, as a share of the total."""

    solutions: tuple[Solution, ...]
    suggested_k: int
    elbow_k: int
    map_variance: tuple[float, ...]

    def solution(self, k: int) -> Solution:
        return next(solution for solution in self.solutions if solution.k == k)


@dataclass(frozen=True)
class SweepTables:
    """`members` has a column `segment_K` for each k. `sample` has `row`, `x`, `y` and `silhouette_K` for each k."""

    members: pd.DataFrame
    sample: pd.DataFrame


def sweep(
    dataset: Dataset, method: SegmentMethod, ks: Sequence[int], seed: int, progress: Progress
) -> tuple[Sweep, SweepTables]:
    """A stop request keeps the values of k that are finished.

    Segments are found among the customers as they are now. Rows of their past are then placed in those segments.
    """
    progress.update(stage="Preparing the columns")
    columns, current = dataset.schema.for_segments, dataset.current_rows
    frame = dataset.features[[column.name for column in columns]]
    now = frame if len(current) == len(frame) else frame.iloc[current]
    points = embed(Encoder.fit(now), frame)
    shuffled = current[np.random.default_rng(seed).permutation(len(current))]
    learn, shown = points[shuffled[:_FIT_ROWS]], np.sort(shuffled[:SAMPLE_ROWS])
    ks = _possible(ks, learn)
    distances = pairwise_distances(points[shown])
    # The outcome only describes the finished segments. It takes no part in finding them.
    profiler = Profiler(now, columns, dataset.labels if dataset.schema.outcome else None)
    sample, map_variance = _map(points[shown], shown)
    members, solutions, started = pd.DataFrame(), [], progress.elapsed
    for done, k in enumerate(ks, start=1):
        if progress.stop_requested:
            break
        progress.update(stage=f"Trying {k} segments")
        segment = _largest_first(method.build(k, seed).fit(learn).predict(points), current)
        silhouettes = silhouette_samples(distances, segment[shown], metric="precomputed")
        members[f"segment_{k}"], sample[f"silhouette_{k}"] = segment, silhouettes
        profiles = profiler.describe(segment, current)
        spread = _spread(points[current], segment[current])
        solutions.append(Solution(k=k, spread=spread, silhouette=silhouettes.mean(), profiles=profiles))
        progress.expect((progress.elapsed - started) / done * (len(ks) - done) * 1.3)
    if not solutions:
        progress.raise_if_stopped()
    elbow_k = elbow(solutions)
    summary = Sweep(
        solutions=tuple(solutions),
        suggested_k=suggest_k(solutions, elbow_k),
        elbow_k=elbow_k,
        map_variance=map_variance,
    )
    return summary, SweepTables(members, sample)


def elbow(solutions: Sequence[Solution]) -> int:
    """The k that lies farthest below the straight line from one segment to the most segments."""
    ks, spreads = np.array([(solution.k, solution.spread) for solution in solutions]).T
    return int(ks[np.argmax(np.interp(ks, [1, ks[-1]], [1, spreads[-1]]) - spreads)])


def suggest_k(solutions: Sequence[Solution], elbow_k: int) -> int:
    """The best silhouette without a tiny segment, and among near-equals the k nearest the elbow.

    Where every silhouette is weak, it only rewards the fewest segments, so the elbow decides alone.
    """
    rows = sum(profile.size for profile in solutions[0].profiles)
    usable = [s for s in solutions if s.profiles[-1].size >= _TINY_SHARE * rows] or list(solutions)
    best = max(usable, key=lambda solution: solution.silhouette)
    close = [solution for solution in usable if solution.silhouette >= best.silhouette - _AS_GOOD or best.weak]
    return min(close, key=lambda solution: (abs(solution.k - elbow_k), -solution.silhouette)).k


def _possible(ks: Sequence[int], points: Array) -> list[int]:
    most = min(len(np.unique(points[:SAMPLE_ROWS], axis=0)), len(points) // 10)
    if most < ks[0]:
        raise InputError(
            f"These customers are too few, or too much alike, for {ks[0]} segments. Export at least {10 * ks[0]} "
            "customers, with columns in which they differ, or ask for fewer segments."
        )
    return [k for k in ks if k <= most]


def _map(points: Array, rows: Array) -> tuple[pd.DataFrame, tuple[float, ...]]:
    # A column of zeros gives a file with one number its second axis.
    pca = PCA(2, random_state=0)
    x, y = pca.fit_transform(np.pad(points, ((0, 0), (0, 1)))).T
    return pd.DataFrame({"row": rows, "x": x, "y": y}), floats(pca.explained_variance_ratio_)


def _largest_first(segment: Array, counted: Array) -> Array:
    sizes = np.bincount(segment[counted], minlength=segment.max() + 1)
    return np.argsort(np.argsort(-sizes, kind="stable"))[segment].astype(np.int8)


def _spread(points: Array, segment: Array) -> float:
    def squares(rows: Array) -> float:
        return float(rows.var(axis=0, dtype=float).sum() * len(rows))

    return sum(squares(points[segment == number]) for number in np.unique(segment)) / squares(points)
