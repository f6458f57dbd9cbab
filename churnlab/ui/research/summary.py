"""The top of the Research page: the paper's main claim, beside what was measured."""

from collections.abc import Sequence

import streamlit as st

from churnlab.research.cells import ClusteringCell
from churnlab.research.comparison import (
    MetricComparison,
    Standing,
    compare_with_published,
    headline_comparison,
)
from churnlab.research.experiment import Experiment, MeasuredLine
from churnlab.research.footnotes import describe_reductions
from churnlab.research.metrics import RESEARCH_METRICS, format_metric
from churnlab.text import lower_first, upper_first
from churnlab.ui import cache
from churnlab.ui.research.replication_picker import ReplicationView
from churnlab.ui.widgets.text import FigureTexts, headline, key_figures_with_notes

# These general-purpose models are shown beside the paper's system, as baselines.
_REFERENCE_MODELS = ("auto", "logistic")
_STANDING_COLOURS: dict[Standing, str] = {
    "reached": "green",
    "within our interval": "blue",
    "not reached": "orange",
}


def show(views: Sequence[ReplicationView]) -> None:
    """Show the headline and the key figures of the first rerun, with the other's figure too."""
    first_view, *other_views = views
    experiment = first_view.experiment
    if main_comparison := headline_comparison(experiment):
        detail = _detail(experiment, main_comparison.line)
        headline(_describe_comparison(main_comparison, first_view), detail)
        key_figures_with_notes(_key_figures(main_comparison, first_view, other_views))
    else:
        first_line = next(iter(experiment.measured_lines("repeats")), None)
        headline(_describe_clustering(first_view), _detail(experiment, first_line))
    _show_standings(first_view.paper.name)


def _detail(experiment: Experiment, line: MeasuredLine | None) -> str:
    """Say how the file compares with the paper's, and where the headline's run was reduced."""
    reductions = describe_reductions(line.reductions if line else ())
    return " ".join([*experiment.notes, reductions])


def _show_standings(paper_name: str) -> None:
    """Say for each shipped rerun whether it reached the paper's main figure."""
    badges = []
    for replication in cache.shipped_replications(paper_name):
        comparison = headline_comparison(replication.experiment)
        if comparison and comparison.standing:
            measured = format_metric(comparison.metric, comparison.measured)
            standing = comparison.standing
            text = f"{replication.experiment.file}: {measured} against {comparison.published_text}"
            if comparison.is_like_guessing and standing != "not reached":
                badges.append(f":gray-badge[{text}, {standing}, as by guessing the majority]")
            else:
                badges.append(f":{_STANDING_COLOURS[standing]}-badge[{text}, {standing}]")
    st.markdown(f":small[Our runs on public files:] {' '.join(badges)}")


def _describe_comparison(comparison: MetricComparison, view: ReplicationView) -> str:
    metric = lower_first(RESEARCH_METRICS[comparison.metric].label)
    measured = format_metric(comparison.metric, comparison.measured)
    if comparison.published is None:
        return f"{comparison.line.label}: {metric} on {view.file_name} is {measured}"
    published = comparison.published_text
    who = "Your run measures" if view.is_own else "We measure"
    return f"The paper's {metric} is {published}. {who} {measured} on {view.file_name}"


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
