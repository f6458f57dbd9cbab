"""Churn and revenue, month by month."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import PERCENT_TICKS, bar_axis, money_ticks, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.labels import escape_text
from churnlab.charts.style import BLANK, BLUE, GREEN, INK, LEGEND_BELOW, ORANGE, PALE, RED, SKY
from churnlab.charts.traces import side_labels
from churnlab.charts.trends.parts import band, error_bars, period_axis, rate_axis
from churnlab.data.outcome import OutcomeWords
from churnlab.text import format_count, format_money, format_percent, lower_first, upper_first
from churnlab.trends.change import Trend
from churnlab.trends.monthly import ChurnHistory, period_label, span_label
from churnlab.trends.revenue import MOVEMENTS, RevenueHistory

MOVEMENT_COLOURS = dict(zip(MOVEMENTS, (BLUE, SKY, GREEN, ORANGE, RED), strict=True))
SALES_COLOURS = {"Returning customers": BLUE, "New customers": SKY}
EXPECTED_HEADING = "With unchanged behaviour"

_MAX_LINE_PERIODS = 36
MAX_BAR_MONTHS = 18
_MONTHS_PER_YEAR = 12
# A young business's first months are left off a chart while they have under this share of the
# latest month's customers or revenue. Their rates swing so widely that they would flatten the rest.
_MIN_SHARE_OF_LATEST = 0.03
_UNFINISHED_OPACITY = 0.4


def plot_churn_over_time(
    history: ChurnHistory, trend: Trend, title: str, words: OutcomeWords, caption: str, span: float
) -> Chart:
    """Plot each period's rate with its interval, and what the mix of tenures alone would give."""
    table = history.to_frame().assign(expected=np.nan)
    comparison = trend.comparison
    if comparison and comparison.behaviour:
        table.loc[[*comparison.earlier, *comparison.recent], "expected"] = comparison.expected
    first = _first_shown(table["customers"])
    shown = table.iloc[first:].reset_index(drop=True)

    rate_name = upper_first(words.rate)
    traces = _rate_traces(shown, rate_name, RED, history.unit)
    if shown["expected"].notna().any():
        line = {"color": INK, "width": 1.6, "dash": "dot"}
        traces.append(_line(shown["expected"], EXPECTED_HEADING, line=line, mode="lines"))
    shapes = []
    caption += " · band: 95% interval"
    if comparison:
        shapes.append(_shading(comparison.recent.start - first, comparison.recent.stop - first))
        caption += f" · shaded: {span_label(history, comparison.recent)}"
    headings = {
        "month": upper_first(history.unit),
        "customers": "Customers at its start",
        "lost": words.positive,
        "rate": rate_name,
        "low": "95% low",
        "high": "95% high",
        "expected": EXPECTED_HEADING,
        "unfinished": "Unfinished",
    }
    return build_chart(
        "churn-by-month",
        title,
        caption,
        traces,
        shown[list(headings)].rename(columns=headings),
        span=span,
        showlegend=True,
        legend=LEGEND_BELOW,
        shapes=shapes,
        xaxis=_month_axis(shown["month"]),
        yaxis=rate_axis(f"{rate_name} a {history.unit}", shown["rate"], shown["high"]),
    )


def plot_revenue_churn(revenue: RevenueHistory, caption: str) -> Chart:
    """Plot the share of recurring revenue that was lost to churn in each month."""
    months = revenue.months
    shown = months.iloc[_first_shown(months["start"]) :].reset_index(drop=True)
    year = _latest_year(months)
    rate = -year["churn"].sum() / max(year["start"].sum(), 0.01)
    headings = {
        "month": "Month",
        "start": "MRR at its start",
        "churn": "Lost to churn",
        "rate": "Revenue churn",
        "low": "95% low",
        "high": "95% high",
        "unfinished": "Unfinished",
    }
    return build_chart(
        "revenue-churn",
        f"Churn took {format_percent(abs(rate))} of recurring revenue a month, over the last "
        f"{format_count(len(year), 'month')}",
        f"{caption} · band: 95% interval",
        _rate_traces(shown, "Revenue churn", RED, "month"),
        shown[list(headings)].rename(columns=headings),
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis=_month_axis(shown["month"]),
        yaxis=rate_axis("Revenue churn a month", shown["rate"], shown["high"]),
    )


