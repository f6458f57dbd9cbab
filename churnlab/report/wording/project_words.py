"""The words for a project's source, outputs and history."""

from collections.abc import Mapping, Sequence
from datetime import date

import pandas as pd

from churnlab.text import format_count, format_date, format_money, join_with_and, quote_names
from churnlab.workspace.records.projects import (
    ExportSource,
    OutputSettings,
    PastForecast,
    Project,
)


def describe_source(source: ExportSource | None) -> str:
    """Say what a refresh reads."""
    if source is None:
        return "None"
    parts = []
    if source.files:
        parts.append(f"the newest files named like {quote_names(source.files)}")
    if source.tables:
        parts.append(quote_names(source.tables))
    if source.query:
        parts.append("a query")
    what = join_with_and(parts) or "all tables"
    return f"{what[0].upper()}{what[1:]} in {join_with_and(list(source.places))}"


def describe_outputs(settings: OutputSettings) -> str:
    """Say what a refresh writes, and where."""
    files = [f"scores.{settings.table_format}", f"report.{settings.report_format}"]
    if settings.new_lists:
        files.append("a new list each month")
    sentence = f"{join_with_and(files)}, in {settings.folder or 'the workspace'}"
    renamed = [f"{ours}={theirs}" for ours, theirs in settings.column_names.items()]
    return f"{sentence}, with {', '.join(renamed)}" if renamed else sentence


def describe_state(project: Project) -> str:
    """Say in a few words how a project's latest refresh ended."""
    if project.stop:
        ending = "Waits for an answer" if project.stop.choices else "Failed"
        return f"{ending} since {format_date(project.stop.created.astimezone().date())}"
    if project.last_refresh:
        return f"Last changed on {format_date(project.last_refresh.created.astimezone().date())}"
    return "Not run yet"


def history_headline(
    forecasts: Sequence[PastForecast], kept: Mapping[date, float]
) -> tuple[str, str]:
    """Say how the forecasts compare with what happened, and with what campaigns have `kept`."""
    settled = [(each, each.actual) for each in forecasts if each.actual]
    if not settled:
        return (
            "No forecast can be checked yet",
            f"The first one covers the days up to {format_date(forecasts[0].last_day)}. An export "
            "of that day will show what happened.",
        )
    latest, actual = settled[-1]
    inside = sum(
        each.leavers.low <= real.leavers + kept.get(each.day, 0) <= each.leavers.high
        for each, real in settled
    )
    result = f"{actual.leavers:,} left"
    if kept.get(latest.day, 0) > 0:
        result += f" after a campaign kept about {kept[latest.day]:,.0f}"
    campaigns = ", so those whom they clearly kept count as leavers here" if kept else ""
    return (
        f"On {format_date(latest.day)} the forecast was {latest.leavers.value:,.0f} leavers, and "
        f"{result}",
        f"What happened lay within the 95% interval in {inside} of "
        f"{format_count(len(settled), 'forecast')}. A forecast leaves out campaigns{campaigns}.",
    )


def history_table(
    forecasts: Sequence[PastForecast], kept: Mapping[date, float], currency: str
) -> pd.DataFrame:
    """Lay out a project's forecasts beside what then happened, as text, the newest first."""
    rows = []
    for forecast in reversed(forecasts):
        value, low, high = forecast.leavers
        actual = forecast.actual
        row = {
            "As of": format_date(forecast.day),
            "Until": format_date(forecast.last_day),
            "Active": f"{forecast.customers:,}",
            "Leavers forecast": f"{value:,.0f} ({low:,.0f} to {high:,.0f})",
            "Left": f"{actual.leavers:,}" if actual else "Not known yet",
        }
        if forecast.day in kept:
            row["Kept by a campaign"] = f"{kept[forecast.day]:,.0f}"
        if actual and actual.unknown:
            row["No longer exported"] = f"{actual.unknown:,}"
        if forecast.revenue:
            row["Monthly revenue at risk"] = format_money(forecast.revenue.value, currency)
        if actual and actual.revenue is not None:
            row["Monthly revenue lost"] = format_money(actual.revenue, currency)
        rows.append(row)
    return pd.DataFrame(rows).fillna("")
