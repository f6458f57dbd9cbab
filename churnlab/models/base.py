"""What every classifier of the catalogue offers, on top of scikit-learn's interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from churnlab.record import Array

# What a fit has learned: arrays, or a file in its library's own format. Never a pickle.
State = dict[str, Array | bytes]
# Called after each step, with the training and validation log loss if there are validation rows. It may raise.
OnStep = Callable[[tuple[float, float] | None], None]
Validation = tuple[Array, Array] | None


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """A binary classifier on a numeric matrix without gaps.

    One that learns in steps (trees, epochs) has a parameter `steps`. Given validation rows, it stops when they no
    longer improve, and notes the best count in `best_steps_`; `keep_steps` then rolls it back.
    """

    best_steps_: int | None

    def fit(self, X: Any, y: Any, validation: Validation = None, on_step: OnStep | None = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(f"Only binary classification is supported. y has {len(self.classes_)} class(es).")
        self.best_steps_ = None
        self._fit(X, labels, validation, on_step or (lambda losses: None))
        return self

    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self)
        return self._log_odds(validate_data(self, X, dtype=np.float32, reset=False)).astype(float)

    def predict_proba(self, X: Any) -> Array:
        probability = expit(self.decision_function(X))
        return np.column_stack([1 - probability, probability])

    def predict(self, X: Any) -> Array:
        positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[positive.astype(int)])

    def keep_steps(self, steps: int) -> None:
        raise TypeError(f"{type(self).__name__} does not learn in steps.")

    def restore(self, state: State) -> Self:
        """Become the fit whose `state()` this is."""
        self.classes_ = np.array([0, 1])
        self._restore(state)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    @abstractmethod
    def state(self) -> State: ...

    @abstractmethod
    def _restore(self, state: Any) -> None: ...

    @abstractmethod
    def _fit(self, X: Array, y: Array, validation: Validation, on_step: OnStep) -> None: ...

    @abstractmethod
    def _log_odds(self, X: Array) -> Array: ...


def tamed(X: Array) -> Array:
    """Limit standardised inputs, so that one mistyped cell cannot swing a weighted sum."""
    return X.clip(-5, 5)
