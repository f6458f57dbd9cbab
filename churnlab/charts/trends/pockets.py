"""The chart of a dataset's pockets."""

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import PERCENT_TICKS, bar_axis, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import INK, PALE, outcome_colour
from churnlab.charts.traces import horizontal_bars, side_labels
from churnlab.charts.trends.parts import error_bars
from churnlab.data.outcome import Outcome
from churnlab.text import format_money, format_percent, upper_first
from churnlab.trends.pockets import PocketList

POCKET_HEADING = "Pocket"
_EVERYONE = "All customers"


def plot_pockets(
    found: PocketList, outcome: Outcome, currency: str, title: str, caption: str
) -> Chart:
    """Plot each pocket's rate on the test rows, with its size and its money, above everyone's."""
    rate_heading = upper_first(outcome.words.rate)
    rows = []
    notes = []
    for valued in found.pockets:
        pocket = valued.pocket
        rows.append(
            {
                POCKET_HEADING: pocket.name,
                rate_heading: pocket.rate,
                "95% low": pocket.low,
                "95% high": pocket.high,
                "Lift": pocket.lift,
                "Test rows": pocket.test_rows,
                "Active customers": len(valued.rows),
                "Monthly revenue": valued.monthly_revenue,
                "Monthly revenue at risk": valued.at_risk,
            }
        )
        note = f"{format_percent(pocket.rate)}, {pocket.lift:.1f} times the usual\n"
        note += f"{len(valued.rows):,} active"
        if valued.at_risk is not None:
            note += f", {format_money(valued.at_risk, currency)} a month at risk"
        elif valued.monthly_revenue is not None:
            note += f", paying {format_money(valued.monthly_revenue, currency)} a month"
        notes.append(note)
    rows.append({POCKET_HEADING: _EVERYONE, rate_heading: found.rate, "Test rows": found.test_rows})
    table = pd.DataFrame(rows).dropna(how="all", axis=1)

    rates = table[rate_heading]
    ends = table["95% high"].fillna(found.rate)
    colours = [outcome_colour(outcome)] * len(found.pockets) + [PALE]
    intervals = go.Scatter(
        x=rates[:-1],
        y=table.index[:-1],
        mode="markers",
        marker={"opacity": 0},
        error_x=error_bars(rates[:-1], table["95% low"][:-1], ends[:-1], INK),
        hoverinfo="skip",
    )
    traces = [
        horizontal_bars(rates, [""] * len(table), colours),
        intervals,
        side_labels(ends, [*notes, format_percent(found.rate)]),
    ]
    return build_chart(
        "pockets",
        title,
        f"{caption} · lines: 95% intervals",
        traces,
        table,
        height=130 + 56 * len(table),
        span=2,
        xaxis=bar_axis(rate_heading, ends.max(), tickformat=PERCENT_TICKS),
        yaxis=row_axis(table[POCKET_HEADING]),
    )
