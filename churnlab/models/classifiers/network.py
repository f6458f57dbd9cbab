"""A classifier for any network of `neural.architectures`.

TensorFlow trains the network. NumPy scores it, because NumPy loads much faster.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from churnlab.models.classifiers.base import (
    ClassifierState,
    StepCallback,
    TrainingRows,
    clip_inputs,
)
from churnlab.models.classifiers.epochs import EpochClassifier, EpochResult, default_batch_size
from churnlab.neural.network import (
    ArchitectureSpec,
    Network,
    equal_steps_layout,
    order_history_layout,
)
from churnlab.record import Array


class PenaltyShares(NamedTuple):
    """How a regulariser divides a penalty's strength.

    Attributes
    ----------
    l1, l2
        The shares that go to the absolute weights and to the squared weights.
    """

    l1: float
    l2: float


# A typical weight of 0.1 is ten times its square, so L1 gets a tenth of the strength.
REGULARISERS = {
    "l1": PenaltyShares(l1=0.1, l2=0.0),
    "l2": PenaltyShares(l1=0.0, l2=1.0),
    "elastic net": PenaltyShares(l1=0.05, l2=0.5),
}

# The starting weights are scaled to suit about this many rows.
_ROWS_FOR_INITIALISING = 64


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkClassifier(EpochClassifier[Network]):
    """A neural network.

    Parameters
    ----------
    architecture : str
        A key of `neural.architectures.ARCHITECTURES`.
    layers, units : int
        The network's depth and width, as the architecture reads them.
    activation : {"relu", "selu"}
        The activation of dense and convolutional layers.
    time_steps : int
        A row's columns are cut into a sequence of this many steps. With 0, each column is a step.
    orders, order_width : int
        If `orders` is above 0, the last columns describe that many orders, in `order_width`
        columns each. The orders are then the sequence, and `time_steps` is not used.
    steps : int
        The number of epochs, or the most epochs when there are validation rows.
    patience : int
        How many epochs in a row may gain nothing on the validation rows.
    min_gain : float
        An epoch gains something if it lowers the validation loss by more than this.
    pretraining : int
        The number of epochs in which an autoencoder first learns to reconstruct its input.
    method : {"adam", "rmsprop", "adagrad", "momentum", "sgd"}
        The gradient method.
    batch_size : int
        The rows in a batch. With 0, an epoch has 24 batches, of 16 to 512 rows.
    regulariser : {"l1", "l2", "elastic net"}
        The kind of penalty on the weights.
    strength : float
        The strength of that penalty.
    learning_rate, rate_decay : float
        The first epoch's learning rate, and the factor by which it changes after each epoch.
    weight_decay : float
        How fast the weights shrink towards 0, as a multiple of the learning rate.
    dropout : float
        The share of a layer's outputs that are dropped in training.
    first_dropout : float
        That share for the first layer alone. With 0, it is `dropout`.
    clip : float
        A gradient whose norm is above this is scaled down to it. The default means no clipping.
    averaging : {0, 1}
        With 1, the result is a moving average of the weights over about the last epoch.
    random_state : int
        The seed for the starting weights, the batches and the dropout.

    Attributes
    ----------
    learned_ : Network
        The layers and their weights.
    reconstruction_errors_ : list of float
        The squared error after each epoch of pretraining.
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
    min_gain: float = 0.0
    pretraining: int = 0
    method: str = "adam"
    batch_size: int = 0
    regulariser: str = "l2"
    strength: float = 0.0
    learning_rate: float = 0.002
    rate_decay: float = 1.0
    weight_decay: float = 0.0
    dropout: float = 0.0
    first_dropout: float = 0.0
    clip: float = 1e9
    averaging: int = 1
    random_state: int = 0

    def new_network(self, rows: TrainingRows) -> Network:
        """Return an untrained network, with random weights that suit these rows."""
        width = rows.X.shape[1]
        if self.orders:
            layout = order_history_layout(width, self.orders, self.order_width)
        else:
            layout = equal_steps_layout(width, self.time_steps)
        sample = clip_inputs(rows.X[:: 1 + len(rows.X) // _ROWS_FOR_INITIALISING])
        return Network.initialise(
            self._architecture_spec(), layout, self.units, sample, rows.log_odds, self.random_state
        )

    def rows_per_batch(self, row_count: int) -> int:
        """Return the batch size for a table of this many rows."""
        return self.batch_size or default_batch_size(row_count)

    def train_epochs(
        self, rows: TrainingRows, validation_X: Array | None, on_step: StepCallback
    ) -> Iterator[EpochResult[Network]]:
        """Pretrain if that is asked for, and then yield the network after each epoch."""
        # This loads TensorFlow, which scoring must do without.
        from churnlab.neural import training

        shares = REGULARISERS[self.regulariser]
        config = training.TrainingConfig(
            method=self.method,
            learning_rate=self.learning_rate,
            batch_size=self.rows_per_batch(len(rows.y)),
            rate_decay=self.rate_decay,
            l1=self.strength * shares.l1,
            l2=self.strength * shares.l2,
            weight_decay=self.weight_decay,
            dropout=self.dropout,
            first_dropout=self.first_dropout,
            clip=self.clip,
            averaging=bool(self.averaging),
        )
        network = self.new_network(rows)
        X = clip_inputs(rows.X)

        # Pretraining has no labels, and learns to reconstruct the input. A penalty would only
        # shrink the classifier's layers to 0, as reconstruction does not use them.
        unpenalised = replace(config, l1=0, l2=0, weight_decay=0, dropout=0, first_dropout=0)
        pretraining = training.train_epochs(
            network, X, None, rows.sample_weight, unpenalised, self.random_state
        )
        self.reconstruction_errors_: list[float] = []
        for pretrained, error in islice(pretraining, self.pretraining):
            network = pretrained
            self.reconstruction_errors_.append(error)
            on_step(None)
        del pretraining  # It holds a copy of the rows.

        for trained, loss in training.train_epochs(
            network, X, rows.y, rows.sample_weight, config, self.random_state
        ):
            log_odds = np.empty(0)
            if validation_X is not None:
                log_odds = training.fast_log_odds(trained, clip_inputs(validation_X))
            yield EpochResult(trained, loss, log_odds)

    def _architecture_spec(self) -> ArchitectureSpec:
        return ArchitectureSpec(self.architecture, self.layers, self.activation)

    def _log_odds(self, X: Array) -> Array:
        return self.learned_.log_odds(clip_inputs(X))

    def _state(self) -> ClassifierState:
        state: ClassifierState = {
            f"array_{index}": weights for index, weights in enumerate(self.learned_.weights)
        }
        if self.architecture != "feedforward":
            state["layout"] = self.learned_.layout
        return state

    def _restore(self, state: Any) -> None:
        array_count = sum(name.startswith("array_") for name in state)
        weights = [state[f"array_{index}"] for index in range(array_count)]
        # A feed-forward network stores no layout, as it reads all its columns in one step.
        one_step = equal_steps_layout(len(weights[0]), 1)
        self.learned_ = Network(self._architecture_spec(), state.get("layout", one_step), weights)
