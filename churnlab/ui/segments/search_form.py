"""The form for a new search for segments."""

from typing import Any

import streamlit as st

from churnlab.segments.catalogue import MAX_SEGMENTS, SEGMENT_METHODS
from churnlab.text import format_count, unique_labels
from churnlab.ui import cache, parts
from churnlab.ui.widgets import jobs
from churnlab.workflows.training.runs import request_title, segment_columns
from churnlab.workspace.records.datasets import MAX_SEED, SegmentRequest, StoredDataset

_OPEN, _WIDTH = "search-open", 440


def popover(dataset: StoredDataset) -> None:
    with st.popover("Search again", icon=":material/refresh:", key=_OPEN, on_change="rerun"):
        form(dataset)


def form(dataset: StoredDataset) -> None:
    kept: dict[str, Any] = {"persist_state": "session", "width": _WIDTH}
    roles = dataset.roles
    names = {name: method.label for name, method in SEGMENT_METHODS.items()}
    method = SEGMENT_METHODS[
        st.selectbox("Method", names, format_func=names.__getitem__, key="method", **kept)
    ]
    st.caption(method.summary, width=_WIDTH)
    labels = unique_labels({column.name: column.label for column in roles.features})
    picked = st.multiselect(
        "Columns to segment on",
        labels,
        format_func=labels.__getitem__,
        placeholder=f"All that suit: {format_count(len(roles.segment_features), 'column')}",
        help="A few columns that matter to your campaign give clearer segments than all of them.",
        key=f"segment-columns-{dataset.id}",
        **kept,
    )
    smallest, largest = st.slider(
        "Numbers of segments to try", 2, MAX_SEGMENTS, (2, 9), key="ks", **kept
    )
    with st.expander("Expert settings", type="compact", width=_WIDTH):
        seed = st.number_input(
            "Seed", 0, MAX_SEED, 0, help="The same seed gives the same segments."
        )
        published = bool(method.paper) and st.toggle(
            "The paper's settings: minutes for each number of segments"
        )

    def submit() -> None:
        st.session_state[_OPEN] = False
        jobs.submit(
            SegmentRequest(
                dataset=dataset.id,
                roles=roles,
                seed=seed,
                method=method.name,
                smallest_k=smallest,
                largest_k=largest,
                columns=segment_columns(roles, picked) or None,
                preset="paper" if published else "quick",
            )
        )

    st.button("Find segments", type="primary", on_click=parts.safe_callback(submit))


def last_failure(dataset: StoredDataset) -> None:
    """Otherwise a search that failed would only leave the earlier segments on the page."""
    recent = cache.workspace().jobs.recent(dataset.id)
    searches = [
        job for job in recent if job.request.kind == "segment" and not job.request.for_comparison
    ]
    slot = st.empty()
    if searches and searches[0].message:
        slot.error(
            parts.escape_markdown(f"{request_title(searches[0].request)}: {searches[0].message}"),
            icon=":material/error:",
        )
