"""Charts of a campaign: its profit curve, its backtest and its readout."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from churnlab.campaigns.backtest import PER_CUSTOMERS, Backtest
from churnlab.campaigns.readouts.effect import TreatmentEffect
from churnlab.campaigns.settings import CampaignForecast
from churnlab.charts.axes import PERCENT_TICKS, bar_axis, money_ticks, row_axis, signed_bar_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.labels import escape_text
from churnlab.charts.style import BLUE, INK, MUTED, PALE, tint
from churnlab.charts.traces import bars_with_notes, horizontal_bars, side_labels
from churnlab.data.outcome import OutcomeWords
from churnlab.text import format_count, format_money, format_percent, quote_names, upper_first
from churnlab.value.assumptions import Assumptions

CONTACTS_AXIS_TITLE = "Customers contacted, the most rewarding first"
# The contacts, then the controls.
ARM_COLOURS = (BLUE, PALE)


def expected_profit_label(assumptions: Assumptions) -> str:
    """What a plan's profit is called: "Expected profit", or net revenue without a margin."""
    return f"Expected {assumptions.earnings_name}"


def plot_profit_curve(forecast: CampaignForecast, assumptions: Assumptions, caption: str) -> Chart:
    """Plot the expected profit against the number of contacts, and mark where the plan stands."""
    profit_label = expected_profit_label(assumptions)
    table = pd.DataFrame({"Contacts": forecast.curve_contacts, profit_label: forecast.curve})
    bottom, top = _visible_profits(forecast)
    # The axis ends where the curve leaves the chart, or a short list would be a spike at its edge.
    contacts_off_chart = table["Contacts"][table[profit_label] < bottom]
    last_contact = min(contacts_off_chart, default=forecast.curve_contacts[-1])

    curve = go.Scatter(
        x=table["Contacts"],
        y=forecast.curve,
        mode="lines",
        line={"color": BLUE, "width": 2.5},
        fill="tozeroy",
        fillcolor=tint(BLUE, 0.08),
        hovertemplate="%{x:,.0f}: %{y:,.0f}<extra></extra>",
    )
    plan_point = go.Scatter(
        x=[forecast.contacts],
        y=[forecast.profit],
        mode="markers",
        marker={"color": INK, "size": 11},
        hoverinfo="skip",
    )
    annotations = []
    if forecast.contacts:
        annotations.append(_plan_annotation(forecast, assumptions.currency, last_contact))
    return build_chart(
        "profit-curve",
        _profit_curve_title(forecast, assumptions),
        caption,
        [curve, plan_point],
        table,
        height=400,
        annotations=annotations,
        xaxis={
            "title": CONTACTS_AXIS_TITLE,
            "tickformat": ",",
            "showgrid": False,
            "range": [0, 1.02 * last_contact or 1],
        },
        yaxis={
            "title": profit_label,
            "range": profit_axis_range(forecast),
            "zeroline": True,
            "zerolinecolor": MUTED,
            **money_ticks(top, assumptions.currency, bottom),
        },
    )


def profit_axis_range(forecast: CampaignForecast) -> tuple[float, float]:
    """The two ends of the profit curve's vertical axis. The curve may fall below the lower one."""
    bottom, top = _visible_profits(forecast)
    span = top - bottom
    return bottom - 0.04 * span, top + 0.08 * (span or 1)


def _visible_profits(forecast: CampaignForecast) -> tuple[float, float]:
    """The lowest and the highest profit that the chart shows."""
    top = max(*forecast.curve, forecast.profit)
    bottom = min(forecast.curve)
    if top > 0:
        # Losses are cut off at the size of the highest profit, or they would flatten the peak.
        bottom = max(bottom, -top)
    return bottom, top


def _profit_curve_title(forecast: CampaignForecast, assumptions: Assumptions) -> str:
    """Say what limits the plan: the budget, the number of profitable contacts, or nothing."""
    if not forecast.profitable_count:
        return "No contact would pay for itself"
    if forecast.contacts + forecast.controls != forecast.profitable_count:
        expected = format_money(forecast.profit, assumptions.currency)
        peak_contacts = forecast.curve_contacts[forecast.curve.index(max(forecast.curve))]
        # The peak is only an estimate, so it is given to two significant digits.
        rounded_peak = float(f"{peak_contacts:.2g}")
        return (
            f"This plan expects {expected}; "
            f"a larger budget would pay up to about {rounded_peak:,.0f} contacts"
        )
    if forecast.profitable_count < forecast.eligible:
        earnings = upper_first(assumptions.earnings_name)
        contacts = format_count(forecast.contacts, "contact")
        return f"{earnings} peaks at {contacts}; further ones would each lose money"
    return "Every eligible customer is worth contacting"


