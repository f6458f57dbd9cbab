"""Pruning: drop a network that falls far behind the best so far, before all its folds are paid for.

The tuner makes a `Pruner` for each candidate, and cross-validation calls it after each epoch and
each fold. The verdict rests on losses alone and never on the clock, so a seed still fixes the
search.
"""

from collections.abc import Sequence
from typing import NamedTuple

from churnlab.models.classifiers.base import Classifier
from churnlab.models.entry import ModelEntry


class _Checkpoint(NamedTuple):
    """From this share of the leader's best epoch on, prune above this multiple of its loss."""

    share_of_epochs: float
    max_loss_ratio: float


# The margin narrows as training goes on, so that a slow start is forgiven.
_CHECKPOINTS = (
    _Checkpoint(share_of_epochs=0.25, max_loss_ratio=1.1),
    _Checkpoint(share_of_epochs=0.5, max_loss_ratio=1.02),
    _Checkpoint(share_of_epochs=1.0, max_loss_ratio=1.01),
)
_MIN_EPOCHS = 2
# Once these folds are done, the candidate's loss on them may be at most 0.1% above the leader's.
_COMPARED_FOLDS = (0, 1)
_MAX_LOSS_RATIO_AFTER_FOLDS = 1.001


class TrialPruned(Exception):
    """A candidate was dropped early.

    Attributes
    ----------
    loss_ratio : float
        Its loss at that point, as a multiple of the leader's on the same rows.
    """

    def __init__(self, loss_ratio: float) -> None:
        self.loss_ratio = loss_ratio


class Pruner:
    """Compares one candidate with the leader, and raises TrialPruned when it is too far behind.

    Parameters
    ----------
    leader
        The best candidate so far, as it was fitted for each fold.
    """

    def __init__(self, leader: Sequence[Classifier]) -> None:
        self._leader = leader
        self._best_loss_by_fold: dict[int, float] = {}

    def check_epoch(self, validation_losses: Sequence[float]) -> None:
        """Compare the first fold's losses so far with the leader's, up to the same epoch."""
        leader = self._leader[0]
        epochs = len(validation_losses)
        for checkpoint in _CHECKPOINTS:
            if epochs >= max(_MIN_EPOCHS, checkpoint.share_of_epochs * (leader.best_steps_ or 0)):
                loss_ratio = min(validation_losses) / min(leader.losses_[:epochs])
                if loss_ratio > checkpoint.max_loss_ratio:
                    raise TrialPruned(loss_ratio)

    def check_fold(self, fold_number: int, classifier: Classifier) -> None:
        """Note a finished fold. Once the first two are done, compare them with the leader's."""
        self._best_loss_by_fold[fold_number] = min(classifier.losses_)
        if all(fold in self._best_loss_by_fold for fold in _COMPARED_FOLDS):
            loss = sum(self._best_loss_by_fold[fold] for fold in _COMPARED_FOLDS)
            leader_loss = sum(min(self._leader[fold].losses_) for fold in _COMPARED_FOLDS)
            loss_ratio = loss / leader_loss
            if loss_ratio > _MAX_LOSS_RATIO_AFTER_FOLDS:
                raise TrialPruned(loss_ratio)


def allows_pruning(entry: ModelEntry) -> bool:
    """Say whether a model's candidates may be pruned.

    Only networks are, and not in a blend, which can gain from a member that is poor alone.
    """
    return entry.learner.learns_in_epochs and not entry.is_blend
