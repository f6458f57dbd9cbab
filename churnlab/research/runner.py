"""Measure one cell of an experiment on a dataset."""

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
from churnlab.evaluation.metrics import best_threshold, compute_metrics
from churnlab.evaluation.splits import Split, require_usable_split
from churnlab.models.features.value_encoder import make_value_encoder
from churnlab.models.training import protocol
from churnlab.models.training.plan import TrainPlan
from churnlab.progress import Progress
from churnlab.record import Array, rounded_floats
from churnlab.research.cells import (
    ClusteringCell,
    Curve,
    ExperimentCell,
    Measurement,
    PredictionCell,
)
from churnlab.research.metrics import (
    PAPERS_THRESHOLD,
    Thresholds,
    at_validation_threshold,
    bootstrap_scores,
    prediction_scores,
    realised_profits,
)
from churnlab.research.samples import CellSample, draw_sample
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.search.space import Settings
from churnlab.segments.evaluator import SegmentationEvaluator
from churnlab.segments.segmenter import SegmentRecipe, fit_segmenter
from churnlab.value.assumptions import AmountSource

_SCORE_DECIMALS = 5
_CURVE_DECIMALS = 4
# Most cells belong to contrasts, which need no more than these.
_CONTRAST_METRICS = (
    "roc_auc",
    "log_loss",
    "profit",
    "accuracy",
    "balanced_accuracy",
    at_validation_threshold("f1"),
)
_VALIDATION_METRICS = ("roc_auc", "accuracy", "log_loss")


@dataclass(frozen=True)
class ExperimentData:
    """The dataset that an experiment runs on, with what its customers are worth.

    Attributes
    ----------
    dataset : Dataset
        The customers.
    value : AmountSource or None
        Where each customer's value comes from. Without it, the cvlv paper's stand-in is used.
    tenure : str or None
        The column that says how long each has been a customer.
    """

    dataset: Dataset
    value: AmountSource | None = None
    tenure: str | None = None


def measure_cell(cell: ExperimentCell, data: ExperimentData, progress: Progress) -> Measurement:
    """Train and test a cell's model, or fit and measure its segments.

    Parameters
    ----------
    cell : PredictionCell or ClusteringCell
        What to measure.
    data : ExperimentData
        The whole dataset, from which the cell draws its rows.
    progress : Progress
        This cell's own, as its elapsed time becomes the cell's. A stop request raises StoppedError.

    Returns
    -------
    Measurement
        A cell that the rows cannot support only gets a `failure`, so that the experiment goes on.
    """
    try:
        if isinstance(cell, ClusteringCell):
            measurement = _measure_clustering(cell, data.dataset, progress)
        else:
            measurement = _measure_prediction(cell, data, progress)
    except (InputError, ArithmeticError, ValueError) as error:
        measurement = Measurement(failure=first_line_of(error))
    return measurement.replace(seconds=round(progress.elapsed, 1))


def _measure_prediction(
    cell: PredictionCell, data: ExperimentData, progress: Progress
) -> Measurement:
    sample = draw_sample(data.dataset, cell.holdout)
    splits = [
        require_usable_split(sample.split(cell.holdout, held), sample.labels)
        for held in cell.holdout.test_parts
    ]
    results = [_train_and_test(cell, sample, split, data, progress) for split in splits]
    first_result = results[0]

    # The test rows of all the splits are pooled.
    test_rows = np.concatenate([np.flatnonzero(split.test) for split in splits])
    probabilities = np.concatenate([result.test.probability for result in results])
    test = ScoredRows(sample.labels[test_rows], probabilities)
    profits = _test_profits(test, sample.dataset.features.iloc[test_rows], data)
    thresholds = _thresholds(cell, results)
    scores = _rounded(prediction_scores(test, profits, thresholds))
    measurement = Measurement(
        learned=splits[0].development.sum(),
        tested=len(test_rows),
        candidates=first_result.candidates,
    )
    is_part_of_a_contrast = cell.holdout.development
    if is_part_of_a_contrast:
        return measurement.replace(scores={name: scores[name] for name in _CONTRAST_METRICS})

    test_customers = sample.customer_numbers[test_rows]
    resampled_scores = bootstrap_scores(test, profits, thresholds, test_customers)
    measurement = measurement.replace(
        scores=scores,
        intervals={
            name: rounded_floats(percentile_interval(values), _SCORE_DECIMALS)
            for name, values in resampled_scores.items()
        },
        validation=_validation_scores(first_result.validation),
        threshold=_validation_threshold(first_result),
        settings=_tuned_settings(cell, first_result),
    )
    if not cell.curves:
        return measurement
    return measurement.replace(
        learning=first_result.best_fit.curve,
        roc=_stored_curve(curves.roc(test)),
        precision_recall=_stored_curve(curves.precision_recall(test)),
    )


