"""Learning in epochs, with early stopping."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice
from typing import Generic, TypeVar

import numpy as np
from scipy.special import expit

from churnlab.evaluation.metrics import log_loss
from churnlab.models.classifiers.base import Classifier, OnStep, TrainingRows, Validation
from churnlab.record import Array

Learned = TypeVar("Learned")


class EpochClassifier(Classifier, Generic[Learned]):
    """`learned_` is what it knows now. It stops after `patience` epochs in which the validation rows gained nothing."""

    steps: int
    patience: int
    learned_: Learned
    _history: list[Learned]

    @abstractmethod
    def epochs(
        self, rows: TrainingRows, watched: Array | None, on_step: OnStep
    ) -> Iterator[tuple[Learned, float, Array]]:
        """After each epoch: what is learned, the training loss, and the log-odds of the `watched` rows, if any."""

    def keep_steps(self, steps: int) -> None:
        self.learned_, self._history = self._history[:steps][-1], []

    def _fit(self, rows: TrainingRows, validation: Validation, on_step: OnStep) -> None:
        self._history = []
        self.losses_ = losses = []
        trained = self.epochs(rows, None if validation is None else validation[0], on_step)
        for learned, training_loss, log_odds in islice(trained, self.steps):
            self.learned_ = learned
            if not np.isfinite(training_loss):
                raise ArithmeticError("its training diverged")
            if validation is None:
                on_step(None)
                continue
            self._history.append(learned)
            losses.append(log_loss(validation[1], expit(log_odds.astype(float))))
            on_step((training_loss, losses[-1]))
            self.best_steps_ = int(np.argmin(losses)) + 1
            if len(losses) - self.best_steps_ >= self.patience:
                break
