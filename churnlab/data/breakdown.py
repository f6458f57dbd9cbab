"""Summarise one column at a time: its distribution, and what it alone says about the outcome.

The columns are typed: floats or categories, with NaN for what is missing.
"""

import numpy as np
import pandas as pd

from churnlab.auc import auc_from_counts
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.record import Array
from churnlab.text import format_number, unique_name

# A chart has about this many bars at most. A column of numbers with more distinct values is cut
# into ranges: into at most _RANGE_COUNT, where they are quantiles.
_MAX_GROUPS = 10
_RANGE_COUNT = 6
_EMPTY_GROUP = "Empty"
_OTHERS_GROUP = "All others"

# Longer columns are sampled: for one AUC, and for comparing the AUCs of all columns.
_MAX_AUC_ROWS = 250_000
_MAX_RANKING_ROWS = 10_000
# For its AUC, a column of numbers with more distinct values is cut into this many quantile bins.
_AUC_BINS = 32


def outcome_rate_by_group(values: pd.Series, labels: Array) -> pd.DataFrame:
    """Return the outcome's ``rate`` in each group of the labelled rows, as `mean_by_group` does."""
    is_labelled = labels != UNLABELLED
    return mean_by_group(values[is_labelled], labels[is_labelled], "rate")


def mean_by_group(values: pd.Series, measure: Array, name: str) -> pd.DataFrame:
    """Average a measure within the groups that `group_values` makes of a column.

    Parameters
    ----------
    values
        The column to group by.
    measure
        A number for each row.
    name
        What to call the column of means.

    Returns
    -------
    pandas.DataFrame
        The columns ``group``, ``customers`` and `name`. The ranges of a number are in their own
        order, and categories have the highest mean first.
    """
    groups = group_values(values).cat
    group_of_row = groups.codes.to_numpy()
    sizes = np.bincount(group_of_row)
    sums = np.bincount(group_of_row, measure)
    occupied = np.flatnonzero(sizes)
    table = pd.DataFrame(
        {
            "group": groups.categories[occupied].astype("str"),
            "customers": sizes[occupied],
            name: sums[occupied] / sizes[occupied],
        }
    )
    if pd.api.types.is_float_dtype(values):
        return table
    return table.sort_values(name, ascending=False, ignore_index=True)


def group_values(values: pd.Series) -> pd.Series:
    """Put each row in a named group: a range of a number, a common category, or "Empty"."""
    if pd.api.types.is_float_dtype(values):
        groups = _quantile_ranges(values)
    else:
        groups = _merge_rare_categories(values)
    if not groups.hasnans:
        return groups
    empty_name = unique_name(_EMPTY_GROUP, groups.cat.categories)
    return groups.cat.add_categories(empty_name).fillna(empty_name)


def value_distribution(values: pd.Series) -> pd.DataFrame:
    """Count the ``customers`` in each ``group``: equal steps of a number, or common categories."""
    if not pd.api.types.is_float_dtype(values):
        counts = _merge_rare_categories(values).value_counts()
    elif values.nunique() <= _MAX_GROUPS:
        counts = _quantile_ranges(values).value_counts(sort=False)
    else:
        counts = _histogram(values.dropna().to_numpy())

    table = pd.DataFrame({"group": counts.index.astype("str"), "customers": counts.to_numpy()})
    if values.hasnans:
        empty_name = unique_name(_EMPTY_GROUP, table["group"].tolist())
        table.loc[len(table)] = [empty_name, int(values.isna().sum())]
    return table


def missing_shares(features: pd.DataFrame, rows: Array) -> pd.Series:
    """Return the share of empty cells in these rows, for each column with any, largest first."""
    by_name = {name: values.isna().to_numpy()[rows].mean() for name, values in features.items()}
    shares = pd.Series(by_name, dtype=float)
    return shares[shares > 0].sort_values(ascending=False, kind="stable")


def most_predictive_column(features: pd.DataFrame, labels: Array) -> str:
    """Return the name of the column with the highest `single_column_auc`, on a sample of rows."""
    step = 1 + len(labels) // _MAX_RANKING_ROWS
    rows = np.flatnonzero(labels != UNLABELLED)[::step]
    return str(
        max(features, key=lambda name: single_column_auc(features[name].iloc[rows], labels[rows]))
    )


