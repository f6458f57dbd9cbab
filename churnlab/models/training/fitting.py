"""One candidate on one fold: the unit of work, whether it runs here or on a cluster."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from churnlab.evaluation.splits import FOLDS
from churnlab.models.catalogue import LEARNERS
from churnlab.models.classifiers.balancing import Balancing, BalancingMethod, oversampled_positions
from churnlab.models.classifiers.base import Classifier, OnStep, TrainingRows, Validation
from churnlab.models.entry import Candidate
from churnlab.models.features.pipeline import FeaturePipeline
from churnlab.models.training.folds import Abandoned, FoldRows
from churnlab.search.space import Settings


@dataclass(frozen=True)
class FoldFit:
    """`losses` has the training and validation loss after each step."""

    classifier: Classifier
    losses: list[tuple[float, float]]
    seconds: float


@dataclass(frozen=True)
class Method:
    """What all of a run's fits have in common. `shape` has the settings that describe the matrix."""

    seed: int
    balance: BalancingMethod | None
    shape: Settings

    @staticmethod
    def shape_of(features: FeaturePipeline) -> Settings:
        orders = features.orders
        return {"orders": len(orders.columns), "order_width": orders.width} if orders else {}

    def validate(self, candidate: Candidate, k: int, rows: FoldRows, on_step: OnStep) -> FoldFit:
        """With early stopping."""
        started = time.monotonic()
        losses: list[tuple[float, float]] = []

        def note(latest: tuple[float, float] | None) -> None:
            losses.extend([latest] if latest else [])
            on_step(latest)

        watched = oversampled_positions(rows.labels) if self.balance else slice(None)
        classifier = self.fit(
            candidate, k, rows.learning, note, (rows.held_out[watched], rows.labels[watched])
        )
        return FoldFit(classifier, losses, time.monotonic() - started)

    def fit(
        self,
        candidate: Candidate,
        k: int,
        rows: TrainingRows,
        on_step: OnStep,
        validation: Validation = None,
    ) -> Classifier:
        seed = self.seed * FOLDS + k
        balancing = Balancing(self.balance, seed) if self.balance else None
        classifier = LEARNERS[candidate.learner].build(candidate.settings | self.shape, seed)
        return classifier.fit(rows.X, rows.y, validation, on_step, rows.sample_weight, balancing)


@contextmanager
def until_left() -> Iterator[Callable[..., None]]:
    """A function for fits on other threads to call at each step. It ends them once this block has been left."""
    left = threading.Event()

    def check(*_: object) -> None:
        if left.is_set():
            raise Abandoned

    try:
        yield check
    finally:
        left.set()
