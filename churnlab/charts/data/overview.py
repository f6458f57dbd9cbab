"""What is in a dataset: one column's spread and outcome rate, empty cells, and what is particular to logs."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.chart import (
    Chart,
    bar_axis,
    build_chart,
    escape_text,
    horizontal_bars,
    row_axis,
)
from churnlab.charts.style import BLUE, GUIDE_LINE, PALE, RED, outcome_colour, tint
from churnlab.data.schema import Column, Outcome
from churnlab.text import (
    format_count,
    format_number,
    format_percent,
    lower_first,
    upper_first,
    with_unit,
)

_FEWEST_DRAWN = 10
_MOST_BARS, _TOP_AISLES = 12, 30


def plot_outcome_rates(
    groups: pd.DataFrame, overall: float, column: Column, outcome: Outcome, source: str
) -> Chart:
    """`groups` is the result of `outcome_by`, and `overall` the rate of them all."""
    rate, colour = outcome.words.rate, outcome_colour(outcome)
    table, largest = (
        groups.set_axis([column.label, "Customers", upper_first(rate)], axis=1),
        groups["customers"].max(),
    )
    # A rate among a handful of customers is noise: it is in the table, but not drawn, and never in the title.
    groups = groups[groups["customers"] >= min(_FEWEST_DRAWN, largest)]
    source += f" · groups under {_FEWEST_DRAWN} not drawn" * (len(groups) < len(table))
    trusted = groups[groups["customers"] >= min(np.clip(largest / 20, 30, 200), largest / 2)]
    top = trusted.loc[trusted["rate"].idxmax()]
    where = f"where {lower_first(column.label)} is “{top['group']}”"
    title = f"The {rate} is {format_percent(top['rate'])} {where}, against {format_percent(overall)} overall"
    texts = [f"{format_percent(row.rate)} of {row.customers:,}" for row in groups.itertuples()]
    return build_chart(
        "outcome-rate",
        title,
        source,
        [
            horizontal_bars(
                groups["rate"],
                texts,
                [colour if value > overall else tint(colour, 0.4) for value in groups["rate"]],
            )
        ],
        table,
        height=380,
        xaxis=bar_axis(upper_first(rate), groups["rate"].max() * 1.45, tickformat=".1~%"),
        yaxis={
            **row_axis(groups["group"], 24 if len(groups) < 8 else 32, 2 if len(groups) < 8 else 1),
            "title": escape_text(with_unit(column.label, column.unit), 30, 1),
        },
    )


def plot_distribution(
    groups: pd.DataFrame, values: pd.Series, column: Column, source: str
) -> Chart:
    """`groups` is the `distribution` of `values`."""
    shares, label = groups["customers"] / groups["customers"].sum(), lower_first(column.label)
    if values.isna().all():
        title = f"{column.label} is empty for every customer"
    elif pd.api.types.is_float_dtype(values) and values.nunique() > 2:
        low, middle, high = map(format_number, values.quantile([0.25, 0.5, 0.75]))
        title = f"{column.label}: the median is {middle}" + f", the middle half {low} to {high}" * (
            low != high
        )
    else:
        counts = values.value_counts()
        commonest = (
            format_number(counts.index[0])
            if pd.api.types.is_float_dtype(values)
            else counts.index[0]
        )
        title = f"For {format_percent(counts.iloc[0] / len(values))} of customers, {label} is “{commonest}”"
    colours = [BLUE] * (len(groups) - values.hasnans) + [PALE] * values.hasnans
    texts = [
        f"{count:,} ({'<1%' if 0 < share <= 0.005 else f'{share:.0%}'})"
        for count, share in zip(groups["customers"], shares, strict=True)
    ]
    return build_chart(
        "distribution",
        title,
        source,
        [horizontal_bars(groups["customers"], texts, colours)],
        groups.set_axis([column.label, "Customers"], axis=1),
        height=380,
        xaxis=bar_axis("Customers", groups["customers"].max() * 1.35, tickformat=",d", nticks=6),
        yaxis={
            **row_axis(groups["group"], 24 if len(groups) < 8 else 32, 2 if len(groups) < 8 else 1),
            "title": escape_text(with_unit(column.label, column.unit), 30, 1),
        },
    )


def plot_empty_cells(shares: pd.Series, rows: int, source: str) -> Chart:
    """`shares` has the share of empty cells under each column's label, the largest first."""
    drawn = shares.head(_MOST_BARS)
    have = "has" if len(shares) == 1 else "have"
    title = f"{format_count(len(shares), 'column')} in use {have} empty cells"
    source += f" · the {_MOST_BARS} emptiest are drawn" * (len(shares) > _MOST_BARS)
    return build_chart(
        "empty-cells",
        title,
        source,
        [
            horizontal_bars(
                drawn, [f"{format_percent(share)} ({share * rows:,.0f})" for share in drawn], PALE
            )
        ],
        pd.DataFrame({"Column": shares.index, "Share empty": shares.to_numpy()}),
        height=170 + 21 * max(len(drawn), 2),
        xaxis=bar_axis(
            "Share of customers",
            max(drawn.max(), 0.05) * 1.35,
            tickformat=".0%",
            tickvals=_ticks(drawn.max()),
        ),
        yaxis=row_axis(drawn.index, 28, 1),
    )


