"""Every weight array of every network in the catalogue has a say in that network's output."""

from dataclasses import replace

import numpy as np
import pytest

from churnlab.models.catalogue import MODELS
from churnlab.models.classifiers.base import TrainingRows
from churnlab.models.published.routed_classifier import RoutedClassifier
from churnlab.neural.architectures import ARCHITECTURES, NETWORK_CLUSTERS
from churnlab.neural.layers import Layers
from churnlab.neural.operations import Operations

RANK_NETWORK = "rank-network"
NETWORKS = [
    pytest.param(entry.for_preset(preset).learner, id=f"{name}-{preset}")
    for name, entry in MODELS.items()
    for preset in (["quick", "paper"] if entry.paper_preset else ["quick"])
    if entry.learner.learns_in_epochs and name != RANK_NETWORK
]
ORDERS = {"orders": 8, "order_width": 3}
# The width of the matrix, and the settings for it. The narrowest has two columns and segments.
TABLES = {"narrow": (6, {}), "like Telco": (45, {}), "with orders": (34, ORDERS)}
# Unused weights leave the output exactly as it is. Rounding in double precision is far below this.
LEAST_MOVE = 1e-9


def simulated_rows(width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, width)).astype(np.float32)
    X[:, -NETWORK_CLUSTERS:] = rng.dirichlet(np.ones(NETWORK_CLUSTERS), 80)
    return TrainingRows(X, np.arange(80) % 2, np.ones(80))


def disturbed(weights, position):
    noise = np.random.default_rng(position).normal(0, 0.5, weights[position].shape)
    return [weight + noise if index == position else weight for index, weight in enumerate(weights)]


def output_of(network, X):
    """The log-odds and, as a decoder only serves pretraining, an autoencoder's reconstruction."""
    spec = network.spec
    weights = (weight.astype(float) for weight in network.weights)
    layers = Layers(Operations(), weights, spec.depth, spec.activation, reconstructs=True)
    sequence = np.pad(X, ((0, 0), (0, 1)))[:, network.layout].transpose(1, 0, 2)
    ARCHITECTURES[spec.architecture](layers, sequence.astype(float))
    reconstruction = [] if layers.reconstruction is None else layers.reconstruction.ravel()
    return network.log_odds(X), np.asarray(reconstruction)


def idle_weights(classifier, rows):
    """The positions of the weight arrays that can be disturbed without moving the output."""
    network = classifier.new_network(rows)
    log_odds, reconstruction = output_of(network, rows.X)
    # The decoder has the last two kernels and biases.
    first_decoder_position = len(network.weights) - (4 if len(reconstruction) else 0)
    idle = []
    for position in range(len(network.weights)):
        changed = replace(network, weights=disturbed(network.weights, position))
        new_log_odds, new_reconstruction = output_of(changed, rows.X)
        if position < first_decoder_position:
            move = new_log_odds - log_odds
        else:
            move = new_reconstruction - reconstruction
        if np.abs(move).max() < LEAST_MOVE:
            idle.append(position)
    return idle


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("learner", NETWORKS)
def test_disturbing_any_weight_array_moves_the_output(learner, table):
    width, settings = TABLES[table]
    classifier = learner.build(learner.candidate().settings)
    if learner.reads_orders:
        classifier.set_params(**settings)
    is_routed = isinstance(classifier, RoutedClassifier)
    for network_classifier in classifier.unfitted_networks() if is_routed else [classifier]:
        assert idle_weights(network_classifier, simulated_rows(width)) == []


def test_disturbing_any_weight_array_moves_the_rank_network():
    rows = simulated_rows(10)
    classifier = MODELS[RANK_NETWORK].learner.build({"steps": 1}).fit(rows.X, rows.y)
    weights = classifier.learned_
    log_odds = classifier.decision_function(rows.X)
    for position in range(len(weights)):
        classifier.learned_ = weights._make(disturbed(weights, position))
        assert np.abs(classifier.decision_function(rows.X) - log_odds).max() > 1e-4


@pytest.mark.parametrize("time_steps", [2, 4])
def test_recurrent_layers_that_are_left_one_step_are_noticed(time_steps):
    classifier = MODELS["deep-inferrer"].learner.build({"time_steps": time_steps})
    # After two convolutions, each of the four LSTMs has a kernel, a bias and a recurrent kernel.
    assert idle_weights(classifier, simulated_rows(45)) == [6, 9, 12, 15]
