"""The Results tab on what a system's stages did."""

import pandas as pd
import streamlit as st

from churnlab.charts.chart import Chart
from churnlab.charts.models import findings, stages, tuning
from churnlab.data.schema import Schema
from churnlab.models.features.pipeline import ValueEncoder
from churnlab.search.space import format_setting
from churnlab.text import format_duration, quote_names
from churnlab.ui import parts
from churnlab.ui.widgets.model_picker import LeaderboardView
from churnlab.workspace.leaderboard import LeaderboardEntry


def applies(entry: LeaderboardEntry) -> bool:
    model = entry.run.request.catalogue_entry
    return entry.report.key == model.name and bool(
        model.stages or model.segment_methods or entry.report.findings.orders
    )


def show(board: LeaderboardView) -> None:
    run, found = board.chosen.run, board.chosen.report.findings
    if boxes := run.request.catalogue_entry.stages:
        st.image(
            stages.draw_stages(boxes, across=True), width=700, alt=stages.describe_stages(boxes)
        )
    if found.orders:
        st.caption(
            f"The recurrent layers read each customer's last {found.orders} orders, one in each step."
        )
    if found.routes and found.value:
        _routes(board, found.value)
    charts = _charts(board)
    for number, column in enumerate([*st.columns(2), *(st.columns(2) if len(charts) > 1 else ())]):
        with column:
            if number < len(charts):
                parts.show_chart(charts[number], f"stage-{charts[number].name}")
            elif number == len(charts):
                _settings(board.chosen)


def _charts(board: LeaderboardView) -> list[Chart]:
    run, found, source = board.chosen.run, board.chosen.report.findings, board.source(test=False)
    within = source.removesuffix(", cross-validated")
    charts = [findings.plot_clusters(one, board.outcome, within) for one in found.clusters]
    charts += [findings.plot_refinements(found.refinements, within)] if found.refinements else []
    charts += (
        [findings.plot_reconstruction_errors(found.rebuilding_errors, within)]
        if found.rebuilding_errors
        else []
    )
    charts += [findings.plot_routes(found.routes, board.outcome, source)] if found.routes else []
    return charts or [tuning.plot_trials(run.trials, source)]


def _settings(entry: LeaderboardEntry) -> None:
    (member,), learner = entry.report.members, entry.run.request.catalogue_entry.learner
    chosen = member.candidate.settings
    rows = [
        (axis.label, format_setting(chosen[axis.name]), axis.describe())
        for axis in learner.space
        if axis.name in chosen
    ]
    rows.append(("Epochs", f"{member.steps}", f"Early stopping, {chosen['steps']} at most"))
    table = pd.DataFrame(rows, columns=["Setting", "Chosen", "Searched"])
    st.table(table, hide_index=True, border="horizontal", alt="The settings that the search chose")


def _routes(board: LeaderboardView, value: ValueEncoder) -> None:
    table = findings.route_table(board.chosen.report.findings.routes, board.outcome)
    formats = (
        "{}".format,
        "{}".format,
        "{:,}".format,
        "{:,}".format,
        _auc,
        _auc,
        format_duration,
        format_duration,
    )
    shown = pd.DataFrame(
        {name: table[name].map(form) for name, form in zip(table, formats, strict=True)}
    )
    shown = shown.rename(columns=lambda name: name.replace("Seconds", "Time"))
    st.table(
        shown,
        hide_index=True,
        border="horizontal",
        alt="Each quadrant's model, with its quality and cost",
    )
    st.caption(
        parts.escape_markdown(
            f"Value here is {_value_words(value, board.chosen.run.request.roles)}, and risk is XGBoost's. Figures are "
            "of development rows that the model never saw. AUC within a quadrant is lower than overall, as its "
            "customers are alike in risk. Both low-value quadrants share one regression."
        )
    )


def _auc(value: float | None) -> str:
    return "–" if pd.isna(value) else f"{value:.3f}"


def _value_words(value: ValueEncoder, schema: Schema) -> str:
    if value.source is None:
        return "the paper's stand-in (a row's mean times its spread), as no column in use was set as the value"
    names = quote_names((schema.column(name).label for name in value.source.columns), max_names=3)
    return names + (
        f" times {quote_names([schema.column(value.tenure).label])}" if value.tenure else ""
    )
