"""Charts of whom an offer moves: the Qini curve, the effect by fifth, and what rules earn."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import SHARE_AXIS, column_axis, row_axis, signed_bar_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import BLUE, INK, LEGEND_BELOW, MUTED, ORANGE, PALE, RED
from churnlab.charts.traces import bars_with_notes
from churnlab.charts.trends.parts import band, error_bars
from churnlab.text import format_money, upper_first
from churnlab.uplift.evaluation import PER_CUSTOMERS, HeldOut, Prices
from churnlab.uplift.randomised_test import Measure

SHARE_HEADING = "Share of customers contacted"
FIFTH_HEADING = "Customers, by their predicted effect"
EARNINGS_COLOURS = (BLUE, PALE, PALE, PALE)

_FIFTH_NAMES = ("Best fifth", "2nd fifth", "3rd fifth", "4th fifth", "Last fifth")
# The Qini chart's title compares the rules at this share, which is fixed so that it cannot flatter.
_QUOTED_SHARE = 0.3
_ZERO_LINE = {"zeroline": True, "zerolinecolor": MUTED}


def qini_lines(measure: Measure) -> dict[str, str]:
    """The colour of each line of the Qini chart, by its heading."""
    return {"By effect": BLUE, measure.score_rule: ORANGE, "At random": PALE}


def gain_title(measure: Measure) -> str:
    """The title of an axis that shows what a rule gains."""
    name = "Amount gained" if measure.is_amount else upper_first(measure.gain_name)
    return f"{name} per {PER_CUSTOMERS:,}"


def plot_qini(held_out: HeldOut, measure: Measure, differs: bool, caption: str) -> Chart:
    """Plot the gain against the share that is contacted, for three orders of the customers."""
    lines = qini_lines(measure)
    table = held_out.qini_curve()[["share", "effect", "risk", "random", "low", "high"]].round(3)
    table.columns = pd.Index([SHARE_HEADING, *lines, "By effect, 95% low", "By effect, 95% high"])
    shares = table[SHARE_HEADING]
    traces: list[Any] = [band(shares, table.iloc[:, 4], table.iloc[:, 5], BLUE)]
    traces += [
        go.Scatter(
            x=shares,
            y=table[name],
            name=name,
            mode="lines",
            line={"color": colour, "width": 2.5},
            hovertemplate="%{x:.0%}: %{y:,.1f}<extra></extra>",
        )
        for name, colour in lines.items()
    ]
    by_effect, by_risk, _ = table.loc[(shares - _QUOTED_SHARE).abs().idxmin(), list(lines)]
    title = (
        f"Contacting the best {_QUOTED_SHARE:.0%} gives {_signed(by_effect)} {measure.gain_name} "
        f"per {PER_CUSTOMERS:,}, against {_signed(by_risk)} {measure.score_rule.lower()}"
    )
    return build_chart(
        "qini-curve",
        title if differs else "Going by effect does not clearly beat a random order",
        f"{caption} · Qini curve · band: 95% interval",
        traces,
        table,
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis={"title": SHARE_HEADING, "showgrid": False, **SHARE_AXIS},
        yaxis={"title": gain_title(measure), "tickformat": ",", **_ZERO_LINE},
    )


def fifth_colours(effects: Sequence[float] | pd.Series, differs: bool) -> list[str]:
    """Blue for a gain and red for a loss, or grey for all if their differences may be chance."""
    return [(BLUE if effect >= 0 else RED) if differs else PALE for effect in effects]


def plot_fifths(held_out: HeldOut, measure: Measure, differs: bool, caption: str) -> Chart:
    """Plot the measured effect in each fifth of the test rows, with its 95% interval."""
    fifths = held_out.fifths()
    scale = 1 if measure.is_amount else 100
    heading = "Measured effect" if measure.is_amount else "Measured effect (points)"
    table = pd.DataFrame(
        {
            FIFTH_HEADING: _FIFTH_NAMES,
            heading: fifths["value"] * scale,
            "95% low": fifths["low"] * scale,
            "95% high": fifths["high"] * scale,
            "Predicted": fifths["predicted"] * scale,
            "Customers": fifths["customers"],
        }
    ).round(3)
    bars = go.Bar(
        x=table.index,
        y=table[heading],
        marker_color=fifth_colours(table[heading], differs),
        error_y=error_bars(table[heading], table["95% low"], table["95% high"], INK),
        hovertemplate="%{y:+,.2f}<extra></extra>",
    )
    labels = [
        f"{name}: {measure.format(value)}"
        for name, value in zip(_FIFTH_NAMES, fifths["value"], strict=True)
    ]
    return build_chart(
        "effect-by-fifth",
        _fifths_title(fifths, measure) if differs else "The fifths' differences could be chance",
        f"{caption} · lines: 95% intervals",
        [bars],
        table,
        bargap=0.4,
        xaxis={**column_axis(labels), "title": FIFTH_HEADING},
        yaxis={"title": heading, **_ZERO_LINE},
    )


def plot_earnings(held_out: HeldOut, measure: Measure, prices: Prices, caption: str) -> Chart:
    """Plot what the rule by effect would have earned, beside risk alone, everyone and nobody.

    Without a worth, that is counted in the outcome itself, and contacts are free.
    """
    is_money = prices.counts_money(measure)
    earnings = held_out.earnings(*prices.for_measure(measure))
    earnings.loc[1, "rule"] = measure.score_rule
    heading = f"Earned per {PER_CUSTOMERS:,} customers" if is_money else gain_title(measure)
    table = earnings[["rule", "value", "low", "high", "contacts"]].round(2)
    table.columns = pd.Index(["Rule", heading, "95% low", "95% high", "Contacts"])

    def write(amount: float) -> str:
        return format_money(amount, prices.currency) if is_money else _signed(amount)

    texts = [
        f"{write(value)}\n± {write(high - value).lstrip('+')}\n{contacts:,.0f} contacts"
        if contacts
        else "0"
        for value, high, contacts in earnings[["value", "high", "contacts"]].to_numpy()
    ]
    by_effect, by_risk, everyone, _ = map(write, earnings["value"])
    result = f"earns {by_effect}" if is_money else f"gives {by_effect} {measure.gain_name}"
    title = (
        f"Going by effect {result} per {PER_CUSTOMERS:,}, "
        f"against {by_risk} {measure.score_rule.lower()} and {everyone} for everyone"
    )
    contacts = earnings["contacts"][0]
    margin = earnings["high"][0] - earnings["value"][0]
    if not contacts:
        title = f"Going by effect contacts nobody; contacting everyone comes to {everyone}"
    elif contacts == PER_CUSTOMERS:
        title = (
            f"Going by effect contacts everyone, and {result} per {PER_CUSTOMERS:,} "
            f"(± {write(margin).lstrip('+')})"
        )
    return build_chart(
        "rule-earnings",
        title,
        f"{caption} · ± 95%",
        bars_with_notes(table[heading], texts, EARNINGS_COLOURS),
        table,
        height=400,
        bargap=0.45,
        xaxis=signed_bar_axis(heading, table[heading], showticklabels=False),
        yaxis=row_axis(table["Rule"]),
    )


def _fifths_title(fifths: pd.DataFrame, measure: Measure) -> str:
    best = measure.format_with_unit(fifths["value"].iloc[0])
    last = measure.format(fifths["value"].iloc[-1])
    if fifths["high"].iloc[-1] < 0:
        return f"The offer moves the best fifth by {best}, and puts the last fifth off ({last})"
    return f"The offer moves the best fifth by {best}, and the last fifth by {last}"


def _signed(count: float) -> str:
    """A gain as a whole number, or with one decimal if it is small, and with its sign."""
    return f"{count:+,.{0 if abs(count) >= 10 else 1}f}".replace("-", "−")
