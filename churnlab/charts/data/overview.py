"""Charts of what is in a dataset: a column's values, its empty cells, and purchase logs."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import PERCENT_TICKS, SHARE_AXIS, bar_axis, column_axis, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.labels import column_title
from churnlab.charts.style import BLUE, GUIDE_LINE, PALE, RED, outcome_colour, tint
from churnlab.charts.traces import horizontal_bars
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Column
from churnlab.text import format_count, format_number, format_percent, lower_first, upper_first

# A rate among fewer customers than this is noise. It is in the table, but it is not drawn.
_MIN_CUSTOMERS_DRAWN = 10
_MAX_EMPTY_COLUMNS_DRAWN = 12
_MAX_AISLES_DRAWN = 30


def plot_outcome_rates(
    groups: pd.DataFrame, overall_rate: float, column: Column, outcome: Outcome, caption: str
) -> Chart:
    """Plot the outcome's rate for each value, or range of values, of one column.

    `groups` has the columns `group`, `customers` and `rate`, as `data.breakdown` gives them. Bars
    above the `overall_rate` have the full colour, and the others a tint of it.
    """
    rate_label = upper_first(outcome.words.rate)
    largest_group = groups["customers"].max()
    drawn = groups[groups["customers"] >= min(_MIN_CUSTOMERS_DRAWN, largest_group)]
    if len(drawn) < len(groups):
        caption += f" · groups under {_MIN_CUSTOMERS_DRAWN} not drawn"

    top = _highest_reliable_group(drawn)
    title = (
        f"The {outcome.words.rate} is {format_percent(top['rate'])} "
        f"where {lower_first(column.label)} is “{top['group']}”, "
        f"against {format_percent(overall_rate)} overall"
    )
    texts = [f"{format_percent(row.rate)} of {row.customers:,}" for row in drawn.itertuples()]
    colour = outcome_colour(outcome)
    colours = [colour if rate > overall_rate else tint(colour, 0.4) for rate in drawn["rate"]]
    return build_chart(
        "outcome-rate",
        title,
        caption,
        [horizontal_bars(drawn["rate"], texts, colours)],
        groups.set_axis([column_title(column), "Customers", rate_label], axis=1),
        height=380,
        xaxis=bar_axis(rate_label, drawn["rate"].max(), tickformat=PERCENT_TICKS),
        yaxis=_group_axis(drawn["group"], column),
    )


def _highest_reliable_group(groups: pd.DataFrame) -> pd.Series:
    """The group with the highest rate, among those that are large enough for a title to quote.

    A group needs 5% of the largest group's size, clipped to between 30 and 200 customers. If the
    largest group has under 60 customers, half of its size is enough.
    """
    largest_group = groups["customers"].max()
    min_customers = min(np.clip(largest_group / 20, 30, 200), largest_group / 2)
    reliable = groups[groups["customers"] >= min_customers]
    return reliable.loc[reliable["rate"].idxmax()]


def _group_axis(labels: pd.Series, column: Column) -> dict[str, Any]:
    """The axis that lists a column's values."""
    return {**row_axis(labels), "title": column_title(column)}


def plot_distribution(
    groups: pd.DataFrame, values: pd.Series, column: Column, caption: str
) -> Chart:
    """Plot how many customers have each value, or range of values, of one column.

    `groups` has the columns `group` and `customers`, which count the `values`. If any cells are
    empty, they are the last group, which is drawn in grey.
    """
    shares = groups["customers"] / groups["customers"].sum()
    texts = [
        f"{count:,} ({_whole_percent(share)})"
        for count, share in zip(groups["customers"], shares, strict=True)
    ]
    colours = [BLUE] * len(groups)
    if values.hasnans:
        colours[-1] = PALE
    return build_chart(
        "distribution",
        _distribution_title(values, column),
        caption,
        [horizontal_bars(groups["customers"], texts, colours)],
        groups.set_axis([column_title(column), "Customers"], axis=1),
        height=380,
        xaxis=bar_axis("Customers", groups["customers"].max(), tickformat=",d"),
        yaxis=_group_axis(groups["group"], column),
    )


def _whole_percent(share: float) -> str:
    """A share as a whole percentage, with "<1%" for one that would round to 0% and is not zero."""
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def _distribution_title(values: pd.Series, column: Column) -> str:
    """Give the median and quartiles of numbers, or the commonest value of a category or a flag."""
    if values.isna().all():
        return f"{column.label} is empty for every customer"
    is_numeric = pd.api.types.is_float_dtype(values)
    if is_numeric and values.nunique() > 2:
        low, median, high = map(format_number, values.quantile([0.25, 0.5, 0.75]))
        title = f"{column.label}: the median is {median}"
        if low != high:
            title += f", the middle half {low} to {high}"
        return title
    counts = values.value_counts()
    commonest = format_number(counts.index[0]) if is_numeric else counts.index[0]
    share = format_percent(counts.iloc[0] / len(values))
    return f"For {share} of customers, {lower_first(column.label)} is “{commonest}”"


