"""The evaluation protocol. Every model goes through it, and nothing else hands rows to a model.

1. Segments, column selection, search, blend, calibration, threshold and drivers get the
   development rows only.
2. The fits from the search score the test rows, once.
3. The winning settings are fitted again over all labelled rows, fold by fold, to score customers.
4. For snapshots, a hazard model adds the months after the window. It has no say in any test figure.

`train` does all four steps. `train_for_experiment` does the first two, for the Research page.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from churnlab.data.dataset import Dataset
from churnlab.errors import StoppedError
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.splits import Split
from churnlab.models.catalogue import BASELINE_CANDIDATE
from churnlab.models.features.selection import ColumnSelection
from churnlab.models.parallel import Abandoned
from churnlab.models.report import TrainedModel
from churnlab.models.survival.carry_over import CarryOver
from churnlab.models.survival.hazard import HazardModel
from churnlab.models.training.cross_validation import CandidateFit, CrossValidator
from churnlab.models.training.finishing_costs import FinishingCosts
from churnlab.models.training.folds import RowPool
from churnlab.models.training.inputs import FoldInputs, InputFinder
from churnlab.models.training.plan import TrainPlan
from churnlab.models.training.refit import refit
from churnlab.models.training.testing.finalists import (
    calibrated_ensemble,
    choose_finalists,
    evaluate_finalists,
)
from churnlab.models.training.testing.system_findings import measure_system
from churnlab.models.training.tuning.result import SearchResult
from churnlab.models.training.tuning.time_budget import TimeBudget, refit_deadline
from churnlab.models.training.tuning.trials import FailedTrial, Trial
from churnlab.models.training.tuning.tuner import Tuner
from churnlab.progress import Progress
from churnlab.record import Array
from churnlab.window import Window

PerModel = TypeVar("PerModel")


@dataclass(frozen=True)
class TrainingResult:
    """All that a run has produced.

    Attributes
    ----------
    models
        The model that was asked for, then the baseline and the best fit of each other learner.
    trials, failures
        The candidates that were tried, and those that could not be fitted.
    selections
        Each fold's column selection, if columns were selected.
    hazard
        The hazard model, if the dataset has snapshots to learn one from.
    """

    models: tuple[TrainedModel, ...]
    trials: tuple[Trial, ...]
    failures: tuple[FailedTrial, ...]
    selections: tuple[ColumnSelection, ...]
    hazard: HazardModel | None


@dataclass(frozen=True)
class ExperimentResult:
    """What a research experiment learns from one search.

    Attributes
    ----------
    validation, test
        The calibrated predictions of the validation rows and of the test rows.
    best_fit
        The fit that weighs most in the winner.
    candidates
        The number of candidates that were tried.
    """

    validation: ScoredRows
    test: ScoredRows
    best_fit: CandidateFit
    candidates: int


class _Setup(NamedTuple):
    """Some inputs, with the cross-validator that was prepared from them."""

    inputs: FoldInputs
    validator: CrossValidator


def train(dataset: Dataset, split: Split, plan: TrainPlan, progress: Progress) -> TrainingResult:
    """Tune, test and refit a model.

    Parameters
    ----------
    dataset, split
        The rows, and the part that each of them plays.
    plan
        The model, and the choices for this run.
    progress
        Receives progress updates, and has the clock for the time budget. After a stop request, the
        best model so far is tested and returned.

    Raises
    ------
    StoppedError
        If a stop was requested before any candidate was finished.
    """
    # Folds run side by side, so each library keeps to one thread.
    with threadpool_limits(1):
        finder = _input_finder(dataset, split, plan, progress)
        requested_inputs = finder.requested_inputs()
        hazard = _fit_hazard_model(dataset, progress)
        inputs = finder.add_model_stages(requested_inputs)

        # Step 1: the search.
        progress.update(stage="Preparing the columns")
        development = _row_pool(dataset, split, split.development)
        validator = CrossValidator(
            development, inputs.fit_pipeline, plan.seed, plan.balance, plan.cluster
        )
        setup = _Setup(inputs, validator)
        baseline, baseline_setup = _fit_baseline(
            setup, requested_inputs, development, plan, progress
        )
        costs = FinishingCosts.estimate(validator, split)
        deadline = plan.budget - (costs.testing_seconds([baseline]) if baseline else 0)
        search = _search(validator, plan, TimeBudget(deadline, costs, progress), progress)
        validator.release_cluster()

        # Step 2: the test.
        progress.update(stage="Testing", saving=True)
        progress.expect_remaining(search.finishing_seconds)
        finalists = choose_finalists(plan.entry, search, baseline)
        if progress.stop_requested:
            # After Stop, the analyst waits only for the first two: the model and the baseline.
            finalists = finalists[:2]
        models = _apply_by_setup(
            lambda group, used: evaluate_finalists(group, used.validator, dataset, split),
            finalists,
            setup,
            baseline_setup,
        )
        if baseline and not plan.entry.is_blend:
            findings = measure_system(
                search.best.main_fit, baseline, validator, plan.entry, dataset
            )
            models[0] = replace(models[0], report=models[0].report.replace(findings=findings))
        validator.release_rows()

        # Step 3: the refit.
        labelled = _row_pool(dataset, split, split.labelled)
        if costs.refits_all:
            models = _refit_all(models, labelled, setup, baseline_setup, progress)
        else:
            last_moment = refit_deadline(plan.budget, progress.elapsed, costs, search.best)
            models[0] = _refit_in_time(models[0], labelled, setup, last_moment, progress)

        # Step 4: the months after the window.
        if hazard:
            models = [_with_carry_over(model, hazard, dataset) for model in models]
    return TrainingResult(tuple(models), search.trials, search.failures, inputs.selections, hazard)


def prepare_inputs(
    dataset: Dataset, split: Split, plan: TrainPlan, progress: Progress
) -> FoldInputs:
    """Find the columns and segments for `train_for_experiment`. The parameters are `train`'s.

    They take long to find, and several searches can share them.
    """
    with threadpool_limits(1):
        finder = _input_finder(dataset, split, plan, progress)
        return finder.add_model_stages(finder.requested_inputs())


def train_for_experiment(
    dataset: Dataset, split: Split, inputs: FoldInputs, plan: TrainPlan, progress: Progress
) -> ExperimentResult:
    """Search and test, without a time limit. No model is kept, and a stop leaves no result.

    `inputs` come from `prepare_inputs`, and the other parameters are `train`'s.
    """
    with threadpool_limits(1):
        pool = _row_pool(dataset, split, split.development)
        validator = CrossValidator(pool, inputs.fit_pipeline, plan.seed, plan.balance)
        no_limit = TimeBudget(math.inf, FinishingCosts.estimate(validator, split), progress)
        search = _search(validator, plan, no_limit, progress)
        progress.raise_if_stopped()
        ensemble = calibrated_ensemble(search.best, validator)
        test_probability = ensemble.predict(dataset.features[split.test], split.test_folds)
    validation_probability = ensemble.calibration.apply(search.best.out_of_fold)
    return ExperimentResult(
        validation=ScoredRows(validator.labels, validation_probability),
        test=ScoredRows(dataset.labels[split.test], test_probability),
        best_fit=search.best.main_fit,
        candidates=len(search.trials),
    )


def _input_finder(
    dataset: Dataset, split: Split, plan: TrainPlan, progress: Progress
) -> InputFinder:
    """Return the run's InputFinder. Its work comes first, so the countdown starts here."""
    if math.isfinite(plan.budget):
        progress.expect_remaining(plan.budget - progress.elapsed)
    return InputFinder(dataset, split, plan, progress)


