"""The Results tabs that measure the chosen model: confusion matrix, lift, and all metrics."""

from functools import partial

import pandas as pd
import streamlit as st

from churnlab.charts.models.performance import plot_calibration, plot_confusion_matrix, plot_lift
from churnlab.data.outcome import OutcomeWords
from churnlab.evaluation.assessment import Assessment
from churnlab.evaluation.metrics import METRICS, ConfusionMatrix, per_class_metrics
from churnlab.text import format_percent
from churnlab.ui import cache
from churnlab.ui.results.threshold import chosen_threshold, confusion_matrix, show_slider
from churnlab.ui.widgets.charts import show_chart, show_side_by_side
from churnlab.ui.widgets.downloads import table_button
from churnlab.ui.widgets.model_picker import LeaderboardView
from churnlab.ui.widgets.text import key_figures

_DOWNLOAD_DECIMALS = 4
# The metrics beside the confusion matrix, row by row.
_THRESHOLD_METRIC_ROWS = (
    ("accuracy", "majority_accuracy"),
    ("balanced_accuracy", "specificity", "mcc"),
)


def show_confusion_matrix(leaderboard: LeaderboardView) -> None:
    """Show the test rows' confusion matrix and its metrics, at a threshold that can be moved."""
    left, right = st.columns(2)
    with right:
        show_slider(leaderboard)
        threshold = chosen_threshold(leaderboard)
        matrix = confusion_matrix(leaderboard)
        values = matrix.metrics()
        for names in _THRESHOLD_METRIC_ROWS:
            figures = [
                (METRICS[name].label, _format_metric(name, values[name]), METRICS[name].help)
                for name in names
            ]
            key_figures(*figures)
        _show_per_class_metrics(matrix, leaderboard.outcome.words)
    with left:
        caption = leaderboard.test_caption()
        true_rate = leaderboard.dataset.assumptions.true_rate
        show_chart(
            plot_confusion_matrix(matrix, threshold, leaderboard.outcome, caption, true_rate)
        )


def show_lift_and_calibration(leaderboard: LeaderboardView) -> None:
    """Chart the lift of each tenth of the test rows, and how true their probabilities are."""
    scores = cache.test_scores(leaderboard.chosen)
    colour = leaderboard.colour(leaderboard.chosen)
    caption = leaderboard.test_caption()
    show_side_by_side(
        plot_lift(scores, leaderboard.outcome, colour, caption),
        plot_calibration(scores, leaderboard.outcome, colour, caption),
    )


def show_all_metrics(leaderboard: LeaderboardView) -> None:
    """Show every metric on the training, validation and test rows, with a download."""
    assessment = leaderboard.chosen.report.assessment
    rows = []
    for name, metric in METRICS.items():
        interval = " to ".join(_format_metric(name, end) for end in assessment.intervals[name])
        rows.append(
            {
                "Metric": metric.label,
                "Training": _format_metric(name, assessment.training[name]),
                "Validation": _format_metric(name, assessment.validation[name]),
                "Test": _format_metric(name, assessment.test[name]),
                "Test, 95% interval": interval,
                "What it means": metric.help,
            }
        )
    table = pd.DataFrame(rows)
    st.table(
        table,
        hide_index=True,
        border="horizontal",
        alt="Every metric on training, validation and test rows",
    )
    st.caption(
        f"Flags use the default threshold, {format_percent(assessment.threshold)}. Training rows "
        "were seen while learning, so a score far above the test's means that the model has "
        "memorised them. Report the test figures."
    )
    name = f"{leaderboard.dataset.name} {leaderboard.chosen.name} metrics"
    table_button("Table", partial(_metrics_as_numbers, assessment), name, type="tertiary")


def _metrics_as_numbers(assessment: Assessment) -> pd.DataFrame:
    """Return the table of all metrics for a download, with numbers that a spreadsheet can use."""
    rows = []
    for name, metric in METRICS.items():
        low, high = assessment.intervals[name]
        rows.append(
            {
                "Metric": metric.label,
                "Training": assessment.training[name],
                "Validation": assessment.validation[name],
                "Test": assessment.test[name],
                "Test, 95% interval from": low,
                "Test, 95% interval to": high,
                "What it means": metric.help,
            }
        )
    return pd.DataFrame(rows).round(_DOWNLOAD_DECIMALS)


def _format_metric(name: str, value: float) -> str:
    return format_percent(value) if METRICS[name].is_share else f"{value:.3f}"


def _show_per_class_metrics(matrix: ConfusionMatrix, words: OutcomeWords) -> None:
    """Show precision, recall and F1 for each class, and their two averages."""
    class_names = (words.positive, words.negative, "Average", "Weighted average")
    rows = [
        {
            "Class": class_name,
            METRICS["precision"].label: format_percent(metrics.precision),
            METRICS["recall"].label: format_percent(metrics.recall),
            METRICS["f1"].label: f"{metrics.f1:.3f}",
            "Customers": f"{metrics.customers:,}",
        }
        for class_name, metrics in zip(class_names, per_class_metrics(matrix), strict=True)
    ]
    column_config = {
        METRICS[name].label: st.column_config.TextColumn(help=METRICS[name].help)
        for name in ("precision", "recall", "f1")
    }
    st.dataframe(
        pd.DataFrame(rows),
        hide_index=True,
        column_config=column_config,
        row_height=28,
        alt="Metrics for each class",
    )
