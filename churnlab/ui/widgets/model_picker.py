"""Choosing a stored model, and the leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from churnlab.charts.chart import window_suffix
from churnlab.charts.models import comparison
from churnlab.charts.models.comparison import ComparedModel
from churnlab.charts.style import model_colours
from churnlab.data.schema import Outcome
from churnlab.errors import InputError
from churnlab.evaluation.metrics import METRICS
from churnlab.text import format_count, format_duration, format_money, quote_names
from churnlab.ui import cache, parts, shell
from churnlab.ui.widgets import jobs
from churnlab.value.outcome_window import window_of
from churnlab.window import Window
from churnlab.workflows.campaigns.audience import expected_maximum_profit_per_customer
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workspace.leaderboard import LeaderboardEntry, build_leaderboard, comparable_runs
from churnlab.workspace.records.datasets import StoredDataset, TrainRun

_VERDICTS = {
    "recommended": "Recommended",
    "tied": "Tied",
    "behind": "Behind",
    "ahead": "Ahead on test",
}
_MOST_CHARTED = 10
_PROFIT_HELP = (
    "Expected maximum profit for each customer in the file: what contacting down the ranking earns on the test "
    "rows, if you stop at the best point. It uses the Campaign page's costs, over acceptance rates around 30%. "
    "Without a margin, it is revenue less those costs."
)


@dataclass(frozen=True)
class LeaderboardView:
    """The dataset's models, best first, and the one that the analyst is looking at."""

    dataset: StoredDataset
    outcome: Outcome
    entries: Sequence[LeaderboardEntry]
    chosen: LeaderboardEntry

    @property
    def window(self) -> Window | None:
        return window_of(self.chosen.run.request.roles, self.dataset.assumptions)

    def colour(self, entry: LeaderboardEntry) -> str:
        return model_colours(self.entries)[entry.id]

    def contender(self, entry: LeaderboardEntry) -> ComparedModel:
        return ComparedModel(
            entry.name, self.colour(entry), entry.report.assessment, cache.test_rows(entry)
        )

    def source(self, model: bool = True, test: bool = True) -> str:
        """The small line under a chart's title."""
        split = cache.split(self.dataset.id, self.chosen.run.split)
        rows = (
            f"{split.test.sum():,} test rows"
            if test
            else f"{split.development.sum():,} development rows, cross-validated"
        )
        return " · ".join([self.dataset.name, *[self.chosen.name] * model, rows]) + window_suffix(
            self.window
        )


def pick_model(dataset: StoredDataset, toolbar: Any) -> LeaderboardView:
    """Ends the page if there is no model yet."""
    outcome, all_runs = shell.required_outcome(dataset), cache.workspace().runs(dataset.id)
    runs = comparable_runs(dataset, all_runs)
    parts.warn_of_damage(dataset.id)
    if others := [run for run in all_runs if isinstance(run, TrainRun) and run not in runs]:
        columns = ", ".join(sorted({run.request.roles.required_outcome().column for run in others}))
        st.caption(
            parts.escape_markdown(
                f"Not shown: {format_count(len(others), 'run')} with another outcome or ID column (outcome: {columns}). "
                "Choose that on the Data page to see them."
            )
        )
    if not runs:
        jobs.wait_or_explain(dataset, "train", "Your model is")
        parts.stop_with_next_step(
            "No model has been trained yet", "Auto takes a minute at most.", "train", "Go to Train"
        )
    entries = build_leaderboard(dataset, runs)
    chosen, notice = _pick(dataset, entries, toolbar), st.empty()
    if chosen.excluded_columns:
        notice.warning(
            parts.escape_markdown(
                f"{chosen.name} uses {quote_names(chosen.excluded_columns)}, now left out on Data. Train again."
            )
        )
    return LeaderboardView(dataset, outcome, entries, chosen)


def _pick(
    dataset: StoredDataset, entries: list[LeaderboardEntry], toolbar: Any
) -> LeaderboardEntry:
    """The recommended model, until the analyst picks another or follows a link to a run."""
    by_id, key = {entry.id: entry for entry in entries}, f"model-{dataset.id}"
    linked = st.query_params.pop("run", None)
    for entry in entries:
        if entry.run.id == linked and entry.report is entry.run.models[0]:
            st.session_state[key] = entry.id
    chosen = by_id.get(st.session_state.get(key, ""), entries[0])
    names = {
        entry.id: entry.name
        + " · recommended" * (entry is entries[0] and not entry.excluded_columns)
        for entry in entries
    }
    setting = parts.autosave(
        "model-box", chosen.id, lambda picked: st.session_state.update({key: picked})
    )
    look = {"label_visibility": "collapsed", "icon": ":material/model_training:", "width": 330}
    toolbar.selectbox("Model", names, format_func=names.get, **look, **setting)
    return chosen


def warn_if_nothing_found(entry: LeaderboardEntry) -> bool:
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


def show_leaderboard(board: LeaderboardView) -> None:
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
        leader, tied = (
            board.entries[0],
            sum(entry.standing.verdict == "tied" for entry in board.entries),
        )
        title = f"{leader.name} is recommended" + (
            f", and is tied with {format_count(tied, 'other model')}" if tied else ""
        )
        if leader.excluded_columns:
            title = "Every model uses a column that is now left out"
        if not leader.report.assessment.beats_chance:
            title = f"Even the best model, {leader.name}, may be guessing"
        contenders = [board.contender(entry) for entry in board.entries[:_MOST_CHARTED]]
        parts.show_chart(
            comparison.plot_auc_intervals(contenders, title, board.source(model=False))
        )


def _best_profits(board: LeaderboardView) -> list[str]:
    """Empty until it is known what a customer is worth."""
    model, given = cache.model(board.chosen), board.dataset.assumptions
    try:
        valuation = value_scored_customers(model.training_customers, given)
    except InputError:
        return []
    terms = board.dataset.campaign_settings.terms(valuation.default_costs, model.predicts_loss)
    return [
        format_money(
            expected_maximum_profit_per_customer(valuation, terms, cache.test_rows(entry)),
            given.currency,
        )
        for entry in board.entries
    ]


def _row(entry: LeaderboardEntry) -> dict[str, str]:
    judged = entry.report.assessment
    low, high = judged.intervals["roc_auc"]
    verdict = _VERDICTS[entry.standing.verdict] if judged.beats_chance else "Nothing found"
    return {
        "Model": entry.name,
        "Verdict": "Uses a left-out column" if entry.excluded_columns else verdict,
        "Test AUC": f"{judged.test['roc_auc']:.3f} ({low:.3f} to {high:.3f})",
        "Validation loss": f"{judged.validation['log_loss']:.4f}",
        "Time": format_duration(entry.report.seconds),
    }
