"""Fuzzy clustering in the code of a deep belief network, section 3.2 of the dbn-hbl-boa-drnn paper."""

import numpy as np

from churnlab.neural.belief import FineTuner, Rates
from churnlab.neural.boltzmann import Schedule, pretrain
from churnlab.record import Array
from churnlab.segments.assignment import AssignmentRule, Layer, squared_distances
from churnlab.segments.clusterers.base import Clusterer, Fitting
from churnlab.segments.clusterers.fuzzy import fit_fuzzy, membership_pull, pulled_centres
from churnlab.segments.clusterers.hierarchical import HierarchicalFuzzy

# A machine with real-valued units of variance 1 only notices directions in which the data varies more than that.
_WIDEST_SPREAD = 4.0
# Pretrained codes hide a small, distant cluster, so the first memberships are held until the codes have adapted.
_SETTLING_EPOCHS = 3


class DeepBeliefClustering(Clusterer):
    """Stacked Boltzmann machines are pretrained, and then tuned to rebuild each point and to tighten the clusters.

    Parameters
    ----------
    n_clusters, random_state : int
    layers : tuple of int
        The width of each machine. Clusters are found in the last.
    epochs, patience : int
        The most epochs for each machine and for fine-tuning, and how many may pass without a gain.
    learning_rate : float
    batch_size : int
    balance : float
        The share of the loss that is reconstruction; the rest is the clusters' scatter.
    hebbian_rate : float
        Of Oja's rule, after each gradient step. 0 turns it off.
    rows : int
        The network learns from at most this many.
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

    def _fit(self, fitting: Fitting) -> AssignmentRule:
        points = fitting.sample(self.rows)
        mean = points.mean(axis=0)
        gain = _WIDEST_SPREAD * np.sqrt(len(points)) / (np.linalg.norm(points - mean, 2) or 1)
        schedule = Schedule(
            self.epochs, self.patience, self.batch_size, fitting.rng, fitting.on_step
        )
        inputs, rates = (
            (points - mean) * gain,
            Rates(self.learning_rate, self.hebbian_rate, self.balance),
        )
        tuner = FineTuner(
            pretrain(inputs, self.layers, self.learning_rate, schedule), inputs, rates
        )
        first = HierarchicalFuzzy(self.n_clusters, random_state=self.random_state).fit(
            points, on_step=fitting.on_step
        )
        centres = self._fine_tune(tuner, first, points, schedule)
        (weights, bias), *upper = tuner.layers()
        layers = [
            Layer.of(gain * weights, bias - gain * mean @ weights),
            *(Layer.of(*layer) for layer in upper),
        ]
        return self._converged(AssignmentRule(centres=centres, layers=layers), points, fitting)

    def _fine_tune(
        self, tuner: FineTuner, first: HierarchicalFuzzy, points: Array, schedule: Schedule
    ) -> Array:
        """The paper's Algorithm 1, from the memberships of `first`. Returns the centres."""
        fuzzifier = first.rule_.fuzzifier or 2
        pull = first.memberships(points) ** fuzzifier
        centres = pulled_centres(tuner.codes(), pull)

        def epoch(number: int) -> float:
            nonlocal pull, centres
            loss = tuner.epoch(centres, pull, schedule.batches(len(points)))
            codes = tuner.codes()
            centres = pulled_centres(codes, pull)
            if number >= _SETTLING_EPOCHS:
                pull = membership_pull(squared_distances(codes, centres), fuzzifier)
            return loss

        schedule.run(epoch)
        return centres

    def _resume(self, rule: AssignmentRule, fitting: Fitting) -> AssignmentRule:
        return self._converged(rule, fitting.sample(self.rows), fitting)

    def _converged(self, rule: AssignmentRule, points: Array, fitting: Fitting) -> AssignmentRule:
        return fit_fuzzy(rule.codes(points), np.array(rule.centres), None, fitting.on_step).replace(
            layers=rule.layers
        )
