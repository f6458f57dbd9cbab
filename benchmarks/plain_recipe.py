"""The pso-composite network as it is usually written, for `benchmarks.swarm` to compare with.

Each candidate is a new Keras model, which is trained by `fit`.
"""

from collections.abc import Sequence

import keras

from churnlab.models.classifiers.network import REGULARISERS
from churnlab.record import Array
from churnlab.search.space import Settings


def fit_keras_model(
    X: Array,
    y: Array,
    settings: Settings,
    epochs: int,
    batch_size: int,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> keras.Model:
    """Build and train the network with a candidate's settings. `X` is rows by steps by channels."""
    layers = keras.layers
    units = settings["units"]
    activation = settings["activation"]
    strength = float(settings["strength"])
    l1_share, l2_share = REGULARISERS[str(settings["regulariser"])]
    penalty = keras.regularizers.L1L2(strength * l1_share, strength * l2_share)
    model = keras.Sequential(
        [
            keras.Input(X.shape[1:]),
            layers.GRU(units, return_sequences=True, kernel_regularizer=penalty),
            layers.Conv1D(32, 3, padding="same", activation=activation, kernel_regularizer=penalty),
            layers.LSTM(units, return_sequences=True, kernel_regularizer=penalty),
            layers.Conv1D(16, 3, padding="same", activation=activation, kernel_regularizer=penalty),
            layers.LSTM(units, kernel_regularizer=penalty),
            layers.Dropout(settings["dropout"]),
            layers.Dense(1, "sigmoid", kernel_regularizer=penalty),
        ]
    )
    optimizer = keras.optimizers.get(
        {"class_name": settings["method"], "config": {"learning_rate": settings["learning_rate"]}}
    )
    model.compile(optimizer, "binary_crossentropy")
    model.fit(X, y, batch_size, epochs, verbose=0, callbacks=list(callbacks))
    return model
