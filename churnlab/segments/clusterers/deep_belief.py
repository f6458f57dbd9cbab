"""Fuzzy clustering in the code of a deep belief network, with Hebbian learning (DBN-HBL).

A point's code is the output of the network's top layer. The method follows section 3.2 of the
dbn-hbl-boa-drnn paper. See docs/methods/dbn-hbl.md.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from churnlab.neural.belief import FineTuner, FineTuningConfig
from churnlab.neural.boltzmann import EpochSchedule, MachineStack, pretrain
from churnlab.record import Array
from churnlab.segments.assignment import AssignmentRule, SigmoidLayer, squared_distances
from churnlab.segments.clusterers.base import Clusterer, FitContext, SharedWork
from churnlab.segments.clusterers.fuzzy import (
    USUAL_FUZZIFIER,
    fit_fuzzy_centres,
    membership_weights,
    weighted_centres,
)
from churnlab.segments.clusterers.hierarchical import HierarchicalFuzzy

# The inputs are scaled to this standard deviation along their first principal component. The first
# machine assumes noise of variance 1, so it only learns directions that vary more than that.
_WIDEST_DEVIATION = 4.0
# Pretrained codes hide a small, distant cluster. So the first memberships are held until the codes
# have adapted: they first change after the epoch of this number, counted from 0.
_FIRST_MEMBERSHIP_UPDATE = 3
# With the seed, this gives pretraining random numbers of its own.
_PRETRAINING_STREAM = 1


class _Pretrained(NamedTuple):
    """The sampled `points`, the `mean` and `scale` that make inputs of them, and the machines."""

    points: Array
    mean: Array
    scale: float
    stack: MachineStack


class DeepBeliefClustering(Clusterer):
    """Fuzzy clusters in the top layer of a stack of restricted Boltzmann machines.

    The machines are pretrained, and then fine-tuned to reconstruct each point and to tighten the
    clusters.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    layers : tuple of int
        The number of hidden units in each machine. The clusters are found in the last.
    epochs : int
        The most epochs, for each machine and for fine-tuning.
    patience : int
        Training stops after this many epochs in a row that do not lower the best loss by 0.5%.
    learning_rate : float
        The learning rate of fine-tuning, and of pretraining the first machine.
    batch_size : int
        The rows in a batch.
    balance : float
        The share of the loss that is reconstruction, the paper's e. The rest is the
        codes' squared distance to their centres.
    hebbian_rate : float
        The learning rate of Oja's rule, which follows each gradient step. 0 turns it off.
    rows : int
        The most rows that the network learns from.
    random_state : int
        Fixes those rows, the starting weights and the batches.
    """

    def __init__(
        self,
        n_clusters: int = 3,
        layers: tuple[int, ...] = (128, 96, 64),
        epochs: int = 15,
        patience: int = 3,
        learning_rate: float = 0.001,
        batch_size: int = 128,
        balance: float = 0.5,
        hebbian_rate: float = 0.001,
        rows: int = 4000,
        random_state: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.layers = layers
        self.epochs = epochs
        self.patience = patience
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.balance = balance
        self.hebbian_rate = hebbian_rate
        self.rows = rows
        self.random_state = random_state

    def _fit(self, context: FitContext) -> AssignmentRule:
        points, mean, scale, stack = context.shared("pretraining", lambda: self._pretrain(context))
        schedule = self._schedule(context.rng, context)
        config = FineTuningConfig(self.learning_rate, self.hebbian_rate, self.balance)
        tuner = FineTuner(stack, (points - mean) * scale, config)
        centres = self._fine_tune(tuner, points, schedule, context.shared)

        rule = AssignmentRule(centres=centres, layers=_stored_layers(tuner, mean, scale))
        return _settle_centres(rule, points, context)

    def _resume(self, rule: AssignmentRule, context: FitContext) -> AssignmentRule:
        return _settle_centres(rule, context.sample(self.rows), context)

    def _pretrain(self, context: FitContext) -> _Pretrained:
        """Train the machines on a sample. Nothing here depends on the number of clusters."""
        rng = np.random.default_rng([self.random_state, _PRETRAINING_STREAM])
        points = replace(context, rng=rng).sample(self.rows)
        mean = points.mean(axis=0)
        largest_singular_value = np.linalg.norm(points - mean, 2) or 1
        scale = _WIDEST_DEVIATION * np.sqrt(len(points)) / largest_singular_value
        schedule = self._schedule(rng, context)
        stack = pretrain((points - mean) * scale, self.layers, self.learning_rate, schedule)
        return _Pretrained(points, mean, scale, stack)

    def _schedule(self, rng: np.random.Generator, context: FitContext) -> EpochSchedule:
        return EpochSchedule(self.epochs, self.patience, self.batch_size, rng, context.on_step)

    def _fine_tune(
        self, tuner: FineTuner, points: Array, schedule: EpochSchedule, shared: SharedWork
    ) -> Array:
        """Run the paper's Algorithm 1, and return the clusters' centres among the codes.

        The first memberships come from hierarchical fuzzy clustering of the points themselves.
        """
        initial = HierarchicalFuzzy(self.n_clusters, random_state=self.random_state)
        initial.fit(points, on_step=schedule.on_step, shared=shared)
        fuzzifier = initial.rule_.fuzzifier or USUAL_FUZZIFIER
        point_weights = initial.memberships(points) ** fuzzifier
        centres = weighted_centres(tuner.codes(), point_weights)

        def train_epoch(epoch: int) -> float:
            nonlocal point_weights, centres
            loss = tuner.train_epoch(centres, point_weights, schedule.draw_batches(len(points)))
            codes = tuner.codes()
            centres = weighted_centres(codes, point_weights)
            if epoch >= _FIRST_MEMBERSHIP_UPDATE:
                point_weights = membership_weights(squared_distances(codes, centres), fuzzifier)
            return loss

        schedule.run(train_epoch)
        return centres


def _stored_layers(tuner: FineTuner, mean: Array, scale: float) -> list[SigmoidLayer]:
    """Return the encoder, with its inputs' centring and scaling folded into its first layer."""
    (first_weights, first_bias), *upper_layers = tuner.encoder_layers()
    layers = [
        SigmoidLayer.from_arrays(scale * first_weights, first_bias - scale * mean @ first_weights)
    ]
    layers += [SigmoidLayer.from_arrays(weights, bias) for weights, bias in upper_layers]
    return layers


def _settle_centres(rule: AssignmentRule, points: Array, context: FitContext) -> AssignmentRule:
    """Run fuzzy c-means on the points' codes, and leave the encoder as it is."""
    settled = fit_fuzzy_centres(
        rule.encode(points.astype(np.float32)),
        np.array(rule.centres),
        fuzzifier=None,
        on_step=context.on_step,
    )
    return settled.replace(layers=rule.layers)
