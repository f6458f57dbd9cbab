"""The CVLV system: value and risk put each customer in a quadrant, and the quadrant decides which model scores them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from churnlab.evaluation.metrics import log_loss
from churnlab.models.classifiers.base import Classifier, ClassifierState, OnStep, TrainingRows
from churnlab.models.classifiers.epochs import EpochClassifier
from churnlab.models.classifiers.logistic import LogisticClassifier
from churnlab.models.classifiers.network import NetworkClassifier
from churnlab.models.classifiers.xgboost_classifier import XGBoostClassifier
from churnlab.neural.network import Network
from churnlab.record import Array
from churnlab.value.quadrants import assign_quadrants, high_value_cutoff

# The model of each quadrant, in the order of `value.quadrants`.
EXPERTS = ("lstm", "ann", "logistic", "logistic")
_INNER_FOLDS = 3
# A quadrant with fewer rows of either class cannot teach a network alone.
_FEWEST = 20

Networks = tuple[Network, Network]


@dataclass(eq=False, repr=False, kw_only=True)
class RoutedClassifier(EpochClassifier[Networks]):
    """The last column is the customer's value. High value goes to an LSTM at high risk, and to an ANN at low risk.

    The others go to logistic regression. Risk is XGBoost's, and out of fold for the rows that are learned from.

    Parameters
    ----------
    value_percentile : int
    risk_cutoff : float
        With 0, the base rate.
    outside : float
        What a row from another quadrant counts for, against one of a model's own. With 0, it is left out.
    penalty : float
        Of the logistic regression.
    time_steps, orders, order_width, steps, patience, batch_size, strength, learning_rate, dropout, clip, averaging
        Of both networks, as in NetworkClassifier.
    random_state : int
    """

    value_percentile: int = 70
    risk_cutoff: float = 0.0
    outside: float = 0.5
    penalty: float = 10.0
    time_steps: int = 2
    orders: int = 0
    order_width: int = 0
    steps: int = 40
    patience: int = 4
    batch_size: int = 0
    strength: float = 0.001
    learning_rate: float = 0.003
    dropout: float = 0.2
    clip: float = 1.0
    averaging: int = 1
    random_state: int = 0
    holds_rows_out = True

    def quadrants(self, X: Array) -> Array:
        return assign_quadrants(
            X[:, -1], self.router_.predict_proba(X[:, :-1])[:, 1], *self.cutoffs_
        )

    def experts(self) -> dict[str, Classifier]:
        lstm, ann = self.networks()
        for expert, network in zip((lstm, ann), self.learned_, strict=True):
            expert.classes_, expert.learned_ = self.classes_, network
        return {"lstm": lstm, "ann": ann, "logistic": self.logistic_}

    def epochs(
        self, rows: TrainingRows, watched: Array | None, on_step: OnStep
    ) -> Iterator[tuple[Networks, float, Array]]:
        self.seconds_ = dict.fromkeys(EXPERTS, 0.0)
        # The quadrant travels as two columns, so that resampled rows have one too.
        sides = np.column_stack(np.divmod(self._route(rows, on_step), 2))
        rows = rows._replace(X=np.hstack([rows.X[:, :-1], sides], dtype=np.float32)).balanced(
            self._balancing
        )
        group, rows = rows.X[:, -2:].round() @ [2, 1], rows._replace(X=rows.X[:, :-2])
        started, (low, own) = time.perf_counter(), (group >= 2, self._focused(rows, group >= 2))
        self.logistic_ = LogisticClassifier(self.penalty).fit(
            own.X, own.y, sample_weight=own.sample_weight
        )
        self.seconds_["logistic"] = time.perf_counter() - started
        low_loss = log_loss(rows.y[low], self.logistic_.predict_proba(rows.X[low])[:, 1])
        sent = np.empty(0) if watched is None else self.quadrants(watched)
        log_odds = (
            np.empty(0) if watched is None else self.logistic_.decision_function(watched[:, :-1])
        )
        learning = [
            expert.epochs(
                self._focused(rows, group == q),
                watched[sent == q, :-1] if q in sent else None,
                on_step,
            )  # type: ignore[index]
            for q, expert in enumerate(self.networks())
        ]
        while True:
            networks, loss = [], low.mean() * low_loss
            for q, epochs in enumerate(learning):
                started = time.perf_counter()
                network, own_loss, log_odds[sent == q] = next(epochs)
                self.seconds_[EXPERTS[q]] += time.perf_counter() - started
                networks.append(network)
                loss += (group == q).mean() * own_loss
            yield (networks[0], networks[1]), loss, log_odds

    def _route(self, rows: TrainingRows, on_step: OnStep) -> Array:
        X, value = rows.X[:, :-1], rows.X[:, -1]
        high = high_value_cutoff(value, self.value_percentile)
        self.cutoffs_ = np.array(
            [value.max() if high is None else high, self.risk_cutoff or rows.rate]
        )
        order = np.lexsort((np.random.default_rng(self.random_state).random(len(X)), rows.y))
        inner, risk = np.argsort(order) % _INNER_FOLDS, np.empty(len(X))

        def router(learn: Array) -> XGBoostClassifier:
            trees = XGBoostClassifier(
                steps=60, depth=3, learning_rate=0.15, random_state=self.random_state
            )
            return trees.fit(X[learn], rows.y[learn], None, on_step, rows.sample_weight[learn])

        for k in range(_INNER_FOLDS):
            risk[inner == k] = router(inner != k).predict_proba(X[inner == k])[:, 1]
        self.router_ = router(inner >= 0)
        return assign_quadrants(value, risk, *self.cutoffs_)

    def _focused(self, rows: TrainingRows, own: Array) -> TrainingRows:
        enough = np.bincount(rows.y[own], minlength=2).min() >= _FEWEST
        counts = rows.sample_weight * np.where(own, 1.0, self.outside if enough else 1.0)
        return TrainingRows(rows.X, rows.y, counts / counts[counts > 0].mean()).take(counts > 0)

    def networks(self) -> tuple[NetworkClassifier, NetworkClassifier]:
        names = (
            "batch_size",
            "strength",
            "learning_rate",
            "dropout",
            "clip",
            "averaging",
            "random_state",
        )
        shared = {name: getattr(self, name) for name in names}
        layout = {name: getattr(self, name) for name in ("time_steps", "orders", "order_width")}
        lstm = NetworkClassifier(architecture="lstm", layers=2, units=64, **layout, **shared)
        return lstm, NetworkClassifier(layers=3, units=128, **shared)

    def _log_odds(self, X: Array) -> Array:
        group, experts, log_odds = self.quadrants(X), self.experts(), np.empty(len(X))
        for q in np.unique(group):
            log_odds[group == q] = experts[EXPERTS[q]].decision_function(X[group == q, :-1])
        return log_odds

    def _state(self) -> ClassifierState:
        parts = self.experts() | {"router": self.router_}
        named = {
            f"{part}-{name}": learned
            for part, model in parts.items()
            for name, learned in model.state().items()
        }
        return named | {"cutoffs": self.cutoffs_}

    def _restore(self, state: Any) -> None:
        def of(part: str) -> ClassifierState:
            return {
                name.removeprefix(f"{part}-"): state[name]
                for name in state
                if name.startswith(f"{part}-")
            }

        lstm, ann = self.networks()
        self.learned_ = (lstm.restore(of("lstm")).learned_, ann.restore(of("ann")).learned_)
        self.router_, self.cutoffs_ = XGBoostClassifier().restore(of("router")), state["cutoffs"]
        self.logistic_ = LogisticClassifier().restore(of("logistic"))
