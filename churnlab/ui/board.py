"""Choosing a stored model, and the leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from churnlab.charts import comparison
from churnlab.charts.comparison import Contender
from churnlab.charts.frame import within
from churnlab.charts.style import model_colours
from churnlab.data.schema import Outcome
from churnlab.errors import InputError
from churnlab.evaluation.metrics import METRICS
from churnlab.text import counted, duration, listed, money
from churnlab.ui import jobs, parts, shell, stored
from churnlab.window import Window
from churnlab.workflows.planning import best_profit
from churnlab.workflows.valuation import value_scored
from churnlab.workflows.windows import window_of
from churnlab.workspace.board import Entry, comparable, leaderboard
from churnlab.workspace.records import StoredDataset, TrainRun

_VERDICTS = {"recommended": "Recommended", "tied": "Tied", "behind": "Behind", "ahead": "Ahead on test"}
_MOST_CHARTED = 10
_PROFIT_HELP = (
    "Expected maximum profit for each customer in the file: what contacting down the ranking earns on the test "
    "rows, if you stop at the best point. It uses the Campaign page's costs, over acceptance rates around 30%. "
    "Without a margin, it is revenue less those costs."
)


@dataclass(frozen=True)
class Board:
    """The dataset's models, best first, and the one that the analyst is looking at."""

    dataset: StoredDataset
    outcome: Outcome
    entries: Sequence[Entry]
    chosen: Entry

    @property
    def window(self) -> Window | None:
        return window_of(self.chosen.run.request.roles, self.dataset.assumptions)

    def colour(self, entry: Entry) -> str:
        return model_colours(self.entries)[entry.id]

    def contender(self, entry: Entry) -> Contender:
        return Contender(entry.name, self.colour(entry), entry.report.assessment, stored.test_rows(entry))

    def source(self, model: bool = True, test: bool = True) -> str:
        """The small line under a chart's title."""
        split = stored.split(self.dataset.id, self.chosen.run.split)
        rows = (
            f"{split.test.sum():,} test rows"
            if test
            else f"{split.development.sum():,} development rows, cross-validated"
        )
        return " · ".join([self.dataset.name, *[self.chosen.name] * model, rows]) + within(self.window)


def open_board(dataset: StoredDataset, toolbar: Any) -> Board:
    """Ends the page if there is no model yet."""
    outcome, all_runs = shell.required_outcome(dataset), stored.workspace().runs(dataset.id)
    runs = comparable(dataset, all_runs)
    parts.warn_of_damage(dataset.id)
    if others := [run for run in all_runs if isinstance(run, TrainRun) and run not in runs]:
        columns = ", ".join(sorted({run.request.roles.required_outcome().column for run in others}))
        st.caption(
            parts.md(
                f"Not shown: {counted(len(others), 'run')} with another outcome or ID column (outcome: {columns}). "
                "Choose that on the Data page to see them."
            )
        )
    if not runs:
        jobs.wait_or_explain(dataset, "train", "Your model is")
        parts.next_step("No model has been trained yet", "Auto takes a minute at most.", "train", "Go to Train")
    entries = leaderboard(dataset, runs)
    chosen, notice = _pick(dataset, entries, toolbar), st.empty()
    if chosen.left_out:
        notice.warning(parts.md(f"{chosen.name} uses {listed(chosen.left_out)}, now left out on Data. Train again."))
    return Board(dataset, outcome, entries, chosen)


def _pick(dataset: StoredDataset, entries: list[Entry], toolbar: Any) -> Entry:
    """The recommended model, until the analyst picks another or follows a link to a run."""
    by_id, key = {entry.id: entry for entry in entries}, f"model-{dataset.id}"
    linked = st.query_params.pop("run", None)
    for entry in entries:
        if entry.run.id == linked and entry.report is entry.run.models[0]:
            st.session_state[key] = entry.id
    chosen = by_id.get(st.session_state.get(key, ""), entries[0])
    names = {
        entry.id: entry.name + " · recommended" * (entry is entries[0] and not entry.left_out) for entry in entries
    }
    setting = parts.saved("model-box", chosen.id, lambda picked: st.session_state.update({key: picked}))
    look = {"label_visibility": "collapsed", "icon": ":material/model_training:", "width": 330}
    toolbar.selectbox("Model", names, format_func=names.get, **look, **setting)
    return chosen


def warn_if_nothing_found(entry: Entry) -> bool:
    judged = entry.report.assessment
    if not judged.beats_chance:
        low, high = judged.intervals["roc_auc"]
        parts.headline(
            f"Nothing was found: {entry.name} cannot be told apart from guessing",
            f"Its test AUC is {judged.test['roc_auc']:.3f} (95% interval {low:.3f} to {high:.3f}) and its validation "
            f"AUC {judged.validation['roc_auc']:.3f}; guessing gets 0.5. Do not act on these scores. Check the outcome "
            "column, or add more customers or more telling columns.",
        )
    return not judged.beats_chance


def show_leaderboard(board: Board) -> None:
    profit_label = "Max. profit" if board.dataset.assumptions.margin else "Max. gain"
    left, right = st.columns([1.45, 1])
    with left:
        helps = {
            "Test AUC": METRICS["roc_auc"].help,
            "Validation loss": METRICS["log_loss"].help,
            profit_label: _PROFIT_HELP,
        }
        config = {name: st.column_config.TextColumn(help=text) for name, text in helps.items()}
        table = pd.DataFrame([_row(entry) for entry in board.entries])
        if profits := _best_profits(board):
            table.insert(3, profit_label, profits)
        st.dataframe(table, hide_index=True, column_config=config, alt="The models, best first")
        st.caption(
            "The order and the recommendation come from validation loss on the development rows; the test rows only "
            "report. “Tied” means that the 95% interval of a model's AUC difference from the recommended one, on the "
            "same resampled customers, includes zero; “Behind” and “Ahead on test” mean that it does not."
        )
    with right:
        leader, tied = board.entries[0], sum(entry.standing.verdict == "tied" for entry in board.entries)
        title = f"{leader.name} is recommended" + (f", and is tied with {counted(tied, 'other model')}" if tied else "")
        if leader.left_out:
            title = "Every model uses a column that is now left out"
        if not leader.report.assessment.beats_chance:
            title = f"Even the best model, {leader.name}, may be guessing"
        contenders = [board.contender(entry) for entry in board.entries[:_MOST_CHARTED]]
        parts.show(comparison.auc_intervals(contenders, title, board.source(model=False)))


def _best_profits(board: Board) -> list[str]:
    """Empty until it is known what a customer is worth."""
    model, given = stored.model(board.chosen), board.dataset.assumptions
    try:
        valuation = value_scored(model.own, given)
    except InputError:
        return []
    terms = board.dataset.brief.terms(valuation.usual_costs, model.loss)
    return [money(best_profit(valuation, terms, stored.test_rows(entry)), given.currency) for entry in board.entries]


def _row(entry: Entry) -> dict[str, str]:
    judged = entry.report.assessment
    low, high = judged.intervals["roc_auc"]
    verdict = _VERDICTS[entry.standing.verdict] if judged.beats_chance else "Nothing found"
    return {
        "Model": entry.name,
        "Verdict": "Uses a left-out column" if entry.left_out else verdict,
        "Test AUC": f"{judged.test['roc_auc']:.3f} ({low:.3f} to {high:.3f})",
        "Validation loss": f"{judged.validation['log_loss']:.4f}",
        "Time": duration(entry.report.seconds),
    }
