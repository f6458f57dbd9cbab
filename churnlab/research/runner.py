"""Carry out one cell on a dataset."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from churnlab.data.dataset import Dataset
from churnlab.data.sampling import subsample_rows
from churnlab.errors import InputError, first_line_of
from churnlab.evaluation import curves
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.intervals import percentile_interval
from churnlab.evaluation.metrics import compute_metrics
from churnlab.evaluation.splits import Split, require_usable_split
from churnlab.models.training import protocol
from churnlab.models.training.inputs import make_value_encoder
from churnlab.progress import Progress
from churnlab.record import Array, rounded_floats
from churnlab.research import metrics
from churnlab.research.cells import (
    ClusteringCell,
    Curve,
    ExperimentCell,
    Measurement,
    PredictionCell,
)
from churnlab.research.samples import Sample, sample_of
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.search.space import SearchSpace
from churnlab.segments.evaluator import SegmentationEvaluator
from churnlab.segments.segmenter import SegmentRecipe, fit_segmenter
from churnlab.value.assumptions import AmountSource

_DIGITS = 5
# Contrasts make most of the cells, and need no more than these.
_OF_A_CONTRAST = ("roc_auc", "log_loss", "profit")


@dataclass(frozen=True)
class ExperimentData:
    """A dataset, with what its customers are worth."""

    dataset: Dataset
    value: AmountSource | None = None
    tenure: str | None = None


def measure_cell(cell: ExperimentCell, subject: ExperimentData, progress: Progress) -> Measurement:
    """A cell that these rows cannot support fails by itself, so that the experiment goes on."""
    try:
        if isinstance(cell, ClusteringCell):
            found = _cluster(cell, subject.dataset, progress)
        else:
            found = _predict(cell, subject, progress)
    except (InputError, ArithmeticError, ValueError) as error:
        found = Measurement(failure=first_line_of(error))
    return found.replace(seconds=round(progress.elapsed, 1))


def _predict(cell: PredictionCell, subject: ExperimentData, progress: Progress) -> Measurement:
    sample, schema = sample_of(subject.dataset, cell.holdout), subject.dataset.schema
    splits = [
        require_usable_split(sample.split(cell.holdout, held), sample.labels)
        for held in cell.holdout.tests
    ]
    examined = [_examine(cell, sample, split, subject, progress) for split in splits]
    rows = np.concatenate([np.flatnonzero(split.test) for split in splits])
    test = ScoredRows(
        sample.labels[rows], np.concatenate([one.test.probability for one in examined])
    )
    value = make_value_encoder(schema, subject.value, None).transform(
        sample.dataset.features.iloc[rows]
    )[:, 0]
    profit = metrics.profits(test, value, schema.required_outcome().kind == "loss")
    scores, first = _rounded(metrics.scores(test, profit)), examined[0]
    counts = {
        "learned": splits[0].development.sum(),
        "tested": len(rows),
        "candidates": first.candidates,
    }
    if cell.holdout.development:
        return Measurement(scores={name: scores[name] for name in _OF_A_CONTRAST}, **counts)
    draws = metrics.draws(test, profit, sample.customer[rows])
    validation = _rounded(
        compute_metrics(first.validation.labels, first.validation.probability, metrics.THRESHOLD)
    )
    found = Measurement(
        scores=scores,
        intervals={
            name: rounded_floats(percentile_interval(values), _DIGITS)
            for name, values in draws.items()
        },
        validation={name: validation[name] for name in ("roc_auc", "accuracy", "log_loss")},
        settings={axis.name: first.best_fit.candidate.settings[axis.name] for axis in _tuned(cell)},
        **counts,
    )
    if not cell.curves:
        return found
    roc, precision_recall = (
        _curve(points(test)) for points in (curves.roc, curves.precision_recall)
    )
    return found.replace(learning=first.best_fit.curve, roc=roc, precision_recall=precision_recall)


def _examine(
    cell: PredictionCell, sample: Sample, split: Split, subject: ExperimentData, progress: Progress
) -> protocol.ExperimentResult:
    entry, dataset = cell.entry, sample.dataset
    optimizer = OPTIMIZERS[entry.optimizer].with_parameters(
        **{"published": True} if cell.printed else {}
    )
    plan = protocol.TrainPlan(
        entry, optimizer, cell.seed, trials=cell.trials, value=subject.value, tenure=subject.tenure
    )
    reads = (
        entry.uses_target_encoding,
        entry.uses_past_value,
        entry.learner.reads_value,
        entry.learner.reads_orders,
    )
    key = ("inputs", cell.clusters, cell.selection, cell.seed, reads, split.fold.tobytes())
    inputs = dataset.memo(key, lambda: protocol.prepare_inputs(dataset, split, plan, progress))
    return protocol.train_for_experiment(dataset, split, inputs, plan, progress)


def _tuned(cell: PredictionCell) -> SearchSpace:
    """A blend has no one set of settings."""
    return () if cell.entry.is_blend else cell.entry.learner.space


def _cluster(cell: ClusteringCell, dataset: Dataset, progress: Progress) -> Measurement:
    sample, columns = (
        sample_of(dataset, cell.holdout, for_segments=True),
        dataset.schema.segment_features,
    )
    split = sample.split(cell.holdout, cell.holdout.held)
    learning = subsample_rows(np.flatnonzero(split.development), cell.rows, cell.seed)
    tested = np.flatnonzero(split.test if cell.holdout.held else split.labelled)
    yardstick = dataset.memo(
        "yardstick",
        lambda: SegmentationEvaluator(sample.dataset.take(tested), columns),
        cell.holdout,
    )
    recipe = SegmentRecipe(
        method=cell.method, k=cell.k, columns=[column.name for column in columns]
    )
    changes = cell.settings | ({"optimizer": OPTIMIZERS[cell.optimizer]} if cell.optimizer else {})
    with threadpool_limits(1):
        frame = sample.dataset.features.iloc[learning]
        segmenter = fit_segmenter(frame, recipe, cell.seed, progress.raise_if_stopped, **changes)
        segment: Array = segmenter.customer_memberships(yardstick.frame).argmax(axis=1)
        found = {"silhouette": yardstick.silhouettes(segment).mean(), **yardstick.indices(segment)}
    scores = _rounded({name: value for name, value in found.items() if value is not None})
    return Measurement(scores=scores, learned=len(learning), tested=len(yardstick.shown))


def _rounded(scores: dict[str, float]) -> dict[str, float]:
    return {name: round(float(value), _DIGITS) for name, value in scores.items()}


def _curve(points: pd.DataFrame) -> Curve:
    return Curve(x=rounded_floats(points["x"], 4), y=rounded_floats(points["y"], 4))
