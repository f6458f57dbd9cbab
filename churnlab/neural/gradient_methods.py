"""Adam, RMSProp, Adagrad, momentum and plain SGD, as one update rule with different coefficients.

Keras' optimizers keep their state in variables, which would tie a traced graph to one fit. Here
the state goes in and comes out as values, so one graph serves every fit and every method. With
the gradient g, and the first and second moments m and v:

    m = first_decay * m + first_gain * g
    v = second_decay * v + second_gain * g ** 2
    weights -= step_size * m / (sqrt(v + second_floor) + epsilon)
"""

from collections.abc import Callable
from typing import NamedTuple

from churnlab.neural.operations import Tensor


class UpdateRule(NamedTuple):
    """The coefficients of one gradient method, each a number or a scalar tensor.

    Attributes
    ----------
    first_decay, first_gain
        How much the old first moment and the new gradient count in the first moment.
    second_decay, second_gain
        How much the old second moment and the squared gradient count in the second moment.
    second_floor
        Added to the second moment before its root is taken.
    """

    first_decay: Tensor
    first_gain: Tensor
    second_decay: Tensor
    second_gain: Tensor
    second_floor: Tensor


class Moments(NamedTuple):
    """Each weight's accumulated gradient (`first`) and squared gradient (`second`): m and v."""

    first: Tensor
    second: Tensor


class GradientMethod(NamedTuple):
    """An update rule, and the value at which its second moment starts."""

    rule: UpdateRule
    initial_second_moment: float


# Adam, RMSProp and Adagrad have Keras' default coefficients, and momentum has the usual 0.9.
# Momentum and SGD hold the second moment at 1, so that dividing by its root does nothing.
ADAM = UpdateRule(0.9, 0.1, 0.999, 0.001, 0.0)
GRADIENT_METHODS = {
    "adam": GradientMethod(ADAM, initial_second_moment=0.0),
    "rmsprop": GradientMethod(UpdateRule(0.0, 1.0, 0.9, 0.1, 1e-7), initial_second_moment=0.0),
    "adagrad": GradientMethod(UpdateRule(0.0, 1.0, 1.0, 1.0, 1e-7), initial_second_moment=0.1),
    "momentum": GradientMethod(UpdateRule(0.9, 1.0, 1.0, 0.0, 0.0), initial_second_moment=1.0),
    "sgd": GradientMethod(UpdateRule(0.0, 1.0, 1.0, 0.0, 0.0), initial_second_moment=1.0),
}


def gradient_step(
    rule: UpdateRule,
    weights: Tensor,
    gradient: Tensor,
    moments: Moments,
    step_size: Tensor,
    epsilon: float,
    sqrt: Callable[[Tensor], Tensor],
    gradient_scale: Tensor = 1.0,
) -> tuple[Tensor, Moments]:
    """Take one step down the gradient.

    Parameters
    ----------
    rule : UpdateRule
        The gradient method's coefficients.
    weights, gradient : tensor
        The weights, and the loss's gradient with respect to them.
    moments : Moments
        As the previous step returned them.
    step_size : scalar
        The learning rate or, for Adam, the result of `adam_step_size`.
    epsilon : float
        Keeps the divisor away from 0.
    sqrt : callable
        NumPy's or TensorFlow's, whichever suits the arguments.
    gradient_scale : scalar, optional
        Shortens the gradient, for clipping. It is folded into the coefficients, which saves a
        pass over the weights.

    Returns
    -------
    weights : tensor
    moments : Moments
    """
    first_gain = rule.first_gain * gradient_scale
    second_gain = rule.second_gain * gradient_scale * gradient_scale
    first = rule.first_decay * moments.first + first_gain * gradient
    second = rule.second_decay * moments.second + second_gain * (gradient * gradient)
    change = step_size * first / (sqrt(second + rule.second_floor) + epsilon)
    return weights - change, Moments(first, second)


def adam_step_size(
    learning_rate: Tensor, step_number: Tensor, sqrt: Callable[[Tensor], Tensor]
) -> Tensor:
    """Apply Adam's bias correction, which makes up for moments that start at 0.

    Steps are numbered from 1. `sqrt` is NumPy's or TensorFlow's, whichever suits the arguments.
    """
    first_bias = 1 - ADAM.first_decay**step_number
    second_bias = 1 - ADAM.second_decay**step_number
    return learning_rate * sqrt(second_bias) / first_bias
