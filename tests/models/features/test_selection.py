import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from churnlab.models.features.selection import SelectionRecipe, chosen, select_columns
from churnlab.search.minimise import SearchLimits


def planted(seed, noise=20):
    """Two straight effects, a bent one, and a category. Everything else is noise, another category among it."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(1500, noise + 3))).add_prefix("v")
    frame[["plan", "region"]] = rng.choice(list("abcde"), (1500, 2))
    frame = frame.astype({"plan": "category", "region": "category"})
    logit = (
        1.2 * frame["v1"]
        - 1.2 * frame["v7"]
        + 2 * frame["v12"].abs()
        + 2 * frame["plan"].isin(["a", "b"])
        - 3
    )
    return frame, (rng.random(1500) < expit(logit)).to_numpy(int), {"v1", "v7", "v12", "plan"}


def select(frame, labels, seed=0, **recipe):
    recipe = SelectionRecipe(**recipe)
    return select_columns(
        frame, labels, np.arange(len(frame)) % 3, recipe, seed, SearchLimits(recipe.subsets)
    )


@pytest.mark.parametrize("seed", range(2))
def test_planted_columns_are_recovered(seed):
    frame, labels, informative = planted(seed)
    found = select(frame, labels, seed)
    assert (set(found.kept), len(found.tried)) == (informative, 200)
    for tried in found.tried:
        assert tried.fitness == pytest.approx(
            0.9 * (1 - tried.roc_auc) + 0.1 * tried.columns / 25, abs=2e-6
        )
    assert min(found.tried, key=lambda tried: tried.fitness).columns == 4


def test_archimedes_finds_them_from_random_starts_too():
    frame, labels, informative = planted(0, noise=10)
    found = select(frame, labels, informed=False)
    assert informative <= set(found.kept)
    assert len(found.kept) <= 6
    assert min(tried.fitness for tried in found.tried) < min(
        tried.fitness for tried in found.tried[:10]
    )


def test_the_papers_error_rate_sees_nothing_in_a_rare_outcome():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(6000, 12))).add_prefix("v")
    labels = (rng.random(6000) < expit(0.5 * frame.iloc[:, :3].sum(axis=1) - 3.3)).to_numpy(int)
    by_rate = select(frame, labels, error="classified", subsets=40)
    assert len(by_rate.kept) == 1
    assert min(t.fitness for t in by_rate.tried) == pytest.approx(
        0.9 * labels.mean() + 0.1 / 12, abs=0.003
    )
    assert set(select(frame, labels, subsets=40).kept) == {"v0", "v1", "v2"}


def test_a_position_above_one_half_selects_and_the_set_is_never_empty():
    assert (chosen(np.array([0.51, 0.5, 0.9])), chosen(np.array([0.1, 0.4, 0.2]))) == ((0, 2), (1,))
