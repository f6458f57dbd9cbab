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
from churnlab.segments.embedding import Embedding
from churnlab.segments.evaluator import SegmentationEvaluator
from churnlab.segments.segmenter import FIT_ROWS, Segmenter, pieces
from churnlab.segments.solutions import SweepResult, SweepSummary, SweepTables, elbow, suggest_k

_RESAMPLES, _RESAMPLE_ROWS = 3, 10_000
# Each fit holds its own copy of the rows.
_MOST_THREADS = 4


@dataclass(frozen=True)
class SweepPlan:
    method: SegmentMethod
    columns: Sequence[Column]
    ks: Sequence[int]
    seed: int = 0
    preset: Preset = "quick"


class _Fit(NamedTuple):
    rule: AssignmentRule
    stability: float
    seconds: float


def run_sweep(dataset: Dataset, plan: SweepPlan, progress: Progress) -> SweepResult:
    """A stop request keeps the values of k that are finished.

    Segments are found among the customers as they are now. Rows of their past are then placed in those segments.
    """
    progress.update(stage="Preparing the columns")
    yardstick = SegmentationEvaluator(dataset, plan.columns)
    ks = _possible(plan.ks, yardstick)
    embedding = (
        Embedding.fit(yardstick.now, by_spelling=True)
        if plan.method.reads_spelling
        else yardstick.common
    )
    fits = _fit_all(ks, plan, embedding, yardstick, progress)
    progress.update(stage="Placing every customer", saving=True)
    members, segmenters = _place(fits, embedding, yardstick.frame, dataset.current_rows)
    if not members:
        progress.raise_if_stopped()
        raise _too_alike(ks[0])
    progress.update(stage="Describing the segments")
    (sample, map_variance), solutions = yardstick.map(), []
    for k, spread in yardstick.spreads(members).items():
        solution, columns = yardstick.measure(
            segmenters[k], members[k], spread, fits[k].stability, fits[k].seconds
        )
        solutions.append(solution)
        sample = sample.assign(**columns)
    elbow_k = elbow(solutions)
    summary = SweepSummary(
        solutions=solutions,
        suggested_k=suggest_k(solutions, elbow_k),
        elbow_k=elbow_k,
        map_variance=map_variance,
        empty_share=np.mean([values.isna().mean() for _, values in yardstick.now.items()]),
    )
    return SweepResult(
        summary, SweepTables(pd.DataFrame(members).add_prefix("segment_"), sample), segmenters
    )


def _fit_all(
    ks: list[int],
    plan: SweepPlan,
    embedding: Embedding,
    yardstick: SegmentationEvaluator,
    progress: Progress,
) -> dict[int, _Fit]:
    rows = np.random.default_rng(plan.seed).permutation(len(yardstick.now))[:FIT_ROWS]
    points = embedding.embed(yardstick.now.iloc[rows]).astype(float)
    shown, fits, started = (
        embedding.embed(yardstick.frame.iloc[yardstick.shown]),
        {},
        progress.elapsed,
    )
    finished, total = count(1), len(ks) * (1 + _RESAMPLES)

    def fit(k: int, seed: int, points: Array) -> AssignmentRule:
        progress.raise_if_stopped()
        clusterer = plan.method.build(k, seed, plan.preset)
        clusterer.fit(points, columns=embedding.axis_columns(), on_step=progress.raise_if_stopped)
        done = next(finished)
        progress.expect_remaining(
            (progress.elapsed - started) / done * (total - done) * 1.3 + started
        )
        return clusterer.rule_

    def try_k(k: int) -> None:
        with suppress(StoppedError):
            fits[k] = _fit_and_refit(partial(fit, k), plan.seed, points, shown)
            progress.update(stage=f"Tried {len(fits)} of {len(ks)} numbers of segments")

    progress.update(stage=f"Trying {ks[0]} segments")
    threads = min(_MOST_THREADS, os.cpu_count() or 1)
    # OpenMP's limit belongs to a thread, so each of the pool's sets its own.
    with (
        threadpool_limits(1),
        ThreadPoolExecutor(threads, initializer=threadpool_limits, initargs=(1,)) as pool,
    ):
        tries = [pool.submit(try_k, k) for k in ks]
        try:
            for one in tries:
                # On Windows, a wait without a time limit would hold Ctrl+C back.
                while not one.done():
                    wait([one], timeout=0.1)
                one.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    return dict(sorted(fits.items()))


def _fit_and_refit(
    fit: Callable[[int, Array], AssignmentRule], own_seed: int, points: Array, shown: Array
) -> _Fit:
    """Stability is the mean adjusted Rand index against fits on bootstrap resamples, each with another seed."""
    others = []
    for seed in range(own_seed + 1, own_seed + 1 + _RESAMPLES):
        resample = np.random.default_rng(seed).choice(points, min(len(points), _RESAMPLE_ROWS))
        others.append(fit(seed, resample).assign(shown))
    # Last, so that its time does not include loading libraries.
    started = time.perf_counter()
    rule = fit(own_seed, points)
    seconds, segment = time.perf_counter() - started, rule.assign(shown)
    return _Fit(
        rule, float(np.mean([adjusted_rand_score(segment, other) for other in others])), seconds
    )


def _place(
    fits: dict[int, _Fit], embedding: Embedding, frame: pd.DataFrame, current: Array
) -> tuple[dict[int, Array], dict[int, Segmenter]]:
    """Every row's segment at each k, numbered from the largest down. A k with an empty segment is left out."""
    placed: dict[int, list[Array]] = {k: [] for k in fits}
    for piece in pieces(frame):
        points = embedding.embed(piece).astype(float)
        for k, fit in fits.items():
            placed[k].append(fit.rule.assign(points).astype(np.int8))
    members, segmenters = {}, {}
    for k, fit in fits.items():
        segment = np.concatenate(placed[k])
        if (sizes := np.bincount(segment[current], minlength=k)).all():
            order = np.argsort(-sizes, kind="stable")
            members[k] = np.argsort(order).astype(np.int8)[segment]
            segmenters[k] = Segmenter.of(embedding, fit.rule.take(order))
    return members, segmenters


def _possible(ks: Sequence[int], yardstick: SegmentationEvaluator) -> list[int]:
    most = min(len(np.unique(yardstick.points, axis=0)), len(yardstick.now) // 10)
    if most < ks[0]:
        raise _too_alike(ks[0])
    return [k for k in ks if k <= most]


def _too_alike(k: int) -> InputError:
    return InputError(
        f"These customers are too few, or too much alike, for {k} segments. Segment at least {10 * k} "
        "customers, on columns in which they differ, or ask for fewer segments."
    )
