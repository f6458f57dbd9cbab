"""The evaluation protocol. Every model goes through `train`, and nothing else hands rows to a model.

1. Segments, the choice of columns, search, blend, calibration, threshold and drivers get the development rows only.
2. The fits from the search score the test rows, once.
3. The winning settings are fitted again over all labelled rows, fold by fold, to score customers.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from churnlab.data.dataset import Dataset
from churnlab.errors import StoppedError
from churnlab.evaluation.assessment import Assessment, Scored, assess
from churnlab.evaluation.calibration import Calibration
from churnlab.evaluation.splits import FOLDS, NO_FOLD, Split
from churnlab.models.balance import Balance
from churnlab.models.catalogue import BASELINE, LEARNERS
from churnlab.models.crossfit import Abandoned, CrossFitter
from churnlab.models.drivers import Driver, find_drivers
from churnlab.models.ensemble import Ensemble, FoldModel, Member
from churnlab.models.entry import ModelEntry
from churnlab.models.findings import Findings, find
from churnlab.models.inputs import Inputs, fold_segmenters, fold_selections, value_code
from churnlab.models.selection import Selection, SelectionRecipe
from churnlab.models.tuning import Blend, Failure, Limits, Trial, Tuner, blended
from churnlab.neural.architectures import CLUSTERS
from churnlab.progress import LearningCurve, Progress
from churnlab.record import Array, Record
from churnlab.search.optimizers import Optimizer
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.value.assumptions import ValueSource


class ModelReport(Record):
    """Everything about one model that pages show. `refitted` says whether step 3 was done."""

    key: str
    label: str
    members: tuple[Member, ...]
    assessment: Assessment
    drivers: tuple[Driver, ...]
    curve: LearningCurve | None
    seconds: float
    refitted: bool = False
    findings: Findings = Findings()


@dataclass(frozen=True)
class TrainedModel:
    """`predictions` has a row for each customer: the cross-fitted `probability`, and `test_probability` or NaN."""

    report: ModelReport
    ensemble: Ensemble
    predictions: pd.DataFrame


@dataclass(frozen=True)
class Training:
    """The model that was asked for comes first. The others were met on the way, and are kept for comparison."""

    models: tuple[TrainedModel, ...]
    trials: tuple[Trial, ...]
    failures: tuple[Failure, ...]
    selections: tuple[Selection, ...]


@dataclass(frozen=True)
class Plan:
    entry: ModelEntry
    optimizer: Optimizer
    seed: int = 0
    segments: SegmentRecipe | None = None
    selection: SelectionRecipe | None = None
    budget: float = math.inf
    trials: int | None = None
    balance: Balance | None = None
    read_orders: bool = True
    value: ValueSource | None = None
    tenure: str | None = None


class _Finalist(NamedTuple):
    key: str
    label: str
    blend: Blend
    seconds: float
    fitter: CrossFitter


def train(dataset: Dataset, split: Split, plan: Plan, progress: Progress) -> Training:
    # Folds run side by side, so each library keeps to one thread.
    with threadpool_limits(1):
        asked = _asked_inputs(dataset, split, plan, progress)
        inputs = _system_inputs(asked, dataset, split, plan, progress)
        progress.update(stage="Preparing the columns")
        fitter = _fitter(dataset, split, split.development, inputs, plan)
        tuner = Tuner(plan.entry, fitter, Limits(plan.budget - _overhead(fitter), plan.trials), progress)
        plain, baseline = fitter, None
        if inputs != asked or plan.balance:
            # The baseline shows what a system's own stages, and balancing, are worth. So it does without them.
            plain = _fitter(dataset, split, split.development, asked, replace(plan, balance=None))
        if BASELINE not in plan.entry.portfolio or plain is not fitter:
            baseline = _baseline(plain, progress)
        tuner.run(plan.optimizer)
        progress.update(stage="Testing", saving=True)
        progress.expect(_overhead(fitter) + (0 if progress.stop_requested else tuner.finishing_seconds))
        with ThreadPoolExecutor(2) as pool:
            # The baseline comes second. Who has pressed Stop should not wait for the other comparisons.
            finalists = _finalists(plan.entry, tuner, fitter, baseline)[: 2 if progress.stop_requested else None]
            main, *others = pool.map(lambda finalist: _judge(finalist, dataset, split), finalists)
        if baseline and not plan.entry.blends:
            fits, frame = (tuner.best[0][0], baseline.blend[0][0]), dataset.features[split.development]
            findings = find(*fits, fitter, plan.entry.clusters, frame, dataset.schema)
            main = replace(main, report=main.report.replace(findings=findings))
        progress.update(stage="Scoring every customer")
        models = (_refit(main, dataset, split, inputs, plan, progress), *others)
        return Training(models, tuple(tuner.trials), tuner.failures, inputs.selections)


def _asked_inputs(dataset: Dataset, split: Split, plan: Plan, progress: Progress) -> Inputs:
    inputs, rows = Inputs(tuple(column.name for column in dataset.schema.for_models)), split.development
    if math.isfinite(plan.budget):
        progress.expect(plan.budget - progress.elapsed)
    if plan.segments:
        found = fold_segmenters(dataset.features[rows], split.fold[rows], plan.segments, plan.seed, progress)
        inputs = replace(inputs, segmenters=found)
    return _chosen(inputs, plan.selection, dataset, split, plan, progress)


def _system_inputs(inputs: Inputs, dataset: Dataset, split: Split, plan: Plan, progress: Progress) -> Inputs:
    entry, rows, schema = plan.entry, split.development, dataset.schema
    inputs = _chosen(inputs, entry.selection, dataset, split, plan, progress)
    for method in entry.clusters:
        recipe = SegmentRecipe(method=method, k=CLUSTERS, columns=inputs.columns, preset=entry.cluster_preset)
        found = fold_segmenters(dataset.features[rows], split.fold[rows], recipe, plan.seed, progress)
        inputs = replace(inputs, clusters=(*inputs.clusters, found))
    if entry.tuned.reads_value:
        inputs = replace(inputs, value=value_code(schema, plan.value, plan.tenure if entry.past_value else None))
    return replace(inputs, orders=schema.order_names) if entry.tuned.reads_orders and plan.read_orders else inputs


def _chosen(
    inputs: Inputs, recipe: SelectionRecipe | None, dataset: Dataset, split: Split, plan: Plan, progress: Progress
) -> Inputs:
    if recipe is None:
        return inputs
    rows, seconds = split.development, plan.budget - progress.elapsed
    development = (dataset.features.loc[rows, list(inputs.columns)], dataset.labels[rows], split.fold[rows])
    return replace(inputs, selections=fold_selections(*development, recipe, plan.seed, seconds, progress))


def _fitter(dataset: Dataset, split: Split, rows: Array, inputs: Inputs, plan: Plan) -> CrossFitter:
    frame, labels = dataset.features[rows], dataset.labels[rows]
    return CrossFitter(frame, labels, split.fold[rows], inputs.features, plan.seed, plan.balance)


def _overhead(fitter: CrossFitter) -> float:
    """Seconds to set aside for bootstraps, scoring and storing, which grow with the table."""
    return 2.0 + 4e-7 * fitter.matrices[0].size


def _baseline(fitter: CrossFitter, progress: Progress) -> _Finalist:
    try:
        fit = fitter.validate(BASELINE, lambda seconds: progress.stop_requested, lambda curve: None)
    except Abandoned:
        raise StoppedError from None
    return _Finalist(BASELINE.learner, LEARNERS[BASELINE.learner].label, ((fit, 1.0),), fit.seconds, fitter)


def _finalists(entry: ModelEntry, tuner: Tuner, fitter: CrossFitter, baseline: _Finalist | None) -> list[_Finalist]:
    finalists = {
        entry.name: _Finalist(entry.name, entry.label, tuner.best, sum(t.seconds for t in tuner.trials), fitter)
    }
    if baseline:
        finalists.setdefault(baseline.key, baseline)
    for name, fit in tuner.best_by_learner.items():
        seconds = sum(trial.seconds for trial in tuner.trials if trial.candidate.learner == name)
        finalists.setdefault(name, _Finalist(name, LEARNERS[name].label, ((fit, 1.0),), seconds, fitter))
    return list(finalists.values())


def _judge(finalist: _Finalist, dataset: Dataset, split: Split) -> TrainedModel:
    key, label, blend, seconds, fitter = finalist
    members = tuple(Member(candidate=fit.candidate, steps=fit.steps, weight=weight) for fit, weight in blend)
    folds = tuple(FoldModel(fitter.features[k], tuple(fit.classifiers[k] for fit, _ in blend)) for k in range(FOLDS))
    ensemble = Ensemble(members, folds, Calibration.fit(fitter.labels, blended(blend)))
    # In-sample figures only show overfitting, for which a sample of a large file is enough.
    seen = np.flatnonzero(split.development)
    seen = np.union1d(seen[:: 1 + len(seen) // 10_000], [seen[fitter.labels.argmax()], seen[fitter.labels.argmin()]])
    training, test = (
        Scored(dataset.labels[rows], ensemble.predict(dataset.features.iloc[rows], fold))
        for rows, fold in ((seen, np.full(len(seen), NO_FOLD)), (np.flatnonzero(split.test), split.test_folds))
    )
    validation = Scored(fitter.labels, ensemble.calibration.apply(blended(blend)))
    report = ModelReport(
        key=key,
        label=label,
        members=members,
        assessment=assess(training, validation, test, split.customer[split.test]),
        drivers=find_drivers(blend, fitter, set(dataset.features)),
        curve=next((fit.curve for fit, _ in blend if fit.curve), None),
        seconds=seconds,
    )
    predictions = pd.DataFrame({"probability": np.nan, "test_probability": np.nan}, index=dataset.features.index)
    predictions.loc[split.test, "test_probability"] = test.probability
    predictions.loc[split.development, "probability"] = validation.probability
    rest = ~split.development
    predictions.loc[rest, "probability"] = ensemble.predict(dataset.features[rest], split.fold[rest])
    return TrainedModel(report, ensemble, predictions)


def _refit(
    model: TrainedModel, dataset: Dataset, split: Split, inputs: Inputs, plan: Plan, progress: Progress
) -> TrainedModel:
    """On a stop, or with no time left, the search's own fits stay. They too never saw the customers that they score."""

    def give_up(seconds: float) -> bool:
        return progress.stop_requested or progress.elapsed > plan.budget - 2.0

    if give_up(0):
        return model
    fitter = _fitter(dataset, split, split.labelled, inputs, plan)
    try:
        fits = [fitter.refit(member, give_up) for member in model.ensemble.members]
    except Abandoned:
        return model
    folds = tuple(FoldModel(fitter.features[k], tuple(fit[k] for fit in fits)) for k in range(FOLDS))
    ensemble = replace(model.ensemble, folds=folds)
    predictions = model.predictions.assign(probability=ensemble.predict(dataset.features, split.fold))
    return TrainedModel(model.report.replace(refitted=True), ensemble, predictions)