def _plan_annotation(
    forecast: CampaignForecast, currency: str, last_contact: float
) -> dict[str, Any]:
    """The label of the plan's point, on the side where the axes leave room for it."""
    contacts = format_count(forecast.contacts, "contact")
    profit = escape_text(format_money(forecast.profit, currency))
    has_room_on_right = forecast.contacts < 0.6 * last_contact
    bottom, top = profit_axis_range(forecast)
    if forecast.profit > bottom + 0.45 * (top - bottom):
        place = {"yanchor": "top", "ax": 12 if has_room_on_right else 0, "ay": 44}
    else:
        place = {"yanchor": "bottom", "ax": 50 if has_room_on_right else -50, "ay": 0}
    return {
        **place,
        "x": forecast.contacts,
        "y": forecast.profit,
        "text": f"<b>This plan</b><br>{contacts}<br>{profit}",
        "arrowcolor": PALE,
        "arrowwidth": 1,
        "standoff": 6,
        "xanchor": "left" if has_room_on_right else "right",
        "bgcolor": "rgba(255,255,255,0.85)",
        "align": "left",
    }


def backtest_colours(backtest: Backtest) -> list[str]:
    """A colour for each rule of a backtest, so that the plan's rule stands out."""
    return [BLUE if result.rule == "plan" else PALE for result in backtest.earned]


def plot_backtest(
    backtest: Backtest, words: OutcomeWords, assumptions: Assumptions, caption: str
) -> Chart:
    """Plot what the plan's rule would have earned on the test rows, beside three simpler rules."""
    currency = assumptions.currency
    earnings = upper_first(assumptions.earnings_name)
    rule_labels = {
        "plan": f"By expected {assumptions.earnings_name} (this plan)",
        "risk": f"By {words.chance} alone",
        "random": "At random",
        "everyone": "Everyone, whatever the budget",
    }
    # A result's `margin` is its margin of error, which is half the width of the 95% interval.
    rows = [
        (rule_labels[result.rule], result.profit, result.margin, result.contacts)
        for result in backtest.earned
    ]
    table = pd.DataFrame(rows, columns=["Rule", earnings, "Give or take (95%)", "Contacts"])
    table = table.round(2)
    texts = [
        f"{format_money(result.profit, currency)}\n± {format_money(result.margin, currency)}"
        for result in backtest.earned
    ]

    plan_profit = format_money(backtest.earnings_of("plan").profit, currency)
    random_profit = format_money(backtest.earnings_of("random").profit, currency)
    share_chosen = backtest.earnings_of("plan").contacts / PER_CUSTOMERS
    caption += f" · {backtest.rows:,} test rows, {share_chosen:.1%} chosen · acceptance is assumed"
    title = (
        f"In the test, this plan's rule earns {plan_profit} per {PER_CUSTOMERS:,} customers, "
        f"against {random_profit} at random"
    )
    return build_chart(
        "backtest",
        title,
        caption,
        bars_with_notes(table[earnings], texts, backtest_colours(backtest)),
        table,
        height=400,
        bargap=0.45,
        xaxis=signed_bar_axis(
            f"{earnings} per {PER_CUSTOMERS:,} customers (± 95%)",
            table[earnings],
            showticklabels=False,
        ),
        yaxis=row_axis(table["Rule"]),
    )


def plot_readout(
    effect: TreatmentEffect, words: OutcomeWords, arm_names: tuple[str, str], caption: str
) -> Chart:
    """Plot the rate or the mean amount of the contacts and of the controls, with 95% intervals.

    `arm_names` are the labels of the contacts and of the controls.
    """
    arms = (effect.contacts, effect.controls)
    if effect.amount:
        subject = f"{quote_names([effect.amount.label])} per customer"
        rate_label = subject
        means = (effect.amount.contacts, effect.amount.controls)
        values = [format_money(mean.value, "") for mean in means]
    else:
        subject = f"the {words.rate}"
        rate_label = upper_first(words.rate)
        means = (effect.contacts.rate, effect.controls.rate)
        values = [format_percent(mean.value) for mean in means]
    rows = [
        (name, mean.value, mean.low, mean.high, arm.customers, arm.events)
        for name, mean, arm in zip(arm_names, means, arms, strict=True)
    ]
    headings = ["Arm", rate_label, "95% low", "95% high", "Customers", words.positive]
    table = pd.DataFrame(rows, columns=headings)

    # The bars have no text of their own, which the interval's line would run through.
    bars = horizontal_bars(table[rate_label], ["", ""], ARM_COLOURS)
    bars.update(
        error_x={
            "array": (table["95% high"] - table[rate_label]).abs().to_numpy(),
            "arrayminus": (table["95% low"] - table[rate_label]).abs().to_numpy(),
            "color": INK,
            "thickness": 1.2,
            "width": 6,
        }
    )
    texts = [f"{value}\nof {arm.customers:,}" for value, arm in zip(values, arms, strict=True)]
    title = f"{effect.verdict_label}: {subject} is {values[0]} if contacted, and {values[1]} if not"
    ticks = "," if effect.amount else PERCENT_TICKS
    return build_chart(
        "readout",
        title,
        f"{caption} · lines: 95% intervals",
        [bars, side_labels(table["95% high"], texts)],
        table,
        height=300,
        bargap=0.45,
        xaxis=bar_axis(rate_label, table["95% high"].max() * 1.02, tickformat=ticks),
        yaxis=row_axis(arm_names),
    )
