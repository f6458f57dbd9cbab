"""What every classifier of the catalogue offers, on top of scikit-learn's interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from churnlab.data.table import Memo
from churnlab.models.classifiers.balancing import Balancing
from churnlab.record import Array

Prepared = TypeVar("Prepared")

# Standardised inputs are limited to this many standard deviations.
_MAX_INPUT = 5


class StepLosses(NamedTuple):
    """The log loss after one tree or epoch.

    Attributes
    ----------
    training, validation
        The loss on the rows that are learned from, and on the validation rows.
    """

    training: float
    validation: float


# What a fit has learned: arrays, or a file in its library's own format. It is never a pickle.
ClassifierState = dict[str, Array | bytes]
# Called after each step, with the losses if there are validation rows. It may raise to end the fit.
StepCallback = Callable[[StepLosses | None], None]
# The matrix and the labels of the rows that decide when to stop early.
ValidationSet = tuple[Array, Array]


class TrainingRows(NamedTuple):
    """The rows that a classifier learns from.

    Attributes
    ----------
    X
        The numeric matrix.
    y
        1 for each row that has the outcome, and 0 for the others.
    sample_weight
        How much each row counts. The mean is 1, or about 1 in a subset.
    categories
        The positions of the columns whose numbers, from 0 up, stand for the values of a category.
    memo
        If many classifiers learn from these rows, with the same validation rows, it keeps what the
        first has prepared for the others.
    """

    X: Array
    y: Array
    sample_weight: Array
    categories: tuple[int, ...] = ()
    memo: Memo | None = None

    def shared(self, name: str, prepare: Callable[[], Prepared]) -> Prepared:
        """Return the result of `prepare`, which only the first classifier on these rows calls."""
        return self.memo(name, prepare) if self.memo else prepare()

    @property
    def outcome_rate(self) -> float:
        """The weighted share of the rows that have the outcome."""
        return float(np.average(self.y, weights=self.sample_weight))

    @property
    def log_odds(self) -> float:
        """The log-odds of the outcome rate."""
        return float(logit(self.outcome_rate))

    def take(self, rows: Array) -> "TrainingRows":
        """Return the rows at these positions, or under this mask."""
        return TrainingRows(self.X[rows], self.y[rows], self.sample_weight[rows], self.categories)

    def balanced(self, balancing: Balancing | None) -> "TrainingRows":
        """Return the rows with both outcomes counting the same, if there is a `balancing`."""
        if balancing is None:
            return self
        return TrainingRows(*balancing.apply(self.X, self.y))

    def stratified_order(self, seed: int) -> Array:
        """Return all positions, shuffled within each class. Those without the outcome are first."""
        return np.lexsort((np.random.default_rng(seed).random(len(self.y)), self.y))

    def sample(self, max_rows: int, seed: int) -> "TrainingRows":
        """Return a stratified sample, which always holds both classes."""
        order = self.stratified_order(seed)
        # These include the first and the last of the order, which are of different classes.
        evenly_spaced = np.linspace(0, len(order) - 1, min(max_rows, len(order))).astype(int)
        return self.take(order[evenly_spaced])


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """A binary classifier on a numeric matrix.

    A subclass implements `_fit`, `_log_odds`, `_state` and `_restore`. One that learns in steps
    (trees or epochs) also has a parameter `steps`, and implements `keep_steps`.

    Attributes
    ----------
    best_steps_ : int or None
        The number of steps with the lowest validation loss. It is None without validation rows,
        and for a classifier that does not learn in steps.
    losses_ : list of float
        The validation loss after each epoch. Only a classifier that learns in epochs has it.
    shift : float
        After a fit on balanced rows, this is added to every log-odds to put it back to the true
        rate. It is the log-odds of that rate: the prior correction that
        `value.base_rate.shift_log_odds` makes from a rate of 50%.
    balances_itself : bool
        True for a subclass that holds rows out inside `_fit`. It is given the rows as they are, and
        balances them after the split, so that no copy of a held-out row is learned from.
    allows_missing : bool
        Whether the matrix may hold NaN for a missing value.
    is_additive : bool
        Whether each of its `contributions` depends on that one column alone.
    """

    best_steps_: int | None
    losses_: list[float]
    shift = 0.0
    balances_itself = False
    allows_missing = False
    is_additive = False

    def fit(
        self,
        X: Any,
        y: Any,
        validation: ValidationSet | None = None,
        on_step: StepCallback | None = None,
        row_weights: Array | None = None,
        balancing: Balancing | None = None,
        categories: tuple[int, ...] = (),
        memo: Memo | None = None,
    ) -> Self:
        """Learn from the rows.

        Parameters
        ----------
        X : array-like of shape (rows, columns)
            The numeric matrix.
        y : array-like of shape (rows,)
            Each row's class. There must be exactly two.
        validation : (X, y), optional
            Rows for early stopping. A classifier that learns in steps stops when their loss no
            longer falls, and notes `best_steps_`. Only `keep_steps` rolls it back to that step.
        on_step : callable, optional
            Called after each step. An exception that it raises ends the fit.
        row_weights : ndarray, optional
            How much each row counts, 1 on average. It is not called `sample_weight`, because
            scikit-learn then expects a weight of 2 to equal a repeated row, and a classifier that
            samples or bins its rows cannot promise that.
        balancing : Balancing, optional
            How to make both outcomes count the same. The probabilities keep the true rate.
        categories, memo : optional
            As in `TrainingRows`.

        Returns
        -------
        self
        """
        X, y = validate_data(self, X, y, dtype=np.float32, ensure_all_finite=self._finiteness)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(self.classes_)} class(es)."
            )
        self.best_steps_ = None
        self._balancing = balancing
        weights = np.ones(len(X)) if row_weights is None else row_weights
        rows = TrainingRows(X, labels, weights, categories, memo)
        rows_to_fit = rows if self.balances_itself else rows.balanced(balancing)
        self._fit(rows_to_fit, validation, on_step or _ignore_step)
        if balancing:
            self.shift = rows.log_odds
        return self

    def decision_function(self, X: Any) -> Array:
        """Return each row's log-odds of the outcome, which is the second class."""
        check_is_fitted(self)
        X = validate_data(
            self, X, dtype=np.float32, reset=False, ensure_all_finite=self._finiteness
        )
        return self._log_odds(X).astype(float) + self.shift

    def predict_proba(self, X: Any) -> Array:
        """Return each row's probability of the two classes, with the outcome in column 1."""
        probability = expit(self.decision_function(X))
        return np.column_stack([1 - probability, probability])

    def probability(self, matrix: Array) -> Array:
        """Return each row's probability of the outcome, for an encoder's matrix, without checks."""
        return np.asarray(expit(self._log_odds(matrix).astype(float) + self.shift))

    def predict(self, X: Any) -> Array:
        """Return each row's likelier class."""
        is_positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[is_positive.astype(int)])

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array] | None:
        """Split each row's log-odds into a base value and what each column adds to it.

        Parameters
        ----------
        X : ndarray
            The rows to explain.
        typical : ndarray
            A sample of ordinary rows, which gives the base value.

        Returns
        -------
        (base value, contributions) or None
            The contributions have the shape of `X`. None means that the classifier has no exact
            way, and the caller must estimate them.
        """
        return None

    def keep_steps(self, steps: int) -> None:
        """Roll the fit back to what it had learned after this many trees or epochs."""
        raise TypeError(f"{type(self).__name__} does not learn in steps.")

    def state(self) -> ClassifierState:
        """Return all that was learned. Its keys are part of the workspace's stored format."""
        if self.shift:
            return self._state() | {"shift": np.array(self.shift)}
        return self._state()

    def restore(self, state: ClassifierState) -> Self:
        """Become the fit whose `state()` this is."""
        self.classes_ = np.array([0, 1])
        self.shift = float(np.asarray(state.get("shift", 0.0)))
        self._restore({name: learned for name, learned in state.items() if name != "shift"})
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = self.allows_missing
        return tags

    @property
    def _finiteness(self) -> bool | str:
        return "allow-nan" if self.allows_missing else True

    @abstractmethod
    def _fit(
        self, rows: TrainingRows, validation: ValidationSet | None, on_step: StepCallback
    ) -> None:
        """Learn from rows that are already checked and, unless `balances_itself`, balanced."""

    @abstractmethod
    def _log_odds(self, X: Array) -> Array:
        """Return each row's log-odds, without the `shift`."""

    @abstractmethod
    def _state(self) -> ClassifierState:
        """Return what `_fit` has learned."""

    @abstractmethod
    def _restore(self, state: Any) -> None:
        """Take back what `_state` returned."""


def clip_inputs(X: Array) -> Array:
    """Limit standardised inputs, so that one mistyped cell cannot swing a weighted sum."""
    return X.clip(-_MAX_INPUT, _MAX_INPUT)


def _ignore_step(losses: StepLosses | None) -> None:
    """Stand in for a step callback when nobody watches the fit."""
