"""The CVLV system: value and risk put a customer in a quadrant, whose expert model scores them.

CVLV is the paper's name for its "Customer Lifetime Value aware Churn" framework. See
docs/methods/cvlv.md.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from churnlab.evaluation.metrics import log_loss
from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    StepCallback,
    TrainingRows,
)
from churnlab.models.classifiers.epochs import EpochClassifier, EpochResult
from churnlab.models.classifiers.logistic import LogisticClassifier
from churnlab.models.classifiers.network import NetworkClassifier
from churnlab.models.classifiers.xgboost_classifier import XGBoostClassifier
from churnlab.neural.network import Network
from churnlab.record import Array
from churnlab.value.quadrants import assign_quadrants, high_value_cutoff

# The expert of each quadrant. As in `value.quadrants`, 0 is high value at high risk, 1 is high
# value at low risk, and 2 and 3 are low value.
QUADRANT_EXPERTS = ("lstm", "ann", "logistic", "logistic")
_FIRST_LOW_VALUE_QUADRANT = 2
_INNER_FOLDS = 3
# If an expert has fewer rows of either class, it learns from all quadrants at full weight.
_MIN_ROWS_PER_CLASS = 20


class ExpertNetworks(NamedTuple):
    """The two networks, in the order of their quadrants.

    Attributes
    ----------
    lstm, ann
        The network for high value at high risk, and the one for high value at low risk.
    """

    lstm: Network
    ann: Network


@dataclass(eq=False, repr=False, kw_only=True)
class RoutedClassifier(EpochClassifier[ExpertNetworks]):
    """Routes each row to one of three experts. The last column must be the customer's value.

    High value goes to an LSTM at high risk, and to a feed-forward network (ANN) at low risk. Low
    value goes to logistic regression. The risk is that of an XGBoost router, and is out of fold
    for the rows that are learned from. Neither the router nor the experts read the value.

    Parameters
    ----------
    value_percentile : int
        High value lies above this percentile of the training rows.
    risk_cutoff : float
        The probability at which high risk starts. With 0, it is the base rate.
    outside : float
        The sample weight of a row from another quadrant, where an expert's own rows have 1. With 0,
        such rows are left out. It is ignored for an expert with under 20 rows of either class.
    penalty : float
        The penalty of the logistic regression.
    time_steps, orders, order_width : int
        The LSTM's sequence, as in NetworkClassifier.
    steps, patience, min_gain, batch_size, strength, learning_rate, dropout, clip, averaging
        The training of both networks, as in NetworkClassifier. They stop together.
    first_dropout : float
        The dropout after the ANN's first layer, as in NetworkClassifier.
    random_state : int
        The seed for the inner folds, the router and both networks.

    Attributes
    ----------
    router_ : XGBoostClassifier
        The model that gives the risk.
    cutoffs_ : ndarray of shape (2,)
        The cut-off for high value, and the one for high risk.
    logistic_ : LogisticClassifier
        The expert for low value.
    training_seconds_ : dict
        The time that each expert took to train.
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
    min_gain: float = 0.0
    batch_size: int = 0
    strength: float = 0.001
    learning_rate: float = 0.003
    dropout: float = 0.2
    first_dropout: float = 0.0
    clip: float = 1.0
    averaging: int = 1
    random_state: int = 0
    balances_itself = True

    def quadrants(self, X: Array) -> Array:
        """Return each row's quadrant, as a position in QUADRANT_EXPERTS."""
        risk = self.router_.predict_proba(_without_value(X))[:, 1]
        return assign_quadrants(X[:, -1], risk, *self.cutoffs_)

    def experts(self) -> dict[str, Classifier]:
        """Return the three fitted experts by name. They read the matrix without its value."""
        lstm, ann = self.unfitted_networks()
        for expert, network in zip((lstm, ann), self.learned_, strict=True):
            expert.classes_ = self.classes_
            expert.learned_ = network
        return {"lstm": lstm, "ann": ann, "logistic": self.logistic_}

    def unfitted_networks(self) -> tuple[NetworkClassifier, NetworkClassifier]:
        """Return new classifiers for the LSTM and the ANN, of the paper's sizes."""
        shared: dict[str, Any] = {
            "batch_size": self.batch_size,
            "strength": self.strength,
            "learning_rate": self.learning_rate,
            "dropout": self.dropout,
            "clip": self.clip,
            "averaging": self.averaging,
            "random_state": self.random_state,
        }
        lstm = NetworkClassifier(
            architecture="lstm",
            layers=2,
            units=64,
            time_steps=self.time_steps,
            orders=self.orders,
            order_width=self.order_width,
            **shared,
        )
        ann = NetworkClassifier(layers=3, units=128, first_dropout=self.first_dropout, **shared)
        return lstm, ann

    def train_epochs(
        self, rows: TrainingRows, validation_X: Array | None, on_step: StepCallback
    ) -> Iterator[EpochResult[ExpertNetworks]]:
        """Fit the router and the regression, and then train both networks an epoch at a time."""
        self.training_seconds_ = dict.fromkeys(QUADRANT_EXPERTS, 0.0)
        quadrant = self._fit_router(rows, on_step)
        rows, quadrant = self._balance_with_quadrants(rows, quadrant)
        is_low_value = quadrant >= _FIRST_LOW_VALUE_QUADRANT
        low_value_loss = self._fit_logistic(rows, is_low_value)

        # The regression scores all validation rows. Each epoch overwrites those of high value.
        validation_quadrant = np.empty(0)
        log_odds = np.empty(0)
        if validation_X is not None:
            validation_quadrant = self.quadrants(validation_X)
            log_odds = self.logistic_.decision_function(_without_value(validation_X))

        # A network's index is also its quadrant. Each trainer yields one epoch at a time.
        trainers = []
        for index, expert in enumerate(self.unfitted_networks()):
            expert_validation_X = None
            if validation_X is not None and index in validation_quadrant:
                expert_validation_X = validation_X[validation_quadrant == index, :-1]
            expert_rows = self._rows_for_expert(rows, quadrant == index)
            trainers.append(expert.train_epochs(expert_rows, expert_validation_X, on_step))

        while True:
            networks = []
            training_loss = low_value_loss
            for index, trainer in enumerate(trainers):
                with self._timing(QUADRANT_EXPERTS[index]):
                    epoch = next(trainer)
                networks.append(epoch.learned)
                log_odds[validation_quadrant == index] = epoch.validation_log_odds
                training_loss += (quadrant == index).mean() * epoch.training_loss
            yield EpochResult(ExpertNetworks(*networks), training_loss, log_odds)

    def _fit_router(self, rows: TrainingRows, on_step: StepCallback) -> Array:
        """Set the cut-offs and the router, and return each row's quadrant by out-of-fold risk."""
        X = _without_value(rows.X)
        value = rows.X[:, -1]
        value_cutoff = high_value_cutoff(value, self.value_percentile)
        if value_cutoff is None:
            # All are worth the same, so nobody has a high value.
            value_cutoff = value.max()
        self.cutoffs_ = np.array([value_cutoff, self.risk_cutoff or rows.outcome_rate])

        def fit_trees(mask: Array) -> XGBoostClassifier:
            trees = XGBoostClassifier(
                steps=60, depth=3, learning_rate=0.15, random_state=self.random_state
            )
            return trees.fit(
                X[mask], rows.y[mask], on_step=on_step, row_weights=rows.sample_weight[mask]
            )

        # Stratified folds: the rows are sorted by class, and then dealt to the folds in turn.
        place_in_order = np.argsort(rows.stratified_order(self.random_state))
        inner_fold = place_in_order % _INNER_FOLDS
        risk = np.empty(len(X))
        for fold in range(_INNER_FOLDS):
            in_fold = inner_fold == fold
            risk[in_fold] = fit_trees(~in_fold).predict_proba(X[in_fold])[:, 1]
        self.router_ = fit_trees(np.ones(len(X), bool))
        return assign_quadrants(value, risk, *self.cutoffs_)

    def _balance_with_quadrants(
        self, rows: TrainingRows, quadrant: Array
    ) -> tuple[TrainingRows, Array]:
        """Return the balanced rows without their value, and the quadrant of each of them."""
        # The quadrant's two bits (low value, low risk) are added as columns, so that resampled rows
        # have a quadrant too.
        flags = np.column_stack(np.divmod(quadrant, 2))
        X_with_flags = np.hstack([_without_value(rows.X), flags], dtype=np.float32)
        balanced = rows._replace(X=X_with_flags).balanced(self._balancing)
        # SMOTE interpolates between rows, so the bits are rounded before they are joined again.
        balanced_flags = balanced.X[:, -2:].round()
        balanced_quadrant = balanced_flags @ [2, 1]
        return balanced._replace(X=balanced.X[:, :-2]), balanced_quadrant

    def _fit_logistic(self, rows: TrainingRows, is_low_value: Array) -> float:
        """Fit the expert for low value, and return its part of the whole training loss."""
        with self._timing("logistic"):
            expert_rows = self._rows_for_expert(rows, is_low_value)
            self.logistic_ = LogisticClassifier(self.penalty).fit(
                expert_rows.X, expert_rows.y, row_weights=expert_rows.sample_weight
            )
        probability = self.logistic_.predict_proba(rows.X[is_low_value])[:, 1]
        return float(is_low_value.mean() * log_loss(rows.y[is_low_value], probability))

    def _rows_for_expert(self, rows: TrainingRows, in_quadrant: Array) -> TrainingRows:
        """Weight the rows for one expert: its own in full, and the others by `outside`."""
        smaller_class_size = np.bincount(rows.y[in_quadrant], minlength=2).min()
        outside_weight = self.outside if smaller_class_size >= _MIN_ROWS_PER_CLASS else 1.0
        weights = rows.sample_weight * np.where(in_quadrant, 1.0, outside_weight)
        is_used = weights > 0
        return TrainingRows(rows.X, rows.y, weights / weights[is_used].mean()).take(is_used)

    @contextmanager
    def _timing(self, expert_name: str) -> Iterator[None]:
        """Add the time that the block takes to an expert's training time."""
        started = time.perf_counter()
        yield
        self.training_seconds_[expert_name] += time.perf_counter() - started

    def _log_odds(self, X: Array) -> Array:
        quadrant = self.quadrants(X)
        experts = self.experts()
        log_odds = np.empty(len(X))
        for index in np.unique(quadrant):
            expert = experts[QUADRANT_EXPERTS[index]]
            log_odds[quadrant == index] = expert.decision_function(X[quadrant == index, :-1])
        return log_odds

    def _state(self) -> ClassifierState:
        state: ClassifierState = {}
        for part, classifier in (self.experts() | {"router": self.router_}).items():
            for name, learned in classifier.state().items():
                state[f"{part}-{name}"] = learned
        state["cutoffs"] = self.cutoffs_
        return state

    def _restore(self, state: Any) -> None:
        def state_of(part: str) -> ClassifierState:
            prefix = f"{part}-"
            return {
                name.removeprefix(prefix): learned
                for name, learned in state.items()
                if name.startswith(prefix)
            }

        lstm, ann = self.unfitted_networks()
        self.learned_ = ExpertNetworks(
            lstm=lstm.restore(state_of("lstm")).learned_,
            ann=ann.restore(state_of("ann")).learned_,
        )
        self.router_ = XGBoostClassifier().restore(state_of("router"))
        self.logistic_ = LogisticClassifier().restore(state_of("logistic"))
        self.cutoffs_ = state["cutoffs"]


def _without_value(X: Array) -> Array:
    return X[:, :-1]
