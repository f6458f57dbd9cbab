"""The form that names a database or a folder, and picks a database's tables or takes a query."""

from pathlib import Path
from typing import NamedTuple

import streamlit as st

from churnlab.data.databases.address import EXAMPLE_URL, PASSWORD_VARIABLE
from churnlab.data.databases.export import list_tables
from churnlab.data.origin import ReadOptions
from churnlab.data.places import Place, database_at, parse_place
from churnlab.errors import InputError
from churnlab.ui.widgets.errors import error_boundary


class ChosenSource(NamedTuple):
    """A `place`, and in `options` the tables or the query to read from it."""

    place: Place
    options: ReadOptions


def source_form(key: str, submit_label: str, takes_folder: bool) -> ChosenSource | None:
    """Show the form, and return what was chosen in the script run in which it is submitted.

    It names paths and servers as the dashboard's own computer sees them, so it is not for a
    dashboard that is shared.
    """
    kinds = "A folder of exports, an" if takes_folder else "An"
    with st.form(f"{key}-place", border=False):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        typed = row.text_input(
            f"{kinds} SQLite or DuckDB file, or a database's URL",
            placeholder=EXAMPLE_URL,
            help=(
                "churnlab only reads. Leave the password out, and put it into Streamlit's secrets "
                f"or an environment variable, as {PASSWORD_VARIABLE}."
            ),
        )
        is_submitted = row.form_submit_button("Connect")
    # Windows' "Copy as path" adds quotation marks.
    typed = typed.strip().strip('"')
    tables_key = f"{key}-tables"
    if is_submitted:
        st.session_state.pop(tables_key, None)
    if not typed:
        return None

    with error_boundary():
        if is_submitted:
            place = parse_place(typed)
            if takes_folder and isinstance(place, Path) and place.is_dir():
                return ChosenSource(place, ReadOptions())
            st.session_state[tables_key] = _connect(place)
        if tables_key in st.session_state:
            options = _tables_form(key, st.session_state[tables_key], submit_label)
            return ChosenSource(parse_place(typed), options) if options else None
    return None


def _connect(place: Place) -> list[str]:
    """Return the tables of the database at a place."""
    database = database_at(place)
    if database is None:
        raise InputError(f"There is no SQLite or DuckDB file at {place}. Check the path.")
    with st.spinner("Connecting", show_time=True):
        return list_tables(database)


def _tables_form(key: str, tables: list[str], submit_label: str) -> ReadOptions | None:
    with st.form(f"{key}-choice", border=False):
        picked = st.multiselect(
            "Tables",
            tables,
            placeholder="All of them",
            help="Pick the customers or subscriptions, and any logins, tickets or orders.",
        )
        query = st.text_area("Or a query", placeholder="SELECT * FROM customers WHERE …")
        if not st.form_submit_button(submit_label, type="primary"):
            return None
    return ReadOptions(tables=picked or None, query=query.strip() or None)
