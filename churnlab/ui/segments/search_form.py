"""The form that starts a search for segments."""

from functools import partial

import streamlit as st

from churnlab.data.dataset import check_has_features
from churnlab.segments.catalogue import (
    MAX_SEGMENTS,
    METHOD_DESCRIPTIONS,
    RFM,
    SEGMENT_METHODS,
    SegmentMethod,
)
from churnlab.segments.rfm.columns import find_rfm_columns
from churnlab.text import format_count
from churnlab.ui import cache
from churnlab.ui.widgets.controls import action_button, column_labels
from churnlab.ui.widgets.jobs.status import show_job_error
from churnlab.ui.widgets.jobs.submit import prepare_for_segments, submit_jobs
from churnlab.workflows.training.requests import choose_segment_method, segment_columns
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.requests import MAX_SEED, SegmentRequest

# This session key says whether the popover is open.
_POPOVER_KEY = "search-open"
_WIDTH = 440
_DEFAULT_K_RANGE = (2, 9)


def show_in_popover(stored: StoredDataset) -> None:
    """Show the form behind a "Search again" button. It closes when a search is started."""
    with st.popover("Search again", icon=":material/refresh:", key=_POPOVER_KEY, on_change="rerun"):
        show(stored)


def show(stored: StoredDataset) -> None:
    """Show the choice of method, columns and numbers of segments, and the button that searches."""
    offers_rfm = find_rfm_columns(stored.roles) is not None
    # A shop has a picker of its own, so that it starts at RFM whatever was picked for other files.
    method_key = "shop-method" if offers_rfm else "method"
    method_name = st.selectbox(
        "Method",
        [RFM.name, *SEGMENT_METHODS] if offers_rfm else list(SEGMENT_METHODS),
        format_func=lambda name: METHOD_DESCRIPTIONS[name].full_label,
        key=method_key,
        persist_state="session",
        width=_WIDTH,
    )
    prepare_for_segments(method_name)
    st.caption(METHOD_DESCRIPTIONS[method_name].summary, width=_WIDTH)
    if method_name in SEGMENT_METHODS:
        _show_clusterer_settings(stored, SEGMENT_METHODS[method_name])
    start_search = partial(_start_search, stored.id, method_key)
    action_button("Find segments", start_search, key="find-segments", type="primary")


def _show_clusterer_settings(stored: StoredDataset, method: SegmentMethod) -> None:
    schema = stored.roles
    labels = column_labels(schema.features)
    st.multiselect(
        "Columns to segment on",
        labels,
        format_func=labels.__getitem__,
        placeholder=f"All that suit: {format_count(len(schema.segment_features), 'column')}",
        help="A few columns that matter to your campaign give clearer segments than all of them.",
        key=_columns_key(stored.id),
        persist_state="session",
        width=_WIDTH,
    )
    st.slider(
        "Numbers of segments to try",
        min_value=2,
        max_value=MAX_SEGMENTS,
        value=_DEFAULT_K_RANGE,
        key="ks",
        persist_state="session",
        width=_WIDTH,
    )
    with st.expander("Expert settings", type="compact", width=_WIDTH):
        st.number_input(
            "Seed",
            min_value=0,
            max_value=MAX_SEED,
            value=0,
            help="The same seed gives the same segments.",
            key="segment-seed",
        )
        if method.paper_settings:
            st.toggle(
                "The paper's settings: minutes for each number of segments", key="segment-published"
            )


def _start_search(dataset_id: str, method_key: str) -> None:
    """Queue the search that the form's widgets describe now, and close the popover."""
    # A copy, as a change of page would empty the form while this is at work.
    form = st.session_state.to_dict()
    schema = cache.workspace().dataset(dataset_id).roles
    check_has_features(schema)
    method_name = choose_segment_method(schema, form[method_key])
    request = SegmentRequest(dataset=dataset_id, roles=schema, method=method_name)
    if method := SEGMENT_METHODS.get(method_name):
        is_published = method.paper_settings and form.get("segment-published")
        # A quick click can come before the settings of a newly picked clusterer are drawn.
        smallest_k, largest_k = form.get("ks", _DEFAULT_K_RANGE)
        request = request.replace(
            seed=form.get("segment-seed", 0),
            smallest_k=smallest_k,
            largest_k=largest_k,
            columns=segment_columns(schema, form.get(_columns_key(dataset_id), ())) or None,
            preset="paper" if is_published else "quick",
        )
    submit_jobs(request)
    st.session_state[_POPOVER_KEY] = False


def _columns_key(dataset_id: str) -> str:
    return f"segment-columns-{dataset_id}"


def show_last_failure(stored: StoredDataset) -> None:
    """Show the error of the latest search, if it failed.

    Without this, a failed search would only leave the earlier segments on the page.
    """
    searches = [
        job
        for job in cache.workspace().jobs.recent(stored.id)
        if job.request.kind == "segment" and not job.request.for_comparison
    ]
    # The slot is always there, so that the elements below keep their place and their state.
    slot = st.empty()
    if searches:
        show_job_error(searches[0], slot)
