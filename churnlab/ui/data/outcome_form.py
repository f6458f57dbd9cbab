"""The Data page's controls for the outcome: its column, its positive values, and its kind.

Without an outcome, the likeliest ones come first, each as a button.

A choice is stored as soon as it is complete. If a column is picked whose positive value cannot be
guessed, that column is pending, and is kept in the session until the value is picked too.
"""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from churnlab.data.files.cells import is_missing
from churnlab.data.inference.infer_schema import change_outcome
from churnlab.data.inference.outcome_candidates import outcome_candidates
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.outcome_values import (
    MAX_OUTCOME_VALUES,
    could_be_outcome,
    define_outcome,
    is_marked_by_filling,
    outcome_values,
    question_about_outcome,
)
from churnlab.data.outcome import ANY_DATE, ANY_VALUE, KIND_LABELS, OutcomeKind
from churnlab.data.table import Table
from churnlab.ui.data.role_editing import edit_roles
from churnlab.ui.widgets.controls import action_button, autosave, column_labels
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.records.datasets import StoredDataset


def show(stored: StoredDataset, table: Table) -> None:
    """Show the controls. Each appears once the choices before it have been made."""
    candidates, suggested = _candidate_columns(stored.id, table)
    outcome = stored.roles.outcome
    if outcome:
        column: str | None = outcome.column
        # A command may have chosen a column that would not be offered here.
        candidates = list(dict.fromkeys([*candidates, outcome.column]))
    else:
        column = suggested if suggested in candidates else None
    column = st.session_state.get(_pending_key(stored.id), column)
    if outcome and outcome.column != column:
        # The stored outcome says nothing about the pending column.
        outcome = None

    choose = partial(_choose_outcome, stored.id, table)
    labels = column_labels(stored.roles.columns)
    column_place, value_place, kind_place = st.columns(3)
    column_place.selectbox(
        "Outcome column",
        candidates,
        index=None,
        format_func=labels.__getitem__,
        **autosave("outcome-column", column, choose),
    )
    if column is None:
        return

    values = _possible_positives(table.cells[column])
    value_place.selectbox(
        "Value that marks the outcome",
        values,
        index=None,
        **autosave("outcome-value", outcome.positive if outcome else None, partial(choose, column)),
    )
    if outcome is None:
        return

    choose_kind = partial(choose, column, outcome.positive, also=outcome.also)
    kind_place.selectbox(
        "For the business, that is",
        KIND_LABELS,
        index=None,
        format_func=KIND_LABELS.__getitem__,
        **autosave("outcome-kind", outcome.stated_kind, choose_kind),
    )
    other_values = [value for value in values if value not in (outcome.positive, ANY_VALUE)]
    if len(other_values) > 1 and outcome.positive != ANY_VALUE:
        choose_other_values = partial(choose, column, outcome.positive, outcome.stated_kind)
        value_place.multiselect(
            "Other values that mark it",
            other_values,
            placeholder="None",
            **autosave("outcome-also", list(outcome.also), choose_other_values),
        )


def show_likely_answers(dataset_id: str, table: Table) -> None:
    """Show a button for each of the likeliest outcomes, with the first one highlighted."""
    with st.container(horizontal=True, key="likely-outcomes"):
        for position, candidate in enumerate(outcome_candidates(table)):
            action_button(
                escape_markdown(candidate.description),
                partial(_choose_outcome, dataset_id, table, candidate.column, candidate.positive),
                key=f"likely-outcome-{dataset_id}-{position}",
                type="primary" if position == 0 else "secondary",
            )


def _possible_positives(cells: pd.Series) -> list[str]:
    """Return a column's values and, if it has gaps, the choice that any value is the outcome."""
    values = outcome_values(cells)
    if len(values) > MAX_OUTCOME_VALUES:
        return [ANY_VALUE]
    if values != [ANY_DATE] and (is_missing(cells).any() or is_marked_by_filling(cells)):
        return [*values, ANY_VALUE]
    return values


@st.cache_data(show_spinner=False, max_entries=20)
def _candidate_columns(dataset_id: str, _table: Table) -> tuple[list[str], str | None]:
    """Return the names of the columns that could be the outcome, and the likeliest one, if any.

    The underscore keeps Streamlit from hashing the table, so `dataset_id` is the cache key.
    """
    candidates = [name for name, cells in _table.cells.items() if could_be_outcome(cells)]
    return candidates, suggest_target(_table)


def _pending_key(dataset_id: str) -> str:
    return f"pending-outcome-{dataset_id}"


def _choose_outcome(
    dataset_id: str,
    table: Table,
    column: str,
    positive: str | None = None,
    kind: OutcomeKind | None = None,
    also: Sequence[str] | None = None,
) -> None:
    """Store the outcome, or make the column pending if its positive value has to be asked for."""
    values = outcome_values(table.cells[column])
    st.session_state.pop(_pending_key(dataset_id), None)
    must_ask_for_value = (
        positive is None
        and 0 < len(values) <= MAX_OUTCOME_VALUES
        and question_about_outcome(column, table.cells[column]) is not None
    )
    if must_ask_for_value:
        st.session_state[_pending_key(dataset_id)] = column
        return
    outcome = define_outcome(table, column, positive, kind, also)
    edit_roles(dataset_id, lambda schema: change_outcome(table, schema, outcome))
