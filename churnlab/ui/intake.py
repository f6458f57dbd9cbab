"""The Data page's controls: adding a file, choosing the outcome and changing roles."""

from functools import partial

import pandas as pd
import streamlit as st

from churnlab.data.dataset import Dataset
from churnlab.data.outcome import MOST_VALUES, define_outcome, outcome_values, suggest_positive, suggest_target
from churnlab.data.reading import Table
from churnlab.data.sample import SAMPLE_NAME, sample_csv
from churnlab.data.schema import OutcomeKind, Role
from churnlab.data.understanding import change_outcome, change_role
from churnlab.text import distinct_names
from churnlab.ui import parts, shell
from churnlab.ui.stored import workspace
from churnlab.workflows.datasets import add_file, set_roles
from churnlab.workspace.records import StoredDataset

_ROLES = {Role.NUMBER: "Number", Role.CATEGORY: "Category", Role.ID: "ID", Role.DATE: "Date", Role.EXCLUDED: "Left out"}
_KINDS = {"loss": "A loss, such as leaving", "gain": "A gain, such as buying"}


def _add(content: bytes, name: str) -> None:
    with st.spinner("Reading the file"):
        shell.select_dataset(add_file(workspace(), content, name).id)


def uploader(label: str) -> None:
    # A new key empties the widget once its file is stored.
    key = f"upload-{st.session_state.setdefault('uploads', 0)}"
    if file := st.file_uploader(label, key=key):
        st.session_state["uploads"] += 1
        parts.action(partial(_add, file.getvalue(), file.name))()
        st.rerun()


def sample_button() -> None:
    add = parts.action(lambda: shell.select_dataset(add_file(workspace(), sample_csv(), SAMPLE_NAME).id))
    st.button("Try the simulated sample", icon=":material/science:", on_click=add)


@st.cache_data(show_spinner=False, max_entries=20)
def _outcome_choices(dataset_id: str, _table: Table) -> tuple[list[str], str | None]:
    # Twice the limit leaves room for spellings of one value, and for words that mean "not known".
    few = [name for name, cells in _table.cells.items() if 1 < cells.nunique() <= 2 * MOST_VALUES]
    return few, suggest_target(_table)


def outcome_form(stored: StoredDataset, table: Table) -> None:
    """A choice is saved as soon as it is complete. Until then the open question is the widget's own state."""
    outcome, pending = stored.roles.outcome, f"pending-outcome-{stored.id}"
    names, suggested = _outcome_choices(stored.id, table)

    def choose(column: str, positive: str | None = None, kind: OutcomeKind | None = None) -> None:
        values = outcome_values(table.cells[column])
        st.session_state.pop(pending, None)
        if positive is None and 1 < len(values) <= MOST_VALUES and suggest_positive(column, values) is None:
            st.session_state[pending] = column
        else:
            chosen = define_outcome(table, column, positive, kind)
            set_roles(workspace(), stored, change_outcome(table, stored.roles, chosen))

    column = st.session_state.get(pending, outcome.column if outcome else suggested if suggested in names else None)
    current = outcome if outcome and outcome.column == column else None
    labels = distinct_names({name: stored.roles.column(name).label for name in names})
    first, second, third = st.columns(3)
    first.selectbox("Outcome column", names, None, labels.__getitem__, **parts.saved("outcome-column", column, choose))
    if column is not None:
        setting = parts.saved("outcome-value", current and current.positive, partial(choose, column))
        second.selectbox("Value that marks the outcome", outcome_values(table.cells[column]), None, **setting)
    if current is not None:
        setting = parts.saved("outcome-kind", current.kind, partial(choose, current.column, current.positive))
        third.selectbox("For the business, that is", _KINDS, format_func=_KINDS.__getitem__, **setting)


def roles_editor(stored: StoredDataset, dataset: Dataset) -> None:
    # What is not used comes first, as that is what the analyst must check.
    columns = [column for column in stored.roles.columns if column.role is not Role.TARGET]
    columns.sort(key=lambda column: column in stored.roles.features)
    key = f"roles-{stored.id}-{st.session_state.setdefault('role_edits', 0)}"

    def save() -> None:
        st.session_state["role_edits"] += 1
        schema, roles = stored.roles, {label: role for role, label in _ROLES.items()}
        for row, change in st.session_state[key]["edited_rows"].items():
            schema = change_role(dataset.table, schema, columns[int(row)].name, roles[change["Role"]])
        set_roles(workspace(), stored, schema)

    st.data_editor(
        pd.DataFrame([(c.label, _ROLES[c.role], c.reason) for c in columns], columns=["Column", "Role", "Why"]),
        column_config={
            "Role": st.column_config.SelectboxColumn(options=list(_ROLES.values()), required=True, width=100)
        },
        disabled=["Column", "Why"],
        hide_index=True,
        height=min(448, 38 + 35 * len(columns)),
        key=key,
        on_change=parts.action(save),
        alt="Each column's role, and the reason for it",
    )


def preview(dataset: Dataset) -> None:
    head = dataset.schema.readable(dataset.table.cells.head(100))
    st.dataframe(head, hide_index=True, height=250, alt="The first rows of the file")
