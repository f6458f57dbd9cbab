"""The Research page's answer, and where its figures come from."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from churnlab.research.cells import ClusteringCell
from churnlab.research.comparison import (
    MetricComparison,
    compare_with_published,
    headline_comparison,
)
from churnlab.research.metrics import RESEARCH_METRICS, format_metric
from churnlab.text import format_count, format_date, format_duration, lower_first, upper_first
from churnlab.ui import cache, parts
from churnlab.ui.research.replication_picker import View
from churnlab.workflows.training.research import replications_to_json


def show(views: Sequence[View]) -> None:
    first, *others = views
    if lead := headline_comparison(first.experiment):
        parts.headline(_answer(lead, first), " ".join(first.experiment.notes))
        parts.key_figures_with_notes(_figures(lead, first, others))
    else:
        parts.headline(_about_segments(first), " ".join(first.experiment.notes))
    for view in (view for view in views if view.own and not view.experiment.finished):
        done, planned = len(view.experiment.results), len(view.experiment.cells)
        st.info(
            f"Your run has {done} of its {planned} steps so far.", icon=":material/hourglass_top:"
        )


def _answer(lead: MetricComparison, view: View) -> str:
    metric, measured = (
        lower_first(RESEARCH_METRICS[lead.metric].label),
        format_metric(lead.metric, lead.measured),
    )
    if lead.published is None:
        return f"{lead.line.label}: {metric} on {view.file} is {measured}"
    return f"The paper's {metric} is {lead.published_text}. We measure {measured} on {view.file}"


def _figures(
    lead: MetricComparison, view: View, others: Sequence[View]
) -> list[tuple[str, str, str]]:
    def measured(label: str, one: MetricComparison) -> tuple[str, str, str]:
        low, high = (
            format_metric(one.metric, end) for end in one.interval or (one.measured, one.measured)
        )
        return label, format_metric(one.metric, one.measured), f"95% interval {low} to {high}"

    items = [measured(upper_first(view.name), lead)]
    if lead.published:
        items.insert(
            0, ("Published", lead.published_text, f"{lead.line.label}, {lead.published.source}")
        )
    for other in others:
        same = (
            one
            for one in compare_with_published(other.experiment, "scores", [lead.metric])
            if one.line.label == lead.line.label
        )
        items += [measured(upper_first(other.name), one) for one in same]
    for one in compare_with_published(view.experiment, "scores", [lead.metric]):
        items += [measured(one.line.label, one)] * (one.model in ("auto", "logistic"))
    if lead.metric == "accuracy":
        majority = format_metric(lead.metric, lead.line.measurement.scores["majority_accuracy"])
        items.append(("Guessing the majority", majority, "It needs no model"))
    return items


def _about_segments(view: View) -> str:
    by_method: dict[str, list[float]] = {}
    for line in view.experiment.measured_lines("repeats"):
        by_method.setdefault(line.label, []).append(line.measurement.scores["silhouette"])
    means = {label: sum(scores) / len(scores) for label, scores in by_method.items()}
    if not means:
        return f"{upper_first(view.name)} on {view.file} has no answer yet"
    ours, best = next(iter(means)), max(means, key=means.__getitem__)
    against = (
        "the best of the methods"
        if best == ours
        else f"against {means[best]:.3f} for {lower_first(best)}"
    )
    k = next(
        cell.k
        for _, _, cell, _ in view.experiment.measured_lines("repeats")
        if isinstance(cell, ClusteringCell)
    )
    return f"{ours} has a mean silhouette of {means[ours]:.3f} at {k} segments, {against}"


def sources(views: Sequence[View]) -> None:
    paper = views[0].paper
    st.markdown(f"**The paper.** {parts.escape_markdown(paper.citation)}")
    parts.bullet_list(paper.notes)
    st.markdown(
        "**Our method.** Every sound figure comes from the protocol behind the Results page, with a threshold of 50%. "
        "We cannot know exactly what the authors ran. A gap says that we did not reach their figure, and not why."
    )
    for place, view in zip(st.columns(2), views, strict=False):
        with place.container(border=True):
            _about_run(view)


def _about_run(view: View) -> None:
    one, experiment = view.replication, view.experiment
    failures = [result.failure for result in experiment.results if result.failure]
    st.markdown(f"**{upper_first(view.name)}**")
    steps = f"{format_count(len(experiment.results), 'step')} in {format_duration(one.seconds)}, on {format_date(one.created)}."
    lines = [steps, *experiment.notes, f"Files: {', '.join(one.files)}."]
    lines += [
        f"{len(failures)} of the steps could not be measured: {failure}" for failure in failures[:1]
    ]
    parts.bullet_list(
        [*lines, ", ".join(f"{library} {version}" for library, version in one.versions.items())]
    )
    with st.container(horizontal=True):
        content, name = partial(replications_to_json, [one]), f"{experiment.paper} {view.file}"
        parts.file_button(
            "Every step, with seeds and file hashes", content, name, "json", key=f"json-{view.own}"
        )
        if view.own:
            with st.popover("Delete", icon=":material/delete:"):
                st.button(
                    "Delete this run for good",
                    on_click=parts.safe_callback(
                        partial(cache.workspace().replications.delete, one)
                    ),
                )
