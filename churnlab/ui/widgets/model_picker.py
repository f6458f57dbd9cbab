"""The choice of a trained model, on every page that shows or uses one."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from churnlab.charts.chart import window_suffix
from churnlab.charts.models.comparison import ComparedModel
from churnlab.charts.style import model_colours
from churnlab.data.outcome import Outcome
from churnlab.evaluation.assessment import ScoredRows
from churnlab.text import format_count, format_percent
from churnlab.ui import cache
from churnlab.ui.widgets.address import choice_box
from churnlab.ui.widgets.dataset_picker import required_outcome
from churnlab.ui.widgets.errors import rerun_if_damaged, warn_of_damage
from churnlab.ui.widgets.jobs.status import wait_or_explain
from churnlab.ui.widgets.layout import Container, stop_with_next_step
from churnlab.ui.widgets.text import escape_markdown
from churnlab.value.outcome_window import window_of
from churnlab.window import Window
from churnlab.workspace.leaderboard import LeaderboardEntry, build_leaderboard, comparable_runs
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.runs import TrainRun


@dataclass(frozen=True)
class LeaderboardView:
    """A dataset's models, and the one that the analyst is looking at.

    Attributes
    ----------
    dataset : StoredDataset
        The dataset on which the models were trained.
    outcome : Outcome
        What the models predict.
    entries : sequence of LeaderboardEntry
        The models, best first.
    chosen : LeaderboardEntry
        The model that is picked in the toolbar.
    """

    dataset: StoredDataset
    outcome: Outcome
    entries: Sequence[LeaderboardEntry]
    chosen: LeaderboardEntry

    @property
    def window(self) -> Window | None:
        """The length of time that the chosen model's probabilities cover, if it is known."""
        return window_of(self.chosen.run.request.roles, self.dataset.assumptions)

    def colour(self, entry: LeaderboardEntry) -> str:
        """Return the colour that a model has in every chart."""
        return model_colours(self.entries)[entry.id]

    def test_scores(self, entry: LeaderboardEntry) -> ScoredRows:
        """Return any listed model's test scores, or start the page anew if its run is damaged."""
        rerun_if_damaged(entry.run)
        return cache.test_scores(entry)

    def compared_model(self, entry: LeaderboardEntry) -> ComparedModel:
        """Return what the charts that compare models need to know about one of them."""
        return ComparedModel(
            entry.name, self.colour(entry), entry.report.assessment, self.test_scores(entry)
        )

    def test_caption(self, with_model: bool = True) -> str:
        """Return the caption of a chart that is drawn from the test rows."""
        split = cache.split(self.dataset.id, self.chosen.run.split)
        caption = self._caption(f"{split.test.sum():,} test rows", with_model)
        if true_rate := self.dataset.assumptions.true_rate:
            caption += f" · at the file's rate, not the real {format_percent(true_rate)}"
        return caption

    def development_caption(self, with_model: bool = True) -> str:
        """Return the caption of a chart of cross-validated figures."""
        return self._caption(f"{self._development_rows()}, cross-validated", with_model)

    def stage_caption(self) -> str:
        """Return the caption of a chart of what a stage has learned, without cross-validation."""
        return self._caption(self._development_rows(), with_model=True)

    def _development_rows(self) -> str:
        split = cache.split(self.dataset.id, self.chosen.run.split)
        return f"{split.development.sum():,} development rows"

    def _caption(self, rows: str, with_model: bool) -> str:
        pieces = [self.dataset.name]
        if with_model:
            pieces.append(self.chosen.name)
        pieces.append(rows)
        return " · ".join(pieces) + window_suffix(self.window)


def pick_model(stored: StoredDataset, toolbar: Container) -> LeaderboardView:
    """Add the model picker to the toolbar. If there is no model yet, end the page.

    Parameters
    ----------
    stored : StoredDataset
        The dataset whose models are offered.
    toolbar : Container
        Where the picker goes.

    Returns
    -------
    LeaderboardView
        The models that were trained for the dataset's present outcome, and the one that is picked.
    """
    outcome = required_outcome(stored)
    all_runs = cache.workspace().runs(stored.id)
    runs = comparable_runs(stored, all_runs)
    warn_of_damage(stored.id)
    shown_ids = {run.id for run in runs}
    hidden_runs = [run for run in all_runs if isinstance(run, TrainRun) and run.id not in shown_ids]
    if hidden_runs:
        _explain_hidden_runs(hidden_runs)
    if not runs:
        wait_or_explain(stored, "train", awaited="Your model is")
        stop_with_next_step(
            "No model has been trained yet",
            "Auto has a first model in seconds.",
            page="train",
            label="Go to Train",
        )
    entries = build_leaderboard(stored, runs)
    chosen = _pick_entry(stored, entries, toolbar)
    rerun_if_damaged(chosen.run)
    _explain_first_model(chosen.run)
    return LeaderboardView(stored, outcome, entries, chosen)


def _explain_first_model(run: TrainRun) -> None:
    """Say that the figures will change, while the search behind a first model goes on."""
    # The slot is always there, so that the elements below keep their place and their state.
    slot = st.empty()
    if run.is_first_model and any(
        job.request == run.request for job in cache.workspace().jobs.active()
    ):
        slot.caption(
            ":material/hourglass_top: This is a first model, tested like any other. Auto is "
            "looking for a better one, which will take its place here."
        )


def _explain_hidden_runs(runs: list[TrainRun]) -> None:
    outcome_columns = {run.request.roles.required_outcome().column for run in runs}
    note = (
        f"Not shown: {format_count(len(runs), 'run')} with another outcome or ID column "
        f"(outcome: {', '.join(sorted(outcome_columns))}). Choose that on the Data page to see "
        "them."
    )
    st.caption(escape_markdown(note))


def _pick_entry(
    stored: StoredDataset, entries: list[LeaderboardEntry], toolbar: Container
) -> LeaderboardEntry:
    """Return the recommended model, until the analyst picks another or follows a link to a run."""
    choice_key = f"model-{stored.id}"
    # A link names a run, which may hold several models. It leads to the first of them.
    linked_run_id = st.query_params.pop("run", None)
    for entry in entries:
        if entry.run.id == linked_run_id and entry.is_requested_model:
            st.session_state[choice_key] = entry.id

    best = entries[0]
    labels = {entry.id: entry.name for entry in entries}
    if not best.excluded_columns:
        labels[best.id] += " · recommended"
    chosen_id = choice_box(
        toolbar, "model", choice_key, labels, icon=":material/model_training:", width=330
    )
    return next(entry for entry in entries if entry.id == chosen_id)
