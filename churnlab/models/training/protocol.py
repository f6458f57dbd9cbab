"""The evaluation protocol. Every model goes through `train` or `examine`, and nothing else hands rows to a model.

1. Segments, the choice of columns, search, blend, calibration, threshold and drivers get the development rows only.
2. The fits from the search score the test rows, once.
3. The winning settings are fitted again over all labelled rows, fold by fold, to score customers.
4. For snapshots, a hazard model adds the months after the window. It has no say in any test figure.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from churnlab.data.dataset import Dataset
from churnlab.errors import StoppedError
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.splits import Split
from churnlab.models.catalogue import BASELINE_CANDIDATE, LEARNERS
from churnlab.models.classifiers.balancing import BalancingMethod
from churnlab.models.entry import ModelEntry
from churnlab.models.features.selection import ColumnSelection, SelectionRecipe
from churnlab.models.published.findings import find
from churnlab.models.report import Finalist, TrainedModel, calibrated, judge
from churnlab.models.survival.carry_over import CarryOver
from churnlab.models.survival.hazard import HazardModel
from churnlab.models.training.cluster.connection import DaskCluster
from churnlab.models.training.cross_validation import CandidateFit, CrossValidator, blended
from churnlab.models.training.folds import Abandoned, RowPool
from churnlab.models.training.inputs import (
    FoldInputs,
    fold_segmenters,
    fold_selections,
    make_value_encoder,
)
from churnlab.models.training.refit import refit
from churnlab.models.training.time_budget import GRACE, FinishingCosts
from churnlab.models.training.tuning.trials import FailedTrial, Limits, Trial, Tuner
from churnlab.neural.architectures import NETWORK_CLUSTERS
from churnlab.progress import Progress
from churnlab.record import Array
from churnlab.search.optimizers import Optimizer
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.value.assumptions import AmountSource
from churnlab.window import Window


@dataclass(frozen=True)
class TrainingResult:
    """The model that was asked for comes first. The others were met on the way, and are kept for comparison."""

    models: tuple[TrainedModel, ...]
    trials: tuple[Trial, ...]
    failures: tuple[FailedTrial, ...]
    selections: tuple[ColumnSelection, ...]
    hazard: HazardModel | None


@dataclass(frozen=True)
class ExperimentResult:
    """`best` is the fit that weighs most, out of so many `candidates`."""

    validation: ScoredRows
    test: ScoredRows
    best_fit: CandidateFit
    candidates: int


@dataclass(frozen=True)
class TrainPlan:
    entry: ModelEntry
    optimizer: Optimizer
    seed: int = 0
    segments: SegmentRecipe | None = None
    selection: SelectionRecipe | None = None
    budget: float = math.inf
    trials: int | None = None
    balance: BalancingMethod | None = None
    read_orders: bool = True
    value: AmountSource | None = None
    tenure: str | None = None
    cluster: DaskCluster | None = None


def train(dataset: Dataset, split: Split, plan: TrainPlan, progress: Progress) -> TrainingResult:
    # Folds run side by side, so each library keeps to one thread.
    with threadpool_limits(1):
        asked = _asked_inputs(dataset, split, plan, progress)
        hazard = _hazard_model(dataset, progress)
        inputs = _system_inputs(asked, dataset, split, plan, progress)
        progress.update(stage="Preparing the columns")
        development, entry = _source(dataset, split, split.development), plan.entry
        fitter = plain = CrossValidator(
            development, inputs.fit_pipeline, plan.seed, plan.balance, plan.cluster
        )
        baseline, altered = None, inputs != asked or plan.balance
        if entry.name != BASELINE_CANDIDATE.learner and (
            altered or BASELINE_CANDIDATE not in entry.portfolio
        ):
            # The baseline shows what a system's own stages, and balancing, are worth. So it does without them.
            plain = (
                CrossValidator(development, asked.fit_pipeline, plan.seed) if altered else fitter
            )
            baseline = _baseline(plain, progress)
        finishing = FinishingCosts.of(fitter, split)
        deadline = plan.budget - (finishing.testing([baseline.blend[0][0]]) if baseline else 0)
        tuner = Tuner(entry, fitter, Limits(deadline, plan.trials), finishing, progress)
        tuner.run(plan.optimizer)
        fitter.leave_cluster()
        progress.update(stage="Testing", saving=True)
        progress.expect_remaining(tuner.finishing_seconds)
        # The baseline comes second. Who has pressed Stop should not wait for the other comparisons.
        finalists = _finalists(entry, tuner, baseline)[: 2 if progress.stop_requested else None]
        main, *others = _tested(finalists, fitter, plain, dataset, split)
        if baseline and not entry.is_blend:
            fits, frame = (
                (tuner.best[0][0], baseline.blend[0][0]),
                dataset.features.iloc[fitter.rows],
            )
            findings = find(*fits, fitter, entry.segment_methods, frame, dataset.schema)
            main = replace(main, report=main.report.replace(findings=findings))
        fitter.forget_rows()
        labelled = _source(dataset, split, split.labelled)
        models = [main, *others]
        if finishing.refits_all:
            progress.update(stage="Learning from the latest window too")
            models = _all_refitted(models, labelled, inputs, fitter, asked, plain)
        # The estimate may include loading TensorFlow, so the refit is tried unless it is hopeless.
        elif progress.elapsed + finishing.refitting(tuner.best) / 2 < plan.budget * GRACE:
            last = plan.budget * GRACE - finishing.rescoring(tuner.best)
            models[0] = _refitted(main, labelled, inputs, fitter, last, progress)
        if hazard:
            models = [_with_carry_over(model, hazard, dataset) for model in models]
        return TrainingResult(
            tuple(models), tuple(tuner.trials), tuner.failures, inputs.selections, hazard
        )


def prepare_inputs(
    dataset: Dataset, split: Split, plan: TrainPlan, progress: Progress
) -> FoldInputs:
    """The columns and segments for `examine`. They take long to find, and several searches can share them."""
    with threadpool_limits(1):
        return _system_inputs(
            _asked_inputs(dataset, split, plan, progress), dataset, split, plan, progress
        )


def train_for_experiment(
    dataset: Dataset, split: Split, inputs: FoldInputs, plan: TrainPlan, progress: Progress
) -> ExperimentResult:
    """Steps 1 and 2 alone, for an experiment. No model is kept, and a stop leaves no result."""
    with threadpool_limits(1):
        fitter = CrossValidator(
            _source(dataset, split, split.development), inputs.fit_pipeline, plan.seed, plan.balance
        )
        tuner = Tuner(
            plan.entry,
            fitter,
            Limits(trials=plan.trials),
            FinishingCosts.of(fitter, split),
            progress,
        )
        tuner.run(plan.optimizer)
        progress.raise_if_stopped()
        ensemble = calibrated(tuner.best, fitter)
        test = ScoredRows(
            dataset.labels[split.test],
            ensemble.predict(dataset.features[split.test], split.test_folds),
        )
    validation = ScoredRows(fitter.labels, ensemble.calibration.apply(blended(tuner.best)))
    return ExperimentResult(validation, test, tuner.best[0][0], len(tuner.trials))


def _asked_inputs(
    dataset: Dataset, split: Split, plan: TrainPlan, progress: Progress
) -> FoldInputs:
    inputs = FoldInputs(
        tuple(column.name for column in dataset.schema.model_features),
        uses_target_encoding=plan.entry.uses_target_encoding,
    )
    rows = split.development
    if math.isfinite(plan.budget):
        progress.expect_remaining(plan.budget - progress.elapsed)
    if plan.segments:
        found = fold_segmenters(
            dataset.features[rows], split.fold[rows], plan.segments, plan.seed, progress
        )
        inputs = replace(inputs, segmenters=found)
    return _chosen(inputs, plan.selection, dataset, split, plan, progress)


def _system_inputs(
    inputs: FoldInputs, dataset: Dataset, split: Split, plan: TrainPlan, progress: Progress
) -> FoldInputs:
    entry, rows, schema = plan.entry, split.development, dataset.schema
    inputs = _chosen(inputs, entry.selection, dataset, split, plan, progress)
    for method in entry.segment_methods:
        recipe = SegmentRecipe(
            method=method, k=NETWORK_CLUSTERS, columns=inputs.columns, preset=entry.segment_preset
        )
        found = fold_segmenters(
            dataset.features[rows], split.fold[rows], recipe, plan.seed, progress
        )
        inputs = replace(inputs, clusters=(*inputs.clusters, found))
    if entry.learner.reads_value:
        inputs = replace(
            inputs,
            value=make_value_encoder(
                schema, plan.value, plan.tenure if entry.uses_past_value else None
            ),
        )
    return (
        replace(inputs, orders=schema.order_column_names)
        if entry.learner.reads_orders and plan.read_orders
        else inputs
    )


def _chosen(
    inputs: FoldInputs,
    recipe: SelectionRecipe | None,
    dataset: Dataset,
    split: Split,
    plan: TrainPlan,
    progress: Progress,
) -> FoldInputs:
    if recipe is None:
        return inputs
    rows, seconds = split.development, plan.budget - progress.elapsed
    development = (
        dataset.features.loc[rows, list(inputs.columns)],
        dataset.labels[rows],
        split.fold[rows],
    )
    return replace(
        inputs, selections=fold_selections(*development, recipe, plan.seed, seconds, progress)
    )


def _source(dataset: Dataset, split: Split, rows: Array) -> RowPool:
    return RowPool(dataset.features, dataset.labels, split.fold, np.flatnonzero(rows))


def _baseline(fitter: CrossValidator, progress: Progress) -> Finalist:
    try:
        fit = fitter.validate(
            BASELINE_CANDIDATE, lambda seconds: progress.stop_requested, lambda curve: None
        )
    except Abandoned:
        raise StoppedError from None
    return Finalist(
        BASELINE_CANDIDATE.learner,
        LEARNERS[BASELINE_CANDIDATE.learner].label,
        ((fit, 1.0),),
        fit.seconds,
    )


def _finalists(entry: ModelEntry, tuner: Tuner, baseline: Finalist | None) -> list[Finalist]:
    finalists = {
        entry.name: Finalist(
            entry.name, entry.label, tuner.best, sum(t.seconds for t in tuner.trials)
        )
    }
    if baseline:
        finalists.setdefault(baseline.key, baseline)
    for name, fit in tuner.best_by_learner.items():
        seconds = sum(trial.seconds for trial in tuner.trials if trial.candidate.learner == name)
        finalists.setdefault(name, Finalist(name, LEARNERS[name].label, ((fit, 1.0),), seconds))
    return list(finalists.values())


def _tested(
    finalists: list[Finalist],
    fitter: CrossValidator,
    plain: CrossValidator,
    dataset: Dataset,
    split: Split,
) -> list[TrainedModel]:
    """The second is the baseline, which was fitted by `plain`."""
    if plain is fitter:
        return judge(finalists, fitter, dataset, split)
    first, baseline, *rest = finalists
    main, *others = judge([first, *rest], fitter, dataset, split)
    return [main, *judge([baseline], plain, dataset, split), *others]


def _refitted(
    model: TrainedModel,
    source: RowPool,
    inputs: FoldInputs,
    fitter: CrossValidator,
    deadline: float,
    progress: Progress,
) -> TrainedModel:
    """On a stop, or with no time left, the search's own fits stay. They too never saw the customers that they score."""

    def give_up(seconds: float) -> bool:
        return progress.stop_requested or progress.elapsed > deadline

    if give_up(0):
        return model
    progress.update(stage="Learning from every customer")
    try:
        return refit([model], source, inputs.fit_pipeline, fitter, give_up)[0]
    except Abandoned:
        return model


