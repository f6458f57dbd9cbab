"""The last step of the protocol: the chosen settings, fitted over all labelled rows without each fold in turn."""

from dataclasses import replace

from churnlab.models.crossfit import CrossFitter
from churnlab.models.ensemble import Ensemble, FoldModel, Member
from churnlab.models.entry import Candidate
from churnlab.models.fitting import until_left
from churnlab.models.folds import FitFeatures, GiveUp, Source, each_fold

# This is done once, and only a few folds are in memory at a time, so it may use more of a large table than a search.
MORE_ROWS = 3


def refit(
    ensemble: Ensemble, source: Source, fit_features: FitFeatures, like: CrossFitter, give_up: GiveUp
) -> Ensemble:
    """Everything is already chosen, so the fold left out has no say."""

    def fit_without(k: int) -> FoldModel:
        features, rows = source.learning(k, MORE_ROWS * like.row_limit, fit_features)
        return FoldModel(features, tuple(like.method.fit(_fixed(member), k, rows, check) for member in members))

    members = ensemble.members
    with until_left() as check:
        return replace(ensemble, folds=each_fold(fit_without, give_up))


def _fixed(member: Member) -> Candidate:
    steps = {} if member.steps is None else {"steps": member.steps}
    return member.candidate.replace(settings=member.candidate.settings | steps)
