"""A campaign's profit curve, its backtest, and its readout."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.campaigns.backtest import PER_CUSTOMERS, Backtest
from churnlab.campaigns.plan import CampaignForecast
from churnlab.campaigns.readouts.effect import TreatmentEffect
from churnlab.charts.chart import (
    Chart,
    bar_axis,
    build_chart,
    escape_text,
    horizontal_bars,
    money_ticks,
    row_axis,
    signed_bar_axis,
)
from churnlab.charts.style import BLUE, INK, MUTED, PALE, tint
from churnlab.data.schema import OutcomeWords
from churnlab.text import format_count, format_money, format_percent, upper_first
from churnlab.value.assumptions import Assumptions


def plot_profit_curve(forecast: CampaignForecast, assumptions: Assumptions, source: str) -> Chart:
    currency = assumptions.currency
    label = f"Expected {assumptions.earnings_name}"
    table = pd.DataFrame({"Contacts": forecast.curve_contacts, label: forecast.curve})
    best = table.loc[table[label].idxmax()]
    expected, peak = format_money(forecast.profit, currency), float(f"{best.iloc[0]:.2g}")
    title = (
        f"This plan expects {expected}; a larger budget would pay up to about {peak:,.0f} contacts"
    )
    if forecast.contacts + forecast.controls == forecast.paying:
        contacts = format_count(forecast.contacts, "contact")
        title = f"{upper_first(assumptions.earnings_name)} peaks at {contacts}; further ones would each lose money"
        title = (
            title
            if forecast.paying < forecast.eligible
            else "Every eligible customer is worth contacting"
        )
    top, bottom = max(best.iloc[1], forecast.profit), min(forecast.curve)
    # A deep loss at the far end would flatten the part that matters.
    bottom = max(bottom, -top) if top > 0 else bottom
    # The axis ends where the curve has left the chart, or a short list would be a spike at its edge.
    end = min(table["Contacts"][table[label] < bottom], default=forecast.curve_contacts[-1])
    line = {
        "mode": "lines",
        "line": {"color": BLUE, "width": 2.5},
        "fill": "tozeroy",
        "fillcolor": tint(BLUE, 0.08),
    }
    point = {
        "x": [forecast.contacts],
        "y": [forecast.profit],
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    note = f"<b>This plan</b><br>{format_count(forecast.contacts, 'contact')}<br>{escape_text(format_money(forecast.profit, currency))}"
    left = forecast.contacts < 0.7 * end
    place = {
        "xanchor": "left" if left else "right",
        "ax": 18 if left else -18,
        "ay": 52,
        "align": "left",
    }
    return build_chart(
        "profit-curve",
        title if forecast.paying else "No contact would pay for itself",
        source,
        [
            go.Scatter(
                x=table["Contacts"],
                y=forecast.curve,
                hovertemplate="%{x:,.0f}: %{y:,.0f}<extra></extra>",
                **line,
            ),
            go.Scatter(mode="markers", marker={"color": INK, "size": 11}, **point),
        ],
        table,
        height=400,
        annotations=[
            {
                "x": forecast.contacts,
                "y": forecast.profit,
                "text": note,
                "arrowcolor": PALE,
                **place,
            }
        ]
        * bool(forecast.contacts),
        xaxis={
            "title": "Customers contacted, the most rewarding first",
            "tickformat": ",",
            "showgrid": False,
            "range": [0, 1.02 * end or 1],
        },
        yaxis={
            "title": label,
            "range": [bottom - 0.04 * (top - bottom), top + 0.08 * ((top - bottom) or 1)],
            "zeroline": True,
            "zerolinecolor": MUTED,
            **money_ticks(top, currency, bottom),
        },
    )


def plot_backtest(
    tested: Backtest, words: OutcomeWords, assumptions: Assumptions, source: str
) -> Chart:
    currency = assumptions.currency
    earnings = upper_first(assumptions.earnings_name)
    names = {
        "plan": f"By expected {assumptions.earnings_name} (this plan)",
        "risk": f"By {words.chance} alone",
        "random": "At random",
        "everyone": "Everyone, whatever the budget",
    }
    rows = [(names[one.rule], one.profit, one.margin, one.contacts) for one in tested.earned]
    table = pd.DataFrame(rows, columns=["Rule", earnings, "Give or take (95%)", "Contacts"]).round(
        2
    )
    plan, _, random, _ = (format_money(one.profit, currency) for one in tested.earned)
    texts = [
        f"{format_money(one.profit, currency)} ± {format_money(one.margin, currency)}"
        for one in tested.earned
    ]
    basis = f"{tested.rows:,} test rows, {tested.earned[0].contacts / PER_CUSTOMERS:.1%} chosen"
    return build_chart(
        "backtest",
        f"In the test, this plan's rule earns {plan} per {PER_CUSTOMERS:,} customers, against {random} at random",
        f"{source} · {basis} · acceptance is assumed",
        [horizontal_bars(table[earnings], texts, [BLUE, PALE, PALE, PALE])],
        table,
        height=400,
        bargap=0.45,
        xaxis=signed_bar_axis(
            f"{earnings} per {PER_CUSTOMERS:,} customers (± 95%)",
            table[earnings],
            0.75,
            showticklabels=False,
        ),
        yaxis=row_axis(table["Rule"], 21),
    )


def plot_readout(
    effect: TreatmentEffect, words: OutcomeWords, names: tuple[str, str], source: str
) -> Chart:
    both, rate = (effect.contacts, effect.controls), upper_first(words.rate)
    rows = [
        (name, arm.rate.value, arm.rate.low, arm.rate.high, arm.customers, arm.events)
        for name, arm in zip(names, both, strict=True)
    ]
    table = pd.DataFrame(
        rows, columns=["Arm", rate, "95% low", "95% high", "Customers", words.positive]
    )
    reach = np.abs(table[["95% high", "95% low"]].sub(table[rate], axis=0)).T.to_numpy()
    trace = horizontal_bars(table[rate], ["", ""], [BLUE, PALE])
    trace.update(
        error_x={
            "array": reach[0],
            "arrayminus": reach[1],
            "color": INK,
            "thickness": 1.2,
            "width": 6,
        }
    )
    place = {"xanchor": "left", "xshift": 8, "showarrow": False}
    notes = [
        {
            "x": arm.rate.high,
            "y": y,
            "text": f"<b>{format_percent(arm.rate.value)}</b><br>of {arm.customers:,}",
            **place,
        }
        for y, arm in enumerate(both)
    ]
    one, other = (format_percent(arm.rate.value) for arm in both)
    return build_chart(
        "readout",
        f"{upper_first(effect.verdict)}: the {words.rate} is {one} if contacted, and {other} if not",
        f"{source} · lines: 95% intervals",
        [trace],
        table,
        height=300,
        bargap=0.45,
        annotations=notes,
        xaxis=bar_axis(rate, table["95% high"].max() * 1.25, tickformat=".1~%"),
        yaxis=row_axis(names, 20),
    )