def _train_and_test(
    cell: PredictionCell, sample: CellSample, split: Split, data: ExperimentData, progress: Progress
) -> protocol.ExperimentResult:
    """Put the cell's model through the training protocol, on one split."""
    entry = cell.entry
    optimizer = OPTIMIZERS[entry.optimizer]
    if cell.printed:
        optimizer = optimizer.with_parameters(published=True)
    plan = TrainPlan(
        entry,
        optimizer,
        cell.seed,
        trials=cell.trials,
        balance="weights" if cell.class_weights else None,
        value=data.value,
        tenure=data.tenure,
    )

    # Finding segments and selecting columns is slow, so cells with the same inputs share them.
    extra_inputs = (
        entry.uses_target_encoding,
        entry.uses_past_value,
        entry.learner.reads_value,
        entry.learner.reads_orders,
    )
    segments = (cell.clusters, cell.segment_preset)
    key = ("inputs", segments, cell.selection, cell.seed, extra_inputs, split.fold.tobytes())
    dataset = sample.dataset
    inputs = dataset.memo(key, lambda: protocol.prepare_inputs(dataset, split, plan, progress))
    return protocol.train_for_experiment(dataset, split, inputs, plan, progress)


def _thresholds(cell: PredictionCell, results: list[protocol.ExperimentResult]) -> Thresholds:
    """Return the thresholds for the pooled test rows. Validation rows alone decide them."""
    papers_threshold = PAPERS_THRESHOLD
    if cell.class_weights:
        # Training shifts a weighted model's output back to the file's rate. What was 50% before
        # that shift is the base rate after it.
        papers_threshold = float(results[0].validation.labels.mean())
    by_row = [np.full(len(result.test.labels), _validation_threshold(result)) for result in results]
    return Thresholds(papers_threshold, np.concatenate(by_row))


def _validation_threshold(result: protocol.ExperimentResult) -> float:
    return best_threshold(result.validation.labels, result.validation.probability)


def _test_profits(test: ScoredRows, features: pd.DataFrame, data: ExperimentData) -> Array:
    """Return what following the model would have earned from each of the test rows."""
    schema = data.dataset.schema
    customer_values = make_value_encoder(schema, data.value, None).transform(features)[:, 0]
    outcome_is_loss = schema.required_outcome().kind == "loss"
    return realised_profits(test, customer_values, outcome_is_loss)


def _validation_scores(validation: ScoredRows) -> dict[str, float]:
    scores = compute_metrics(validation.labels, validation.probability, PAPERS_THRESHOLD)
    return _rounded({name: scores[name] for name in _VALIDATION_METRICS})


def _tuned_settings(cell: PredictionCell, result: protocol.ExperimentResult) -> Settings:
    """Return the best candidate's value in each tuned range. A blend has no one set of those."""
    entry = cell.entry
    if entry.is_blend:
        return {}
    best_settings = result.best_fit.candidate.settings
    return {axis.name: best_settings[axis.name] for axis in entry.learner.space}


def _measure_clustering(cell: ClusteringCell, dataset: Dataset, progress: Progress) -> Measurement:
    sample = draw_sample(dataset, cell.holdout, for_segments=True)
    split = sample.split(cell.holdout, cell.holdout.held)
    training_rows = subsample_rows(np.flatnonzero(split.development), cell.rows, cell.seed)
    measured_rows = np.flatnonzero(split.test if cell.holdout.held else split.labelled)

    # An evaluator holds a large matrix of distances, so only one is cached. It is built again
    # whenever the memo's last argument, the holdout, changes.
    columns = dataset.schema.segment_features
    evaluator = dataset.memo(
        "segmentation evaluator",
        lambda: SegmentationEvaluator(sample.dataset.take(measured_rows), columns),
        cell.holdout,
    )
    column_names = [column.name for column in columns]
    recipe = SegmentRecipe(method=cell.method, k=cell.k, columns=column_names, preset=cell.preset)
    parameters: dict[str, object] = dict(cell.settings)
    if cell.optimizer:
        parameters["optimizer"] = OPTIMIZERS[cell.optimizer]

    with threadpool_limits(1):
        frame = sample.dataset.features.iloc[training_rows]
        segmenter = fit_segmenter(frame, recipe, cell.seed, progress.raise_if_stopped, **parameters)
        segments = segmenter.customer_memberships(evaluator.frame).argmax(axis=1)
        silhouette = evaluator.silhouettes(segments).mean()
        indices = {"silhouette": silhouette, **evaluator.indices(segments)}
    return Measurement(
        scores=_rounded({name: value for name, value in indices.items() if value is not None}),
        learned=len(training_rows),
        tested=len(evaluator.sample_rows),
    )


def _rounded(scores: dict[str, float]) -> dict[str, float]:
    return {name: round(float(value), _SCORE_DECIMALS) for name, value in scores.items()}


def _stored_curve(points: pd.DataFrame) -> Curve:
    return Curve(
        x=rounded_floats(points["x"], _CURVE_DECIMALS),
        y=rounded_floats(points["y"], _CURVE_DECIMALS),
    )
