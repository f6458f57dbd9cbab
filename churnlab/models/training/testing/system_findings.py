"""Measure what a published system's own stages did. All of it comes from the development rows."""

import time

import numpy as np

from churnlab.auc import roc_auc
from churnlab.data.dataset import Dataset
from churnlab.models.classifiers.network import NetworkClassifier
from churnlab.models.entry import ModelEntry
from churnlab.models.published.findings import ClusterProfiles, QuadrantRoute, SystemFindings
from churnlab.models.published.refined_network import RefinedNetwork
from churnlab.models.published.routed_classifier import QUADRANT_EXPERTS, RoutedClassifier
from churnlab.models.training.cross_validation import CandidateFit, CrossValidator
from churnlab.record import Array, rounded_floats
from churnlab.segments.profiles import SegmentProfile, SegmentProfiler
from churnlab.segments.segmenter import Segmenter

_MAX_PROFILED_ROWS = 20_000
_TIMED_ROWS = 2000


def measure_system(
    fit: CandidateFit,
    baseline: CandidateFit,
    validator: CrossValidator,
    entry: ModelEntry,
    dataset: Dataset,
) -> SystemFindings:
    """Return the findings about a model's winning fit. Those of an ordinary model are empty.

    Parameters
    ----------
    fit, baseline
        The winning fit, and plain logistic regression on the same validation rows.
    validator
        The cross-validator that made `fit`. It must still hold its rows.
    entry, dataset
        The model, and the dataset that it was trained on.
    """
    pipeline = validator.pipelines[0]
    clusters = [
        ClusterProfiles(method=method, profiles=_profile_segments(segmenter, validator, dataset))
        for method, segmenter in zip(entry.segment_methods, pipeline.clusters, strict=True)
    ]
    refined = [model for model in fit.classifiers if isinstance(model, RefinedNetwork)]
    routed = [model for model in fit.classifiers if isinstance(model, RoutedClassifier)]
    first = fit.classifiers[0]
    errors = first.reconstruction_errors_ if isinstance(first, NetworkClassifier) else []
    return SystemFindings(
        clusters=clusters,
        refinements=[network.refinement_ for network in refined],
        rebuilding_errors=rounded_floats(errors),
        routes=_measure_routes(routed, validator, fit, baseline) if routed else (),
        value=pipeline.value,
        orders=len(pipeline.orders.columns) if pipeline.orders else 0,
    )


def _profile_segments(
    segmenter: Segmenter, validator: CrossValidator, dataset: Dataset
) -> tuple[SegmentProfile, ...]:
    """Describe the segments that a sample of the validation rows falls into."""
    sample = np.random.default_rng(0).permutation(len(validator.rows))[:_MAX_PROFILED_ROWS]
    frame = dataset.features.iloc[validator.rows[sample]]
    columns = [dataset.schema.column(name) for name in segmenter.columns]
    nearest = segmenter.customer_memberships(frame).argmax(axis=1)
    # The segments are numbered anew, as one may have no row of the sample.
    segment = np.unique(nearest, return_inverse=True)[1]
    profiler = SegmentProfiler(frame, columns, validator.labels[sample], [segment])
    return profiler.describe(segment, np.arange(len(sample)))


def _measure_routes(
    routed_by_fold: list[RoutedClassifier],
    validator: CrossValidator,
    fit: CandidateFit,
    baseline: CandidateFit,
) -> list[QuadrantRoute]:
    """Return the figures of each quadrant, on validation rows that were routed out of fold."""
    quadrant = np.empty(len(validator.labels), int)
    for fold_number, routed in enumerate(routed_by_fold):
        X = validator.fold_rows()[fold_number].validation_X
        quadrant[validator.fold == fold_number] = routed.quadrants(X)
    scoring_seconds = _time_experts(routed_by_fold[0], validator.fold_rows()[0].training.X)

    routes = []
    for index, expert in enumerate(QUADRANT_EXPERTS):
        in_quadrant = quadrant == index
        labels = validator.labels[in_quadrant]
        route = QuadrantRoute(
            model=expert,
            customers=len(labels),
            positives=labels.sum(),
            roc_auc=_auc_if_defined(labels, fit.out_of_fold[in_quadrant]),
            baseline_auc=_auc_if_defined(labels, baseline.out_of_fold[in_quadrant]),
            training_seconds=sum(routed.training_seconds_[expert] for routed in routed_by_fold),
            scoring_seconds=scoring_seconds[expert],
        )
        routes.append(route)
    return routes


def _time_experts(routed: RoutedClassifier, matrix: Array) -> dict[str, float]:
    """Return the seconds that each expert would take to score a million rows."""
    # The last column is the value, which the experts do not read.
    timed_rows = matrix[np.arange(_TIMED_ROWS) % len(matrix), :-1]
    seconds = {}
    for name, expert in routed.experts().items():
        started = time.perf_counter()
        expert.decision_function(timed_rows)
        seconds[name] = (time.perf_counter() - started) * 1e6 / _TIMED_ROWS
    return seconds


def _auc_if_defined(labels: Array, probability: Array) -> float | None:
    return roc_auc(labels, probability) if len(set(labels)) == 2 else None
