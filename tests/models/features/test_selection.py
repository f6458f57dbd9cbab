"""Column selection, on simulated tables whose informative columns are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from churnlab.models.features.selection import SelectionRecipe, select_columns, subset_at
from churnlab.search.minimise import SearchLimits

pytestmark = pytest.mark.slow


def planted(seed, noise=20):
    """Simulate two straight effects, a bent one and a category, among columns of noise."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(1500, noise + 3))).add_prefix("v")
    frame[["plan", "region"]] = rng.choice(list("abcde"), (1500, 2))
    frame = frame.astype({"plan": "category", "region": "category"})
    log_odds = (
        1.2 * frame["v1"]
        - 1.2 * frame["v7"]
        + 2 * frame["v12"].abs()
        + 2 * frame["plan"].isin(["a", "b"])
        - 3
    )
    return frame, (rng.random(1500) < expit(log_odds)).to_numpy(int), {"v1", "v7", "v12", "plan"}


def select(frame, labels, seed=0, **recipe):
    recipe = SelectionRecipe(**recipe)
    return select_columns(
        frame, labels, np.arange(len(frame)) % 3, recipe, seed, SearchLimits(recipe.subsets)
    )


@pytest.mark.parametrize("seed", range(2))
def test_planted_columns_are_recovered(seed):
    frame, labels, informative = planted(seed)
    selection = select(frame, labels, seed)
    assert set(selection.kept) == informative
    assert len(selection.tried) == 200
    for tried in selection.tried:
        assert tried.fitness == pytest.approx(
            0.9 * (1 - tried.roc_auc) + 0.1 * tried.columns / 25, abs=2e-6
        )
    assert min(selection.tried, key=lambda tried: tried.fitness).columns == 4


def test_archimedes_finds_them_from_random_starts_too():
    frame, labels, informative = planted(0, noise=10)
    selection = select(frame, labels, informed=False)
    assert informative <= set(selection.kept)
    assert len(selection.kept) <= 6
    assert min(tried.fitness for tried in selection.tried) < min(
        tried.fitness for tried in selection.tried[:10]
    )


def test_the_papers_error_rate_sees_nothing_in_a_rare_outcome():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(6000, 12))).add_prefix("v")
    labels = (rng.random(6000) < expit(0.5 * frame.iloc[:, :3].sum(axis=1) - 3.3)).to_numpy(int)
    by_rate = select(frame, labels, error="classified", subsets=40)
    assert len(by_rate.kept) == 1
    assert min(tried.fitness for tried in by_rate.tried) == pytest.approx(
        0.9 * labels.mean() + 0.1 / 12, abs=0.003
    )
    assert set(select(frame, labels, subsets=40).kept) == {"v0", "v1", "v2"}


def test_a_position_above_one_half_selects_and_the_set_is_never_empty():
    assert subset_at(np.array([0.51, 0.5, 0.9])) == (0, 2)
    assert subset_at(np.array([0.1, 0.4, 0.2])) == (1,)
