"""The sections on trends. The Trends page shows their charts, and a report adds slides and notes.

Each function returns those sections that the dataset supports, which may be none.
"""

from typing import Literal

import numpy as np
import pandas as pd

from churnlab.charts.chart import Chart, window_suffix
from churnlab.charts.style import BLUE, INK, PALE, RED, SKY, outcome_colour, tint
from churnlab.charts.trends import cohorts, over_time, survival
from churnlab.charts.trends.pockets import POCKET_HEADING, plot_pockets
from churnlab.report.content import Section, SlideChart, SlideSeries
from churnlab.report.slide_parts import PERCENT_FORMAT, money_format, slide_bars
from churnlab.report.wording import pocket_words, trend_words
from churnlab.text import format_percent, upper_first
from churnlab.trends.cohorts import CohortTriangle, CohortUnit
from churnlab.trends.monthly import period_label, span_label
from churnlab.trends.pockets import PocketList
from churnlab.trends.survival import SurvivalCurve
from churnlab.workflows.trends.dataset_trends import DatasetTrends, Gap

_AS_LAST_SEEN = " · grouped as last seen, which partly follows from how long they stayed"
_RATE_AXIS_FORMAT = "0.0%"


def churn_sections(trends: DatasetTrends, span: float = 1) -> list[Section]:
    """The section "Churn over time". `span` is its chart's width, in half pages."""
    history = trends.churn
    trend = trends.trend
    if isinstance(history, Gap) or trend is None:
        return []
    words = trend_words.outcome_words(trends)
    caption = trend_words.caption(trends)
    title = trend_words.trend_headline(history, trend, words)
    chart = over_time.plot_churn_over_time(history, trend, title, words, caption, span)
    rate = upper_first(words.rate)
    colours = {rate: RED, "95% low": PALE, "95% high": PALE, over_time.EXPECTED_HEADING: INK}
    slide_chart = _by_month(chart, "lines", colours, f"{rate} a {history.unit}", _RATE_AXIS_FORMAT)
    notes = [
        trend_words.trend_detail(history, trend, words),
        *trend_words.churn_definitions(trends, history),
    ]
    return [Section("Churn over time", chart, slide_chart, notes, caption)]


def revenue_sections(trends: DatasetTrends) -> list[Section]:
    """The movements of recurring revenue and its churn or, for a shop, its sales by month."""
    caption = trend_words.caption(trends)
    currency = trends.stored.assumptions.currency
    if (sales := trends.sales) is not None:
        chart = over_time.plot_sales(sales, currency, caption)
        slide_chart = _by_month(
            chart, "stacked", over_time.SALES_COLOURS, "Sales less refunds", money_format(currency)
        )
        notes = ["A customer is new in the month of their first purchase in the log."]
        return [Section("Sales over time", chart, slide_chart, notes, caption)]
    revenue = trends.revenue
    if isinstance(revenue, Gap):
        return []

    movements_note, churn_note, *other_notes = trend_words.revenue_definitions(revenue)
    figures = [
        f"{label}: {value}." for label, value, _ in trend_words.revenue_figures(revenue, currency)
    ]
    movements = over_time.plot_revenue_movements(revenue, currency, caption)
    colours = {upper_first(name): colour for name, colour in over_time.MOVEMENT_COLOURS.items()}
    movements_slide = _by_month(
        movements,
        "stacked",
        colours,
        "Change in MRR",
        money_format(currency),
        over_time.MAX_BAR_MONTHS,
    )
    churn = over_time.plot_revenue_churn(revenue, caption)
    colours = {"Revenue churn": RED, "95% low": PALE, "95% high": PALE}
    churn_slide = _by_month(churn, "lines", colours, "Revenue churn a month", _RATE_AXIS_FORMAT)
    return [
        Section(
            "Recurring revenue", movements, movements_slide, [movements_note, *other_notes], caption
        ),
        Section("Revenue churn", churn, churn_slide, [*figures, churn_note], caption),
    ]


def group_sections(trends: DatasetTrends, by: str) -> list[Section]:
    """The section "Where": monthly churn in each group of a column, if the dataset has dates."""
    by_group = trends.churn_by(by)
    history = trends.churn
    if by_group is None or isinstance(history, Gap) or trends.trend is None:
        return []
    spans = trends.trend.spans(history)
    names = {name: span_label(history, span) for name, span in spans.items()}
    label = trends.grouping(by).label
    caption = _grouped_caption(trends, by)
    chart = over_time.plot_churn_by_group(by_group, label, names, caption)
    recent = by_group[by_group["span"] == "recent"].sort_values("rate", ascending=False)
    series = SlideSeries("Churn rate", recent["group"], recent["rate"], [RED])
    y_title = f"Churn rate a month, {names['recent']}"
    slide_chart = SlideChart("bars", [series], "", y_title, PERCENT_FORMAT)
    notes = [
        f"{row.group}: {format_percent(row.low)} to {format_percent(row.high)}."
        for row in recent.itertuples()
    ]
    notes.insert(0, "The 95% intervals are:")
    return [Section("Where", chart, slide_chart, notes, caption)]


