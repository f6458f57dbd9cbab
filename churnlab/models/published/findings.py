"""What is particular to a system, for the Results page. All of it comes from the development rows."""

import time

import numpy as np
import pandas as pd

from churnlab.auc import roc_auc
from churnlab.data.schema import Schema
from churnlab.evaluation.splits import FOLDS
from churnlab.models.classifiers.network import NetworkClassifier
from churnlab.models.features.pipeline import ValueEncoder
from churnlab.models.published.refined_network import RefinedNetwork, WeightRefinement
from churnlab.models.published.routed_classifier import EXPERTS, RoutedClassifier
from churnlab.models.training.cross_validation import CandidateFit, CrossValidator
from churnlab.record import Array, Record, rounded_floats
from churnlab.segments.profiles import SegmentProfile, SegmentProfiler
from churnlab.segments.segmenter import Segmenter

_PROFILED_ROWS, _TIMED_ROWS = 20_000, 2000


class ClusterProfiles(Record):
    """The segments that one method found for the first fold."""

    method: str
    profiles: tuple[SegmentProfile, ...]


class QuadrantRoute(Record):
    """One quadrant, measured on rows that its model never saw. `baseline_auc` is plain logistic regression's there.

    The times are seconds on one core: to train the model for all folds, and to score a million customers.
    """

    model: str
    customers: int
    positives: int
    roc_auc: float | None
    baseline_auc: float | None
    training_seconds: float
    scoring_seconds: float


class SystemFindings(Record):
    """`refinements` has an entry for each fold, and `routes` for each quadrant. `orders` is how many were read."""

    clusters: tuple[ClusterProfiles, ...] = ()
    refinements: tuple[WeightRefinement, ...] = ()
    rebuilding_errors: tuple[float, ...] = ()
    routes: tuple[QuadrantRoute, ...] = ()
    value: ValueEncoder | None = None
    orders: int = 0


def find(
    fit: CandidateFit,
    baseline: CandidateFit,
    fitter: CrossValidator,
    methods: tuple[str, ...],
    frame: pd.DataFrame,
    schema: Schema,
) -> SystemFindings:
    """`frame` has the fitter's rows, and `methods` names those behind its clusters."""
    first, features = fit.classifiers[0], fitter.features[0]
    routed = [
        classifier for classifier in fit.classifiers if isinstance(classifier, RoutedClassifier)
    ]
    found = zip(methods, features.clusters, strict=True)
    return SystemFindings(
        clusters=[
            ClusterProfiles(method=name, profiles=_profiles(one, frame, fitter.labels, schema))
            for name, one in found
        ],
        refinements=[one.refinement_ for one in fit.classifiers if isinstance(one, RefinedNetwork)],
        rebuilding_errors=rounded_floats(first.rebuilding_errors_)
        if isinstance(first, NetworkClassifier)
        else (),
        routes=_routes(routed, fitter, fit.out_of_fold, baseline.out_of_fold) if routed else (),
        value=features.value,
        orders=len(features.orders.columns) if features.orders else 0,
    )


def _profiles(
    segmenter: Segmenter, frame: pd.DataFrame, labels: Array, schema: Schema
) -> tuple[SegmentProfile, ...]:
    rows = np.random.default_rng(0).permutation(len(frame))[:_PROFILED_ROWS]
    frame, columns = frame.iloc[rows], [schema.column(name) for name in segmenter.columns]
    segment = np.unique(segmenter.customer_memberships(frame).argmax(axis=1), return_inverse=True)[
        1
    ]
    return SegmentProfiler(frame, columns, labels[rows]).describe(segment, np.arange(len(rows)))


def _routes(
    folds: list[RoutedClassifier], fitter: CrossValidator, scores: Array, baseline: Array
) -> list[QuadrantRoute]:
    group = np.empty(len(fitter.labels), int)
    for k in range(FOLDS):
        group[fitter.fold == k] = folds[k].quadrants(fitter.folds[k].held_out)
    matrix, scoring = fitter.folds[0].learning.X, {}
    timed = matrix[np.arange(_TIMED_ROWS) % len(matrix), :-1]
    for name, expert in folds[0].experts().items():
        started = time.perf_counter()
        expert.decision_function(timed)
        scoring[name] = (time.perf_counter() - started) * 1e6 / _TIMED_ROWS

    def auc(rows: Array, probability: Array) -> float | None:
        return (
            roc_auc(fitter.labels[rows], probability[rows])
            if len(set(fitter.labels[rows])) == 2
            else None
        )

    return [
        QuadrantRoute(
            model=name,
            customers=(group == q).sum(),
            positives=fitter.labels[group == q].sum(),
            roc_auc=auc(group == q, scores),
            baseline_auc=auc(group == q, baseline),
            training_seconds=sum(fold.seconds_[name] for fold in folds),
            scoring_seconds=scoring[name],
        )
        for q, name in enumerate(EXPERTS)
    ]
