"""The last step of the protocol: the chosen settings, fitted over all labelled rows without each fold in turn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from churnlab.evaluation.calibration import Calibration
from churnlab.models.ensemble import EnsembleMember, FoldModel, member_scores
from churnlab.models.entry import Candidate
from churnlab.models.report import TrainedModel
from churnlab.models.training.cross_validation import CrossValidator
from churnlab.models.training.fitting import until_left
from churnlab.models.training.folds import FitFeatures, GiveUp, RowPool, each_fold

# This is done once, and only a few folds are in memory at a time, so it may use more of a large table than a search.
MORE_ROWS = 3


def refit(
    models: Sequence[TrainedModel],
    source: RowPool,
    fit_features: FitFeatures,
    like: CrossValidator,
    give_up: GiveUp,
    recalibrate: bool = False,
) -> list[TrainedModel]:
    """Everything is already chosen, so the fold left out has no say. A member of several models is fitted once.

    With `recalibrate`, the level of the probabilities is learned again too, as the rows now reach up to today.
    """
    candidates: list[Candidate] = []
    for member in (member for model in models for member in model.ensemble.members):
        if _fixed(member) not in candidates:
            candidates.append(_fixed(member))

    def fit_without(k: int) -> FoldModel:
        features, rows = source.learning(k, MORE_ROWS * like.row_limit, fit_features)
        return FoldModel(
            features, tuple(like.method.fit(candidate, k, rows, check) for candidate in candidates)
        )

    with until_left() as check:
        folds = each_fold(fit_without, give_up)
    scores = member_scores(folds, source.frame, np.arange(len(source.frame)), source.fold)

    def refitted(model: TrainedModel) -> TrainedModel:
        members = model.ensemble.members
        places = [candidates.index(_fixed(member)) for member in members]
        own = tuple(
            FoldModel(fold.pipeline, tuple(fold.classifiers[place] for place in places))
            for fold in folds
        )
        blended = np.array([member.weight for member in members]) @ scores[places]
        calibration = model.ensemble.calibration
        if recalibrate:
            calibration = Calibration.fit(source.labels[source.rows], blended[source.rows])
        predictions = model.predictions.assign(probability=calibration.apply(blended))
        ensemble = replace(model.ensemble, folds=own, calibration=calibration)
        return TrainedModel(model.report.replace(refitted=True), ensemble, predictions)

    return list(map(refitted, models))


def _fixed(member: EnsembleMember) -> Candidate:
    steps = {} if member.steps is None else {"steps": member.steps}
    return member.candidate.replace(settings=member.candidate.settings | steps)
