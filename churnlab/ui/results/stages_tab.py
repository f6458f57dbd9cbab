"""The Stages tab: what each stage of a published system, or of a model like one, has found."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from churnlab.charts.chart import Chart
from churnlab.charts.models.findings import (
    plot_clusters,
    plot_reconstruction_errors,
    plot_refinements,
    plot_routes,
    route_table,
)
from churnlab.charts.models.stages import describe_stages, draw_stages
from churnlab.charts.models.tuning import plot_trials
from churnlab.data.schema import Schema
from churnlab.models.features.value_encoder import ValueEncoder
from churnlab.search.space import format_setting
from churnlab.text import format_duration, quote_names, upper_first
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.layout import column_grid
from churnlab.ui.widgets.model_picker import LeaderboardView
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.leaderboard import LeaderboardEntry

# These columns of `route_table` are shown as durations with a unit, so "Seconds" becomes "Time".
_TIME_HEADINGS = {
    "Seconds to train": "Time to train",
    "Seconds to score a million": "Time to score a million",
}


def has_stages(entry: LeaderboardEntry) -> bool:
    """Return whether the tab applies: the entry is the requested model, and has stages to show."""
    model = entry.run.request.catalogue_entry
    if entry.report.key != model.name:
        return False
    return bool(model.stages or model.segment_methods or entry.report.findings.orders)


def show(leaderboard: LeaderboardView) -> None:
    """Show the diagram of the stages, a chart for each finding, and the chosen settings."""
    entry = leaderboard.chosen
    findings = entry.report.findings
    if stages := entry.run.request.catalogue_entry.stages:
        st.image(draw_stages(stages, across=True), width=700, alt=describe_stages(stages))
    if findings.orders:
        st.caption(
            f"The recurrent layers read each customer's last {findings.orders} orders, one in each "
            "step."
        )
    if findings.routes and findings.value:
        _show_routes(leaderboard, findings.value)
    charts = _finding_charts(leaderboard)
    # The charts fill one or two rows of two, and the settings take the first place that is left.
    places = column_grid(4 if len(charts) > 1 else 2, per_row=2)
    for place, chart in zip(places, charts, strict=False):
        with place:
            show_chart(chart, key=f"stage-{chart.name}")
    if len(charts) < len(places):
        with places[len(charts)]:
            _show_chosen_settings(entry)


def _finding_charts(leaderboard: LeaderboardView) -> list[Chart]:
    """Return a chart for each finding. A model without any gets the chart of its search."""
    findings = leaderboard.chosen.report.findings
    outcome = leaderboard.outcome
    cross_validated_caption = leaderboard.development_caption()
    caption = leaderboard.stage_caption()
    charts = [plot_clusters(clusters, outcome, caption) for clusters in findings.clusters]
    if findings.refinements:
        charts.append(plot_refinements(findings.refinements, caption))
    if findings.rebuilding_errors:
        charts.append(plot_reconstruction_errors(findings.rebuilding_errors, caption))
    if findings.routes:
        charts.append(plot_routes(findings.routes, outcome, cross_validated_caption))
    return charts or [plot_trials(leaderboard.chosen.run.trials, cross_validated_caption)]


def _show_chosen_settings(entry: LeaderboardEntry) -> None:
    """Show each setting that the search chose, beside the range that it searched."""
    (member,) = entry.report.members
    settings = member.candidate.settings
    rows = [
        (dimension.label, format_setting(settings[dimension.name]), dimension.describe())
        for dimension in entry.run.request.catalogue_entry.learner.space
        if dimension.name in settings
    ]
    rows.append(("Epochs", str(member.steps), f"Early stopping, {settings['steps']} at most"))
    table = pd.DataFrame(rows, columns=["Setting", "Chosen", "Searched"])
    st.table(table, hide_index=True, border="horizontal", alt="The settings that the search chose")


def _show_routes(leaderboard: LeaderboardView, value_encoder: ValueEncoder) -> None:
    """Show which model scores each value-and-risk quadrant, how well and how fast."""
    entry = leaderboard.chosen
    table = route_table(entry.report.findings.routes, leaderboard.outcome)
    formatters: dict[str, Callable[[Any], str]] = {
        "Customers": "{:,}".format,
        upper_first(leaderboard.outcome.words.people): "{:,}".format,
        "AUC": _format_auc,
        "AUC of plain regression": _format_auc,
        **dict.fromkeys(_TIME_HEADINGS, format_duration),
    }
    for heading, formatter in formatters.items():
        table[heading] = table[heading].map(formatter)
    st.table(
        table.rename(columns=_TIME_HEADINGS),
        hide_index=True,
        border="horizontal",
        alt="Each quadrant's model, with its quality and cost",
    )
    note = (
        f"Value here is {_describe_value(value_encoder, entry.run.request.roles)}, and risk is "
        "XGBoost's. Figures are of development rows that the model never saw. AUC within a "
        "quadrant is lower than overall, as its customers are alike in risk. Both low-value "
        "quadrants share one regression."
    )
    st.caption(escape_markdown(note))


def _format_auc(auc: float | None) -> str:
    return "–" if pd.isna(auc) else f"{auc:.3f}"


def _describe_value(value_encoder: ValueEncoder, schema: Schema) -> str:
    """Say what the model took as a customer's value when it placed them in a quadrant."""
    if value_encoder.source is None:
        return (
            "the paper's stand-in (a row's mean times its spread), as no column in use was set as "
            "the value"
        )
    labels = [schema.column(name).label for name in value_encoder.source.columns]
    description = quote_names(labels, max_names=3)
    if value_encoder.tenure:
        description += f" times {quote_names([schema.column(value_encoder.tenure).label])}"
    return description