def cohort_sections(trends: DatasetTrends, unit: CohortUnit) -> list[Section]:
    """The triangle of who is still there or, for a shop, those of repeat buyers and of spend."""
    triangle = trends.cohorts(unit)
    if isinstance(triangle, Gap):
        return []
    caption = trend_words.caption(trends)
    notes = trend_words.cohort_definitions(trends, unit)
    if not trends.is_shop:
        chart = cohorts.plot_retention_triangle(triangle, caption)
        return [Section("Cohorts", chart, _slide_grid(triangle, "{:.0%}"), notes, caption)]

    chart = cohorts.plot_repeat_triangle(triangle, caption)
    sections = [Section("Repeat buyers", chart, _slide_grid(triangle, "{:.0%}"), notes, caption)]
    if spend := trends.cohort_spend(unit):
        chart = cohorts.plot_spend_triangle(spend, trends.stored.assumptions.currency, caption)
        notes = [f"A cell is the spend of an average customer up to that {unit}, less refunds."]
        sections.append(
            Section("Spend by cohort", chart, _slide_grid(spend, "{:,.0f}"), notes, caption)
        )
    return sections


def survival_sections(trends: DatasetTrends, by: str | None = None) -> list[Section]:
    """The `survival_section`, if the dataset has lifetimes."""
    curves = trends.survival(by)
    return [] if isinstance(curves, Gap) else [survival_section(trends, curves, by)]


def survival_section(trends: DatasetTrends, curves: list[SurvivalCurve], by: str | None) -> Section:
    """The section "Survival": the curve of all customers, or one for each group of a column."""
    if by is None:
        title = trend_words.survival_headline(curves[0])
        caption = trend_words.caption(trends)
        colours = [BLUE]
    else:
        grouping = trends.grouping(by)
        title = survival.describe_difference(curves, grouping.label)
        caption = _grouped_caption(trends, by)
        colours = survival.group_colours(curves, grouping.groups.cat.categories)
    if not isinstance(whole := trends.survival(), Gap) and whole[0].is_from_recent_rates:
        caption += " · from the rates of the latest months"
    chart = survival.plot_survival(curves, title, colours, caption)
    series = [
        SlideSeries(
            str(name), points[survival.MONTHS_HEADING], points[survival.SHARE_HEADING], [colour]
        )
        for (name, points), colour in zip(
            chart.table.groupby("Group", sort=False), colours, strict=True
        )
    ]
    slide_chart = SlideChart("line", series, survival.MONTHS_HEADING, survival.SHARE_HEADING, "0%")
    figures = trend_words.survival_figures(curves[0]) if by is None else []
    notes = [f"{label}: {value}. {detail}" for label, value, detail in figures]
    notes += trend_words.survival_definitions(trends)
    return Section("Survival", chart, slide_chart, notes, caption)


def pocket_sections(trends: DatasetTrends, found: PocketList) -> list[Section]:
    """The section "Pockets": the rules with a high rate, each with its size and its money."""
    if not found.pockets:
        return []
    outcome = trends.dataset.schema.required_outcome()
    currency = trends.stored.assumptions.currency
    caption = f"{trends.stored.name} · {found.test_rows:,} test rows{window_suffix(trends.window)}"
    title = pocket_words.pockets_headline(found, outcome.words)
    chart = plot_pockets(found, outcome, currency, title, caption)
    slide_chart = slide_bars(
        chart,
        label_heading=POCKET_HEADING,
        value_heading=upper_first(outcome.words.rate),
        colours=[outcome_colour(outcome)] * len(found.pockets) + [PALE],
        number_format=PERCENT_FORMAT,
    )
    notes = [
        f"Pocket {rank}: {pocket_words.describe_rate(pocket)}: "
        f"{pocket_words.describe_size_and_money(pocket, currency)}."
        for rank, pocket in enumerate(found.pockets, start=1)
    ]
    notes.append(pocket_words.pockets_detail(found, outcome.words, trends.window))
    return [Section("Pockets", chart, slide_chart, notes, caption)]


def _grouped_caption(trends: DatasetTrends, by: str) -> str:
    is_as_last_seen = trends.grouping(by).is_as_last_seen
    return trend_words.caption(trends) + (_AS_LAST_SEEN if is_as_last_seen else "")


def _by_month(
    chart: Chart,
    kind: Literal["lines", "stacked"],
    colours: dict[str, str],
    y_title: str,
    y_format: str,
    max_months: int | None = None,
) -> SlideChart:
    """Lines or stacked columns from the columns of a chart's table that have `colours`."""
    table = chart.table.tail(max_months or len(chart.table))
    labels = table.iloc[:, 0].map(period_label)
    labels = labels.mask(table["Unfinished"] == "Yes", labels + " (part)")
    if kind == "lines":
        # On a slide, a line down to an unfinished month would look like a fall.
        table = table[table["Unfinished"] == "No"] if len(table) > 1 else table
    series = [
        SlideSeries(heading, labels[table.index], table[heading], [colour])
        for heading, colour in colours.items()
        if table[heading].fillna(0).any() or heading == next(iter(colours))
    ]
    return SlideChart(kind, series, "", y_title, y_format)


def _slide_grid(triangle: CohortTriangle, template: str) -> SlideChart:
    """A triangle as a table, with a series for each row. `template` writes one cell."""
    cells = cohorts.shown_cells(triangle)
    values = cells.to_numpy()
    strengths = np.nan_to_num(
        (values - np.nanmin(values)) / (np.ptp(values[~np.isnan(values)]) or 1)
    )
    series = [
        SlideSeries(
            name=str(name),
            x=pd.Series(cells.columns),
            y=row.map(template.format, na_action="ignore").fillna(""),
            colours=[tint(SKY, strength) for strength in row_strengths],
        )
        for (name, row), row_strengths in zip(cells.iterrows(), strengths, strict=True)
    ]
    return SlideChart("grid", series, f"{upper_first(triangle.unit)}s later", "", "")
