"""What kinds of customer do I have?"""

import streamlit as st

from churnlab.text import distinct_names
from churnlab.ui import jobs, parts, shell, stored
from churnlab.ui.segments import cards, methods, new_file, profiles, search
from churnlab.workflows.segments import current_segments
from churnlab.workspace.records import SegmentRun

TABS = {"Profiles": profiles.show, "Compare methods": methods.show, "Assign a new file": new_file.show}

current, toolbar = shell.enter_with_dataset()
workspace = stored.workspace()
runs = {run.id: run for run in reversed(workspace.runs(current.id)) if isinstance(run, SegmentRun)}
parts.warn_of_damage(current.id)

if (newest := current_segments(runs.values())) is None:
    jobs.wait_or_explain(current, "segment", "Your segments are")
    parts.headline("No segments yet", "Segments are groups of similar customers. Finding them takes a few seconds.")
    search.form(current)
    st.stop()

# The choice is tied to the newest search, so that it shows as soon as it is done. A comparison leaves it alone.
choice = f"segmentation-{newest.id}"
if (linked := st.query_params.pop("run", None)) in runs:
    st.session_state[choice] = linked
run = runs.get(st.session_state.get(choice, newest.id), newest)
with toolbar:
    if len(runs) > 1:
        names = distinct_names({key: other.name for key, other in runs.items()})
        setting = parts.saved("segmentation-box", run.id, lambda picked: st.session_state.update({choice: picked}))
        st.selectbox(
            "Segmentation", names, format_func=names.__getitem__, label_visibility="collapsed", width=220, **setting
        )
    search.popover(current)
    parts.manage_run(run)

search.last_failure(current)
cards.answer(run, current)
with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown("Number of segments", width="content")
    setting = parts.saved(f"k-{run.id}", run.k, lambda k: workspace.update_run(run.id, k=k))
    st.segmented_control("Number of segments", run.sweep.ks, required=True, label_visibility="collapsed", **setting)
    st.space("stretch")
    cards.rename(run)
    cards.downloads(run, current)

parts.tabs(TABS, "segments-view", run, current)
