"""Any network of `neural.architectures`. TensorFlow trains it and NumPy scores it, which loads much faster."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from churnlab.models.classifiers.base import ClassifierState, OnStep, TrainingRows, clip_inputs
from churnlab.models.classifiers.epochs import EpochClassifier
from churnlab.neural.network import (
    ArchitectureSpec,
    Network,
    equal_steps_layout,
    order_history_layout,
)
from churnlab.record import Array

# The shares of a penalty's strength that go to absolute and to squared weights. A weight is about ten times its square.
REGULARISERS = {"l1": (0.1, 0.0), "l2": (0.0, 1.0), "elastic net": (0.05, 0.5)}
_BATCHES, _BATCH_SIZES = 24, (16, 512)


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkClassifier(EpochClassifier[Network]):
    """A neural network. `learned_` is the Network.

    Parameters
    ----------
    architecture : str
    layers, units : int
        Its depth and width, as the architecture reads them.
    activation : {"relu", "selu"}
        Of dense and convolutional layers.
    time_steps : int
        A row's columns are cut into so many steps. With 0, each step has one column.
    orders, order_width : int
        If the last columns describe so many orders in so many columns each, those are the steps.
    steps, patience : int
        The number of epochs or, with validation rows, the most; and how many in a row may gain nothing.
    pretraining : int
        Epochs in which an autoencoder first learns to rebuild its input.
    method : {"adam", "rmsprop", "adagrad", "momentum", "sgd"}
    batch_size : int
        With 0, an epoch has 24 batches, of 16 to 512 rows.
    regulariser : {"l1", "l2", "elastic net"}
    strength : float
        The regulariser's.
    learning_rate, rate_decay, weight_decay, dropout, clip, averaging
        See `Schooling`.
    random_state : int
    """

    architecture: str = "feedforward"
    layers: int = 1
    units: int = 64
    activation: str = "relu"
    time_steps: int = 1
    orders: int = 0
    order_width: int = 0
    steps: int = 100
    patience: int = 8
    pretraining: int = 0
    method: str = "adam"
    batch_size: int = 0
    regulariser: str = "l2"
    strength: float = 0.0
    learning_rate: float = 0.002
    rate_decay: float = 1.0
    weight_decay: float = 0.0
    dropout: float = 0.0
    clip: float = 1e9
    averaging: int = 1
    random_state: int = 0

    def new_network(self, rows: TrainingRows) -> Network:
        width = rows.X.shape[1]
        layout = (
            order_history_layout(width, self.orders, self.order_width)
            if self.orders
            else equal_steps_layout(width, self.time_steps)
        )
        sample = clip_inputs(rows.X[:: 1 + len(rows.X) // 64])
        return Network.initialise(
            self._blueprint(), layout, self.units, sample, rows.log_odds, self.random_state
        )

    def rows_per_batch(self, rows: int) -> int:
        return self.batch_size or int(np.clip(rows // _BATCHES, *_BATCH_SIZES))

    def epochs(
        self, rows: TrainingRows, watched: Array | None, on_step: OnStep
    ) -> Iterator[tuple[Network, float, Array]]:
        from churnlab.neural import training

        l1, l2 = (self.strength * share for share in REGULARISERS[self.regulariser])
        how = training.TrainingConfig(
            *(
                self.method,
                self.learning_rate,
                self.rows_per_batch(len(rows.y)),
                self.rate_decay,
                l1,
                l2,
            ),
            *(self.weight_decay, self.dropout, self.clip, bool(self.averaging)),
        )
        network, X, seed, self.rebuilding_errors_ = (
            self.new_network(rows),
            clip_inputs(rows.X),
            self.random_state,
            [],
        )
        # A penalty would only erase the classifier's layers, which reconstruction does not use.
        rebuilding = replace(how, l1=0, l2=0, weight_decay=0, dropout=0)
        for rebuilt, error in islice(
            training.train_epochs(network, X, None, rows.sample_weight, rebuilding, seed),
            self.pretraining,
        ):
            network = rebuilt
            self.rebuilding_errors_.append(error)
            on_step(None)
        for trained, loss in training.train_epochs(
            network, X, rows.y, rows.sample_weight, how, seed
        ):
            yield (
                trained,
                loss,
                np.empty(0)
                if watched is None
                else training.fast_log_odds(trained, clip_inputs(watched)),
            )

    def _blueprint(self) -> ArchitectureSpec:
        return ArchitectureSpec(self.architecture, self.layers, self.activation)

    def _log_odds(self, X: Array) -> Array:
        return self.learned_.log_odds(clip_inputs(X))

    def _state(self) -> ClassifierState:
        arrays: ClassifierState = {
            f"array_{index}": array for index, array in enumerate(self.learned_.weights)
        }
        return (
            arrays
            if self.architecture == "feedforward"
            else arrays | {"layout": self.learned_.layout}
        )

    def _restore(self, state: Any) -> None:
        weights = [state[f"array_{index}"] for index in range(len(state) - ("layout" in state))]
        self.learned_ = Network(
            self._blueprint(), state.get("layout", equal_steps_layout(len(weights[0]), 1)), weights
        )
