import numpy as np
import pytest
import tensorflow as tf
from scipy.special import expit
from sklearn.datasets import make_blobs

from churnlab.neural.belief import FineTuner, Rates, activations, joint_loss, oja
from churnlab.neural.boltzmann import Machine, Schedule, divergence, pretrain
from churnlab.segments.clusterers.deep_belief import DeepBeliefClustering

X = make_blobs(300, centers=3 * np.eye(3, 6), random_state=0)[0]
MACHINE = Machine(tf.constant([[2.0], [-1.0]]), tf.constant([0.5]), tf.constant([0.1, 0.2]))


def schedule(epochs):
    return Schedule(epochs, 3, 64, np.random.default_rng(0), lambda: None)


def test_contrastive_divergence_by_hand():
    change, error = divergence(MACHINE, tf.constant([[1.0, 2.0]]), tf.constant([[0.3]]), True)
    # The hidden unit is on with a chance of 0.62, and so is on. That rebuilds the input as (2.1, -0.8).
    hidden, echo = expit(0.5), expit(2 * 2.1 + 0.8 + 0.5)
    assert change.weights.numpy().ravel() == pytest.approx(
        [hidden - 2.1 * echo, 2 * hidden + 0.8 * echo]
    )
    assert change.hidden_bias.numpy() == pytest.approx([hidden - echo])
    assert change.visible_bias.numpy() == pytest.approx([-1.1, 2.8])
    assert float(error) == pytest.approx((1.1**2 + 2.8**2) / 2)


def test_ojas_rule_by_hand():
    # Deviations from the means: x = ±(1, 2) and y = ±0.5.
    change = oja(MACHINE.weights, tf.constant([[2.0, 4], [0, 0]]), tf.constant([[1.0], [0]]))
    assert change.numpy().ravel() == pytest.approx([0.5 * (1 - 0.5 * 2), 0.5 * (2 + 0.5)])


def test_the_joint_loss_by_hand():
    layers, z = activations((MACHINE,), tf.constant([[1.0, 2.0]])), expit(0.5)
    loss = joint_loss(
        (MACHINE,), layers, tf.constant([[0.0], [1.0]]), tf.constant([[0.04, 0.64]]), 0.25
    )
    rebuilding = ((2 * z + 0.1 - 1) ** 2 + (-z + 0.2 - 2) ** 2) / 2
    assert float(loss) == pytest.approx(
        0.25 * rebuilding + 0.375 * (0.04 * z**2 + 0.64 * (z - 1) ** 2)
    )


def loss_of(stack, centres=None, e=1.0):
    centres = tf.zeros((1, 8)) if centres is None else tf.constant(centres, tf.float32)
    return float(
        joint_loss(
            stack, activations(stack, tf.constant(X, tf.float32)), centres, tf.ones((len(X), 1)), e
        )
    )


def test_pretraining_and_each_half_of_the_loss_do_their_part():
    untrained, stack = (pretrain(X, (16, 8), 0.003, schedule(epochs)) for epochs in (0, 20))
    assert loss_of(stack) < 0.8 * loss_of(untrained)

    def spread_after(balance):
        tuner = FineTuner(stack, X, Rates(0.003, 0.0, balance))
        centre = tuner.codes().mean(axis=0, keepdims=True)
        losses = [
            tuner.epoch(centre, np.ones((len(X), 1)), schedule(0).batches(len(X)))
            for _ in range(10)
        ]
        assert losses[-1] < 0.95 * losses[0]
        return tuner.codes().var(axis=0).sum()

    assert spread_after(0.0) < 0.2 * spread_after(1.0)


def test_the_seed_fixes_the_network_and_the_hebbian_step_changes_it():
    first, again, without = (
        DeepBeliefClustering(epochs=3, hebbian_rate=rate).fit(X).rule_ for rate in (0.01, 0.01, 0)
    )
    assert first == again
    assert first.layers != without.layers
    assert [len(layer.bias) for layer in first.layers] == [128, 96, 64]
