"""Renaming or deleting the run of the model that is picked on the Results page."""

import streamlit as st

from churnlab.text import quote_names
from churnlab.ui.widgets.controls import rename_or_delete_run
from churnlab.ui.widgets.model_picker import LeaderboardView
from churnlab.ui.widgets.text import escape_markdown

_NOTE_WIDTH = 320


def show(leaderboard: LeaderboardView) -> None:
    """Show the popover. A model that was only trained on the way cannot take its run with it."""
    chosen = leaderboard.chosen
    if chosen.is_requested_model:
        rename_or_delete_run(chosen.run, [entry.name for entry in leaderboard.entries])
        return
    run_name = quote_names([chosen.run.name])
    with st.popover("Rename or delete", icon=":material/edit:"):
        note = (
            f"{quote_names([chosen.name])} was trained as a part of the run {run_name}, to compare "
            f"it with. To rename or delete that whole run, pick {run_name} as the model."
        )
        st.markdown(escape_markdown(note), width=_NOTE_WIDTH)
