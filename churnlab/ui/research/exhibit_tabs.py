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
from churnlab.research.comparison import (
    MetricComparison,
    compare_with_published,
    paper_metrics,
    unbuilt_rivals,
)
from churnlab.research.experiment import Exhibit, Experiment, MeasuredLine
from churnlab.research.footnotes import describe_reductions, footnote_contrasts, footnote_exhibit
from churnlab.research.metrics import (
    CLUSTER_INDICES,
    RESEARCH_METRICS,
    THRESHOLD_METRICS,
    at_validation_threshold,
)
from churnlab.research.thresholds import threshold_table
from churnlab.research.verdicts import contrast_verdicts
from churnlab.text import join_with_and, lower_first
from churnlab.ui.research import sources_tab, tables
from churnlab.ui.research.panels import Panel, Table, show_panels
from churnlab.ui.research.replication_picker import ReplicationView

Views: TypeAlias = Sequence[ReplicationView]

_MAX_LEARNING_CURVES = 2
# The ways in which a model's probabilities become a yes or a no.
_AT_PAPERS_THRESHOLD = "At 50%"
_AT_VALIDATION_THRESHOLD = "At the validation threshold"
_WITH_CLASS_WEIGHTS = "With class weights"
_THRESHOLD_NOTE = (
    "The outcome is rare, so hardly anyone reaches 50%. The validation threshold has the highest "
    "F1 on the validation rows. With class weights, both outcomes count the same in training, and "
    "that model flags from its own 50%."
)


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
    if any(_lines_with_curves(view.experiment) for view in views):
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
    with st.container(horizontal=True, vertical_alignment="center"):
        metric = _pick_metric(paper_metrics(paper.name), key=f"scores-{paper.name}")
        flagging = _pick_flagging(views, metric)
    exhibit: Exhibit = "weighted" if flagging == _WITH_CLASS_WEIGHTS else "scores"
    if flagging == _AT_VALIDATION_THRESHOLD:
        metric = at_validation_threshold(metric)

    def make_panels(view: ReplicationView) -> list[Panel]:
        experiment, footnotes = footnote_exhibit(view.experiment, "scores", "weighted")
        comparisons = compare_with_published(experiment, exhibit, [metric])
        if not comparisons:
            return []
        if lacking := len(experiment.measured_lines(exhibit)) - len(comparisons):
            footnotes += f" An earlier release measured {lacking} other models, at 50% only."
        unbuilt = unbuilt_rivals(experiment, metric)
        details = [_test_rows(comparisons[0].line), _paper_tables(comparisons)]
        if metric in THRESHOLD_METRICS:
            details.append(lower_first(flagging))
        caption = _caption(view, footnotes, *details)
        return [
            plot_published_and_measured(comparisons, caption, unbuilt=unbuilt),
            [
                Table(tables.published_and_measured_table(comparisons, unbuilt), footnotes),
                Table(threshold_table(experiment), _THRESHOLD_NOTE),
            ],
        ]

    show_panels(views, make_panels, [RESEARCH_METRICS[metric].help, *paper.notes, paper.citation])


def _pick_flagging(views: Views, metric: str) -> str:
    """Show the ways to flag customers, if the metric depends on that, and return the chosen one."""
    if metric not in THRESHOLD_METRICS:
        return _AT_PAPERS_THRESHOLD
    options = [_AT_PAPERS_THRESHOLD, _AT_VALIDATION_THRESHOLD]
    if any(line.exhibit == "weighted" for view in views for line in view.experiment.lines):
        options.append(_WITH_CLASS_WEIGHTS)
    return st.segmented_control(
        "Who is flagged",
        options,
        default=_AT_PAPERS_THRESHOLD,
        required=True,
        label_visibility="collapsed",
        key=f"flagging-{len(options)}",
    )


def _show_settings(views: Views) -> None:
    def make_panels(view: ReplicationView) -> list[Panel]:
        return [[Table(tables.settings_table(view.experiment))]]

    note = (
        "Each of our searches keeps the candidate with the lowest validation loss. Many settings "
        "do nearly as well."
    )
    show_panels(views, make_panels, [note])


def _show_split_ratios(views: Views) -> None:
    def make_panels(view: ReplicationView) -> list[Panel]:
        experiment, footnotes = footnote_exhibit(view.experiment, "ratios")
        comparisons = compare_with_published(experiment, "ratios", view.paper.metrics[:1])
        if not comparisons:
            return []
        details = ["by the ratio of training to test rows", _paper_tables(comparisons)]
        caption = _caption(view, footnotes, *details)
        return [
            plot_published_and_measured(comparisons, caption, "split-ratios"),
            [Table(tables.split_ratio_table(experiment), footnotes)],
        ]

    note = "Precision, recall and F1 are the churners'. Specificity is the other class's recall."
    show_panels(views, make_panels, [note])


