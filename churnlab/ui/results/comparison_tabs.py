"""The Results tabs that compare models: their curves, and the Pareto front."""

import pandas as pd
import streamlit as st

from churnlab.charts.models.comparison import (
    PARETO_AXES,
    plot_pareto_front,
    plot_precision_recall,
    plot_roc_curves,
)
from churnlab.charts.style import MODEL_COLOURS
from churnlab.models.catalogue import BASELINE_CANDIDATE, LEARNERS
from churnlab.ui.widgets.charts import show_chart, show_side_by_side
from churnlab.ui.widgets.model_picker import LeaderboardView

_MAX_COMPARED_MODELS = 6
_COMPARE_MODELS = "Models"
_COMPARE_CANDIDATES = "This run's candidates"
# The quantities on the x and the y axis, by the label of each view.
_AXES_BY_VIEW = {
    "Accuracy against loss": ("accuracy", "log_loss"),
    "AUC against time": ("seconds", "roc_auc"),
    "Loss against time": ("seconds", "log_loss"),
}


def show_curves(leaderboard: LeaderboardView) -> None:
    """Chart the ROC and precision-recall curves of the chosen model and of some others."""
    others = {entry.name: entry for entry in leaderboard.entries if entry is not leaderboard.chosen}
    charts_place = st.container()
    picked_names = st.multiselect(
        "Compare with",
        others,
        default=_compared_by_default(leaderboard),
        max_selections=_MAX_COMPARED_MODELS,
    )
    entries = [leaderboard.chosen, *(others[name] for name in picked_names)]
    models = [leaderboard.compared_model(entry) for entry in entries]
    caption = leaderboard.test_caption(with_model=False)
    with charts_place:
        show_side_by_side(
            plot_roc_curves(models, leaderboard.outcome, caption),
            plot_precision_recall(models, leaderboard.outcome, caption),
        )


def _compared_by_default(leaderboard: LeaderboardView) -> list[str]:
    """Name the chosen run's baseline, and each other run's best model.

    The curves of one run's other models all but coincide.
    """
    chosen = leaderboard.chosen
    names_by_run: dict[str, str] = {}
    for entry in leaderboard.entries:
        is_baseline = entry.report.key == BASELINE_CANDIDATE.learner and entry is not chosen
        if is_baseline or entry.run.id != chosen.run.id:
            names_by_run.setdefault(entry.run.id, entry.name)
    return list(names_by_run.values())[: _MAX_COMPARED_MODELS - 1]


def show_pareto_front(leaderboard: LeaderboardView) -> None:
    """Chart the trade-off between two measures, over all models or over one run's candidates."""
    left, right = st.columns([4, 1])
    compared = right.radio(
        "Compare",
        [_COMPARE_MODELS, _COMPARE_CANDIDATES],
        key="pareto-over",
        persist_state="session",
    )
    view = right.radio("Axes", _AXES_BY_VIEW, key="pareto-axes", persist_state="session")
    right.caption(
        "A ringed point is on the front: nothing else beats it on one axis without losing on the "
        "other."
    )
    caption = leaderboard.development_caption(with_model=False)
    if compared == _COMPARE_MODELS:
        points = _model_points(leaderboard)
        noun = "model"
    else:
        points = _trial_points(leaderboard)
        noun = "candidate"
        caption += f" · run “{leaderboard.chosen.run.name}”"
    x_axis, y_axis = _AXES_BY_VIEW[view]
    with left:
        show_chart(plot_pareto_front(points, x_axis, y_axis, noun, caption))


def _model_points(leaderboard: LeaderboardView) -> pd.DataFrame:
    """Return a row for each model, with its validation metrics and its training time."""
    points = [
        {
            **entry.report.assessment.validation,
            "accuracy": entry.report.assessment.plain_accuracy,
            "seconds": entry.seconds,
            "name": entry.name,
            "series": entry.name,
            "colour": leaderboard.colour(entry),
        }
        for entry in leaderboard.entries
    ]
    return pd.DataFrame(points)


def _trial_points(leaderboard: LeaderboardView) -> pd.DataFrame:
    """Return a row for each candidate of the chosen model's run that was not pruned."""
    run_colour = leaderboard.colour(leaderboard.chosen)
    points = [
        {
            **trial.model_dump(include=set(PARETO_AXES)),
            "name": f"Candidate {number}",
            "series": LEARNERS[trial.candidate.learner].label,
            "colour": MODEL_COLOURS.get(trial.candidate.learner, run_colour),
        }
        for number, trial in enumerate(leaderboard.chosen.run.trials, start=1)
        if not trial.was_pruned
    ]
    return pd.DataFrame(points)
