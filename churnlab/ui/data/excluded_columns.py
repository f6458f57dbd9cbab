"""The columns that leak the outcome or may do so, and the others that were left out."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from churnlab.data.inference.leaks import suspected_columns
from churnlab.data.inference.role_changes import change_role, put_column_back
from churnlab.data.schema import Column, Role, Schema
from churnlab.data.sources.registry import data_source
from churnlab.data.table import Table
from churnlab.text import format_count, quote_names, upper_first
from churnlab.ui.data.role_editing import edit_roles
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.records.datasets import StoredDataset

_MAX_LEAKS_LISTED = 10
# A longer list of columns that are left out for other reasons starts folded.
_MAX_OTHERS_UNFOLDED = 3


def show(stored: StoredDataset, table: Table) -> None:
    """Ask about possible leaks, list sure leaks with their evidence, and then list the rest."""
    excluded = [column for column in stored.roles.with_role(Role.EXCLUDED) if not column.internal]
    doubtful_leaks = [column for column in excluded if column.leak == "doubtful"]
    sure_leaks = [column for column in excluded if column.leak == "sure"]
    others = [column for column in excluded if column.leak is None]
    if suspects := list(suspected_columns(stored.roles)):
        _ask_about_suspects(stored, table, suspects)
    if doubtful_leaks:
        _ask_about_doubtful_leaks(stored, table, doubtful_leaks)
    if sure_leaks:
        _show_sure_leaks(stored, table, sure_leaks)
    if others:
        noun = "other column" if sure_leaks or doubtful_leaks else "column"
        is_unfolded = len(others) <= _MAX_OTHERS_UNFOLDED and not data_source(stored.roles).is_built
        with st.expander(f"{format_count(len(others), noun)} left out", expanded=is_unfolded):
            st.markdown(_reason_bullets(others))


def _ask_about_suspects(stored: StoredDataset, table: Table, columns: list[Column]) -> None:
    """Ask about the columns that stay in use although they say much about the outcome."""
    pronoun = "them" if len(columns) > 1 else "it"
    bullets = "\n".join(f"- {_evidence_sentence(column)}" for column in columns)
    with st.container(border=True, key="suspects"):
        st.markdown(
            f"**{_question(columns)}** :gray[Unless you say no, models use {pronoun}.]\n{bullets}"
        )
        with st.container(horizontal=True):
            keep = partial(_keep_roles, table, columns)
            _edit_button(f"Yes, keep {pronoun}", stored, keep, key="keep-suspects")
            leave_out = partial(_leave_out, table, columns)
            _edit_button(f"No, leave {pronoun} out", stored, leave_out, key="drop-suspects")


def _ask_about_doubtful_leaks(stored: StoredDataset, table: Table, columns: list[Column]) -> None:
    pronoun = "them" if len(columns) > 1 else "it"
    with st.container(border=True, key="doubt"):
        st.markdown(
            f"**{_question(columns)}** :gray[Until you say so, models do without {pronoun}.]\n"
            f"{_reason_bullets(columns)}"
        )
        with st.container(horizontal=True):
            leave_out = partial(_confirm_leaks, columns)
            _edit_button(f"No, leave {pronoun} out", stored, leave_out, key="confirm-leaks")
            use = partial(_put_back, table, columns)
            _edit_button(f"Yes, use {pronoun}", stored, use, key="use-doubtful")


def _question(columns: list[Column]) -> str:
    verb = "Were" if len(columns) > 1 else "Was"
    names = quote_names(column.label for column in columns)
    return escape_markdown(f"{verb} {names} known before the outcome?")


def _show_sure_leaks(stored: StoredDataset, table: Table, columns: list[Column]) -> None:
    with st.container(border=True, gap="xsmall", key="leaks"):
        count = format_count(len(columns), "column")
        st.markdown(f"**{count} left out for giving the outcome away**")
        for column in columns[:_MAX_LEAKS_LISTED]:
            text_place, button_place = st.columns([9, 1], vertical_alignment="center")
            text_place.markdown(_evidence_sentence(column))
            with button_place:
                _edit_button(
                    "Put back",
                    stored,
                    partial(_put_back, table, [column]),
                    key=f"back-{column.name}",
                    refusal_place=text_place,
                    type="tertiary",
                    icon=":material/undo:",
                )
        if len(columns) > _MAX_LEAKS_LISTED:
            st.caption("The others are in the table of columns.")


def _edit_button(
    label: str, stored: StoredDataset, change: Callable[[Schema], Schema], **options: Any
) -> None:
    """Show a button that changes the dataset's schema. `options` go to `action_button`."""
    action_button(label, partial(edit_roles, stored.id, change), **options)


def _keep_roles(table: Table, columns: list[Column], schema: Schema) -> Schema:
    """Make the columns' roles the analyst's own choice, which ends the suspicion."""
    for column in columns:
        schema = change_role(table, schema, column.name, column.role)
    return schema


def _leave_out(table: Table, columns: list[Column], schema: Schema) -> Schema:
    for column in columns:
        schema = change_role(table, schema, column.name, Role.EXCLUDED)
    return schema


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


def _evidence_sentence(column: Column) -> str:
    return _labelled_sentence(column, upper_first(column.leak_evidence or column.reason))


def _labelled_sentence(column: Column, sentence: str) -> str:
    return f"**{escape_markdown(column.label)}**. {escape_markdown(sentence)}."