def _show_curves(views: Views) -> None:
    def make_panels(view: ReplicationView) -> list[Panel]:
        experiment, footnotes = footnote_exhibit(view.experiment, "scores")
        lines = _lines_with_curves(experiment)
        if not lines:
            return []
        caption = _caption(view, footnotes, _test_rows(lines[0]))
        panels: list[Panel] = [
            line_charts.plot_curves(lines, "roc", caption),
            line_charts.plot_curves(lines, "precision_recall", caption),
        ]
        for line in lines[:_MAX_LEARNING_CURVES]:
            if line.measurement.learning:
                caption = _caption(view, describe_reductions(line.reductions))
                panels.append(plot_learning_curve(line.measurement.learning, caption))
        return panels

    show_panels(views, make_panels)


def _show_pareto_front_and_profit(views: Views) -> None:
    def make_panels(view: ReplicationView) -> list[Panel]:
        experiment, footnotes = footnote_exhibit(view.experiment, "scores")
        lines = experiment.measured_lines("scores")
        if not lines:
            return []
        points = line_charts.pareto_points(lines)
        validation_caption = _caption(view, footnotes, "validation rows")
        test_caption = _caption(view, footnotes, _test_rows(lines[0]))
        profits = compare_with_published(experiment, "scores", ["profit"])
        return [
            plot_pareto_front(points, "accuracy", "log_loss", "model", validation_caption, span=1),
            plot_published_and_measured(profits, test_caption, "profit"),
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
        experiment, footnotes = footnote_exhibit(view.experiment, "clusters")
        all_lines = experiment.measured_lines("clusters")
        lines = [line for line in all_lines if index in line.measurement.scores]
        if not lines:
            return []
        detail = f"measured on {lines[0].measurement.tested:,} customers, in one common space"
        published = footnote_exhibit(view.experiment, "published clusters")
        repeats = view.experiment.measured_lines("repeats")
        repeats_note = describe_reductions(repeats[0].reductions if repeats else ())
        return [
            line_charts.plot_index_by_k(lines, index, _caption(view, footnotes, detail)),
            [
                Table(tables.published_clusters_table(published.experiment, index), published.text),
                Table(tables.rank_test_table(view.experiment), repeats_note),
            ],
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
        experiment, footnotes = footnote_exhibit(view.experiment, "customers")
        lines = experiment.measured_lines("customers")
        if not lines:
            return []
        caption = _caption(view, footnotes, _test_rows(lines[0]))
        return [
            line_charts.plot_metric_by_training_size(lines, "error_rate", caption),
            line_charts.plot_metric_by_training_size(lines, "mse", caption),
        ]

    show_panels(views, make_panels)


def _show_stage_gains(views: Views) -> None:
    def make_panels(view: ReplicationView) -> list[Panel]:
        # The measures that the paper makes claims about come first.
        contrasts = sorted(view.experiment.contrasts, key=lambda item: item.topic != "stage")
        panels: list[Panel] = []
        for metric in dict.fromkeys(contrast.metric for contrast in contrasts):
            experiment, footnotes = footnote_contrasts(view.experiment, metric)
            if verdicts := contrast_verdicts(experiment):
                detail = f"development rows, {len(verdicts[0].contrast.pairs)} seeds"
                panels.append(plot_stage_gains(verdicts, _caption(view, footnotes, detail)))
                panels.append([Table(tables.verdict_table(verdicts), footnotes)])
        return panels

    note = (
        "A stage is judged by the measure that its paper claims for it. Each seed is judged on "
        "another part of the development rows, which it has not learned from. The test rows take "
        "no part. “No difference” means that the interval includes zero, or that the gain is "
        "under 0.001."
    )
    show_panels(views, make_panels, [note])


def _show_unsound_splits(views: Views) -> None:
    metric = _pick_metric(("roc_auc", "f1", "accuracy"), key="misleading")

    def make_panels(view: ReplicationView) -> list[Panel]:
        experiment, footnotes = footnote_exhibit(view.experiment, "misleading")
        comparisons = compare_with_published(experiment, "misleading", [metric])
        if not comparisons:
            return []
        return [
            plot_unsound_splits(comparisons, _caption(view, footnotes)),
            [Table(tables.unsound_split_table(experiment), footnotes)],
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


def _lines_with_curves(experiment: Experiment) -> list[MeasuredLine]:
    return [line for line in experiment.measured_lines("scores") if line.measurement.roc]


def _caption(view: ReplicationView, footnotes: str, *details: str) -> str:
    """Return a chart's caption: the rerun, any details, and then the footnotes."""
    caption = " · ".join(filter(None, [view.caption, *details]))
    return f"{caption}. {footnotes}" if footnotes else caption


def _test_rows(line: MeasuredLine) -> str:
    return f"{line.measurement.tested:,} test customers, {line.cell.holdout.label}"


def _paper_tables(comparisons: Sequence[MetricComparison]) -> str:
    """Name the paper's tables that these figures are from. It is empty if there are none."""
    sources = sorted({item.published.source for item in comparisons if item.published})
    return f"the paper's {join_with_and(sources)}" if sources else ""