def _row_pool(dataset: Dataset, split: Split, is_usable: Array) -> RowPool:
    return RowPool(dataset.features, dataset.labels, split.fold, np.flatnonzero(is_usable))


def _search(
    validator: CrossValidator, plan: TrainPlan, time_budget: TimeBudget, progress: Progress
) -> SearchResult:
    return Tuner(plan.entry, validator, time_budget, plan.trials, progress).run(plan.optimizer)


def _fit_baseline(
    setup: _Setup, requested_inputs: FoldInputs, pool: RowPool, plan: TrainPlan, progress: Progress
) -> tuple[CandidateFit | None, _Setup]:
    """Fit plain logistic regression, unless the search will, and return it with its setup.

    The baseline shows what a model's own stages, and balancing, are worth. So it does without them.
    """
    has_extras = setup.inputs != requested_inputs or plan.balance is not None
    is_the_model = plan.entry.name == BASELINE_CANDIDATE.learner
    if is_the_model or (BASELINE_CANDIDATE in plan.entry.portfolio and not has_extras):
        return None, setup
    if has_extras:
        validator = CrossValidator(pool, requested_inputs.fit_pipeline, plan.seed)
        setup = _Setup(requested_inputs, validator)
    try:
        fit = setup.validator.validate(
            BASELINE_CANDIDATE,
            give_up=lambda seconds: progress.stop_requested,
            on_curve=lambda curve: None,
        )
    except Abandoned:
        raise StoppedError from None
    return fit, setup