def _ticks(share: float) -> list[float]:
    step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.25) if share <= 5 * step)
    return [tick for tick in np.arange(6) * step if tick <= 1]


def plot_top_aisles(items: dict[str, int], source: str) -> Chart:
    """`items` counts the items of every aisle, the most first."""
    counts = pd.Series(items).rename(upper_first)
    top = counts.head(_TOP_AISLES) / counts.sum()
    first = " and ".join(name.lower() for name in top.index[:2])
    bar = go.Bar(
        y=top.to_numpy(),
        marker_color=BLUE,
        text=[f"{share:.1%}" for share in top],
        textposition="outside",
    )
    return build_chart(
        "top-aisles",
        f"{upper_first(first)} are {top.head(2).sum():.0%} of items, and the top {len(top)} aisles {top.sum():.0%}",
        f"{source} · {counts.sum():,} items in {format_count(len(counts), 'aisle')}",
        [bar.update(cliponaxis=False, hoverinfo="text", textfont_size=11)],
        pd.DataFrame(
            {
                "Aisle": top.index,
                "Items": counts.head(_TOP_AISLES).to_numpy(),
                "Share": top.to_numpy(),
            }
        ),
        height=470,
        span=2,
        xaxis={
            "tickvals": list(range(len(top))),
            "ticktext": [escape_text(name, 30, 1) for name in top.index],
            "tickangle": -45,
        },
        yaxis=bar_axis("Share of items", top.max() * 1.12, tickformat=".0%"),
    )


def plot_purchase_gaps(gaps: dict[int, int], window: int, source: str) -> Chart:
    """`gaps` counts the gaps of each length in days, the shortest first."""
    counts = pd.Series(gaps)
    within = counts.cumsum() / counts.sum()
    share = counts[counts.index <= window].sum() / counts.sum()
    line = go.Scatter(
        x=[0, *within.index],
        y=[0, *within],
        mode="lines",
        line={"color": BLUE, "width": 2.5, "shape": "hv"},
    )
    mark = go.Scatter(x=[window], y=[share], mode="markers+text", marker={"color": RED, "size": 10})
    return build_chart(
        "purchase-gaps",
        f"{share:.0%} of repeat purchases come within {window} days; a longer silence counts as churn",
        f"{source} · {format_count(counts.sum(), 'gap')} between one customer's purchase days",
        [line, mark.update(text=[f" Window: {window} days"], textposition="bottom right")],
        pd.DataFrame(
            {"Days": counts.index, "Gaps": counts.to_numpy(), "Share so far": within.to_numpy()}
        ),
        height=340,
        xaxis={
            "title": "Days since the previous purchase",
            "range": [0, max(2 * window, (within >= 0.95).idxmax())],
        },
        yaxis={"title": "Share of repeat purchases", "tickformat": ".0%", "range": [0, 1.02]},
        shapes=[
            {"type": "line", "x0": window, "x1": window, "y0": 0, "y1": share, "line": GUIDE_LINE}
        ],
    )
