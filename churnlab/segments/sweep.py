"""Segment a dataset at each k of a range, measure the results, and suggest one."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from churnlab.data.dataset import Dataset
from churnlab.data.schema import Column
from churnlab.errors import InputError, StoppedError
from churnlab.progress import Progress
from churnlab.record import Array
from churnlab.segments.assignment import AssignmentRule
from churnlab.segments.catalogue import Preset, SegmentMethod
from churnlab.segments.clusterers.base import SharedWork
from churnlab.segments.embedding import Embedding
from churnlab.segments.evaluator import SegmentationEvaluator
from churnlab.segments.segmenter import Segmenter, row_chunks, rows_to_learn_from
from churnlab.segments.solutions import (
    SweepResult,
    SweepSummary,
    SweepTables,
    find_elbow,
    suggest_k,
)

# Stability is measured against this many fits on bootstrap resamples, each of limited size.
_RESAMPLES = 3
_MAX_RESAMPLE_ROWS = 10_000
_MIN_CUSTOMERS_PER_SEGMENT = 10
# Each fit holds its own copy of the rows, so more threads would take too much memory.
_MAX_THREADS = 4
# The fits still to come have more segments, so each is expected to take this many times as long.
_LATER_FITS_FACTOR = 1.3


@dataclass(frozen=True)
class SweepPlan:
    """What a sweep is asked to do.

    Attributes
    ----------
    method : SegmentMethod
        The catalogue's entry for the clusterer.
    columns : sequence of Column
        The columns to segment on.
    ks : sequence of int
        The numbers of segments to try, from the smallest up.
    seed : int
        Fixes the result.
    preset : {"quick", "paper"}
        Our settings, or the published ones.
    """

    method: SegmentMethod
    columns: Sequence[Column]
    ks: Sequence[int]
    seed: int = 0
    preset: Preset = "quick"


class _Fit(NamedTuple):
    """The rule that was learned at one k, with its stability and the time that it took."""

    rule: AssignmentRule
    stability: float
    seconds: float


def run_sweep(dataset: Dataset, plan: SweepPlan, progress: Progress) -> SweepResult:
    """Find, measure and describe a dataset's segments at each k of a plan.

    Segments are found among the customers as they are now. The rows of their earlier periods are
    then assigned to those segments.

    Parameters
    ----------
    dataset : Dataset
        The customers.
    plan : SweepPlan
        The method, the columns and the values of k.
    progress : Progress
        Is updated at each stage. A stop request keeps the values of k that are finished.

    Returns
    -------
    SweepResult
        Without any k that the customers are too few or too alike for.

    Raises
    ------
    InputError
        If that leaves no k.
    StoppedError
        If the sweep is stopped before any k is finished.
    """
    # Fits run side by side, so each library keeps to one thread. That holds between the fits too,
    # where its idle threads would spin, and take a core from the model that is being trained.
    with threadpool_limits(1):
        return _sweep(dataset, plan, progress)


def _sweep(dataset: Dataset, plan: SweepPlan, progress: Progress) -> SweepResult:
    progress.update(stage="Preparing the columns")
    evaluator = SegmentationEvaluator(dataset, plan.columns)
    ks = _feasible_ks(plan.ks, evaluator)
    if plan.method.reads_spelling:
        embedding = Embedding.fit(evaluator.current_frame, by_spelling=True)
    else:
        embedding = evaluator.embedding
    fits = _SweepFitter(plan, ks, embedding, evaluator, progress).fit_all()

    progress.update(stage="Placing every customer", saving=True)
    segments_by_k, segmenters = _assign_all(fits, embedding, evaluator.frame, dataset.current_rows)
    if not segments_by_k:
        progress.raise_if_stopped()
        raise _too_alike_error(ks[0])

    progress.update(stage="Describing the segments")
    sample, map_variance = evaluator.project_sample()
    profiles = evaluator.profiles(segments_by_k)
    solutions = []
    for k, spread in evaluator.spreads(segments_by_k).items():
        solution, sample_columns = evaluator.evaluate(
            segmenters[k], segments_by_k[k], profiles[k], spread, fits[k].stability, fits[k].seconds
        )
        solutions.append(solution)
        sample = sample.assign(**sample_columns)

    elbow_k = find_elbow(solutions)
    empty_shares = [values.isna().mean() for _, values in evaluator.current_frame.items()]
    summary = SweepSummary(
        solutions=solutions,
        suggested_k=suggest_k(solutions, elbow_k),
        elbow_k=elbow_k,
        map_variance=map_variance,
        empty_share=np.mean(empty_shares),
    )
    members = pd.DataFrame(segments_by_k).add_prefix("segment_")
    return SweepResult(summary, SweepTables(members, sample), segmenters)


class _SweepFitter:
    """Fits the clusterer at each k, several at a time, and keeps the progress up to date."""

    def __init__(
        self,
        plan: SweepPlan,
        ks: list[int],
        embedding: Embedding,
        evaluator: SegmentationEvaluator,
        progress: Progress,
    ) -> None:
        self._plan = plan
        self._ks = ks
        self._progress = progress
        self._axis_columns = embedding.axis_columns()
        points = embedding.embed(rows_to_learn_from(evaluator.current_frame, plan.seed))
        # The real fit has the plan's seed, and each resample a seed of its own.
        self._points_by_seed = {plan.seed: points.astype(float)}
        for seed in range(plan.seed + 1, plan.seed + 1 + _RESAMPLES):
            size = min(len(points), _MAX_RESAMPLE_ROWS)
            self._points_by_seed[seed] = (
                np.random.default_rng(seed).choice(points, size).astype(float)
            )
        self._shared_by_seed = {seed: SharedWork() for seed in self._points_by_seed}
        sample = evaluator.frame.iloc[evaluator.sample_rows]
        self._sample_points = embedding.embed(sample).astype(float)
        self._preparation_seconds = progress.elapsed
        # Unlike `+= 1`, taking a counter's next number is safe on several threads.
        self._fit_counter = count(1)
        self._rules: dict[tuple[int, int], AssignmentRule] = {}
        self._seconds: dict[int, float] = {}

    def fit_all(self) -> dict[int, _Fit]:
        """Return the fit at each k that is finished before any stop request, the smallest first."""
        self._progress.update(stage=f"Trying {self._ks[0]} segments")
        # The real fit comes last, so that its time does not include loading libraries.
        seeds = sorted(self._points_by_seed, reverse=True)
        _run_in_threads([partial(self._fit, k, seed) for k in self._ks for seed in seeds])
        return {k: self._with_stability(k) for k in self._ks if self._is_finished(k)}

    def _is_finished(self, k: int) -> bool:
        return all((k, seed) in self._rules for seed in self._points_by_seed)

    def _with_stability(self, k: int) -> _Fit:
        """Compare the real fit at one k with the fits on resamples."""
        rules = [self._rules[k, seed] for seed in self._points_by_seed]
        segments, *resampled = (rule.assign(self._sample_points) for rule in rules)
        agreements = [adjusted_rand_score(segments, other) for other in resampled]
        return _Fit(rules[0], stability=float(np.mean(agreements)), seconds=self._seconds[k])

    def _fit(self, k: int, seed: int) -> None:
        """Fit the clusterer once, and keep its rule. A stop request leaves nothing."""
        with suppress(StoppedError):
            self._progress.raise_if_stopped()
            clusterer = self._plan.method.build(k, seed, self._plan.preset)
            shared = self._shared_by_seed[seed]
            # The time of a fit includes the work that it takes over from earlier ones.
            started = time.perf_counter() - shared.seconds
            clusterer.fit(
                self._points_by_seed[seed],
                columns=self._axis_columns,
                on_step=self._progress.raise_if_stopped,
                shared=shared,
            )
            if seed == self._plan.seed:
                self._seconds[k] = time.perf_counter() - started
            self._rules[k, seed] = clusterer.rule_
            self._count_finished_fit()

    def _count_finished_fit(self) -> None:
        """Estimate the time that is left from the fits so far."""
        finished = next(self._fit_counter)
        remaining = len(self._ks) * (1 + _RESAMPLES) - finished
        seconds_per_fit = (self._progress.elapsed - self._preparation_seconds) / finished
        fitting_seconds = seconds_per_fit * remaining * _LATER_FITS_FACTOR
        # The time that the preparation took stands in for assigning and describing the customers.
        self._progress.expect_remaining(fitting_seconds + self._preparation_seconds)
        if tried := sum(map(self._is_finished, self._ks)):
            self._progress.update(stage=f"Tried {tried} of {len(self._ks)} numbers of segments")


def _run_in_threads(tasks: list[Callable[[], None]]) -> None:
    """Run the tasks in order, each on one core. The first error cancels those not yet started."""
    threads = min(_MAX_THREADS, os.cpu_count() or 1)
    # OpenMP's limit belongs to a thread, so each of the pool's threads sets its own.
    with ThreadPoolExecutor(threads, initializer=threadpool_limits, initargs=(1,)) as pool:
        futures = [pool.submit(task) for task in tasks]
        try:
            for future in futures:
                # On Windows, a wait without a time limit would hold Ctrl+C back.
                while not future.done():
                    wait([future], timeout=0.1)
                future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _assign_all(
    fits: dict[int, _Fit], embedding: Embedding, frame: pd.DataFrame, current_rows: Array
) -> tuple[dict[int, Array], dict[int, Segmenter]]:
    """Return every row's segment at each k, and the segmenter that gives the same numbers.

    Segments are renumbered from the largest down. A k with an empty segment is left out.
    """
    chunks_by_k: dict[int, list[Array]] = {k: [] for k in fits}
    for chunk in row_chunks(frame):
        points = embedding.embed(chunk).astype(float)
        for k, fit in fits.items():
            chunks_by_k[k].append(fit.rule.assign(points).astype(np.int8))

    segments_by_k = {}
    segmenters = {}
    for k, fit in fits.items():
        clusters = np.concatenate(chunks_by_k[k])
        sizes = np.bincount(clusters[current_rows], minlength=k)
        if sizes.min() == 0:
            continue
        largest_first = np.argsort(-sizes, kind="stable")
        # Sorting a permutation inverts it, which gives each cluster's rank by size.
        segment_of_cluster = np.argsort(largest_first).astype(np.int8)
        segments_by_k[k] = segment_of_cluster[clusters]
        segmenters[k] = Segmenter.combine(embedding, fit.rule.take_clusters(largest_first))
    return segments_by_k, segmenters


def _feasible_ks(ks: Sequence[int], evaluator: SegmentationEvaluator) -> list[int]:
    """Drop each k above the sample's distinct points, or with under 10 customers a segment."""
    distinct_customers = len({point.tobytes() for point in evaluator.sample_points})
    max_k = min(distinct_customers, len(evaluator.current_frame) // _MIN_CUSTOMERS_PER_SEGMENT)
    if max_k < ks[0]:
        raise _too_alike_error(ks[0])
    return [k for k in ks if k <= max_k]


def _too_alike_error(k: int) -> InputError:
    return InputError(
        f"These customers are too few, or too much alike, for {k} segments. Segment at least "
        f"{_MIN_CUSTOMERS_PER_SEGMENT * k} customers, on columns in which they differ, or ask for "
        "fewer segments."
    )
