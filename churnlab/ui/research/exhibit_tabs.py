"""The tabs of the Research page, one for each exhibit: a kind of table or figure in a paper.

Each tab says which charts and tables one rerun has, and `show_panels` lays those out. A rerun that
was stopped early may have nothing for a tab yet.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import streamlit as st

from churnlab.charts.models.comparison import plot_pareto_front
from churnlab.charts.models.tuning import plot_learning_curve
from churnlab.charts.research import line_charts
from churnlab.charts.research.scores import (
    plot_published_and_measured,
    plot_stage_gains,
    plot_unsound_splits,
)
from churnlab.research.comparison import compare_with_published, paper_metrics
from churnlab.research.experiment import MeasuredLine
from churnlab.research.metrics import CLUSTER_INDICES, RESEARCH_METRICS
from churnlab.research.verdicts import Verdict, contrast_verdicts
from churnlab.ui.research import sources_tab, tables
from churnlab.ui.research.panels import Panel, show_panels
from churnlab.ui.research.replication_picker import ReplicationView

Views: TypeAlias = Sequence[ReplicationView]

_MAX_LEARNING_CURVES = 2


def tabs_for(views: Views) -> dict[str, Callable[[Views], None]]:
    """Return the label of each tab that applies to these reruns, and the function that draws it."""
    paper = views[0].paper
    exhibits = {line.exhibit for view in views for line in view.experiment.lines}
    tabs: dict[str, Callable[[Views], None]] = {}
    if "scores" in exhibits:
        tabs["Published and measured"] = _show_scores
    if paper.published_settings:
        tabs["Chosen settings"] = _show_settings
    if "ratios" in exhibits:
        tabs["Split ratios"] = _show_split_ratios
    if any(_lines_with_curves(view) for view in views):
        tabs["Curves"] = _show_curves
    if "profit" in paper.metrics:
        tabs["Pareto front and profit"] = _show_pareto_front_and_profit
    if "clusters" in exhibits:
        tabs["Clusters"] = _show_clusters
    if "customers" in exhibits:
        tabs["Number of customers"] = _show_training_sizes
    tabs["What each stage adds"] = _show_stage_gains
    if "misleading" in exhibits:
        tabs["How a score can mislead"] = _show_unsound_splits
    tabs["Sources"] = sources_tab.show
    return tabs


def _show_scores(views: Views) -> None:
    paper = views[0].paper
    metric = _pick_metric(paper_metrics(paper.name), key=f"scores-{paper.name}")

    def make_panels(view: ReplicationView) -> list[Panel]:
        comparisons = compare_with_published(view.experiment, "scores", [metric])
        if not comparisons:
            return []
        return [
            plot_published_and_measured(comparisons, _test_caption(view, comparisons[0].line)),
            tables.published_and_measured_table(comparisons),
        ]

    show_panels(views, make_panels, [RESEARCH_METRICS[metric].help, *paper.notes, paper.citation])


def _show_settings(views: Views) -> None:
    note = (
        "Each search keeps the candidate with the lowest validation loss. Many settings do nearly "
        "as well."
    )
    show_panels(views, lambda view: [tables.settings_table(view.experiment)], [note])


def _show_split_ratios(views: Views) -> None:
    def make_panels(view: ReplicationView) -> list[Panel]:
        main_metric = view.paper.metrics[0]
        comparisons = compare_with_published(view.experiment, "ratios", [main_metric])
        if not comparisons:
            return []
        caption = f"{view.caption} · by the ratio of training to test rows"
        return [
            plot_published_and_measured(comparisons, caption, "split-ratios"),
            tables.split_ratio_table(view.experiment),
        ]

    note = "Precision, recall and F1 are the churners'. Specificity is the other class's recall."
    show_panels(views, make_panels, [note])


def _show_curves(views: Views) -> None:
    def make_panels(view: ReplicationView) -> list[Panel]:
        lines = _lines_with_curves(view)
        if not lines:
            return []
        caption = _test_caption(view, lines[0])
        panels: list[Panel] = [
            line_charts.plot_curves(lines, "roc", caption),
            line_charts.plot_curves(lines, "precision_recall", caption),
        ]
        for line in lines[:_MAX_LEARNING_CURVES]:
            if line.measurement.learning:
                panels.append(plot_learning_curve(line.measurement.learning, view.caption))
        return panels

    show_panels(views, make_panels)


def _show_pareto_front_and_profit(views: Views) -> None:
    def make_panels(view: ReplicationView) -> list[Panel]:
        lines = view.experiment.measured_lines("scores")
        if not lines:
            return []
        points = line_charts.pareto_points(lines)
        caption = f"{view.caption} · validation rows"
        profits = compare_with_published(view.experiment, "scores", ["profit"])
        return [
            plot_pareto_front(points, "accuracy", "log_loss", "model", caption, span=1),
            plot_published_and_measured(profits, _test_caption(view, lines[0]), "profit"),
        ]

    notes = [
        f"Profit. {RESEARCH_METRICS['profit'].help}",
        "“What each stage adds” tests the difference in pairs.",
    ]
    show_panels(views, make_panels, notes)


def _show_clusters(views: Views) -> None:
    measured_indices: set[str] = set()
    for view in views:
        for line in view.experiment.measured_lines("clusters"):
            measured_indices.update(line.measurement.scores)
    offered_indices = [name for name in CLUSTER_INDICES if name in measured_indices]
    index = _pick_metric(offered_indices or CLUSTER_INDICES[:1], key="clusters")

    def make_panels(view: ReplicationView) -> list[Panel]:
        all_lines = view.experiment.measured_lines("clusters")
        lines = [line for line in all_lines if index in line.measurement.scores]
        if not lines:
            return []
        customer_count = lines[0].measurement.tested
        caption = f"{view.caption} · measured on {customer_count:,} customers, in one common space"
        return [
            line_charts.plot_index_by_k(lines, index, caption),
            tables.rank_test_table(view.experiment),
        ]

    notes = [RESEARCH_METRICS[index].help]
    if views[0].paper.published_rank_tests:
        notes.append(
            "The tests rank silhouettes over repeated runs at the paper's number of segments. A "
            "small p-value says that methods differ, and the gain says which way: above zero, the "
            "paper's method is ahead."
        )
    show_panels(views, make_panels, notes)


def _show_training_sizes(views: Views) -> None:
    def make_panels(view: ReplicationView) -> list[Panel]:
        lines = view.experiment.measured_lines("customers")
        if not lines:
            return []
        caption = _test_caption(view, lines[0])
        return [
            line_charts.plot_metric_by_training_size(lines, "error_rate", caption),
            line_charts.plot_metric_by_training_size(lines, "mse", caption),
        ]

    show_panels(views, make_panels)


def _show_stage_gains(views: Views) -> None:
    def make_panels(view: ReplicationView) -> list[Panel]:
        verdicts_by_metric: dict[str, list[Verdict]] = {}
        for verdict in contrast_verdicts(view.experiment):
            verdicts_by_metric.setdefault(verdict.contrast.metric, []).append(verdict)
        panels: list[Panel] = []
        for verdicts in verdicts_by_metric.values():
            panels.append(plot_stage_gains(verdicts, view.caption))
            panels.append(tables.verdict_table(verdicts))
        return panels

    note = (
        "Each seed is judged on another part of the development rows, which it has not learned "
        "from. The test rows take no part. “No difference” means that the interval includes zero, "
        "or that the gain is under 0.001."
    )
    show_panels(views, make_panels, [note])


def _show_unsound_splits(views: Views) -> None:
    metric = _pick_metric(("roc_auc", "f1", "accuracy"), key="misleading")

    def make_panels(view: ReplicationView) -> list[Panel]:
        comparisons = compare_with_published(view.experiment, "misleading", [metric])
        if not comparisons:
            return []
        return [
            plot_unsound_splits(comparisons, view.caption),
            tables.unsound_split_table(view.experiment),
        ]

    note = (
        "In an unsound split, a test row has a twin among the training rows, so a model is "
        "rewarded for remembering. These runs keep no model, and cannot reach the leaderboard, a "
        "score file or a campaign. They show what such a slip does to a score, and say nothing "
        "about what any author did. Accuracy means little unless it beats always guessing the "
        "majority."
    )
    show_panels(views, make_panels, [note])


def _pick_metric(metrics: Sequence[str], key: str) -> str:
    return st.selectbox(
        "Measure",
        metrics,
        format_func=lambda name: RESEARCH_METRICS[name].label,
        key=key,
        width=260,
        label_visibility="collapsed",
    )


def _lines_with_curves(view: ReplicationView) -> list[MeasuredLine]:
    return [line for line in view.experiment.measured_lines("scores") if line.measurement.roc]


def _test_caption(view: ReplicationView, line: MeasuredLine) -> str:
    """Return a chart's caption, which names the test rows that `line` was scored on."""
    return f"{view.caption} · {line.measurement.tested:,} test customers, {line.cell.holdout.label}"
