"""The threshold from which a customer is flagged: its slider, and the figures that follow it."""

import streamlit as st

from churnlab.evaluation.metrics import METRICS, ConfusionMatrix
from churnlab.text import format_percent
from churnlab.ui import cache
from churnlab.ui.widgets.model_picker import LeaderboardView
from churnlab.ui.widgets.text import FigureTexts

_LOWEST_PERCENTAGE = 0.1
_HIGHEST_PERCENTAGE = 99.9


def chosen_threshold(leaderboard: LeaderboardView) -> float:
    """Return the probability at which the slider stands, which starts as the model's default."""
    default = leaderboard.chosen.report.assessment.threshold
    percentage = st.session_state.get(_slider_key(leaderboard))
    if percentage is None or percentage == _default_percentage(leaderboard):
        return default
    return float(round(percentage / 100, 3))


def confusion_matrix(leaderboard: LeaderboardView) -> ConfusionMatrix:
    """Return the confusion matrix of the test rows at the chosen threshold."""
    scores = cache.test_scores(leaderboard.chosen)
    threshold = chosen_threshold(leaderboard)
    return ConfusionMatrix.from_predictions(scores.labels, scores.probability, threshold)


def show_slider(leaderboard: LeaderboardView) -> None:
    """Show the slider, in per cent."""
    words = leaderboard.outcome.words
    st.slider(
        f"Flag a customer from this {words.chance} (threshold)",
        min_value=_LOWEST_PERCENTAGE,
        max_value=_HIGHEST_PERCENTAGE,
        value=_default_percentage(leaderboard),
        step=0.1,
        format="%.1f%%",
        key=_slider_key(leaderboard),
        persist_state="session",
    )
    default = format_percent(leaderboard.chosen.report.assessment.threshold)
    st.caption(
        f"The default, {default}, gave the best F1 on the development rows. Lower it to find more "
        f"{words.people}, with more false alarms."
    )


def recall_and_precision(leaderboard: LeaderboardView) -> tuple[FigureTexts, FigureTexts]:
    """Return the two key figures that depend on the threshold.

    Once the slider has been moved they name its threshold, as they also stand above other tabs.
    """
    threshold = chosen_threshold(leaderboard)
    values = confusion_matrix(leaderboard).metrics()
    recall = format_percent(values["recall"])
    precision = format_percent(values["precision"])
    people = leaderboard.outcome.words.people.capitalize()
    if threshold == leaderboard.chosen.report.assessment.threshold:
        recall_label = f"{people} found (recall)"
        precision_label = "Flags that are right (precision)"
        note = f"At the default threshold of {format_percent(threshold)}."
    else:
        recall_label = f"Recall, threshold {format_percent(threshold)}"
        precision_label = f"Precision, threshold {format_percent(threshold)}"
        note = "The threshold is set under Confusion matrix."
    return (
        (recall_label, recall, f"{METRICS['recall'].help} {note}"),
        (precision_label, precision, f"{METRICS['precision'].help} {note}"),
    )


def _slider_key(leaderboard: LeaderboardView) -> str:
    return f"threshold-{leaderboard.chosen.id}"


def _default_percentage(leaderboard: LeaderboardView) -> float:
    percentage = leaderboard.chosen.report.assessment.threshold * 100
    return min(max(percentage, _LOWEST_PERCENTAGE), _HIGHEST_PERCENTAGE)
