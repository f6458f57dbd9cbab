"""What every classifier of the catalogue offers, on top of scikit-learn's interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from churnlab.models.classifiers.balancing import Balancing
from churnlab.record import Array

# What a fit has learned: arrays, or a file in its library's own format. Never a pickle.
ClassifierState = dict[str, Array | bytes]
# Called after each step, with the training and validation log loss if there are validation rows. It may raise.
OnStep = Callable[[tuple[float, float] | None], None]
Validation = tuple[Array, Array] | None


class TrainingRows(NamedTuple):
    """What a classifier learns from. `y` is 0 or 1, and each row `counts` so many times, 1 on average."""

    X: Array
    y: Array
    sample_weight: Array

    def take(self, rows: Array) -> "TrainingRows":
        return TrainingRows(self.X[rows], self.y[rows], self.sample_weight[rows])

    def balanced(self, balancing: Balancing | None) -> "TrainingRows":
        return TrainingRows(*balancing.apply(self.X, self.y)) if balancing else self

    def sample(self, most: int, seed: int) -> "TrainingRows":
        """Every so many rows of each class, so that both are in it."""
        order = np.lexsort((np.random.default_rng(seed).random(len(self.y)), self.y))
        return self.take(order[np.linspace(0, len(order) - 1, min(most, len(order))).astype(int)])

    @property
    def rate(self) -> float:
        return float(np.average(self.y, weights=self.sample_weight))

    @property
    def log_odds(self) -> float:
        return float(logit(self.rate))


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """A binary classifier on a numeric matrix without gaps.

    One that learns in steps (trees, epochs) has a parameter `steps`. Given validation rows, it stops when they no
    longer improve, and notes the best count in `best_steps_`; `keep_steps` then rolls it back. One that learns in
    epochs also lists each one's validation loss in `losses_`.

    With a `balancing`, it learns from balanced rows, and `shift` puts every log-odds back to the true rate. One that
    `holds_rows_out` itself balances afterwards, as copies of a row must not land on both sides.
    """

    best_steps_: int | None
    losses_: list[float]
    shift = 0.0
    holds_rows_out = False

    def fit(
        self,
        X: Any,
        y: Any,
        validation: Validation = None,
        on_step: OnStep | None = None,
        sample_weight: Array | None = None,
        balancing: Balancing | None = None,
    ) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(self.classes_)} class(es)."
            )
        self.best_steps_ = None
        rows = TrainingRows(X, labels, np.ones(len(X)) if sample_weight is None else sample_weight)
        self._balancing = balancing
        self._fit(
            rows if self.holds_rows_out else rows.balanced(balancing),
            validation,
            on_step or (lambda _: None),
        )
        if balancing:
            self.shift = rows.log_odds
        return self

    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self)
        return (
            self._log_odds(validate_data(self, X, dtype=np.float32, reset=False)).astype(float)
            + self.shift
        )

    def predict_proba(self, X: Any) -> Array:
        probability = expit(self.decision_function(X))
        return np.column_stack([1 - probability, probability])

    def predict(self, X: Any) -> Array:
        positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[positive.astype(int)])

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array] | None:
        """A starting log-odds, and what each cell adds to it, where the model has these exactly."""
        return None

    def keep_steps(self, steps: int) -> None:
        raise TypeError(f"{type(self).__name__} does not learn in steps.")

    def state(self) -> ClassifierState:
        return self._state() | ({"shift": np.array(self.shift)} if self.shift else {})

    def restore(self, state: ClassifierState) -> Self:
        """Become the fit whose `state()` this is."""
        self.classes_ = np.array([0, 1])
        self.shift = float(np.asarray(state.get("shift", 0.0)))
        self._restore({name: learned for name, learned in state.items() if name != "shift"})
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    @abstractmethod
    def _state(self) -> ClassifierState: ...

    @abstractmethod
    def _restore(self, state: Any) -> None: ...

    @abstractmethod
    def _fit(self, rows: TrainingRows, validation: Validation, on_step: OnStep) -> None: ...

    @abstractmethod
    def _log_odds(self, X: Array) -> Array: ...


def clip_inputs(X: Array) -> Array:
    """Limit standardised inputs, so that one mistyped cell cannot swing a weighted sum."""
    return X.clip(-5, 5)


def paced(learning_rate: float, rows: int) -> float:
    """Above 6,000 rows, trees learn faster with the root of the rows, so that a large table needs no more of them."""
    return float(min(learning_rate * np.clip(np.sqrt(rows / 6000), 1, 3), max(learning_rate, 0.25)))


def patience(learning_rate: float) -> int:
    """How many trees in a row may gain nothing."""
    return int(np.clip(2.4 / learning_rate, 15, 60))