def _all_refitted(
    models: list[TrainedModel],
    source: RowPool,
    inputs: FoldInputs,
    fitter: CrossValidator,
    asked: FoldInputs,
    plain: CrossValidator,
) -> list[TrainedModel]:
    """Whatever the clock or a stop says: a fit without the latest window would not know the newest channel or plan.

    The second model is the baseline, which was fitted by `plain` on the `asked` inputs.
    """

    def never(seconds: float) -> bool:
        return False

    if plain is fitter:
        return refit(models, source, inputs.fit_pipeline, fitter, never, recalibrate=True)
    first, baseline, *rest = models
    main, *others = refit(
        [first, *rest], source, inputs.fit_pipeline, fitter, never, recalibrate=True
    )
    return [
        main,
        *refit([baseline], source, asked.fit_pipeline, plain, never, recalibrate=True),
        *others,
    ]


def _hazard_model(dataset: Dataset, progress: Progress) -> HazardModel | None:
    if dataset.source.projection != "hazard":
        return None
    progress.update(stage="Learning how risk changes with tenure")
    return HazardModel.fit(dataset)


def _with_carry_over(model: TrainedModel, hazard: HazardModel, dataset: Dataset) -> TrainedModel:
    window = Window(dataset.schema.outcome_days or 0)
    carry_over = CarryOver.fit(hazard, dataset, model.predictions["probability"].to_numpy(), window)
    return replace(model, report=model.report.replace(carry_over=carry_over))
