"""The Data page's account of how the files were read, with the means to read them another way."""

import streamlit as st

from churnlab.charts.data.overview import plot_purchase_gaps, plot_top_aisles
from churnlab.charts.data.timeline import plot_timeline
from churnlab.data.inference.roles import describe_unreadable_cells
from churnlab.data.origin import Origin
from churnlab.text import quote_names
from churnlab.ui import cache
from churnlab.ui.data import dataset_upload
from churnlab.ui.data.line_options import currency_form, lines_form
from churnlab.ui.data.overview import is_simulated_sample
from churnlab.ui.data.read_options import file_options_form, time_options_form
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.text import escape_markdown, markdown_bullets
from churnlab.workspace.records.datasets import StoredDataset

_MAX_COLUMNS_WITH_UNREADABLE_CELLS = 5


def show_reading_notes(stored: StoredDataset) -> None:
    """Show the box "What was read", with the controls that change the reading folded into it."""
    notes = _reading_notes(stored)
    if not notes:
        return
    with st.container(border=True, key="what-was-read"):
        st.markdown(f"**What was read**\n{markdown_bullets(notes)}")
        if stored.origin is not None and not is_simulated_sample(stored):
            with st.expander("Read it another way, or add files to it", type="compact"):
                _show_reread_controls(stored, stored.origin)
    if stored.origin is not None:
        _show_what_counts(stored, stored.origin)


def show_time_settings(stored: StoredDataset) -> None:
    """For a dataset that was built from dates or orders, show its settings and its charts."""
    origin = stored.origin
    if origin is None:
        return
    if origin.aisles:
        show_chart(plot_top_aisles(origin.aisles, stored.name))
    if not (origin.purchases or origin.subscriptions or origin.tenure):
        return
    left, right = st.columns(2)
    with left.container(border=True, height="stretch"):
        if new_options := time_options_form(stored.id, origin):
            dataset_upload.reread(stored, new_options)
    with right:
        if origin.timeline:
            show_chart(plot_timeline(origin.timeline, stored.name))
        log = origin.purchases
        if log and log.gaps and log.used.window:
            show_chart(plot_purchase_gaps(log.gaps, log.used.window, stored.name))


def _show_what_counts(stored: StoredDataset, origin: Origin) -> None:
    """Show the controls for a log's lines, and for the currencies of a file that has several."""
    log = origin.purchases or origin.subscriptions
    if log and log.used.date_column and (new_options := lines_form(stored.id, origin)):
        dataset_upload.reread(stored, new_options)
    if origin.currencies and len(origin.currencies.rows) > 1:
        with st.container(border=True, key="currencies"):
            if new_options := currency_form(stored.id, origin.reading, origin.currencies):
                dataset_upload.reread(stored, new_options)


def _reading_notes(stored: StoredDataset) -> list[str]:
    """Return a sentence for each thing that the analyst should know about the reading."""
    notes = _describe_files(stored.origin) if stored.origin else []
    if stored.decimal == ",":
        notes.append("Numbers have a decimal comma.")
    notes.extend(stored.notes)
    notes.extend(cache.row_notes(stored.id, stored.roles))
    partly_unreadable = [column for column in stored.roles.features if column.unreadable_cells > 0]
    for column in partly_unreadable[:_MAX_COLUMNS_WITH_UNREADABLE_CELLS]:
        cells = describe_unreadable_cells(column.unreadable_cells, column.unreadable_example)
        notes.append(f"In {quote_names([column.label])}: {cells}.")
    return notes


def _describe_files(origin: Origin) -> list[str]:
    """Say how each file was read. Files that were read alike share one sentence."""
    names_by_description: dict[str, list[str]] = {}
    for file in origin.files:
        names_by_description.setdefault(file.description, []).append(file.name)
    return [
        f"{quote_names(names)}: {description}."
        for description, names in names_by_description.items()
    ]


def _show_reread_controls(stored: StoredDataset, origin: Origin) -> None:
    """Show the form of read options, an uploader for more files, and buttons that take one out."""
    if new_options := file_options_form(stored.id, origin.reading, origin):
        dataset_upload.reread(stored, new_options)
    dataset_upload.uploader(
        "Files that belong with these, such as logins, tickets, outcomes or a catalogue",
        add_to=stored,
    )
    row = st.container(horizontal=True)
    if len(origin.uploads) < 2:
        return
    for position, name in enumerate(origin.uploads):
        is_pressed = row.button(
            escape_markdown(f"Take out {name}"),
            key=f"without-{stored.id}-{position}",
            type="tertiary",
            icon=":material/close:",
        )
        if is_pressed:
            dataset_upload.reread(stored, origin.reading, without=position)