def plot_revenue_movements(revenue: RevenueHistory, currency: str, caption: str) -> Chart:
    """Plot what was added to recurring revenue in each month, and what was taken from it."""
    shown = revenue.months.tail(MAX_BAR_MONTHS).reset_index(drop=True)
    year = _latest_year(revenue.months)
    start = year["start"].iloc[0]
    end = year["end"].iloc[-1]
    verb = "grew" if end >= start else "fell"
    title = (
        f"Monthly recurring revenue {verb} from {format_money(start, currency)} to "
        f"{format_money(end, currency)} in the {format_count(len(year), 'month')} to "
        f"{period_label(year['month'].iloc[-1])}"
    )
    parts = {upper_first(name): shown[name] for name in MOVEMENTS if shown[name].any()}
    colours = [MOVEMENT_COLOURS[name.lower()] for name in parts]
    net_change = _line(shown["end"] - shown["start"], "Net change", mode="markers")
    net_change.update(marker={"color": INK, "size": 7, "symbol": "diamond"}, yhoverformat=",.0f")
    headings = {
        "month": "Month",
        "start": "MRR at its start",
        **{name: upper_first(name) for name in MOVEMENTS},
        "end": "MRR at its end",
        "unfinished": "Unfinished",
    }
    table = revenue.months[list(headings)].rename(columns=headings)
    return _stacked_chart(
        "revenue-movements",
        (title, caption, "Change in MRR"),
        shown,
        [*_stacked_bars(parts, colours, shown["unfinished"]), net_change],
        table,
        currency,
    )


def plot_sales(sales: pd.DataFrame, currency: str, caption: str) -> Chart:
    """Plot what a shop's new and returning customers spent in each month."""
    shown = sales.tail(_MAX_LINE_PERIODS).reset_index(drop=True)
    quarter = _latest_year(sales).tail(3)
    share = quarter["returning"].sum() / max(quarter[["new", "returning"]].to_numpy().sum(), 0.01)
    headings = {
        "month": "Month",
        "returning": "Returning customers",
        "new": "New customers",
        "unfinished": "Unfinished",
    }
    table = shown[list(headings)].rename(columns=headings)
    parts = {name: table[name] for name in SALES_COLOURS}
    title = (
        f"Returning customers brought {share:.0%} of sales in the "
        f"{format_count(len(quarter), 'month')} to {period_label(quarter['month'].iloc[-1])}"
    )
    return _stacked_chart(
        "sales-by-month",
        (title, f"{caption} · new: first seen in the log that month", "Sales less refunds"),
        shown,
        _stacked_bars(parts, list(SALES_COLOURS.values()), shown["unfinished"]),
        table,
        currency,
        span=2,
    )


def plot_churn_by_group(
    by_group: pd.DataFrame, label: str, span_names: dict[str, str], caption: str
) -> Chart:
    """Plot each group's monthly churn with its interval, for the spans of `churn_by`."""
    recent = by_group[by_group["span"] == "recent"].sort_values("rate", ascending=False)
    position_of = {group: position for position, group in enumerate(recent["group"])}
    has_earlier = (by_group["span"] == "earlier").any()
    traces = []
    for span, colour, offset in (("earlier", PALE, 0.2), ("recent", RED, 0)):
        rows = by_group[(by_group["span"] == span) & by_group["group"].isin(position_of)]
        if len(rows):
            dots = go.Scatter(
                x=rows["rate"],
                y=rows["group"].map(position_of) + offset * has_earlier,
                name=span_names[span],
                mode="markers",
                marker={"color": colour, "size": 9},
                error_x=error_bars(rows["rate"], rows["low"], rows["high"], colour),
                hovertemplate="%{x:.2%}<extra></extra>",
            )
            traces.append(dots)
    end = min(by_group["high"].max(), 2 * by_group["rate"].max() or 1) * 1.05
    traces.append(side_labels(recent["high"].clip(upper=end), map(format_percent, recent["rate"])))

    # The group that is surely highest comes before one that is only perhaps so.
    top = recent.iloc[recent["low"].argmax()]
    if top["low"] > recent["high"].min():
        title = f"By {lower_first(label)}, “{top['group']}” stands out, losing "
        title += f"{format_percent(top['rate'])} a month"
    else:
        title = f"Churn does not clearly differ by {lower_first(label)}"
    headings = {
        "group": "Group",
        "span": "Months",
        "customer_months": "Customer-months",
        "lost": "Left",
        "rate": "Churn rate",
        "low": "95% low",
        "high": "95% high",
    }
    table = by_group.assign(span=by_group["span"].map(span_names))
    return build_chart(
        "churn-by-group",
        title,
        f"{caption} · lines: 95% intervals",
        traces,
        table[list(headings)].rename(columns=headings),
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis=bar_axis("Churn rate a month", end, tickformat=PERCENT_TICKS),
        yaxis=row_axis(recent["group"]),
    )


