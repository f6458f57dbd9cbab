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
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from churnlab.data.dataset import Dataset
from churnlab.errors import StoppedError
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.splits import Split
from churnlab.models.catalogue import BASELINE_CANDIDATE
from churnlab.models.features.selection import ColumnSelection
from churnlab.models.parallel import Abandoned
from churnlab.models.report import TrainedModel
from churnlab.models.survival.hazard import HazardModel
from churnlab.models.training.cross_validation import CandidateFit, CrossValidator
from churnlab.models.training.finishing import Baseline, Finisher
from churnlab.models.training.finishing_costs import FinishingCosts
from churnlab.models.training.folds import RowPool
from churnlab.models.training.inputs import FoldInputs, InputFinder
from churnlab.models.training.plan import TrainPlan
from churnlab.models.training.testing.finalists import (
    calibrated_ensemble,
)
from churnlab.models.training.tuning.result import SearchResult
from churnlab.models.training.tuning.time_budget import TimeBudget, refit_deadline
from churnlab.models.training.tuning.trials import FailedTrial, Trial
from churnlab.models.training.tuning.tuner import Tuner
from churnlab.progress import Progress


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


def train(
    dataset: Dataset,
    split: Split,
    plan: TrainPlan,
    progress: Progress,
    on_first_model: Callable[[TrainingResult], None] | None = None,
) -> TrainingResult:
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
    on_first_model
        If the model is a blend, this is handed its first tested form while the search goes on.

    Raises
    ------
    StoppedError
        If a stop was requested before any candidate was finished.
    """
    # Folds run side by side, so each library keeps to one thread.
    with threadpool_limits(1):
        finder = _input_finder(dataset, split, plan, progress)
        requested_inputs = finder.requested_inputs()
        hazard = _fit_hazard_model(dataset, plan, progress)
        inputs = finder.add_model_stages(requested_inputs)

        # Step 1: the search.
        progress.update(stage="Preparing the columns")
        development = RowPool.of_rows(dataset, split, split.development)
        validator = CrossValidator(development, inputs, plan.seed, plan.balance, plan.cluster)
        baseline = _fit_baseline(validator, requested_inputs, development, plan, progress)
        costs = FinishingCosts.estimate(validator, split, plan.row_weights is not None)
        finisher = Finisher(dataset, split, plan, validator, baseline, hazard)

        def hand_over_first_model(search: SearchResult) -> None:
            if on_first_model:
                progress.update(stage="Testing a first model")
                models = finisher.test(search, only_essential=True)
                if costs.refits_all:
                    models = finisher.refit_all(models)
                on_first_model(_result(finisher, search, models))

        deadline = plan.budget - (costs.testing_seconds([baseline.fit]) if baseline else 0)
        tuner = Tuner(plan, validator, TimeBudget(deadline, costs, progress), progress)
        search = tuner.run(hand_over_first_model)
        validator.release_cluster()

        # Step 2: the test. After Stop, the analyst waits only for the model and the baseline.
        progress.update(stage="Testing", saving=True)
        progress.expect_remaining(search.finishing_seconds)
        models = finisher.test(search, only_essential=progress.stop_requested)
        validator.release_rows()

        # Step 3: the refit.
        if costs.refits_all:
            progress.update(stage="Learning from every customer")
            models = finisher.refit_all(models)
        else:
            last_moment = refit_deadline(plan.budget, progress.elapsed, costs, search.best)
            models[0] = finisher.refit_in_time(models[0], last_moment, progress)

        # Step 4: the months after the window.
        return _result(finisher, search, models)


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
        pool = RowPool.of_rows(dataset, split, split.development)
        validator = CrossValidator(pool, inputs, plan.seed, plan.balance)
        no_limit = TimeBudget(math.inf, FinishingCosts.estimate(validator, split), progress)
        search = Tuner(plan, validator, no_limit, progress).run()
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


def _fit_baseline(
    validator: CrossValidator,
    requested_inputs: FoldInputs,
    pool: RowPool,
    plan: TrainPlan,
    progress: Progress,
) -> Baseline | None:
    """Fit plain logistic regression, unless the search will.

    The baseline shows what a model's own stages, and balancing, are worth. So it does without them.
    """
    has_extras = validator.inputs != requested_inputs or plan.balance is not None
    is_the_model = plan.entry.name == BASELINE_CANDIDATE.learner
    if is_the_model or (BASELINE_CANDIDATE in plan.entry.portfolio and not has_extras):
        return None
    if has_extras:
        validator = CrossValidator(pool, requested_inputs, plan.seed)
    try:
        fit = validator.validate(
            BASELINE_CANDIDATE,
            give_up=lambda seconds: progress.stop_requested,
            on_curve=lambda curve: None,
        )
    except Abandoned:
        raise StoppedError from None
    return Baseline(fit, validator)


def _fit_hazard_model(dataset: Dataset, plan: TrainPlan, progress: Progress) -> HazardModel | None:
    if dataset.source.projection != "hazard":
        return None
    progress.update(stage="Learning how risk changes with tenure")
    return HazardModel.fit(dataset, plan.row_weights)


def _result(finisher: Finisher, search: SearchResult, models: list[TrainedModel]) -> TrainingResult:
    return TrainingResult(
        models=tuple(map(finisher.with_carry_over, models)),
        trials=search.trials,
        failures=search.failures,
        selections=finisher.validator.inputs.selections,
        hazard=finisher.hazard,
    )
