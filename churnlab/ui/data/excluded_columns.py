"""The columns that were left out, above all those that leak the outcome, and putting them back."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from churnlab.data.inference.role_changes import put_column_back
from churnlab.data.schema import Column, Role, Schema
from churnlab.data.sources.registry import data_source
from churnlab.data.table import Table
from churnlab.text import format_count, quote_names, upper_first
from churnlab.ui.data.role_editing import edit_roles
from churnlab.ui.widgets.errors import safe_callback
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.records.datasets import StoredDataset

_MAX_LEAKS_LISTED = 10
# A longer list of columns that are left out for other reasons starts folded.
_MAX_OTHERS_UNFOLDED = 3


def show(stored: StoredDataset, table: Table) -> None:
    """Ask about doubtful leaks, list sure leaks with their evidence, and then list the rest."""
    excluded = [column for column in stored.roles.with_role(Role.EXCLUDED) if not column.internal]
    doubtful_leaks = [column for column in excluded if column.leak == "doubtful"]
    sure_leaks = [column for column in excluded if column.leak == "sure"]
    others = [column for column in excluded if column.leak is None]
    if doubtful_leaks:
        _ask_about_doubtful_leaks(stored, table, doubtful_leaks)
    if sure_leaks:
        _show_sure_leaks(stored, table, sure_leaks)
    if others:
        noun = "other column" if sure_leaks or doubtful_leaks else "column"
        is_unfolded = len(others) <= _MAX_OTHERS_UNFOLDED and not data_source(stored.roles).is_built
        with st.expander(f"{format_count(len(others), noun)} left out", expanded=is_unfolded):
            st.markdown(_reason_bullets(others))


def _ask_about_doubtful_leaks(stored: StoredDataset, table: Table, columns: list[Column]) -> None:
    verb = "Were" if len(columns) > 1 else "Was"
    pronoun = "them" if len(columns) > 1 else "it"
    names = quote_names(column.label for column in columns)
    question = escape_markdown(f"{verb} {names} known before the outcome?")
    with st.container(border=True, key="doubt"):
        st.markdown(
            f"**{question}** :gray[Until you say so, models do without {pronoun}.]\n"
            f"{_reason_bullets(columns)}"
        )
        with st.container(horizontal=True):
            leave_out = _edit_callback(stored, partial(_confirm_leaks, columns))
            st.button(f"No, leave {pronoun} out", on_click=leave_out)
            use = _edit_callback(stored, partial(_put_back, table, columns))
            st.button(f"Yes, use {pronoun}", on_click=use)


def _show_sure_leaks(stored: StoredDataset, table: Table, columns: list[Column]) -> None:
    with st.container(border=True, gap="xsmall", key="leaks"):
        count = format_count(len(columns), "column")
        st.markdown(f"**{count} left out for giving the outcome away**")
        for position, column in enumerate(columns[:_MAX_LEAKS_LISTED]):
            text_place, button_place = st.columns([9, 1], vertical_alignment="center")
            evidence = upper_first(column.leak_evidence or column.reason)
            text_place.markdown(_labelled_sentence(column, evidence))
            button_place.button(
                "Put back",
                key=f"back-{position}",
                on_click=_edit_callback(stored, partial(_put_back, table, [column])),
                type="tertiary",
                icon=":material/undo:",
            )
        if len(columns) > _MAX_LEAKS_LISTED:
            st.caption("The others are in the table of columns.")


def _edit_callback(stored: StoredDataset, change: Callable[[Schema], Schema]) -> Callable[[], None]:
    """Return the callback for a button that changes the dataset's schema."""
    return safe_callback(partial(edit_roles, stored.id, change))


def _put_back(table: Table, columns: list[Column], schema: Schema) -> Schema:
    for column in columns:
        schema = put_column_back(table, schema, column.name)
    return schema


def _confirm_leaks(columns: list[Column], schema: Schema) -> Schema:
    """Mark doubtful leaks as sure ones, except any that another browser tab has changed."""
    for column in columns:
        if schema.column(column.name) == column:
            reason = f"You say that it came later. {column.reason}"
            schema = schema.with_column(column.replace(leak="sure", reason=reason))
    return schema


def _reason_bullets(columns: list[Column]) -> str:
    return "\n".join(f"- {_labelled_sentence(column, column.reason)}" for column in columns)


def _labelled_sentence(column: Column, sentence: str) -> str:
    return f"**{escape_markdown(column.label)}**. {escape_markdown(sentence)}."
