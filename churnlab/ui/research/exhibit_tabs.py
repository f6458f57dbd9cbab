"""The tabs of the Research page. Each draws the same panels for every run, so that two runs stand side by side."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import TypeAlias

import pandas as pd
import streamlit as st

from churnlab.charts.chart import Chart
from churnlab.charts.models import comparison, tuning
from churnlab.charts.research import line_charts, scores
from churnlab.research.comparison import compare_with_published, paper_metrics
from churnlab.research.experiment import MeasuredLine
from churnlab.research.metrics import CLUSTER_INDICES, RESEARCH_METRICS
from churnlab.research.verdicts import contrast_verdicts
from churnlab.ui import parts
from churnlab.ui.research import summary, tables
from churnlab.ui.research.replication_picker import View

Panel: TypeAlias = Chart | pd.DataFrame
Views = Sequence[View]


def tabs(views: Views) -> dict[str, Callable[[Views], None]]:
    """Those that these runs have something for."""
    paper, has = views[0].paper, {line.exhibit for view in views for line in view.experiment.lines}
    offered = {
        "Published and measured": (_scores, "scores" in has),
        "Chosen settings": (_settings, paper.published_settings),
        "Split ratios": (_ratios, "ratios" in has),
        "Curves": (_curves, any(map(_with_curves, views))),
        "Pareto front and profit": (_trade_offs, "profit" in paper.metrics),
        "Clusters": (_clusters, "clusters" in has),
        "Number of customers": (_customers, "customers" in has),
        "What each stage adds": (_stages, True),
        "How a score can mislead": (_misleading, "misleading" in has),
        "Sources": (summary.sources, True),
    }
    return {name: draw for name, (draw, applies) in offered.items() if applies}


def _scores(views: Views) -> None:
    metric = _pick(paper_metrics(views[0].paper.name), f"scores-{views[0].paper.name}")

    def panels(view: View) -> list[Panel]:
        found = compare_with_published(view.experiment, "scores", [metric])
        return (
            [
                scores.plot_published_and_measured(found, _tested(view, found[0].line)),
                tables.beside(found),
            ]
            if found
            else []
        )

    _draw(
        views, panels, RESEARCH_METRICS[metric].help, *views[0].paper.notes, views[0].paper.citation
    )


def _settings(views: Views) -> None:
    about = "Each search keeps the candidate with the lowest validation loss. Many settings do nearly as well."
    _draw(views, lambda view: [tables.settings(view.experiment)], about)


def _ratios(views: Views) -> None:
    def panels(view: View) -> list[Panel]:
        found = compare_with_published(view.experiment, "ratios", view.paper.metrics[:1])
        source = f"{view.source} · by the ratio of training to test rows"
        return (
            [
                scores.plot_published_and_measured(found, source, "split-ratios"),
                tables.by_ratio(view.experiment),
            ]
            if found
            else []
        )

    _draw(
        views,
        panels,
        "Precision, recall and F1 are the churners'. Specificity is the other class's recall.",
    )


def _curves(views: Views) -> None:
    def panels(view: View) -> list[Panel]:
        if not (shown := _with_curves(view)):
            return []
        source = _tested(view, shown[0])
        learning = [
            tuning.plot_learning_curve(line.measurement.learning, view.source)
            for line in shown[:2]
            if line.measurement.learning
        ]
        return [
            *(line_charts.plot_curves(shown, kind, source) for kind in ("roc", "precision_recall")),
            *learning,
        ]

    _draw(views, panels)


def _trade_offs(views: Views) -> None:
    def panels(view: View) -> list[Panel]:
        if not (shown := view.experiment.measured_lines("scores")):
            return []
        points, source = line_charts.pareto_points(shown), f"{view.source} · validation rows"
        profit = scores.plot_published_and_measured(
            compare_with_published(view.experiment, "scores", ["profit"]),
            _tested(view, shown[0]),
            "profit",
        )
        return [
            comparison.plot_pareto_front(points, "accuracy", "log_loss", "model", source, span=1),
            profit,
        ]

    _draw(
        views,
        panels,
        f"Profit. {RESEARCH_METRICS['profit'].help}",
        "“What each stage adds” tests the difference in pairs.",
    )


def _clusters(views: Views) -> None:
    measured = {
        name
        for view in views
        for line in view.experiment.measured_lines("clusters")
        for name in line.measurement.scores
    }
    index = _pick(
        [name for name in CLUSTER_INDICES if name in measured] or CLUSTER_INDICES[:1], "clusters"
    )

    def panels(view: View) -> list[Panel]:
        if not (
            shown := [
                line
                for line in view.experiment.measured_lines("clusters")
                if index in line.measurement.scores
            ]
        ):
            return []
        source = f"{view.source} · measured on {shown[0].measurement.tested:,} customers, in one common space"
        return [line_charts.plot_index_by_k(shown, index, source), tables.tests(view.experiment)]

    tested = "The tests rank silhouettes over repeated runs at the paper's number of segments. A small p-value says that "
    tested += (
        "methods differ, and the gain says which way: above zero, the paper's method is ahead."
    )
    _draw(
        views,
        panels,
        RESEARCH_METRICS[index].help,
        tested * bool(views[0].paper.published_rank_tests),
    )


def _customers(views: Views) -> None:
    def panels(view: View) -> list[Panel]:
        shown = view.experiment.measured_lines("customers")
        return [
            line_charts.plot_metric_by_training_size(shown, m, _tested(view, shown[0]))
            for m in ("error_rate", "mse")
            if shown
        ]

    _draw(views, panels)


def _stages(views: Views) -> None:
    def panels(view: View) -> Iterable[Panel]:
        found = contrast_verdicts(view.experiment)
        for metric in dict.fromkeys(one.contrast.metric for one in found):
            own = [one for one in found if one.contrast.metric == metric]
            yield from (scores.plot_stage_gains(own, view.source), tables.stages(own))

    about = (
        "Each seed is judged on another part of the development rows, which it has not learned from. The test rows "
        "take no part. “No difference” means that the interval includes zero, or that the gain is under 0.001."
    )
    _draw(views, panels, about)


def _misleading(views: Views) -> None:
    metric = _pick(("roc_auc", "f1", "accuracy"), "misleading")

    def panels(view: View) -> list[Panel]:
        found = compare_with_published(view.experiment, "misleading", [metric])
        return (
            [scores.plot_unsound_splits(found, view.source), tables.misleading(view.experiment)]
            if found
            else []
        )

    about = (
        "In an unsound split, a test row has a twin among the training rows, so a model is rewarded for remembering. "
        "These runs keep no model, and cannot reach the leaderboard, a score file or a campaign. They show what such a "
        "slip does to a score, and say nothing about what any author did. Accuracy means little unless it beats "
        "always guessing the majority."
    )
    _draw(views, panels, about)


def _pick(metrics: Sequence[str], key: str) -> str:
    return st.selectbox(
        "Measure",
        metrics,
        format_func=lambda name: RESEARCH_METRICS[name].label,
        key=key,
        width=260,
        label_visibility="collapsed",
    )


def _with_curves(view: View) -> list[MeasuredLine]:
    return [line for line in view.experiment.measured_lines("scores") if line.measurement.roc]


def _tested(view: View, line: MeasuredLine) -> str:
    return f"{view.source} · {line.measurement.tested:,} test customers, {line.cell.holdout.label}"


def _draw(views: Views, panels: Callable[[View], Iterable[Panel]], *notes: str) -> None:
    """One run's panels go two abreast. With two runs, each has a side."""
    sides = [
        [one for one in panels(view) if isinstance(one, Chart) or not one.empty] for view in views
    ]
    if not any(sides):
        st.caption("This run has no results for this yet.")
    for row, pair in enumerate(
        zip_longest(*(sides if len(views) > 1 else (sides[0][::2], sides[0][1::2])))
    ):
        for side, (column, panel) in enumerate(zip(st.columns(2), pair, strict=True)):
            with column:
                if isinstance(panel, Chart):
                    parts.show_chart(panel, f"{panel.name}-{row}-{side}")
                elif panel is not None:
                    if len(views) > 1:
                        st.caption(parts.escape_markdown(views[side].source))
                    st.table(
                        panel.map(parts.escape_markdown),
                        hide_index=True,
                        border="horizontal",
                        alt=", ".join(panel.columns),
                    )
    if notes:
        st.caption("  \n".join(parts.escape_markdown(note) for note in notes if note))
