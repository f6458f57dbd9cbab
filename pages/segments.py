"""The Segments page: what kinds of customer do I have?"""

import streamlit as st

from churnlab.ui import cache, shell
from churnlab.ui.segments import (
    assign_tab,
    methods_tab,
    moves_tab,
    overview,
    profiles_tab,
    rfm_groups_tab,
    search_form,
)
from churnlab.ui.widgets.controls import rename_or_delete_run
from churnlab.ui.widgets.errors import rerun_if_damaged, warn_of_damage
from churnlab.ui.widgets.jobs.status import wait_or_explain
from churnlab.ui.widgets.layout import lazy_tabs
from churnlab.ui.widgets.text import headline
from churnlab.workspace.records.runs import SegmentRun

TABS = {
    "Profiles": profiles_tab.show,
    "Compare methods": methods_tab.show,
    "Assign a new file": assign_tab.show,
}
RFM_TABS = {
    "Groups": rfm_groups_tab.show,
    "Who moved": moves_tab.show,
    "Assign a new file": assign_tab.show,
}

stored, toolbar = shell.enter_with_dataset()
runs = [run for run in cache.workspace().runs(stored.id) if isinstance(run, SegmentRun)]
warn_of_damage(stored.id)
run = overview.pick_run(runs, toolbar)
if run is None:
    wait_or_explain(stored, "segment", awaited="Your segments are")
    headline(
        "No segments yet",
        "Segments are groups of similar customers. Finding them takes a few seconds.",
    )
    search_form.show(stored)
    st.stop()

rerun_if_damaged(run)
with toolbar:
    search_form.show_in_popover(stored)
    rename_or_delete_run(run)
search_form.show_last_failure(stored)
overview.show_headline(run, stored)
overview.point_to_lost_names(run, runs)
overview.show_controls(run, stored)
lazy_tabs(RFM_TABS if run.request.is_rfm else TABS, "segments-view", run, stored)
