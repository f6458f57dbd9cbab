"""The randomised tests that uplift is measured on, and the measures. Nothing here uses churnlab."""

from collections.abc import Callable
from typing import NamedTuple

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.businesses import Numbers
from tests.uplift.public_tests import two_arms

_MAX_ROWS = 50_000
_SIMULATED_ROWS = 12_000
# The change in the log-odds that the offer makes in each simulated test, given ten numbers.
_SIMULATED_EFFECTS: dict[str, Callable[[Numbers], Numbers]] = {
    "Simulated, smooth": lambda x: 0.2 + 0.35 * x[:, 0] - 0.3 * x[:, 4],
    "Simulated, two groups": lambda x: 1.0 * ((x[:, 3] > 0) & (x[:, 4] > 0)) - 0.8 * (x[:, 5] > 1),
    "Simulated, curved": lambda x: 0.6 * np.sin(2 * x[:, 5]) + 0.3 * x[:, 1] * x[:, 6],
}
_PUBLIC: dict[str, tuple[str, str | None]] = {
    "Information": ("information", None),
    "Hillstrom, women's e-mail": ("hillstrom", "Womens E-Mail"),
    "Karlan and List": ("karlan_list", None),
    "Gerber, Green and Larimer": ("gerber_green_larimer", None),
}
CASES = (*_PUBLIC, *_SIMULATED_EFFECTS)


class Case(NamedTuple):
    """A test with two arms, of which a quarter `is_held_out`.

    `scores` are unbiased for each customer's effect. In a simulated test, they are the effects.
    """

    traits: pd.DataFrame
    is_treated: np.ndarray
    outcome: Numbers
    scores: Numbers
    is_held_out: np.ndarray

    @property
    def matrix(self) -> Numbers:
        """The traits as numbers, with a column for each category."""
        return np.asarray(pd.get_dummies(self.traits), dtype=float)


def load_case(name: str, seed: int) -> Case:
    """Return one of the CASES. The seed draws the split, and a simulated test's customers."""
    rng = np.random.default_rng(seed)
    if name in _SIMULATED_EFFECTS:
        x = rng.normal(size=(_SIMULATED_ROWS, 10)).round(2)
        log_odds = -1.2 + 0.8 * x[:, 0] + 0.6 * np.abs(x[:, 1]) - 0.7 * (x[:, 2] > 0.5)
        without = expit(log_odds)
        with_offer = expit(log_odds + _SIMULATED_EFFECTS[name](x))
        is_treated = rng.random(len(x)) < 0.6
        outcome = (rng.random(len(x)) < np.where(is_treated, with_offer, without)).astype(float)
        traits = pd.DataFrame(x).add_prefix("x")
        return Case(traits, is_treated, outcome, with_offer - without, rng.random(len(x)) < 0.25)

    traits, is_treated, outcome = two_arms(*_PUBLIC[name])
    rows = np.sort(rng.permutation(len(outcome))[:_MAX_ROWS])
    is_treated = is_treated[rows]
    outcome = outcome[rows]
    share = is_treated.mean()
    scores = (outcome - outcome.mean()) * (is_treated - share) / (share * (1 - share))
    is_held_out = rng.random(len(rows)) < 0.25
    return Case(traits.iloc[rows].reset_index(drop=True), is_treated, outcome, scores, is_held_out)


def qini(case: Case, predicted: Numbers) -> float:
    """Return the area between the held-out rows' Qini curve and the diagonal, in points.

    Ties are spread evenly, so one effect for everyone scores zero.
    """
    scores = case.scores[case.is_held_out]
    rank = pd.Series(predicted).rank().to_numpy()
    return float(100 * np.mean((scores - scores.mean()) * (rank - rank.mean()) / len(rank)))


def best_share_gain(case: Case, predicted: Numbers, share: float = 0.3) -> float:
    """Return the difference between the arms, in points, among the best of the held-out rows."""
    best = np.argsort(-predicted, kind="stable")[: int(share * len(predicted))]
    outcome = case.outcome[case.is_held_out][best]
    is_treated = case.is_treated[case.is_held_out][best]
    return float(100 * (outcome[is_treated].mean() - outcome[~is_treated].mean()))


def small_trees() -> lightgbm.LGBMRegressor:
    """Return the regularised boosted trees that every peer's meta-learner is built on."""
    return lightgbm.LGBMRegressor(
        n_estimators=100, learning_rate=0.05, num_leaves=8, min_child_samples=100, verbose=-1
    )


def plain_mix(case: Case) -> Numbers:
    """Return the held-out rows' effects by the mean of a plain T-learner and R-learner."""
    matrix = case.matrix
    x = matrix[~case.is_held_out]
    new = matrix[case.is_held_out]
    y = case.outcome[~case.is_held_out]
    is_treated = case.is_treated[~case.is_held_out]
    with_offer, without = (
        small_trees().fit(x[arm], y[arm]).predict(new) for arm in (is_treated, ~is_treated)
    )
    expected = np.zeros(len(y))
    for fold in range(3):
        is_out = np.arange(len(y)) % 3 == fold
        expected[is_out] = small_trees().fit(x[~is_out], y[~is_out]).predict(x[is_out])
    surprise = is_treated - is_treated.mean()
    r_learner = small_trees().fit(x, (y - expected) / surprise, sample_weight=surprise**2)
    return np.asarray((np.subtract(with_offer, without) + r_learner.predict(new)) / 2)
