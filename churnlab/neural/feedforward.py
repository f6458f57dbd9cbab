"""A plain feed-forward network that ends in one logit."""

import keras


def feedforward(inputs: int, layers: int, units: int, dropout: float, start_logit: float, seed: int) -> keras.Model:
    """Each hidden layer is half as wide as the one before. The output starts at `start_logit`, the base rate's."""
    stack = [keras.Input((inputs,))]
    for depth in range(layers):
        initializer = keras.initializers.HeUniform(seed + depth)
        stack.append(keras.layers.Dense(max(units >> depth, 4), "relu", kernel_initializer=initializer))
        stack.append(keras.layers.Dropout(dropout, seed=seed + depth))
    bias = keras.initializers.Constant(start_logit)
    stack.append(keras.layers.Dense(1, kernel_initializer="zeros", bias_initializer=bias))
    return keras.Sequential(stack)
