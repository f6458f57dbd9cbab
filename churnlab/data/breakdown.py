"""What one column by itself says about the outcome."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from churnlab.data.outcome import UNLABELLED
from churnlab.record import Array
from churnlab.text import number, unused

_MOST_GROUPS = 10


def outcome_by(values: pd.Series, labels: Array) -> pd.DataFrame:
    """Columns `group`, `customers` and `rate`, for the labelled rows. Numbers go in order, categories by rate."""
    values, labels = values[labels != UNLABELLED], labels[labels != UNLABELLED]
    numeric = pd.api.types.is_float_dtype(values)
    groups = _ranges(values) if numeric else _common(values)
    if groups.hasnans:
        blank = unused("Empty", groups.cat.categories)
        groups = groups.cat.add_categories(blank).fillna(blank)
    table = pd.Series(labels, index=values.index).groupby(groups, observed=True).agg(customers="size", rate="mean")
    table = table.rename_axis("group").reset_index().astype({"group": "str"})
    return table if numeric else table.sort_values("rate", ascending=False, ignore_index=True)


def most_telling(features: pd.DataFrame, labels: Array) -> str:
    """The column that says most about the outcome by itself, judged on a sample."""
    rows = np.flatnonzero(labels != UNLABELLED)[:: 1 + len(labels) // 10_000]
    return str(max(features, key=lambda name: auc_alone(features[name].iloc[rows], labels[rows])))


def auc_alone(values: pd.Series, labels: Array) -> float:
    """Each half of the rows is scored by the other half's outcome rates, so that rare values cannot memorise."""
    if not 0 < labels.mean() < 1:
        return 0.5
    levels, distinct = pd.factorize(values, use_na_sentinel=False)
    if pd.api.types.is_float_dtype(values) and len(distinct) > 32:
        edges = np.nanquantile(values, np.linspace(0, 1, 33))
        # Both sides, so that a value shared by many rows, such as 0, has a level to itself.
        levels = sum(np.searchsorted(edges, values, side) for side in ("left", "right"))
    half = np.random.default_rng(0).random(len(labels)) < 0.5
    scores = np.empty(len(labels))
    for learn in (half, ~half):
        rows = np.bincount(levels[learn], minlength=levels.max() + 1)
        positives = np.bincount(levels[learn], labels[learn], minlength=levels.max() + 1)
        scores[~learn] = ((positives + labels.mean()) / (rows + 1))[levels[~learn]]
    return rank_auc(labels, scores)


def rank_auc(labels: Array, scores: Array) -> float:
    """AUC from the rank sum, without the checks that make scikit-learn's slow in a loop over columns."""
    positives = int(labels.sum())
    return float((rankdata(scores)[labels == 1].mean() - (positives + 1) / 2) / (len(labels) - positives))


def _ranges(values: pd.Series) -> pd.Series:
    few = values.nunique() <= _MOST_GROUPS
    bins = values.rank(method="dense") if few else np.floor((values.rank(method="min") - 1) / values.count() * 6)
    names: dict[float, str] = {}
    for key, (low, high) in values.groupby(bins).agg(["min", "max"]).iterrows():
        names[key] = unused(number(low) if low == high else f"{number(low)} to {number(high)}", names.values())
    return bins.map(names).astype(pd.CategoricalDtype(list(names.values())))


def _common(values: pd.Series) -> pd.Series:
    if values.nunique() <= _MOST_GROUPS:
        return values
    common = values.isin(values.value_counts().index[: _MOST_GROUPS - 1]) | values.isna()
    return values.astype("str").where(common, "All others").astype("category")
