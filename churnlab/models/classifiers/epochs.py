"""Early stopping for the classifiers that learn in epochs."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from scipy.special import expit

from churnlab.evaluation.metrics import log_loss
from churnlab.models.classifiers.base import (
    Classifier,
    StepCallback,
    StepLosses,
    TrainingRows,
    ValidationSet,
)
from churnlab.record import Array

Learned = TypeVar("Learned")

_BATCHES_PER_EPOCH = 24
_MIN_BATCH_SIZE = 16
_MAX_BATCH_SIZE = 512


def default_batch_size(row_count: int) -> int:
    """Return the size that gives an epoch 24 batches, but from 16 to 512 rows."""
    return int(np.clip(row_count // _BATCHES_PER_EPOCH, _MIN_BATCH_SIZE, _MAX_BATCH_SIZE))


class EpochResult(NamedTuple, Generic[Learned]):
    """Where training stands after one epoch.

    Attributes
    ----------
    learned
        A snapshot of all that has been learned, such as a Network.
    training_loss
        The log loss on the training rows.
    validation_log_odds
        The log-odds of the validation rows. It is empty if there are none.
    """

    learned: Learned
    training_loss: float
    validation_log_odds: Array


class EpochClassifier(Classifier, Generic[Learned]):
    """A classifier whose subclass yields epochs, while this class decides when to stop.

    Attributes
    ----------
    steps : int
        The number of epochs, or the most epochs when there are validation rows.
    patience : int
        How many epochs in a row may gain nothing on the validation rows.
    min_gain : float
        An epoch gains something if it lowers the validation loss by more than this.
    learned_
        The snapshot that the classifier scores with.
    """

    steps: int
    patience: int
    min_gain: float = 0.0
    learned_: Learned
    _snapshots: list[Learned]

    @abstractmethod
    def train_epochs(
        self, rows: TrainingRows, validation_X: Array | None, on_step: StepCallback
    ) -> Iterator[EpochResult[Learned]]:
        """Train for as long as the caller iterates. `on_step` is for work before the epochs."""

    def keep_steps(self, steps: int) -> None:
        """Go back to the snapshot after this many epochs, or to the last one. It works once."""
        self.learned_ = self._snapshots[:steps][-1]
        self._snapshots = []

    def _fit(
        self, rows: TrainingRows, validation: ValidationSet | None, on_step: StepCallback
    ) -> None:
        self._snapshots = []
        self.losses_ = []
        validation_X, validation_y = validation or (None, None)
        loss_at_last_gain = np.inf
        epochs_without_gain = 0
        for epoch in islice(self.train_epochs(rows, validation_X, on_step), self.steps):
            self.learned_ = epoch.learned
            if not np.isfinite(epoch.training_loss):
                raise ArithmeticError("its training diverged")
            if validation_y is None:
                on_step(None)
                continue
            self._snapshots.append(epoch.learned)
            probability = expit(epoch.validation_log_odds.astype(float))
            self.losses_.append(log_loss(validation_y, probability))
            on_step(StepLosses(epoch.training_loss, self.losses_[-1]))
            self.best_steps_ = int(np.argmin(self.losses_)) + 1
            if self.losses_[-1] < loss_at_last_gain - self.min_gain:
                loss_at_last_gain = self.losses_[-1]
                epochs_without_gain = 0
            else:
                epochs_without_gain += 1
            if epochs_without_gain >= self.patience:
                break
