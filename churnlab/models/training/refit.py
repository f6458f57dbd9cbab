"""The final refit: the chosen settings, fitted over all labelled rows without each fold in turn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from churnlab.evaluation.calibration import Calibration
from churnlab.models.ensemble import EnsembleMember, FoldModel, member_probabilities
from churnlab.models.entry import Candidate
from churnlab.models.parallel import GiveUp, abandon_on_exit, for_each_fold, never_give_up
from churnlab.models.report import TrainedModel
from churnlab.models.training.cross_validation import CrossValidator
from churnlab.models.training.folds import FitPipeline, RowPool

# The refit is done once, and only a few folds are in memory at a time. So it may use this many
# times as many rows of a large table as a search does.
REFIT_ROW_FACTOR = 3


def refit(
    models: Sequence[TrainedModel],
    pool: RowPool,
    fit_pipeline: FitPipeline,
    validator: CrossValidator,
    give_up: GiveUp = never_give_up,
    recalibrate: bool = False,
) -> list[TrainedModel]:
    """Fit tested models again. Everything is already chosen, so the fold left out has no say.

    Parameters
    ----------
    models
        The models to fit again. A member of several of them is fitted once.
    pool
        All labelled rows.
    fit_pipeline, validator
        The encoders' recipe and the cross-validator of the search. The refit takes its seed, its
        balancing and its row limit from the latter.
    give_up
        Asked while the fits run. If it says so, Abandoned is raised.
    recalibrate
        Whether the calibration is learned again too, as it must be when the rows now reach up to
        today.

    Returns
    -------
    list of TrainedModel
        The models with new fits and new probabilities. Their test figures are unchanged.
    """
    candidates: list[Candidate] = []
    for model in models:
        for member in model.ensemble.members:
            candidate = _with_chosen_steps(member)
            if candidate not in candidates:
                candidates.append(candidate)

    fold_models = _fit_candidates(candidates, pool, fit_pipeline, validator, give_up)
    all_rows = np.arange(len(pool.frame))
    probabilities = member_probabilities(fold_models, pool.frame, all_rows, pool.fold)

    def with_new_fits(model: TrainedModel) -> TrainedModel:
        ensemble = model.ensemble
        positions = [candidates.index(_with_chosen_steps(member)) for member in ensemble.members]
        folds = tuple(
            FoldModel(fold.pipeline, tuple(fold.classifiers[position] for position in positions))
            for fold in fold_models
        )
        blended = ensemble.weights @ probabilities[positions]
        calibration = ensemble.calibration
        if recalibrate:
            calibration = Calibration.fit(pool.labels[pool.rows], blended[pool.rows])
        return TrainedModel(
            report=model.report.replace(refitted=True),
            ensemble=replace(ensemble, folds=folds, calibration=calibration),
            predictions=model.predictions.assign(probability=calibration.apply(blended)),
        )

    return [with_new_fits(model) for model in models]


def _fit_candidates(
    candidates: Sequence[Candidate],
    pool: RowPool,
    fit_pipeline: FitPipeline,
    validator: CrossValidator,
    give_up: GiveUp,
) -> tuple[FoldModel, ...]:
    """Fit all the candidates without each fold in turn, and without early stopping."""
    max_rows = REFIT_ROW_FACTOR * validator.row_limit
    with abandon_on_exit() as raise_if_abandoned:

        def fit_without(fold_number: int) -> FoldModel:
            pipeline, rows = pool.training_rows(fold_number, max_rows, fit_pipeline)
            classifiers = tuple(
                validator.fitter.fit(candidate, fold_number, rows, on_step=raise_if_abandoned)
                for candidate in candidates
            )
            return FoldModel(pipeline, classifiers)

        return for_each_fold(fit_without, give_up)


def _with_chosen_steps(member: EnsembleMember) -> Candidate:
    """Return the member's candidate, with the number of steps that early stopping chose."""
    if member.steps is None:
        return member.candidate
    return member.candidate.replace(settings=member.candidate.settings | {"steps": member.steps})
