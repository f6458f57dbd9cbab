"""Drop a network that falls far behind the best so far, before all its folds are paid for.

The verdict rests on losses alone and never on the clock, so a seed still fixes the search.
"""

from collections.abc import Sequence

from churnlab.models.classifiers.base import Classifier

_FIRST_EPOCH = 2
# From this share of the leader's epochs on, the loss may be so many times the leader's. A slow start is forgiven.
_BEHIND_IN_EPOCHS = {0.25: 1.1, 0.5: 1.02, 1.0: 1.01}
_BEHIND_IN_FOLDS = 1.001
_FOLDS_RUN = (0, 1)


class TrialPruned(Exception):
    """The candidate's loss was `ratio` times the leader's, on the same rows."""

    def __init__(self, ratio: float) -> None:
        self.ratio = ratio


class Pruner:
    """One candidate against the leader's fits, fold by fold."""

    def __init__(self, leader: Sequence[Classifier]) -> None:
        self._leader = leader
        self._best: dict[int, float] = {}

    def after_epoch(self, losses: Sequence[float]) -> None:
        """In the first fold, against the leader at the same epoch."""
        leader = self._leader[0]
        for share, most in _BEHIND_IN_EPOCHS.items():
            if len(losses) >= max(_FIRST_EPOCH, share * (leader.best_steps_ or 0)):
                _check(min(losses) / min(leader.losses_[: len(losses)]), most)

    def after_fold(self, k: int, fitted: Classifier) -> None:
        self._best[k] = min(fitted.losses_)
        if all(fold in self._best for fold in _FOLDS_RUN):
            own = sum(self._best[fold] for fold in _FOLDS_RUN)
            _check(
                own / sum(min(self._leader[fold].losses_) for fold in _FOLDS_RUN), _BEHIND_IN_FOLDS
            )


def _check(ratio: float, most: float) -> None:
    if ratio > most:
        raise TrialPruned(ratio)
