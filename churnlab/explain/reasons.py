"""Why a model gives a customer their score, as Shapley (SHAP) values of the file's columns.

A column's contribution is its part of the difference between this customer's score and a typical
customer's.
"""

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit

from churnlab.evaluation.splits import NO_FOLD
from churnlab.models.ensemble import Encoder, Ensemble
from churnlab.record import Array

if TYPE_CHECKING:
    from churnlab.models.classifiers.base import Classifier

# In place of a column's name, this stands for the segments that a model is given, and for whatever
# else it derives from several columns at once.
DERIVED_FEATURES = ""

# lightshap samples permutations of four columns or more, and tries all permutations of fewer.
_MIN_COLUMNS_TO_SAMPLE = 4
# Where a score equals the base value, a function's slope is measured over this step.
_SLOPE_STEP = 1e-7


@dataclass(frozen=True)
class Contributions:
    """Customers' scores, each split into a base value and the contributions of the columns.

    Attributes
    ----------
    base_value : ndarray
        For each customer, the score of a typical customer under the same fit.
    by_column : DataFrame
        What each column adds to the base value, with a row for each customer.
    """

    base_value: Array
    by_column: pd.DataFrame

    @property
    def total(self) -> Array:
        """Each customer's score, which is the base value plus all contributions."""
        return np.asarray(self.base_value + self.by_column.to_numpy().sum(axis=1))

    def transformed(self, function: Callable[[Array], Array]) -> "Contributions":
        """Return the contributions to an increasing function of the score, such as a calibration.

        All of one customer's contributions are multiplied by the function's mean slope between the
        base value and the score, so that they still add up.
        """
        total = self.total
        is_at_base = np.abs(total - self.base_value) < _SLOPE_STEP
        end = np.where(is_at_base, self.base_value + _SLOPE_STEP, total)
        new_base_value = function(self.base_value)
        slope = (function(end) - new_base_value) / (end - self.base_value)
        return Contributions(new_base_value, self.by_column.mul(slope, axis=0))

    def limited_to(self, names: Container[str]) -> "Contributions":
        """Return the contributions with all but the named columns summed as `DERIVED_FEATURES`."""
        others = [name for name in self.by_column if name not in names]
        derived = self.by_column[others].sum(axis=1)
        by_column = self.by_column.drop(columns=others).assign(**{DERIVED_FEATURES: derived})
        return Contributions(self.base_value, by_column)


def ensemble_contributions(
    ensemble: Ensemble, frame: pd.DataFrame, fold: Array, typical: pd.DataFrame
) -> Contributions:
    """Explain the probabilities of `Ensemble.predict`, through the very fits that it uses.

    Parameters
    ----------
    ensemble : Ensemble
        The fitted model.
    frame : DataFrame
        The features of the customers to explain.
    fold : ndarray
        Each customer's fold. A customer in a fold is explained by the fit that never saw that fold.
        A customer with `NO_FOLD` gets the mean over all fits.
    typical : DataFrame
        The features of the SHAP background: a sample of training customers, for the base value.

    Returns
    -------
    Contributions
        The contributions to the calibrated probability, with the index of `frame`.
    """
    names = _source_names(ensemble)
    base_value = np.zeros(len(frame))
    by_column = np.zeros((len(frame), len(names)))
    for fold_number, fold_model in enumerate(ensemble.folds):
        rows = (fold == fold_number) | (fold == NO_FOLD)
        if not rows.any():
            continue
        matrices = fold_model.matrices(frame[rows])
        backgrounds = fold_model.matrices(typical)
        fold_weight = np.where(fold[rows] == fold_number, 1, 1 / len(ensemble.folds))
        for position, member in enumerate(ensemble.members):
            shares = _source_shares(fold_model.encoders.of_kind(member.candidate.matrix), names)
            log_odds = _log_odds_contributions(
                fold_model.classifiers[position], matrices[position], backgrounds[position], shares
            )
            probability = log_odds.transformed(expit)
            weight = member.weight * fold_weight
            base_value[rows] += weight * probability.base_value
            by_column[rows] += weight[:, None] * probability.by_column.to_numpy()
    uncalibrated = Contributions(base_value, pd.DataFrame(by_column, frame.index, names))
    return uncalibrated.transformed(ensemble.calibration.apply)


def _source_names(ensemble: Ensemble) -> list[str]:
    """Return each column that any of the fits reads, once, and then `DERIVED_FEATURES`."""
    names = [name for fit in ensemble.folds for name in fit.pipeline.spans() if name]
    return list(dict.fromkeys([*names, DERIVED_FEATURES]))


def _source_shares(encoder: Encoder, names: list[str]) -> csr_array:
    """Return the share of each of the matrix's columns that belongs to each of `names`.

    A category's one-hot columns all belong to it, and a combination half to each of its two parts.
    """
    position_of = {name: position for position, name in enumerate(names)}
    sources = encoder.sources()
    counts = np.array([len(parts) for parts in sources])
    positions = [position_of[name or DERIVED_FEATURES] for parts in sources for name in parts]
    matrix_columns = np.repeat(np.arange(len(sources)), counts)
    shares = 1 / counts[matrix_columns]
    return csr_array((shares, (matrix_columns, positions)), shape=(len(sources), len(names)))


def _log_odds_contributions(
    classifier: "Classifier", matrix: Array, background: Array, shares: csr_array
) -> Contributions:
    """Explain one classifier's log-odds: exactly if it can do that itself, and else by sampling."""
    exact = classifier.contributions(matrix, background)
    if exact:
        base_value, by_matrix_column = exact
        by_source = by_matrix_column @ shares
    else:
        # Such a classifier reads the standard matrix, in which every column has one source.
        used_sources, players = np.unique(shares.indices, return_inverse=True)
        base_value, by_player = _sample_shapley_values(
            classifier, matrix, background.mean(axis=0), players
        )
        by_source = np.zeros((len(matrix), shares.shape[1]))
        by_source[:, used_sources] = by_player.T
    base_values = np.broadcast_to(base_value, len(matrix)).astype(float)
    return Contributions(base_values, pd.DataFrame(by_source))


def _sample_shapley_values(
    classifier: "Classifier", matrix: Array, average: Array, players: Array
) -> tuple[Array, Array]:
    """Estimate Shapley values of the log-odds by permutation sampling.

    `players` numbers the matrix's columns so that those from one source share a number. A player
    who is not in a coalition takes the values of the `average` row. Each customer is one output of
    a single game, so that all customers are explained by the same few permutations.

    The result is each customer's base value, and an array of players by customers.
    """
    # lightshap imports Matplotlib, which would slow the start of every command.
    from lightshap import explain_any

    def log_odds_of(coalitions: Array) -> Array:
        matrices = (np.where(coalition[players], matrix, average) for coalition in coalitions)
        return np.array([classifier.decision_function(masked) for masked in matrices])

    player_count = players.max() + 1
    # lightshap needs two players. An added one, who has no column, gets nothing.
    game_size = max(player_count, 2)
    # With a row of ones to explain and a background of zeros, lightshap's rows are the coalitions.
    explanation = explain_any(
        log_odds_of,
        np.ones((1, game_size)),
        np.zeros((1, game_size)),
        method="permutation",
        how="sampling" if game_size >= _MIN_COLUMNS_TO_SAMPLE else "exact",
        # The huge tolerance stops sampling after two permutations, each forwards and backwards.
        # The values add up to the score however few there are.
        tol=1e9,
        random_state=0,
        verbose=False,
    )
    by_player = np.reshape(explanation.shap_values, (game_size, len(matrix)))
    return np.ravel(explanation.baseline), by_player[:player_count]
