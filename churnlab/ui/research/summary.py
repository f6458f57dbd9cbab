"""The top of the Research page: the paper's main claim, beside what was measured."""

from collections.abc import Sequence

import streamlit as st

from churnlab.research.cells import ClusteringCell
from churnlab.research.comparison import (
    MetricComparison,
    compare_with_published,
    headline_comparison,
)
from churnlab.research.metrics import RESEARCH_METRICS, format_metric
from churnlab.text import lower_first, upper_first
from churnlab.ui.research.replication_picker import ReplicationView
from churnlab.ui.widgets.text import FigureTexts, headline, key_figures_with_notes

# These general-purpose models are shown beside the paper's system, as baselines.
_REFERENCE_MODELS = ("auto", "logistic")


def show(views: Sequence[ReplicationView]) -> None:
    """Show the headline and the key figures of the first rerun, with the other's figure too."""
    first_view, *other_views = views
    notes = " ".join(first_view.experiment.notes)
    if main_comparison := headline_comparison(first_view.experiment):
        headline(_describe_comparison(main_comparison, first_view), notes)
        key_figures_with_notes(_key_figures(main_comparison, first_view, other_views))
    else:
        headline(_describe_clustering(first_view), notes)
    for view in views:
        experiment = view.experiment
        if view.is_own and not experiment.finished:
            st.info(
                f"Your run has {len(experiment.results)} of its {len(experiment.cells)} steps so "
                "far.",
                icon=":material/hourglass_top:",
            )


def _describe_comparison(comparison: MetricComparison, view: ReplicationView) -> str:
    metric = lower_first(RESEARCH_METRICS[comparison.metric].label)
    measured = format_metric(comparison.metric, comparison.measured)
    if comparison.published is None:
        return f"{comparison.line.label}: {metric} on {view.file_name} is {measured}"
    published = comparison.published_text
    return f"The paper's {metric} is {published}. We measure {measured} on {view.file_name}"


def _key_figures(
    main: MetricComparison, view: ReplicationView, other_views: Sequence[ReplicationView]
) -> list[FigureTexts]:
    """Return the published figure, each rerun's, and those of the baselines."""
    figures = []
    if main.published:
        citation = f"{main.line.label}, {main.published.source}"
        figures.append(("Published", main.published_text, citation))
    figures.append(_measured_figure(upper_first(view.name), main))
    for other_view in other_views:
        for comparison in compare_with_published(other_view.experiment, "scores", [main.metric]):
            if comparison.line.label == main.line.label:
                figures.append(_measured_figure(upper_first(other_view.name), comparison))
    for comparison in compare_with_published(view.experiment, "scores", [main.metric]):
        if comparison.model in _REFERENCE_MODELS:
            figures.append(_measured_figure(comparison.line.label, comparison))
    if main.metric == "accuracy":
        majority = format_metric(main.metric, main.line.measurement.scores["majority_accuracy"])
        figures.append(("Guessing the majority", majority, "It needs no model"))
    return figures


def _measured_figure(label: str, comparison: MetricComparison) -> FigureTexts:
    metric = comparison.metric
    low, high = comparison.interval or (comparison.measured, comparison.measured)
    interval = f"95% interval {format_metric(metric, low)} to {format_metric(metric, high)}"
    return label, format_metric(metric, comparison.measured), interval


def _describe_clustering(view: ReplicationView) -> str:
    """Return the headline for a rerun without scores: how well the paper's method clusters."""
    lines = view.experiment.measured_lines("repeats")
    if not lines:
        return f"{upper_first(view.name)} on {view.file_name} has no answer yet"
    silhouettes: dict[str, list[float]] = {}
    for line in lines:
        silhouettes.setdefault(line.label, []).append(line.measurement.scores["silhouette"])
    means = {method: sum(values) / len(values) for method, values in silhouettes.items()}
    # An experiment lists the paper's own method first.
    paper_method = lines[0].label
    best_method = max(means, key=means.__getitem__)
    if best_method == paper_method:
        standing = "the best of the methods"
    else:
        standing = f"against {means[best_method]:.3f} for {lower_first(best_method)}"
    k = next(line.cell.k for line in lines if isinstance(line.cell, ClusteringCell))
    return (
        f"{paper_method} has a mean silhouette of {means[paper_method]:.3f} at {k} segments, "
        f"{standing}"
    )
