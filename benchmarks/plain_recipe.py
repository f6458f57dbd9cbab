"""The pso-composite network as it is usually written: a new Keras model for each candidate, trained by `fit`."""

from typing import Any

import keras

from churnlab.models.classifiers.network import REGULARISERS
from churnlab.record import Array
from churnlab.search.space import Settings


def fitted(
    x: Array, y: Array, settings: Settings, epochs: int, batch_size: int, callbacks: Any = ()
) -> Any:
    """`x` has the axes row, step and channel."""
    layers, units, activation = keras.layers, settings["units"], settings["activation"]
    shares = REGULARISERS[str(settings["regulariser"])]
    penalty = {
        "kernel_regularizer": keras.regularizers.L1L2(
            *(float(settings["strength"]) * s for s in shares)
        )
    }
    model = keras.Sequential(
        [
            keras.Input(x.shape[1:]),
            layers.GRU(units, return_sequences=True, **penalty),
            layers.Conv1D(32, 3, padding="same", activation=activation, **penalty),
            layers.LSTM(units, return_sequences=True, **penalty),
            layers.Conv1D(16, 3, padding="same", activation=activation, **penalty),
            layers.LSTM(units, **penalty),
            layers.Dropout(settings["dropout"]),
            layers.Dense(1, "sigmoid", **penalty),
        ]
    )
    optimizer = {
        "class_name": settings["method"],
        "config": {"learning_rate": settings["learning_rate"]},
    }
    model.compile(keras.optimizers.get(optimizer), "binary_crossentropy")
    model.fit(x, y, batch_size, epochs, verbose=0, callbacks=list(callbacks))
    return model