def single_column_auc(values: pd.Series, labels: Array) -> float:
    """Return the AUC that one column reaches alone, whatever the shape of its effect.

    This is two-fold target encoding. Each row is scored by the outcome rate that its value has in
    the other half of the rows, so that a rare value cannot memorise its outcome. `labels` are 0 or
    1. If they are all the same, the result is 0.5.
    """
    step = 1 + len(labels) // _MAX_AUC_ROWS
    values = values.iloc[::step]
    labels = labels[::step]
    base_rate = labels.mean()
    if not 0 < base_rate < 1:
        return 0.5

    # The counts form a flattened table of levels by halves: cell 2 * level + half.
    levels = _auc_levels(values)
    half = np.random.default_rng(0).random(len(labels)) < 0.5
    cell_of_row = 2 * levels + half
    cell_count = 2 * levels.max() + 2
    rows = np.bincount(cell_of_row, minlength=cell_count)
    positives = np.bincount(cell_of_row, labels, minlength=cell_count)

    # Smoothing with one pseudo-row at the base rate gives a cell without rows a rate too.
    rates = (positives + base_rate) / (rows + 1)
    other_half_rates = rates.reshape(-1, 2)[:, ::-1].ravel()
    _, score_rank = np.unique(other_half_rates, return_inverse=True)
    positives_by_score = np.bincount(score_rank, positives)
    negatives_by_score = np.bincount(score_rank, rows - positives)
    return float(auc_from_counts(positives_by_score, negatives_by_score))


def _auc_levels(values: pd.Series) -> Array:
    """Number each row's value or, for a number with many values, its quantile bin."""
    levels, distinct = pd.factorize(values, use_na_sentinel=False)
    if not pd.api.types.is_float_dtype(values) or len(distinct) <= _AUC_BINS:
        return np.asarray(levels)
    edges = np.nanquantile(values, np.linspace(0, 1, _AUC_BINS + 1))
    # The two searches differ only for a value that equals an edge. Their sum gives such a value,
    # like a 0 that many rows share, a level to itself.
    return np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")


def _quantile_ranges(values: pd.Series) -> pd.Series:
    """Cut numbers into named quantile ranges. Up to 10 distinct values get a group each."""
    value_of_row, distinct = pd.factorize(values.to_numpy(), sort=True)
    if len(distinct) <= _MAX_GROUPS:
        quantile = np.arange(len(distinct))
    else:
        counts = np.bincount(value_of_row[value_of_row >= 0], minlength=len(distinct))
        share_below = (counts.cumsum() - counts) / counts.sum()
        quantile = np.floor(share_below * _RANGE_COUNT)
    _, range_starts, range_of_value = np.unique(quantile, return_index=True, return_inverse=True)

    names: list[str] = []
    for range_values in np.split(distinct, range_starts)[1:]:
        name = format_number(range_values[0])
        if len(range_values) > 1:
            name += f" to {format_number(range_values[-1])}"
        # Rounding can give two ranges the same name.
        names.append(unique_name(name, names))
    # A missing value has the position -1, and so gets the -1 that is appended here.
    codes = np.append(range_of_value, -1)[value_of_row]
    return pd.Series(pd.Categorical.from_codes(codes, names), values.index)


def _histogram(numbers: Array) -> pd.Series:
    """Count numbers in round, equal steps, by the name of each step.

    The steps span the 1st to the 97th percentile, and the bins at both ends are open, so that a
    few extreme values do not squeeze the rest into one step.
    """
    low, high = np.quantile(numbers, [0.01, 0.97])
    spread = (high - low) or np.ptp(numbers)
    step = _round_step(spread / _MAX_GROUPS)
    are_whole = bool((numbers % 1 == 0).all())
    if are_whole:
        step = max(step, 1.0)
    # Adding 0.0 turns -0.0, which would be shown with its sign, into 0.0.
    edges = np.arange(np.floor(low / step), np.floor(high / step) + 2) * step + 0.0

    # Whole numbers go "10 to 19", and others "10 to 20".
    step_ends = edges[1:] - 1 if are_whole else edges[1:]
    starts = [f"{edge:,.10g}" for edge in edges]
    ends = [f"{edge:,.10g}" for edge in step_ends]
    names = [f"Under {starts[0]}"]
    for start, end in zip(starts[:-1], ends, strict=True):
        names.append(start if start == end else f"{start} to {end}")
    names.append(f"{starts[-1]} or more")

    step_of_row = np.searchsorted(edges, numbers, "right")
    counts = pd.Series(np.bincount(step_of_row, minlength=len(names)), index=names)
    if counts.iloc[0] == 0:
        counts = counts.iloc[1:]
    if counts.iloc[-1] == 0:
        counts = counts.iloc[:-1]
    return counts


def _round_step(min_step: float) -> float:
    """Return the smallest step such as 1, 2, 5, 10 or 20 that is at least `min_step`."""
    power_of_ten = 10 ** np.floor(np.log10(min_step))
    steps = (power_of_ten * factor for factor in (1, 2, 5, 10))
    return float(next(step for step in steps if step >= min_step))


def _merge_rare_categories(values: pd.Series) -> pd.Series:
    """Keep the commonest categories, and make one of all the others."""
    if values.nunique() <= _MAX_GROUPS:
        return values
    commonest = values.value_counts().index[: _MAX_GROUPS - 1]
    names = values.cat.categories.to_series()
    merged = pd.Categorical(names.where(names.isin(commonest), _OTHERS_GROUP))
    return pd.Series(merged.take(values.cat.codes.to_numpy(), allow_fill=True), values.index)
