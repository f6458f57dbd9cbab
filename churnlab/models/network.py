"""A feed-forward network. Keras trains it; its weights then score in NumPy, so scoring never loads TensorFlow."""

from itertools import islice
from typing import Any

import numpy as np
from scipy.special import expit, logit

from churnlab.evaluation.metrics import log_loss
from churnlab.models.base import Classifier, OnStep, State, Validation, tamed
from churnlab.record import Array

_PATIENCE = 8


class NetworkClassifier(Classifier):
    """ReLU layers with dropout, trained by AdamW.

    Parameters
    ----------
    steps : int
        The number of epochs, or the most epochs when there are validation rows.
    layers, units : int
        The number of hidden layers, and the width of the first. Each further layer is half as wide.
    dropout, learning_rate, weight_decay : float
    random_state : int
    """

    _history: list[list[Array]]

    def __init__(
        self,
        steps: int = 100,
        layers: int = 2,
        units: int = 64,
        dropout: float = 0.2,
        learning_rate: float = 0.002,
        weight_decay: float = 0.1,
        random_state: int = 0,
    ) -> None:
        self.steps = steps
        self.layers = layers
        self.units = units
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.random_state = random_state

    def keep_steps(self, steps: int) -> None:
        self.weights_ = self._history[:steps][-1]
        self._history = []

    def state(self) -> State:
        return {f"array_{index}": array for index, array in enumerate(self.weights_)}

    def _restore(self, state: Any) -> None:
        self.weights_ = [state[f"array_{index}"] for index in range(len(state))]

    def _fit(self, X: Array, y: Array, validation: Validation, on_step: OnStep) -> None:
        from churnlab.neural.feedforward import feedforward
        from churnlab.neural.training import epochs

        seed, batch_size = self.random_state, int(np.clip(len(y) // 40, 16, 512))
        network = feedforward(X.shape[1], self.layers, self.units, self.dropout, float(logit(y.mean())), seed)
        trained = epochs(network, tamed(X), y, self.learning_rate, self.weight_decay, batch_size, seed)
        self._history = []
        losses = []
        for weights in islice(trained, self.steps):
            self.weights_ = weights
            if validation is None:
                on_step(None)
                continue
            self._history.append(weights)
            losses.append(self._loss(*validation))
            on_step((self._loss(X, y), losses[-1]))
            self.best_steps_ = int(np.argmin(losses)) + 1
            if len(losses) - self.best_steps_ >= _PATIENCE:
                break

    def _loss(self, X: Array, y: Array) -> float:
        return log_loss(y, expit(self._log_odds(X)))

    def _log_odds(self, X: Array) -> Array:
        *hidden, (kernel, bias) = zip(self.weights_[::2], self.weights_[1::2], strict=True)
        values = tamed(X).astype(float)
        for layer_kernel, layer_bias in hidden:
            values = np.maximum(values @ layer_kernel + layer_bias, 0)
        return np.asarray((values @ kernel + bias)[:, 0])
