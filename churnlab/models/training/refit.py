"""The final refit: the chosen settings, fitted over all labelled rows without each fold in turn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from churnlab.evaluation.calibration import Calibration
from churnlab.models.classifiers.base import TrainingRows
from churnlab.models.ensemble import EnsembleMember, FoldEncoders, FoldModel, member_probabilities
from churnlab.models.entry import Candidate, MatrixKind
from churnlab.models.features.tree_encoder import TreeEncoder
from churnlab.models.parallel import GiveUp, abandon_on_exit, for_each_fold, never_give_up
from churnlab.models.report import TrainedModel
from churnlab.models.training.cross_validation import CrossValidator
from churnlab.models.training.folds import RowPool
from churnlab.models.training.inputs import standard_rows


def refit(
    models: Sequence[TrainedModel],
    pool: RowPool,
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
    validator
        The search's cross-validator, whose inputs, seed, balancing and row limit the refit takes.
    give_up
        Asked while the fits run. If it says so, Abandoned is raised.
    recalibrate
        Whether the calibration is learned again too, as it must be when the rows now reach up to
        today, or have weights.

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

    fold_models = _fit_candidates(candidates, pool, validator, give_up)
    all_rows = np.arange(len(pool.frame))
    probabilities = member_probabilities(fold_models, pool.frame, all_rows, pool.fold)

    def with_new_fits(model: TrainedModel) -> TrainedModel:
        ensemble = model.ensemble
        positions = [candidates.index(_with_chosen_steps(member)) for member in ensemble.members]
        folds = tuple(fold_model.take(positions) for fold_model in fold_models)
        blended = ensemble.weights @ probabilities[positions]
        calibration = ensemble.calibration
        if recalibrate:
            rows = pool.rows
            calibration = Calibration.fit(pool.labels[rows], blended[rows], pool.weights[rows])
        return TrainedModel(
            report=model.report.replace(refitted=True),
            ensemble=replace(ensemble, folds=folds, calibration=calibration),
            predictions=model.predictions.assign(probability=calibration.apply(blended)),
        )

    return [with_new_fits(model) for model in models]


def _fit_candidates(
    candidates: Sequence[Candidate],
    pool: RowPool,
    validator: CrossValidator,
    give_up: GiveUp,
) -> tuple[FoldModel, ...]:
    """Fit all the candidates without each fold in turn, and without early stopping."""
    kinds = tuple(candidate.matrix for candidate in candidates)
    with abandon_on_exit() as raise_if_abandoned:

        def fit_without(fold_number: int) -> FoldModel:
            sample = pool.training_sample(fold_number, validator.refit_row_limit)
            # The standard matrix's encoders are only fitted again if a candidate reads it.
            pipeline = validator.pipelines[fold_number]
            tree_encoders: dict[MatrixKind, TreeEncoder] = {}
            rows: dict[MatrixKind, TrainingRows] = {}
            for kind in set(kinds):
                if kind == "standard":
                    pipeline = validator.inputs.fit_pipeline(sample)
                    rows[kind] = standard_rows(pipeline, sample)
                else:
                    tree_encoders[kind], rows[kind] = validator.inputs.encode_for_trees(
                        sample, kind
                    )
            classifiers = tuple(
                validator.fitter.fit(
                    candidate, fold_number, rows[candidate.matrix], on_step=raise_if_abandoned
                )
                for candidate in candidates
            )
            return FoldModel(FoldEncoders(pipeline, tree_encoders), classifiers, kinds)

        return for_each_fold(fit_without, give_up)


def _with_chosen_steps(member: EnsembleMember) -> Candidate:
    """Return the member's candidate, with the number of steps that early stopping chose."""
    if member.steps is None:
        return member.candidate
    return member.candidate.replace(settings=member.candidate.settings | {"steps": member.steps})
