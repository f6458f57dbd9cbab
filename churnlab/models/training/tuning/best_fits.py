"""The best that a search has found so far: its leading fit or blend, and each learner's best."""

import math

from churnlab.evaluation.metrics import log_loss
from churnlab.models.training.cross_validation import Blend, CandidateFit
from churnlab.models.training.tuning.blending import choose_blend
from churnlab.record import Array


class BestFits:
    """Keeps the fits with the lowest validation log loss. Of two equal ones, the earlier stays.

    Parameters
    ----------
    labels
        The outcomes of the validation rows.
    is_blend
        Whether the leader may be a blend of all fits so far, and not only a single fit.

    Attributes
    ----------
    leader : Blend
        The best so far. It has no fits until the first one is added.
    leader_loss : float
        Its log loss.
    by_learner : dict
        The best single fit of each learner, by the learner's name.
    """

    def __init__(self, labels: Array, is_blend: bool) -> None:
        self.labels = labels
        self.is_blend = is_blend
        self.leader = Blend(fits=(), weights=())
        self.leader_loss = math.inf
        self.by_learner: dict[str, CandidateFit] = {}
        self._blendable_fits: list[CandidateFit] = []

    @property
    def fits_to_test(self) -> set[CandidateFit]:
        """Every fit that would be tested if the search ended now."""
        return {*self.by_learner.values(), *self.leader.fits}

    def add(self, fit: CandidateFit) -> None:
        """Take a finished fit, which may become its learner's best, and lead or join the leader."""
        learner = fit.candidate.learner
        rival = self.by_learner.get(learner)
        if rival is None or self._loss(fit.out_of_fold) < self._loss(rival.out_of_fold):
            self.by_learner[learner] = fit

        challenger = self._blend_with(fit) if self.is_blend else Blend.of_one(fit)
        challenger_loss = self._loss(challenger.out_of_fold)
        if challenger_loss < self.leader_loss:
            self.leader = challenger
            self.leader_loss = challenger_loss

    def _blend_with(self, fit: CandidateFit) -> Blend:
        """Choose a blend anew, from this fit and all earlier ones."""
        self._blendable_fits.append(fit)
        predictions = [member.out_of_fold for member in self._blendable_fits]
        weights = choose_blend(self.labels, predictions)
        fits = tuple(self._blendable_fits[index] for index in weights)
        return Blend(fits, tuple(weights.values()))

    def _loss(self, probability: Array) -> float:
        return log_loss(self.labels, probability)
