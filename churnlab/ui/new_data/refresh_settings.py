"""The settings of a project's refresh: where it reads from, and what it writes where."""

import os
import shlex
import subprocess
from collections.abc import Callable
from typing import Any, get_args

import pandas as pd
import streamlit as st

from churnlab.data.schema import name_key
from churnlab.report.wording import project_words
from churnlab.ui import cache
from churnlab.ui.widgets.controls import autosave
from churnlab.ui.widgets.errors import error_boundary
from churnlab.ui.widgets.source_form import source_form
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workflows.projects.settings import set_outputs
from churnlab.workflows.projects.sources import set_source
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.projects import Project, TableFormat

_REPORT_LABELS = {"html": "Web page", "pptx": "PowerPoint"}
_TABLE_LABELS = {"csv": "CSV", "xlsx": "Excel", "tsv": "Tab-separated", "parquet": "Parquet"}
_OUR_NAME = "Column"
_THEIR_NAME = "Write it as"


def show(stored: StoredDataset, project: Project) -> None:
    """Show the source's form and, once there is a source, the settings of the outputs."""
    left, right = st.columns(2, gap="large")
    with left.container(border=True, height="stretch"):
        _source_settings(stored, project)
    if project.source:
        with right.container(border=True, height="stretch"):
            _output_settings(stored, project)


def _source_settings(stored: StoredDataset, project: Project) -> None:
    st.markdown("**It reads**")
    if project.source:
        st.markdown(escape_markdown(project_words.describe_source(project.source)))
    with st.expander("Change the source", type="compact") if project.source else st.container():
        chosen = source_form(f"source-{hash(project.source)}", "Read these", takes_folder=True)
        if chosen:
            with error_boundary():
                set_source(cache.workspace(), stored, [chosen.place], chosen.options)
                st.rerun()
    if project.source:
        st.markdown("**To run it by itself**, give cron or the Task Scheduler this command:")
        st.code(_refresh_command(stored.name), language=None, wrap_lines=True)


def _refresh_command(project_name: str) -> str:
    """Return the command as this computer's shell must be given it, whatever the name holds."""
    end_of_options = ["--"] if project_name.startswith("-") else []
    words = ["churnlab", "refresh", *end_of_options, project_name]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _output_settings(stored: StoredDataset, project: Project) -> None:
    outputs = project.outputs

    def saving(name: str) -> Callable[[Any], object]:
        return lambda value: set_outputs(cache.workspace(), stored.id, **{name: value})

    st.markdown("**It writes**")
    st.text_input(
        "The folder for the scores and the report",
        placeholder="None: download them here",
        **autosave("output-folder", outputs.folder or "", saving("folder")),
    )
    left, right = st.columns(2)
    left.selectbox(
        "Tables as",
        get_args(TableFormat),
        format_func=_TABLE_LABELS.__getitem__,
        **autosave("table-format", outputs.table_format, saving("table_format")),
    )
    right.selectbox(
        "The report as",
        _REPORT_LABELS,
        format_func=_REPORT_LABELS.__getitem__,
        **autosave("report-format", outputs.report_format, saving("report_format")),
    )
    st.checkbox(
        "A new contact list each month",
        help="It follows the budget and the other settings of the Campaign page.",
        **autosave("new-lists", outputs.new_lists, saving("new_lists")),
    )
    with st.expander("Column names for your CRM", type="compact"):
        _column_names_form(stored, project)


def _column_names_form(stored: StoredDataset, project: Project) -> None:
    """Show each column of the outputs with the name that it is written under."""
    names = project.outputs.column_names
    columns: tuple[str, ...] = (stored.roles.id_column or "row", "probability", "value", "status")
    if project.last_refresh:
        columns = project.last_refresh.columns
    shown = {name_key(name): (name, name) for name in columns}
    shown |= {name_key(ours): (ours, theirs) for ours, theirs in names.items()}
    table = pd.DataFrame(shown.values(), columns=[_OUR_NAME, _THEIR_NAME])
    with st.form("column-names", border=False):
        st.caption("Double-click a name to change it. An empty name leaves the column out.")
        edited = st.data_editor(table, hide_index=True, disabled=[_OUR_NAME])
        if st.form_submit_button("Save the names"):
            new_names = edited.set_index(_OUR_NAME)[_THEIR_NAME].fillna("").str.strip()
            with error_boundary():
                set_outputs(cache.workspace(), stored.id, column_names=new_names.to_dict())
                st.rerun()
