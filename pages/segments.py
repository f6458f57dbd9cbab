"""What kinds of customer do I have?"""

import streamlit as st

from churnlab.text import unique_labels
from churnlab.ui import cache, parts, shell
from churnlab.ui.segments import assign_tab, cards, methods_tab, profiles_tab, search_form
from churnlab.ui.widgets import jobs
from churnlab.workflows.scoring.segments import current_segment_run
from churnlab.workspace.records.datasets import SegmentRun

TABS = {
    "Profiles": profiles_tab.show,
    "Compare methods": methods_tab.show,
    "Assign a new file": assign_tab.show,
}

current, toolbar = shell.enter_with_dataset()
workspace = cache.workspace()
runs = {run.id: run for run in reversed(workspace.runs(current.id)) if isinstance(run, SegmentRun)}
parts.warn_of_damage(current.id)

if (newest := current_segment_run(runs.values())) is None:
    jobs.wait_or_explain(current, "segment", "Your segments are")
    parts.headline(
        "No segments yet",
        "Segments are groups of similar customers. Finding them takes a few seconds.",
    )
    search_form.form(current)
    st.stop()

# The choice is tied to the newest search, so that it shows as soon as it is done. A comparison leaves it alone.
choice = f"segmentation-{newest.id}"
if (linked := st.query_params.pop("run", None)) in runs:
    st.session_state[choice] = linked
run = runs.get(st.session_state.get(choice, newest.id), newest)
with toolbar:
    if len(runs) > 1:
        names = unique_labels({key: other.name for key, other in runs.items()})
        setting = parts.autosave(
            "segmentation-box", run.id, lambda picked: st.session_state.update({choice: picked})
        )
        st.selectbox(
            "Segmentation",
            names,
            format_func=names.__getitem__,
            label_visibility="collapsed",
            width=220,
            **setting,
        )
    search_form.popover(current)
    parts.rename_or_delete_run(run)

search_form.last_failure(current)
cards.answer(run, current)
with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown("Number of segments", width="content")
    setting = parts.autosave(f"k-{run.id}", run.k, lambda k: workspace.update_run(run.id, k=k))
    st.segmented_control(
        "Number of segments", run.sweep.ks, required=True, label_visibility="collapsed", **setting
    )
    st.space("stretch")
    cards.rename(run)
    cards.downloads(run, current)

parts.lazy_tabs(TABS, "segments-view", run, current)
