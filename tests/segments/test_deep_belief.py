"""The deep belief network's equations by hand, and what each stage of its training does."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.datasets import make_blobs

from churnlab.neural.belief import (
    FineTuner,
    FineTuningConfig,
    activations,
    joint_loss,
    oja_update,
)
from churnlab.neural.boltzmann import (
    BoltzmannMachine,
    EpochSchedule,
    contrastive_divergence,
    pretrain,
)
from churnlab.neural.flat_weights import flatten, unflatten
from churnlab.segments.clusterers.deep_belief import DeepBeliefClustering

X, _ = make_blobs(300, centers=3 * np.eye(3, 6), random_state=0)
MACHINE = BoltzmannMachine(
    weights=np.array([[2.0], [-1.0]]),
    hidden_bias=np.array([0.5]),
    visible_bias=np.array([0.1, 0.2]),
)


def schedule(epochs):
    return EpochSchedule(
        epochs, patience=3, batch_size=64, rng=np.random.default_rng(0), on_step=lambda: None
    )


def test_contrastive_divergence_by_hand():
    change, error = contrastive_divergence(
        MACHINE, np.array([[1.0, 2.0]]), uniform_draws=np.array([[0.3]]), real_valued=True
    )
    # The hidden unit is on with a chance of 0.62, and so is on. That reconstructs the input as
    # (2.1, -0.8).
    hidden = expit(0.5)
    hidden_again = expit(2 * 2.1 + 0.8 + 0.5)
    weight_changes = [hidden - 2.1 * hidden_again, 2 * hidden + 0.8 * hidden_again]
    assert change.weights.ravel() == pytest.approx(weight_changes)
    assert change.hidden_bias == pytest.approx([hidden - hidden_again])
    assert change.visible_bias == pytest.approx([-1.1, 2.8])
    assert float(error) == pytest.approx((1.1**2 + 2.8**2) / 2)


def test_ojas_rule_by_hand():
    # The deviations from the means are x = ±(1, 2) and y = ±0.5.
    inputs = np.array([[2.0, 4], [0, 0]])
    outputs = np.array([[1.0], [0]])
    change = oja_update(MACHINE.weights, inputs, outputs)
    assert change.ravel() == pytest.approx([0.5 * (1 - 0.5 * 2), 0.5 * (2 + 0.5)])


def test_the_joint_loss_by_hand():
    loss, _ = joint_loss(
        (MACHINE,),
        activations((MACHINE,), np.array([[1.0, 2.0]])),
        centres=np.array([[0.0], [1.0]]),
        point_weights=np.array([[0.04, 0.64]]),
        reconstruction_share=0.25,
    )
    code = expit(0.5)
    reconstruction = ((2 * code + 0.1 - 1) ** 2 + (-code + 0.2 - 2) ** 2) / 2
    scatter = 0.04 * code**2 + 0.64 * (code - 1) ** 2
    assert float(loss) == pytest.approx(0.25 * reconstruction + 0.375 * scatter)


def test_the_gradient_of_the_joint_loss_equals_finite_differences():
    rng = np.random.default_rng(0)
    shapes = [np.zeros(shape) for shape in [(6, 4), 4, 6, (4, 3), 3, 4]]
    centres = rng.random((2, 3))
    point_weights = rng.random((20, 2))

    def loss_and_gradient(flat):
        parameters = unflatten(flat, shapes)
        stack = (BoltzmannMachine(*parameters[:3]), BoltzmannMachine(*parameters[3:]))
        return joint_loss(stack, activations(stack, X[:20]), centres, point_weights, 0.3)

    flat = rng.normal(0, 0.5, len(flatten(shapes)))
    steps = 1e-6 * np.eye(len(flat))
    rises = [
        loss_and_gradient(flat + step)[0] - loss_and_gradient(flat - step)[0] for step in steps
    ]
    lower, upper = loss_and_gradient(flat)[1]
    assert flatten([*lower, *upper]) == pytest.approx(np.array(rises) / 2e-6, abs=1e-6)


def reconstruction_error(stack):
    layers = activations(stack, X)
    loss, _ = joint_loss(
        stack, layers, np.zeros((1, 8)), np.ones((len(X), 1)), reconstruction_share=1.0
    )
    return float(loss)


def test_pretraining_and_each_half_of_the_loss_do_their_part():
    untrained = pretrain(X, (16, 8), 0.003, schedule(epochs=0))
    pretrained = pretrain(X, (16, 8), 0.003, schedule(epochs=20))
    assert reconstruction_error(pretrained) < 0.8 * reconstruction_error(untrained)

    def code_variance_after_tuning(reconstruction_share):
        tuner = FineTuner(pretrained, X, FineTuningConfig(0.003, 0.0, reconstruction_share))
        centre = tuner.codes().mean(axis=0, keepdims=True)
        batches = schedule(epochs=0).draw_batches(len(X))
        losses = [tuner.train_epoch(centre, np.ones((len(X), 1)), batches) for _ in range(10)]
        assert losses[-1] < 0.95 * losses[0]
        return tuner.codes().var(axis=0).sum()

    assert code_variance_after_tuning(0.0) < 0.2 * code_variance_after_tuning(1.0)


def test_the_seed_fixes_the_network_and_the_hebbian_step_changes_it():
    def fitted_rule(hebbian_rate):
        return DeepBeliefClustering(epochs=3, hebbian_rate=hebbian_rate).fit(X).rule_

    rule = fitted_rule(0.01)
    assert fitted_rule(0.01) == rule
    assert fitted_rule(0).layers != rule.layers
    assert [len(layer.bias) for layer in rule.layers] == [128, 96, 64]
