"""The Segments page's words: its answer, and a card and a name for each segment."""

from functools import partial

import streamlit as st

from churnlab.charts.style import SEGMENT_COLOURS
from churnlab.data.schema import Outcome
from churnlab.report.builder import build_segments_report
from churnlab.report.deck import to_pptx
from churnlab.report.wording import segment_words
from churnlab.segments.solutions import CLEAR_SILHOUETTE, SegmentSolution
from churnlab.text import format_percent
from churnlab.ui import cache, parts
from churnlab.workflows.scoring.segments import customer_segments
from churnlab.workspace.records.datasets import SegmentRun, StoredDataset


def answer(run: SegmentRun, dataset: StoredDataset) -> None:
    found = cache.segments(run, dataset)
    suggested = run.sweep.suggested_k
    advice = (
        f"{suggested} is the suggested number."
        if suggested == run.k
        else f"The suggested number is {suggested}."
    )
    advice *= len(run.sweep.ks) > 1
    if found.true_rate:
        advice += (
            f" Rates are shifted to the true overall rate of {format_percent(found.true_rate)}."
        )
    detail = f"{_structure(found.solution)} {advice} {_blindness(run, dataset)} {run.sweep.caveats(run.k)}"
    parts.headline(segment_words.headline(found), detail)


def _blindness(run: SegmentRun, dataset: StoredDataset) -> str:
    outcome = dataset.roles.outcome
    if outcome is None:
        return ""
    if outcome.column in [column.name for column in run.request.used_columns]:
        return "They were found before the outcome was chosen, and use it: search again."
    if run.request.roles.period:
        return "Today's outcomes are not known yet, so a rate is that of earlier customers of the same kind."
    return "The outcome was not used to find them."


def _structure(solution: SegmentSolution) -> str:
    silhouette = solution.silhouette
    if solution.is_weak:
        return f"The structure is weak (silhouette {silhouette:.2f}): read these as handy slices, not as natural groups."
    if silhouette < CLEAR_SILHOUETTE:
        return f"The structure is modest (silhouette {silhouette:.2f}): the segments shade into each other."
    return f"The segments are clearly apart (silhouette {silhouette:.2f})."


def cards(solution: SegmentSolution, outcome: Outcome | None) -> None:
    total, per_row = (
        sum(solution.sizes),
        4 if solution.k == 4 else min(solution.k, 3),
    )
    columns = [column for _ in range(0, solution.k, per_row) for column in st.columns(per_row)]
    for column, colour, title, profile in zip(
        columns, SEGMENT_COLOURS, solution.titles, solution.profiles, strict=False
    ):
        facts = f"**{profile.size:,}** customers ({profile.size / total:.0%})"
        if outcome is not None and profile.outcome_rate is not None:
            facts += f" · {outcome.words.rate} **{format_percent(profile.outcome_rate)}**"
        traits = [profile.traits[index] for index in profile.top[:3]]
        # The marks around the subject keep right-to-left text from reordering the numbers after it.
        lines = [
            f"\u2068{parts.escape_markdown(t.title)}\u2069 **{t.format_value(t.inside)}** :gray[(all:&nbsp;{t.format_value(t.overall)})]"
            for t in traits
        ]
        with column.container(border=True, height="stretch", gap="xsmall"):
            st.markdown(
                f'##### :color[●]{{foreground="{colour}"}} {parts.escape_markdown(title)}',
                anchors=False,
            )
            st.markdown(facts)
            st.markdown("  \n".join(f":small[{line}]" for line in lines))


def rename(run: SegmentRun) -> None:
    with st.popover("Rename segments", icon=":material/label:", key="rename-segments"):
        for index, profile in enumerate(run.sweep.solution(run.k).profiles):
            save = partial(cache.workspace().rename_segment, run.id, run.k, index)
            setting = parts.autosave(
                f"segment-name-{run.id}-{run.k}-{index}", profile.given_name or "", save
            )
            st.text_input(
                f"Segment {SegmentSolution.letter(index)}",
                max_chars=60,
                placeholder=profile.name,
                width=420,
                **setting,
            )


def downloads(run: SegmentRun, current: StoredDataset) -> None:
    dataset = cache.dataset(run.request.dataset, run.request.roles)
    table = partial(customer_segments, cache.workspace(), run, dataset)
    parts.table_button(
        "Download each customer's segment", table, name := f"{current.name} segments"
    )
    found = cache.segments(run, current)
    parts.file_button(
        "Slides", lambda: to_pptx(build_segments_report(found, current.name)), name, "pptx"
    )
