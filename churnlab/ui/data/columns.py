"""The lower half of the Data page: one column's charts, all roles, empty cells and first rows."""

import pandas as pd
import streamlit as st

from churnlab.charts.data.overview import plot_distribution, plot_empty_cells
from churnlab.data.breakdown import value_distribution
from churnlab.data.dataset import Dataset
from churnlab.data.inference.role_changes import change_role
from churnlab.data.schema import Column, Role, Schema
from churnlab.text import format_count
from churnlab.ui import cache
from churnlab.ui.data.role_editing import edit_roles
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.column_rates import pick_column, show_outcome_rates
from churnlab.ui.widgets.errors import safe_callback, show_refusal
from churnlab.workspace.records.datasets import StoredDataset

_ROLE_LABELS = {
    Role.NUMBER: "Number",
    Role.CATEGORY: "Category",
    Role.ID: "ID",
    Role.DATE: "Date",
    Role.EXCLUDED: "Left out",
}
_ROLES_BY_LABEL = {label: role for role, label in _ROLE_LABELS.items()}
_EDIT_COUNT_KEY = "role_edits"
_EDITOR_NAME = "roles"
_PREVIEW_ROWS = 100
# The sizes of the table of roles, in pixels.
_HEADER_HEIGHT = 38
_ROW_HEIGHT = 35
_MAX_EDITOR_HEIGHT = 458
_REASON_WIDTH = 520


def show_one_column(stored: StoredDataset, dataset: Dataset) -> None:
    """Let the analyst pick a feature, and chart its values and the outcome rate by them."""
    schema = dataset.schema
    if schema.outcome:
        default_name = cache.most_predictive_column(stored.id, schema)
    else:
        default_name = schema.features[0].name
    picker_place, _ = st.columns(2)
    with picker_place:
        name = pick_column("Look at one column", schema.features, default_name)
    values = dataset.features[name].iloc[dataset.current_rows]
    noun = "customers, as they are now" if len(values) < dataset.row_count else "rows"
    caption = f"{stored.name} · all {len(values):,} {noun}"
    left, right = st.columns(2)
    with left:
        distribution = value_distribution(values)
        show_chart(plot_distribution(distribution, values, schema.column(name), caption))
    if schema.outcome:
        with right:
            show_outcome_rates(dataset, name, stored, stored.assumptions.true_rate)


def roles_editor(stored: StoredDataset, dataset: Dataset) -> None:
    """Show each column's role and the reason for it, in a table whose roles can be changed."""
    columns = [column for column in stored.roles.shown_columns if column.role is not Role.TARGET]
    # Columns that are not features sort first (False < True), as the analyst must check those.
    columns.sort(key=lambda column: column.role in (Role.NUMBER, Role.CATEGORY))
    # The editor remembers edits by row number, and an edit reorders the rows. So each edit gives
    # the editor a new key, with which it starts afresh.
    key = f"roles-{stored.id}-{st.session_state.setdefault(_EDIT_COUNT_KEY, 0)}"

    def apply_edits(schema: Schema) -> Schema:
        for row, edit in st.session_state[key]["edited_rows"].items():
            role = _ROLES_BY_LABEL[edit["Role"]]
            schema = change_role(dataset.table, schema, columns[int(row)].name, role)
        return schema

    def save() -> None:
        st.session_state[_EDIT_COUNT_KEY] += 1
        edit_roles(stored.id, apply_edits)

    rows = [(column.label, _ROLE_LABELS[column.role], _reason(column)) for column in columns]
    role_selector = st.column_config.SelectboxColumn(
        options=list(_ROLE_LABELS.values()), required=True, width=100
    )
    show_refusal(_EDITOR_NAME)
    st.data_editor(
        pd.DataFrame(rows, columns=["Column", "Role", "Why"]),
        column_config={
            "Role": role_selector,
            "Why": st.column_config.TextColumn(width=_REASON_WIDTH),
        },
        disabled=["Column", "Why"],
        hide_index=True,
        height=min(_MAX_EDITOR_HEIGHT, _HEADER_HEIGHT + _ROW_HEIGHT * len(columns)),
        key=key,
        on_change=safe_callback(save, _EDITOR_NAME),
        alt="Each column's role, and the reason for it",
    )


def _reason(column: Column) -> str:
    """Return the reason for a column's role, which describes its values as they are written."""
    if column.missing_numbers or column.value_names != column.codes:
        return f"{column.reason}; some values are read differently, as listed above"
    return column.reason


def show_empty_cells(stored: StoredDataset, dataset: Dataset) -> None:
    """Chart the share of empty cells in each feature that has any."""
    shares = cache.missing_shares(stored.id, stored.roles)
    if shares.empty:
        st.markdown("No column in use has an empty cell.")
        return
    row_count = len(dataset.current_rows)
    shares_by_label = shares.rename({column.name: column.label for column in stored.roles.columns})
    caption = f"{stored.name} · {format_count(row_count, 'row')}"
    show_chart(plot_empty_cells(shares_by_label, row_count, caption))
    st.caption(
        "No row is dropped for that. Models get a typical value, and are told that the cell was "
        "empty."
    )


def show_first_rows(dataset: Dataset) -> None:
    """Show the start of the table, without the columns that are only churnlab's bookkeeping."""
    names = [column.name for column in dataset.schema.shown_columns]
    first_rows = dataset.schema.make_readable(dataset.table.cells.head(_PREVIEW_ROWS)[names])
    st.dataframe(first_rows, hide_index=True, height=250, alt="The first rows of the file")
