"""The Data page's account of related tables: their diagram, and the means to correct it."""

from datetime import date

import pandas as pd
import streamlit as st

from churnlab.charts.data.links import draw_links
from churnlab.data.origin import ReadOptions
from churnlab.data.related.links import column_path
from churnlab.data.related.records import Link, RelatedTables
from churnlab.report.wording.table_words import TABLE_HEADINGS, table_rows
from churnlab.ui.data import dataset_upload
from churnlab.ui.widgets.controls import select_by_label
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.records.datasets import StoredDataset

_EARLIEST_DAY = date(1950, 1, 1)
_BOXES_IN_A_ROW = 3


def show_question(stored: StoredDataset) -> None:
    """Ask at which day a flagged table's events are to be cut, while that is open."""
    # The slot is always there, so that the elements below keep their place and their state.
    slot = st.empty()
    if stored.origin is None or stored.related is None or stored.related.question is None:
        return
    question = stored.related.question
    with slot.container(border=True, key="events-question"):
        st.markdown(f"**One question, before the events can be used.** {question.text}")
        answer = None
        row = st.container(horizontal=True)
        for value, label in question.choices.items():
            if row.button(label, key=f"events-until-{stored.id}-{value}"):
                answer = value
        with st.form(f"events-until-{stored.id}", border=False):
            row = st.container(horizontal=True, vertical_alignment="bottom")
            day = row.date_input(
                "Or another day", None, _EARLIEST_DAY, "today", format="YYYY-MM-DD", width=180
            )
            if row.form_submit_button("Use this day") and day:
                answer = str(day)
        if answer is not None:
            dataset_upload.reread(stored, stored.origin.reading.replace(events_until=answer))


def show(stored: StoredDataset) -> None:
    """Show how the tables are linked, and what each is used for."""
    slot = st.empty()
    related = stored.related
    if stored.origin is None or related is None or len(related.tables) == 1:
        return
    with slot.container(border=True, key="related-tables"):
        st.markdown("**How the tables are linked**")
        with st.container(horizontal_alignment="center"):
            st.graphviz_chart(draw_links(related))
        rows = pd.DataFrame(table_rows(related), columns=TABLE_HEADINGS)
        st.table(rows.map(escape_markdown), border="horizontal", hide_index=True)
        with st.expander("Correct a link or a date", type="compact"):
            if options := _corrections_form(stored.id, stored.origin.reading, related):
                dataset_upload.reread(stored, options)


def _corrections_form(key: str, options: ReadOptions, related: RelatedTables) -> ReadOptions | None:
    """Show the form of links and dates. Only what she changes is stored as a correction."""
    paths = {
        column_path(table.name, column): f"{table.name}: {column}"
        for table in related.tables
        for column in table.columns
    }
    with st.form(f"links-{key}", border=False):
        names = {table.name: table.name for table in related.tables}
        label = "The table with the customers and the outcome"
        main_table = select_by_label(label, names, related.main.name, width=340)
        links = _link_inputs(key, related.links, paths)
        event_dates = _date_inputs(key, related)
        known_at_once = _late_cell_input(key, related, options, paths)
        events_until = _cut_input(options)
        if not st.form_submit_button("Link again"):
            return None
    if main_table != related.main.name:
        # The other options were set for the columns of the former main table.
        kept = options.model_dump(include={"encoding", "separator", "decimal", "dates", "links"})
        options = ReadOptions(**kept, main_table=main_table)
    return options.replace(
        links=[*(options.links or ()), *links] or None,
        event_dates=[*(options.event_dates or ()), *event_dates] or None,
        known_at_once=known_at_once or None,
        events_until=events_until,
    )


def _link_inputs(key: str, links: tuple[Link, ...], paths: dict[str, str]) -> list[str]:
    """Show two boxes for each link, and two for a new one. Return the corrections."""
    found: list[tuple[str | None, str | None]] = [
        (column_path(link.table, link.column), column_path(link.parent, link.parent_column))
        for link in links
    ]
    removed = []
    added = []
    for number, (start, end) in enumerate([*found, (None, None)]):
        left, right = st.columns(2)
        visibility = "collapsed" if number else "visible"
        new_start = select_by_label(
            "This column",
            paths,
            start,
            left,
            placeholder="Add a link",
            label_visibility=visibility,
            key=f"link-from-{key}-{start}",
        )
        new_end = select_by_label(
            "Refers to",
            {"": "Nothing"} | paths,
            end,
            right,
            placeholder="Choose a column",
            label_visibility=visibility,
            key=f"link-to-{key}-{start}-{end}",
        )
        if (new_start, new_end) != (start, end):
            removed += [f"{start}="] if start else []
            added += [f"{new_start}={new_end}"] if new_start and new_end else []
    return [*removed, *added]


def _date_inputs(key: str, related: RelatedTables) -> list[str]:
    """Show the choice of each table's date. Return the changed ones."""
    tables = [table for table in related.tables[1:] if table.date_columns]
    places = st.columns(_BOXES_IN_A_ROW) if tables else []
    changed = []
    for number, table in enumerate(tables):
        is_own = table.dated_by is not None and table.dated_by[0] == table.name
        current = table.dated_by[1] if table.dated_by and is_own else None
        chosen = select_by_label(
            escape_markdown(f"The date of {table.name}"),
            {column: column for column in table.date_columns},
            current,
            places[number % _BOXES_IN_A_ROW],
            placeholder="No date of their own",
            key=f"event-date-{key}-{number}-{current}",
        )
        if chosen != current:
            changed.append(column_path(table.name, chosen))
    return changed


def _late_cell_input(
    key: str, related: RelatedTables, options: ReadOptions, paths: dict[str, str]
) -> list[str]:
    """Offer to use the columns that were left out for being filled in later."""
    chosen = [path for path in options.known_at_once or () if path in paths]
    late = [column_path(*column) for column in related.late_columns]
    if not (chosen or late):
        return []
    return st.multiselect(
        "Use these after all, as they are filled in at once and never change",
        list(dict.fromkeys([*chosen, *late])),
        chosen,
        format_func=paths.__getitem__,
        key=f"known-at-once-{key}",
    )


def _cut_input(options: ReadOptions) -> str | None:
    """Let her change an answer about where the events are cut."""
    if options.events_until is None:
        return None
    return st.text_input(
        "Events count up to",
        options.events_until,
        help="A day such as 2024-12-31, or a column of dates. Empty leaves the events out.",
        width=340,
    )