def _first_shown(sizes: pd.Series) -> int:
    """Return the position of the first period that a line chart shows."""
    is_large_enough = sizes >= _MIN_SHARE_OF_LATEST * sizes.iloc[-1]
    return max(int(is_large_enough.argmax()), len(sizes) - _MAX_LINE_PERIODS)


def _latest_year(months: pd.DataFrame) -> pd.DataFrame:
    """Return up to twelve of the last finished months or, if there is none, the unfinished one."""
    finished = months[~months["unfinished"]]
    return finished.tail(_MONTHS_PER_YEAR) if len(finished) else months


def _month_axis(names: pd.Series) -> dict[str, Any]:
    return period_axis([period_label(name) for name in names])


def _line(values: pd.Series, name: str, **style: Any) -> go.Scatter:
    return go.Scatter(
        x=values.index, y=values, name=name, yhoverformat=".2%", hoverinfo="y", **style
    )


def _rate_traces(shown: pd.DataFrame, name: str, colour: str, unit: str) -> list[go.Scatter]:
    """The band and the line of the finished periods, and an open circle for an unfinished one."""
    finished = shown[~shown["unfinished"]].dropna(subset="rate")
    top = rate_axis("", shown["rate"], shown["high"])["range"][1]
    traces = [
        band(finished.index, finished["low"], finished["high"].clip(upper=top), colour),
        _line(finished["rate"], name, mode="lines+markers", line={"color": colour, "width": 2.5}),
    ]
    unfinished = shown.loc[shown["unfinished"], "rate"]
    if len(unfinished):
        marker = {"symbol": "circle-open", "color": colour, "size": 9, "line": {"width": 2}}
        traces.append(_line(unfinished, f"Unfinished {unit}", mode="markers", marker=marker))
    return traces


def _shading(first: int, stop: int) -> dict[str, Any]:
    return {
        "type": "rect",
        "x0": first - 0.5,
        "x1": stop - 0.5,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "fillcolor": BLANK,
        "line": {"width": 0},
        "layer": "below",
    }


def _stacked_bars(
    parts: dict[str, pd.Series], colours: Sequence[str], is_unfinished: pd.Series
) -> list[go.Bar]:
    opacity = np.where(is_unfinished, _UNFINISHED_OPACITY, 1)
    return [
        go.Bar(
            x=amounts.index,
            y=amounts,
            name=name,
            marker={"color": colour, "opacity": opacity},
            hovertemplate=f"{escape_text(name)}: %{{y:,.0f}}<extra></extra>",
        )
        for (name, amounts), colour in zip(parts.items(), colours, strict=True)
    ]


def _stacked_chart(
    name: str,
    texts: tuple[str, str, str],
    shown: pd.DataFrame,
    traces: list[Any],
    table: pd.DataFrame,
    currency: str,
    span: float = 1,
) -> Chart:
    """Stack bars above and below zero. The `texts` are the title, the caption and the axis's."""
    title, caption, axis_title = texts
    if shown["unfinished"].any():
        caption += " · pale: an unfinished month"
    amounts = np.array([np.zeros(len(shown)), *(bars.y for bars in traces if bars.type == "bar")])
    top = amounts.clip(min=0).sum(axis=0).max()
    bottom = amounts.clip(max=0).sum(axis=0).min()
    return build_chart(
        name,
        title,
        caption,
        traces,
        table,
        showlegend=True,
        legend={**LEGEND_BELOW, "traceorder": "normal"},
        span=span,
        barmode="relative",
        xaxis=_month_axis(shown["month"]),
        yaxis={
            "title": axis_title,
            "range": [bottom * 1.08, top * 1.08 or 1],
            "zeroline": True,
            "zerolinecolor": PALE,
            **money_ticks(top, currency, bottom),
        },
    )
