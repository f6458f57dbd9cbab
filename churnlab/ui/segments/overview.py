"""The top of the Segments page: the choice of a segmentation, its headline, and its controls."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from churnlab.report.builder import build_segments_report
from churnlab.report.deck import to_pptx
from churnlab.report.rfm_sections import build_rfm_report
from churnlab.report.wording import rfm_words, segment_words
from churnlab.segments.solutions import CLEAR_SILHOUETTE, SegmentSolution
from churnlab.text import format_percent, quote_names, unique_labels
from churnlab.ui import cache
from churnlab.ui.widgets.address import choice_box
from churnlab.ui.widgets.controls import MAX_NAME_LENGTH, autosave
from churnlab.ui.widgets.downloads import file_button, table_button
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import escape_markdown, headline
from churnlab.workflows.scoring.segment_lists import own_customer_list
from churnlab.workflows.scoring.segments import ChosenSegments
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.runs import SegmentRun
from churnlab.workspace.segment_runs import current_segment_run


def pick_run(runs: Sequence[SegmentRun], toolbar: Container) -> SegmentRun | None:
    """Return the segmentation to show, and add a picker to the toolbar if there are several.

    It is the newest search, until the analyst picks another or follows a link to one. `runs` come
    oldest first. None is returned if there is nothing to show.
    """
    runs_by_id = {run.id: run for run in reversed(runs)}
    newest = current_segment_run(runs_by_id.values())
    if newest is None:
        return None
    # The choice is tied to the newest search, so that a new one shows as soon as it is done. A run
    # that was only made to compare methods does not count, so it does not reset the choice.
    choice_key = f"segmentation-{newest.id}"
    linked_run_id = st.query_params.pop("run", None)
    if linked_run_id in runs_by_id:
        st.session_state[choice_key] = linked_run_id
    if len(runs_by_id) == 1:
        return newest
    names = {run.id: run.name for run in (newest, *runs_by_id.values())}
    return runs_by_id[
        choice_box(toolbar, "segmentation", choice_key, unique_labels(names), width=220)
    ]


def point_to_lost_names(run: SegmentRun, runs: Sequence[SegmentRun]) -> None:
    """If these segments have no names of the analyst's, say which earlier ones have."""
    # The slot is always there, so that the elements below keep their place and their state.
    slot = st.empty()
    named = [other for other in runs if other.sweep.solution(other.k).given_names]
    has_names = any(solution.given_names for solution in run.sweep.solutions)
    if named and named[-1].created < run.created and not has_names:
        note = (
            "These are not the segments that you named. Yours are still in "
            f"{quote_names([named[-1].name])}, which you can pick at the top of the page."
        )
        slot.info(escape_markdown(note), icon=":material/label:")


def show_headline(run: SegmentRun, stored: StoredDataset) -> None:
    """Say what the segments show, how distinct they are, and what to keep in mind about them."""
    segments = cache.segments(run, stored)
    if run.request.is_rfm:
        detail = rfm_words.detail(segments.solution, segments.window)
        headline(rfm_words.headline(segments.solution), f"{detail} {_describe_true_rate(segments)}")
        return
    sentences = [_describe_structure(segments.solution)]
    if len(run.sweep.ks) > 1:
        suggested_k = run.sweep.suggested_k
        if suggested_k == run.k:
            sentences.append(f"{suggested_k} is the suggested number.")
        else:
            sentences.append(f"The suggested number is {suggested_k}.")
    sentences.append(_describe_true_rate(segments))
    sentences.append(_describe_use_of_outcome(run, stored))
    sentences.append(run.sweep.caveats(run.k))
    headline(segment_words.headline(segments), " ".join(sentences))


def show_controls(run: SegmentRun, stored: StoredDataset) -> None:
    """Show the row with the number of segments, the popover for their names, and the downloads."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if not run.request.is_rfm:
            _pick_k(run)
            st.space("stretch")
        # In a narrow window, these three go to the next row together.
        with st.container(horizontal=True, width="content"):
            _rename_popover(run)
            _download_buttons(run, stored)


def _pick_k(run: SegmentRun) -> None:
    def save_k(k: int) -> None:
        cache.workspace().update_run(run.id, k=k)

    st.markdown("Number of segments", width="content")
    st.segmented_control(
        "Number of segments",
        run.sweep.ks,
        required=True,
        label_visibility="collapsed",
        **autosave(f"k-{run.id}", run.k, save_k),
    )


def _describe_true_rate(segments: ChosenSegments) -> str:
    if not segments.true_rate:
        return ""
    return f"Rates are shifted to the true overall rate of {format_percent(segments.true_rate)}."


def _describe_structure(solution: SegmentSolution) -> str:
    silhouette = f"(silhouette {solution.silhouette:.2f})"
    if solution.is_weak:
        return (
            f"The structure is weak {silhouette}: read these as handy slices, not as natural "
            "groups."
        )
    if solution.silhouette < CLEAR_SILHOUETTE:
        return f"The structure is modest {silhouette}: the segments shade into each other."
    return f"The segments are clearly apart {silhouette}."


def _describe_use_of_outcome(run: SegmentRun, stored: StoredDataset) -> str:
    """Say whether the segments saw the outcome, which would make their outcome rates circular."""
    outcome = stored.roles.outcome
    if outcome is None:
        return ""
    if any(column.name == outcome.column for column in run.request.used_columns):
        return "They were found before the outcome was chosen, and use it: search again."
    if run.request.roles.period:
        return (
            "Today's outcomes are not known yet, so a rate is that of earlier customers of the "
            "same kind."
        )
    return "The outcome was not used to find them."


def _rename_popover(run: SegmentRun) -> None:
    with st.popover("Rename segments", icon=":material/label:", key="rename-segments"):
        for index, profile in enumerate(run.sweep.solution(run.k).profiles):
            key = f"segment-name-{run.id}-{run.k}-{index}"
            save = partial(cache.workspace().rename_segment, run.id, run.k, index)
            st.text_input(
                f"Segment {SegmentSolution.letter(index)}",
                max_chars=MAX_NAME_LENGTH,
                placeholder=profile.name,
                width=420,
                **autosave(key, profile.given_name or "", save),
            )


def _download_buttons(run: SegmentRun, stored: StoredDataset) -> None:
    name = f"{stored.name} segments"
    make_table = partial(own_customer_list, cache.workspace(), run, cache.run_dataset(run))
    table_button("Download each customer's segment", make_table, name)
    segments = cache.segments(run, stored)
    build_report = build_rfm_report if run.request.is_rfm else build_segments_report
    file_button("Slides", lambda: to_pptx(build_report(segments, stored.name)), name, "pptx")
