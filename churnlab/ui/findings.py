"""The Results tab on what a system's stages did."""

import pandas as pd
import streamlit as st

from churnlab.charts import findings, stages, tuning
from churnlab.charts.frame import Chart
from churnlab.data.schema import Schema
from churnlab.models.features import ValueCode
from churnlab.search.space import worded
from churnlab.text import duration, listed
from churnlab.ui import parts
from churnlab.ui.board import Board
from churnlab.workspace.board import Entry


def applies(entry: Entry) -> bool:
    model = entry.run.request.entry
    return entry.report.key == model.name and bool(model.stages or model.clusters or entry.report.findings.orders)


def show(board: Board) -> None:
    run, found = board.chosen.run, board.chosen.report.findings
    if boxes := run.request.entry.stages:
        st.image(stages.diagram(boxes, across=True), width=700, alt=stages.in_words(boxes))
    if found.orders:
        st.caption(f"The recurrent layers read each customer's last {found.orders} orders, one in each step.")
    if found.routes and found.value:
        _routes(board, found.value)
    charts = _charts(board)
    for number, column in enumerate([*st.columns(2), *(st.columns(2) if len(charts) > 1 else ())]):
        with column:
            if number < len(charts):
                parts.show(charts[number], f"stage-{charts[number].name}")
            elif number == len(charts):
                _settings(board.chosen)


def _charts(board: Board) -> list[Chart]:
    run, found, source = board.chosen.run, board.chosen.report.findings, board.source(test=False)
    within = source.removesuffix(", cross-validated")
    charts = [findings.clusters(one, board.outcome, within) for one in found.clusters]
    charts += [findings.refinements(found.refinements, within)] if found.refinements else []
    charts += [findings.rebuilding(found.rebuilding_errors, within)] if found.rebuilding_errors else []
    charts += [findings.routes(found.routes, board.outcome, source)] if found.routes else []
    return charts or [tuning.search(run.trials, source)]


def _settings(entry: Entry) -> None:
    (member,), learner = entry.report.members, entry.run.request.entry.tuned
    chosen = member.candidate.settings
    rows = [(axis.label, worded(chosen[axis.name]), axis.describe()) for axis in learner.space if axis.name in chosen]
    rows.append(("Epochs", f"{member.steps}", f"Early stopping, {chosen['steps']} at most"))
    table = pd.DataFrame(rows, columns=["Setting", "Chosen", "Searched"])
    st.table(table, hide_index=True, border="horizontal", alt="The settings that the search chose")


def _routes(board: Board, value: ValueCode) -> None:
    table = findings.route_table(board.chosen.report.findings.routes, board.outcome)
    formats = ("{}".format, "{}".format, "{:,}".format, "{:,}".format, _auc, _auc, duration, duration)
    shown = pd.DataFrame({name: table[name].map(form) for name, form in zip(table, formats, strict=True)})
    shown = shown.rename(columns=lambda name: name.replace("Seconds", "Time"))
    st.table(shown, hide_index=True, border="horizontal", alt="Each quadrant's model, with its quality and cost")
    st.caption(
        parts.md(
            f"Value here is {_value_words(value, board.chosen.run.request.roles)}, and risk is XGBoost's. Figures are "
            "of development rows that the model never saw. AUC within a quadrant is lower than overall, as its "
            "customers are alike in risk. Both low-value quadrants share one regression."
        )
    )


def _auc(value: float | None) -> str:
    return "–" if pd.isna(value) else f"{value:.3f}"


def _value_words(value: ValueCode, schema: Schema) -> str:
    if value.source is None:
        return "the paper's stand-in (a row's mean times its spread), as no column in use was set as the value"
    names = listed((schema.column(name).label for name in value.source.columns), most=3)
    return names + (f" times {listed([schema.column(value.tenure).label])}" if value.tenure else "")