def plot_empty_cells(shares: pd.Series, row_count: int, caption: str) -> Chart:
    """Plot the share of empty cells in the emptiest columns.

    `shares` is indexed by the columns' labels, and has the largest share first.
    """
    drawn = shares.head(_MAX_EMPTY_COLUMNS_DRAWN)
    if len(drawn) < len(shares):
        caption += f" · the {_MAX_EMPTY_COLUMNS_DRAWN} emptiest are drawn"
    verb = "has" if len(shares) == 1 else "have"
    texts = [f"{format_percent(share)} ({share * row_count:,.0f})" for share in drawn]
    return build_chart(
        "empty-cells",
        f"{format_count(len(shares), 'column')} in use {verb} empty cells",
        caption,
        [horizontal_bars(drawn, texts, PALE)],
        pd.DataFrame({"Column": shares.index, "Share empty": shares.to_numpy()}),
        height=170 + 21 * max(len(drawn), 2),
        xaxis=bar_axis("Share of customers", max(drawn.max(), 0.05), tickformat=PERCENT_TICKS),
        yaxis=row_axis(drawn.index),
    )


def plot_top_aisles(items_by_aisle: dict[str, int], caption: str) -> Chart:
    """Plot the share of all items that each of the largest aisles sold.

    `items_by_aisle` counts the items of every aisle, and has the largest aisle first.
    """
    counts = pd.Series(items_by_aisle).rename(upper_first)
    top_counts = counts.head(_MAX_AISLES_DRAWN)
    shares = top_counts / counts.sum()
    largest_two = " and ".join(name.lower() for name in shares.index[:2])
    title = (
        f"{upper_first(largest_two)} are {shares.head(2).sum():.0%} of items, "
        f"and the top {len(shares)} aisles {shares.sum():.0%}"
    )
    bars = go.Bar(
        y=shares.to_numpy(),
        marker_color=BLUE,
        text=[f"{share * 100:.1f}" for share in shares],
        textposition="outside",
        textfont={"size": 11},
        constraintext="none",
        cliponaxis=False,
        hoverinfo="text",
    )
    table = pd.DataFrame(
        {"Aisle": shares.index, "Items": top_counts.to_numpy(), "Share": shares.to_numpy()}
    )
    return build_chart(
        "top-aisles",
        title,
        f"{caption} · {counts.sum():,} items in {format_count(len(counts), 'aisle')}",
        [bars],
        table,
        height=470,
        span=2,
        xaxis=column_axis(shares.index),
        yaxis=bar_axis("Share of items", shares.max() * 1.12, tickformat=PERCENT_TICKS),
    )


def plot_purchase_gaps(gap_counts: dict[int, int], window_days: int, caption: str) -> Chart:
    """Plot the cumulative distribution of the gaps between purchases, and mark the churn window.

    `gap_counts` counts the gaps between two purchases by their length in days, the shortest first.
    """
    counts = pd.Series(gap_counts)
    cumulative_share = counts.cumsum() / counts.sum()
    share_in_window = counts[counts.index <= window_days].sum() / counts.sum()
    # The axis ends at the gaps' 95th percentile or at twice the window, whichever is longer.
    last_day = max(2 * window_days, (cumulative_share >= 0.95).idxmax())
    curve = go.Scatter(
        x=[0, *cumulative_share.index, max(last_day, counts.index[-1])],
        y=[0, *cumulative_share, 1],
        mode="lines",
        line={"color": BLUE, "width": 2.5, "shape": "hv"},
    )
    window_point = go.Scatter(
        x=[window_days],
        y=[share_in_window],
        mode="markers+text",
        marker={"color": RED, "size": 10},
        text=[f" Window: {window_days} days"],
        textposition="bottom right",
    )
    window_line = {
        "type": "line",
        "x0": window_days,
        "x1": window_days,
        "y0": 0,
        "y1": share_in_window,
        "line": GUIDE_LINE,
    }
    title = (
        f"{share_in_window:.0%} of repeat purchases come within {window_days} days; "
        "a longer silence counts as churn"
    )
    table = pd.DataFrame(
        {
            "Days": counts.index,
            "Gaps": counts.to_numpy(),
            "Share so far": cumulative_share.to_numpy(),
        }
    )
    return build_chart(
        "purchase-gaps",
        title,
        f"{caption} · {format_count(counts.sum(), 'gap')} between one customer's purchase days",
        [curve, window_point],
        table,
        height=340,
        xaxis={"title": "Days since the previous purchase", "range": [0, last_day]},
        yaxis={**SHARE_AXIS, "title": "Share of repeat purchases"},
        shapes=[window_line],
    )
