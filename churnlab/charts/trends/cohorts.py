"""Cohort triangles: the share who stay, the share who buy again, and what they have spent."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from churnlab.campaigns.readouts.effect import Z_95
from churnlab.charts.axes import column_axis, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import HEATMAP_SCALE
from churnlab.charts.traces import heatmap
from churnlab.text import format_count, format_money
from churnlab.trends.cohorts import MAX_SHOWN_COHORTS, UNIT_MONTHS, CohortTriangle
from churnlab.trends.survival import describe_days
from churnlab.window import MONTH_DAYS

ALL_COHORTS = "All cohorts"
# A share is marked as unsure if its cohort is so small that it may be off by this much.
_UNSURE_MARGIN = 0.1
_MIN_SURE_SIZE = (Z_95 * 0.5 / _UNSURE_MARGIN) ** 2
_MIN_REACHED = 30
_SPAN = 2.0


def plot_retention_triangle(triangle: CohortTriangle, caption: str) -> Chart:
    """Plot the share of each cohort who had not left by each age."""
    average = triangle.average()
    age = _telling_age(triangle)
    title = (
        f"{average[age]:.0%} of those who join are still there after "
        f"{describe_days(age * UNIT_MONTHS[triangle.unit] * MONTH_DAYS)}"
    )
    axis_title = f"{triangle.unit.capitalize()}s since joining"
    return _plot_triangle("cohorts", triangle, (title, caption, axis_title), "{:.0%}".format)


def plot_repeat_triangle(triangle: CohortTriangle, caption: str) -> Chart:
    """Plot the share of each of a shop's cohorts who bought in each later period."""
    unit = triangle.unit
    title = f"{triangle.average().iloc[0]:.0%} of new customers buy again in the next {unit}"
    axis_title = f"Calendar {unit}s after that of the first purchase"
    return _plot_triangle(
        "repeat-by-cohort", triangle, (title, caption, axis_title), "{:.0%}".format
    )


def plot_spend_triangle(triangle: CohortTriangle, currency: str, caption: str) -> Chart:
    """Plot what a customer of each of a shop's cohorts had spent by each period's end."""
    unit = triangle.unit
    age = _telling_age(triangle)
    amount = format_money(triangle.average()[age], currency)
    title = f"A customer spends {amount} in their first {format_count(age + 1, f'calendar {unit}')}"
    axis_title = f"Calendar {unit}s after that of the first purchase"
    largest = np.nanmax(triangle.values.to_numpy())
    write = (
        partial(_whole_amount, currency)
        if largest < 1e5
        else partial(format_money, currency=currency)
    )
    texts = (title, f"{caption} · spend so far, for each customer", axis_title)
    return _plot_triangle("spend-by-cohort", triangle, texts, write)


def shown_cells(triangle: CohortTriangle) -> pd.DataFrame:
    """Return the cells that a chart has room for: the latest cohorts, and below them all."""
    latest = triangle.values.tail(MAX_SHOWN_COHORTS).dropna(how="all", axis=1)
    # An age that only a handful have reached would put their luck into the row for all cohorts.
    reached = triangle.values.notna().mul(triangle.sizes, axis=0).sum()[latest.columns]
    latest = latest.loc[:, reached >= min(_MIN_REACHED, reached.max())].iloc[:, :MAX_SHOWN_COHORTS]
    sizes = [*triangle.sizes[latest.index], triangle.sizes.sum()]
    latest.loc[ALL_COHORTS] = triangle.average()
    labels = [
        f"{name} ({size:,})" + (" *" if size < _MIN_SURE_SIZE else "")
        for name, size in zip(latest.index, sizes, strict=True)
    ]
    return latest.set_axis(labels)


def _whole_amount(currency: str, amount: float) -> str:
    return format_money(round(amount), currency).removesuffix(".00")


def _telling_age(triangle: CohortTriangle) -> int:
    """Return the age that a title speaks of: a year, or else one that half the cohorts reached."""
    ages = triangle.values.columns
    one_year = 12 // UNIT_MONTHS[triangle.unit] - (ages[0] == 0)
    return int(one_year if one_year in ages[: len(ages) * 2 // 3 + 1] else ages[len(ages) // 2])


def _plot_triangle(
    name: str, triangle: CohortTriangle, texts: tuple[str, str, str], write: Callable[[float], str]
) -> Chart:
    """Draw a triangle. The `texts` are the title, the caption and the title of the axis of ages."""
    title, caption, axis_title = texts
    cells = shown_cells(triangle)
    values = cells.to_numpy()
    cell_texts = [["" if np.isnan(value) else write(value) for value in row] for row in values]
    if any(label.endswith("*") for label in cells.index):
        caption += f" · * under {_MIN_SURE_SIZE:.0f} customers, so differences may be chance"
    table = triangle.values.rename(columns=lambda age: f"{triangle.unit.capitalize()} {age}")
    table.insert(0, "Customers", triangle.sizes)
    return build_chart(
        name,
        title,
        caption,
        [heatmap(values, cell_texts, HEATMAP_SCALE, np.nanmin(values), np.nanmax(values) + 1e-9)],
        table.reset_index(names="Cohort"),
        height=130 + 28 * len(cells),
        span=_SPAN,
        xaxis={**column_axis(map(str, cells.columns)), "title": axis_title},
        yaxis={**row_axis(cells.index), "title": "Cohort (customers)"},
    )
