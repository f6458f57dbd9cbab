"""The sections on a forecast. The Trends page shows their charts, and a report adds the slides."""

import pandas as pd

from churnlab.charts.chart import Chart
from churnlab.charts.style import BLUE, PALE, RED
from churnlab.charts.trends import forecast as charts
from churnlab.report.content import Section, SlideChart, SlideSeries
from churnlab.report.slide_parts import money_format
from churnlab.report.wording import forecast_words
from churnlab.text import upper_first
from churnlab.trends.forecast import Forecast
from churnlab.workflows.scoring.customers import ScoredCustomers


def ahead_sections(customers: ScoredCustomers, forecast: Forecast) -> list[Section]:
    """The leavers of the coming months and, where amounts are known, the revenue that they take."""
    words = customers.model.outcome.words
    currency = customers.model.assumptions.currency
    caption = _caption(customers, forecast)
    figures = forecast_words.forecast_figures(forecast, words, currency)
    leavers_note, *revenue_notes = (
        f"{label}: {value}. {detail}" for label, value, detail in figures
    )
    detail = forecast_words.forecast_detail(forecast)
    sections = []
    if forecast.monthly_leavers is not None:
        chart = charts.plot_leavers_ahead(forecast, words, caption)
        slide_chart = _fan(chart, "#,##0")
        sections.append(Section("Forecast", chart, slide_chart, [leavers_note, detail], caption))
    if forecast.monthly_revenue is not None:
        chart = charts.plot_revenue_ahead(forecast, currency, caption)
        slide_chart = _fan(chart, money_format(currency))
        notes = [*revenue_notes, detail]
        sections.append(Section("Revenue forecast", chart, slide_chart, notes, caption))
    return sections


def past_sections(customers: ScoredCustomers, forecast: Forecast, span: float = 1) -> list[Section]:
    """The section "Past forecasts", if the dataset has earlier periods to judge any by."""
    if forecast.past.empty:
        return []
    words = customers.model.outcome.words
    caption = _caption(customers, forecast)
    chart = charts.plot_past_forecasts(forecast, words, caption, span)
    table = chart.table
    series = [
        SlideSeries(heading, table["Made on"], table[heading], [colour])
        for heading, colour in ((charts.ACTUAL_HEADING, RED), (charts.FORECAST_HEADING, BLUE))
    ]
    y_title = f"{upper_first(words.rate)} in {forecast.window.length_text}"
    slide_chart = SlideChart("lines", series, "Forecast made on", y_title, "0.0%")
    currency = customers.model.assumptions.currency
    notes = [
        f"{forecast_words.forecast_headline(forecast, words, currency)}.",
        forecast_words.PAST_FORECASTS,
    ]
    return [Section("Past forecasts", chart, slide_chart, notes, caption)]


def _caption(customers: ScoredCustomers, forecast: Forecast) -> str:
    return f"{customers.name} · {customers.model.name} · {forecast.customers:,} active customers"


def _fan(chart: Chart, y_format: str) -> SlideChart:
    """The expected total by month, between the two ends of its interval."""
    table = chart.table
    months: pd.Series = table[charts.MONTHS_HEADING]
    heading = table.columns[1]
    series = [
        SlideSeries(name, months, table[name], [colour])
        for name, colour in ((heading, RED), ("95% low", PALE), ("95% high", PALE))
    ]
    return SlideChart("lines", series, charts.MONTHS_HEADING, heading, y_format)
