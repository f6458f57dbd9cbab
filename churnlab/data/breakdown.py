"""What one column by itself says about the outcome."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.record import Array
from churnlab.text import format_number, unique_name

_MOST_GROUPS = 10
_JUDGED_ROWS = 250_000


def outcome_rate_by_group(values: pd.Series, labels: Array) -> pd.DataFrame:
    """Columns `group`, `customers` and `rate`, for the labelled rows. Numbers go in order, categories by rate."""
    values, labels = values[labels != UNLABELLED], labels[labels != UNLABELLED]
    return mean_by_group(values, labels, "rate")


def mean_by_group(values: pd.Series, measure: Array, name: str) -> pd.DataFrame:
    table = (
        pd.Series(measure, index=values.index)
        .groupby(group_values(values), observed=True)
        .agg(["size", "mean"])
    )
    table = (
        table.reset_index().set_axis(["group", "customers", name], axis=1).astype({"group": "str"})
    )
    return (
        table
        if pd.api.types.is_float_dtype(values)
        else table.sort_values(name, ascending=False, ignore_index=True)
    )


def group_values(values: pd.Series) -> pd.Series:
    """A few ranges of a number, or a category's commonest values, and "Empty"."""
    groups = _ranges(values) if pd.api.types.is_float_dtype(values) else _common(values)
    blank = unique_name("Empty", groups.cat.categories)
    return groups.cat.add_categories(blank).fillna(blank) if groups.hasnans else groups


def value_distribution(values: pd.Series) -> pd.DataFrame:
    """Columns `group` and `customers`: a number in round, equal steps, or a category's commonest values."""
    if not pd.api.types.is_float_dtype(values):
        counts = _common(values).value_counts()
    elif values.nunique() <= _MOST_GROUPS:
        counts = _ranges(values).value_counts(sort=False)
    else:
        counts = _steps(values.dropna().to_numpy())
    table = pd.DataFrame({"group": counts.index.astype("str"), "customers": counts.to_numpy()})
    if values.hasnans:
        table.loc[len(table)] = [
            unique_name("Empty", table["group"].tolist()),
            int(values.isna().sum()),
        ]
    return table


def missing_shares(features: pd.DataFrame, rows: Array) -> pd.Series:
    """The share of empty cells in these rows, for each column that has any, the largest first."""
    shares = pd.Series(
        {name: values.isna().to_numpy()[rows].mean() for name, values in features.items()},
        dtype=float,
    )
    return shares[shares > 0].sort_values(ascending=False, kind="stable")


def most_predictive_column(features: pd.DataFrame, labels: Array) -> str:
    """The column that says most about the outcome by itself, judged on a sample."""
    rows = np.flatnonzero(labels != UNLABELLED)[:: 1 + len(labels) // 10_000]
    return str(
        max(features, key=lambda name: single_column_auc(features[name].iloc[rows], labels[rows]))
    )


def single_column_auc(values: pd.Series, labels: Array) -> float:
    """Each half of the rows is scored by the other half's outcome rates, so that rare values cannot memorise."""
    step = 1 + len(labels) // _JUDGED_ROWS
    values, labels = values.iloc[::step], labels[::step]
    if not 0 < labels.mean() < 1:
        return 0.5
    levels, distinct = pd.factorize(values, use_na_sentinel=False)
    if pd.api.types.is_float_dtype(values) and len(distinct) > 32:
        edges = np.nanquantile(values, np.linspace(0, 1, 33))
        # Both sides, so that a value shared by many rows, such as 0, has a level to itself.
        levels = sum(np.searchsorted(edges, values, side) for side in ("left", "right"))
    half = np.random.default_rng(0).random(len(labels)) < 0.5
    cell, cells = 2 * levels + half, 2 * levels.max() + 2
    rows, positives = np.bincount(cell, minlength=cells), np.bincount(cell, labels, minlength=cells)
    scores = ((positives + labels.mean()) / (rows + 1)).reshape(-1, 2)[:, ::-1].ravel()
    rank = np.unique(scores, return_inverse=True)[1]
    ones, zeros = np.bincount(rank, positives), np.bincount(rank, rows - positives)
    return float((ones * (zeros.cumsum() - zeros / 2)).sum() / (ones.sum() * zeros.sum()))


def rank_auc(labels: Array, scores: Array) -> float:
    """AUC from the rank sum, without the checks that make scikit-learn's slow in a loop over columns."""
    positives = int(labels.sum())
    return float(
        (rankdata(scores)[labels == 1].mean() - (positives + 1) / 2) / (len(labels) - positives)
    )


def _ranges(values: pd.Series) -> pd.Series:
    position, distinct = pd.factorize(values.to_numpy(), sort=True)
    counts = np.bincount(position[position >= 0], minlength=len(distinct))
    few = len(distinct) <= _MOST_GROUPS
    sixth = (
        np.arange(len(distinct)) if few else np.floor((counts.cumsum() - counts) / counts.sum() * 6)
    )
    _, first, group = np.unique(sixth, return_index=True, return_inverse=True)
    names: list[str] = []
    for part in np.split(distinct, first)[1:]:
        names.append(
            unique_name(
                format_number(part[0])
                if len(part) == 1
                else f"{format_number(part[0])} to {format_number(part[-1])}",
                names,
            )
        )
    return pd.Series(pd.Categorical.from_codes(np.append(group, -1)[position], names), values.index)


def _steps(numbers: Array) -> pd.Series:
    """The ends are open, so that a few extreme values do not squeeze the rest into one step."""
    low, high = np.quantile(numbers, [0.01, 0.97])
    rough = ((high - low) or np.ptp(numbers)) / _MOST_GROUPS
    whole, size = bool((numbers % 1 == 0).all()), 10 ** np.floor(np.log10(rough))
    step = max(
        next(size * factor for factor in (1, 2, 5, 10) if size * factor >= rough), float(whole)
    )
    edges = np.arange(np.floor(low / step), np.floor(high / step) + 2) * step + 0.0
    starts, ends = ([f"{edge:,.10g}" for edge in side] for side in (edges, edges[1:] - whole))
    inner = [a if a == b else f"{a} to {b}" for a, b in zip(starts, ends, strict=False)]
    names = [f"Under {starts[0]}", *inner, f"{starts[-1]} or more"]
    counts = pd.Series(
        np.bincount(np.searchsorted(edges, numbers, "right"), minlength=len(names)), index=names
    )
    return counts.iloc[int(counts.iloc[0] == 0) : len(counts) - int(counts.iloc[-1] == 0)]


def _common(values: pd.Series) -> pd.Series:
    if values.nunique() <= _MOST_GROUPS:
        return values
    names = values.cat.categories.to_series()
    merged = pd.Categorical(
        names.where(names.isin(values.value_counts().index[: _MOST_GROUPS - 1]), "All others")
    )
    return pd.Series(merged.take(values.cat.codes.to_numpy(), allow_fill=True), values.index)