def _apply_by_setup(
    work: Callable[[list[PerModel], _Setup], list[TrainedModel]],
    items: list[PerModel],
    setup: _Setup,
    baseline_setup: _Setup,
) -> list[TrainedModel]:
    """Call `work` on the items that share a setup, and return its results in the items' order.

    The second item is the baseline's, which may have a setup of its own.
    """
    if baseline_setup is setup:
        return work(items, setup)
    main_item, baseline_item, *other_items = items
    main, *others = work([main_item, *other_items], setup)
    (baseline,) = work([baseline_item], baseline_setup)
    return [main, baseline, *others]


def _refit_all(
    models: list[TrainedModel],
    pool: RowPool,
    setup: _Setup,
    baseline_setup: _Setup,
    progress: Progress,
) -> list[TrainedModel]:
    """Refit and recalibrate every model after a test by time, whatever the clock or a stop says.

    A fit without the latest window would not know the newest channel or plan.
    """

    def refit_group(group: list[TrainedModel], used: _Setup) -> list[TrainedModel]:
        return refit(group, pool, used.inputs.fit_pipeline, used.validator, recalibrate=True)

    progress.update(stage="Learning from the latest window too")
    return _apply_by_setup(refit_group, models, setup, baseline_setup)


def _refit_in_time(
    model: TrainedModel, pool: RowPool, setup: _Setup, deadline: float, progress: Progress
) -> TrainedModel:
    """Refit a model, unless there is a stop request or the deadline passes.

    Then the search's own fits stay. They too never saw the customers that they score.
    """

    def give_up(seconds: float) -> bool:
        return progress.stop_requested or progress.elapsed > deadline

    if give_up(0):
        return model
    progress.update(stage="Learning from every customer")
    try:
        return refit([model], pool, setup.inputs.fit_pipeline, setup.validator, give_up)[0]
    except Abandoned:
        return model


def _fit_hazard_model(dataset: Dataset, progress: Progress) -> HazardModel | None:
    if dataset.source.projection != "hazard":
        return None
    progress.update(stage="Learning how risk changes with tenure")
    return HazardModel.fit(dataset)


def _with_carry_over(model: TrainedModel, hazard: HazardModel, dataset: Dataset) -> TrainedModel:
    window = Window(dataset.schema.outcome_days or 0)
    probability = model.predictions["probability"].to_numpy()
    carry_over = CarryOver.fit(hazard, dataset, probability, window)
    return replace(model, report=model.report.replace(carry_over=carry_over))
