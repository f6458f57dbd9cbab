"""The Data page's controls: choosing the outcome, changing roles, and putting back what was left out."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from churnlab.data.dataset import Dataset
from churnlab.data.inference.infer_schema import change_outcome, change_role, put_column_back
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.outcome_values import (
    MAX_OUTCOME_VALUES,
    could_be_outcome,
    define_outcome,
    outcome_values,
    suggest_positive,
)
from churnlab.data.schema import Column, OutcomeKind, Role
from churnlab.data.sources import data_source
from churnlab.data.table import Table
from churnlab.text import format_count, quote_names, unique_labels, upper_first
from churnlab.ui import parts
from churnlab.ui.cache import workspace
from churnlab.workflows.datasets.storing import set_roles
from churnlab.workspace.records.datasets import StoredDataset

_ROLES = {
    Role.NUMBER: "Number",
    Role.CATEGORY: "Category",
    Role.ID: "ID",
    Role.DATE: "Date",
    Role.EXCLUDED: "Left out",
}
_MOST_LEAKS = 10
_KINDS = {"loss": "A loss, such as leaving", "gain": "A gain, such as buying"}


@st.cache_data(show_spinner=False, max_entries=20)
def _outcome_choices(dataset_id: str, _table: Table) -> tuple[list[str], str | None]:
    return [
        name for name, cells in _table.cells.items() if could_be_outcome(cells)
    ], suggest_target(_table)


def _latest(stored: StoredDataset) -> StoredDataset:
    """Another tab may have changed the dataset since this page was drawn."""
    return workspace().dataset(stored.id)


def outcome_form(stored: StoredDataset, table: Table) -> None:
    """A choice is saved as soon as it is complete. Until then the open question is the widget's own state."""
    outcome, pending = stored.roles.outcome, f"pending-outcome-{stored.id}"
    names, suggested = _outcome_choices(stored.id, table)

    def choose(
        column: str,
        positive: str | None = None,
        kind: OutcomeKind | None = None,
        also: Sequence[str] | None = None,
    ) -> None:
        values = outcome_values(table.cells[column])
        st.session_state.pop(pending, None)
        if (
            positive is None
            and 0 < len(values) <= MAX_OUTCOME_VALUES
            and suggest_positive(column, values) is None
        ):
            st.session_state[pending] = column
        else:
            chosen, latest = define_outcome(table, column, positive, kind, also), _latest(stored)
            set_roles(workspace(), latest, change_outcome(table, latest.roles, chosen))

    column = st.session_state.get(
        pending, outcome.column if outcome else suggested if suggested in names else None
    )
    current = outcome if outcome and outcome.column == column else None
    labels = unique_labels({column.name: column.label for column in stored.roles.columns})
    first, second, third = st.columns(3)
    first.selectbox(
        "Outcome column",
        names,
        None,
        labels.__getitem__,
        **parts.autosave("outcome-column", column, choose),
    )
    if column is None:
        return
    offered = outcome_values(table.cells[column])
    setting = parts.autosave("outcome-value", current and current.positive, partial(choose, column))
    second.selectbox("Value that marks the outcome", offered, None, **setting)
    if current is not None:
        setting = parts.autosave(
            "outcome-kind",
            current.kind,
            partial(choose, current.column, current.positive, also=current.also),
        )
        third.selectbox(
            "For the business, that is", _KINDS, format_func=_KINDS.__getitem__, **setting
        )
        if len(others := [value for value in offered if value != current.positive]) > 1:
            setting = parts.autosave(
                "outcome-also",
                list(current.also),
                partial(choose, current.column, current.positive, current.kind),
            )
            second.multiselect("Other values that mark it", others, placeholder="None", **setting)


def left_out(stored: StoredDataset, table: Table) -> None:
    """Leaks with their evidence, one question about the doubtful ones, and then the rest."""
    excluded = [column for column in stored.roles.with_role(Role.EXCLUDED) if not column.internal]
    sure, doubtful, others = (
        [c for c in excluded if c.leak == leak] for leak in ("sure", "doubtful", None)
    )

    def decide(columns: list[Column], use: bool) -> None:
        latest = _latest(stored)
        schema = latest.roles
        for column in columns:
            if use:
                schema = put_column_back(table, schema, column.name)
            elif schema.column(column.name) == column:
                schema = schema.with_column(
                    column.replace(
                        leak="sure", reason=f"You say that it came later. {column.reason}"
                    )
                )
        set_roles(workspace(), latest, schema)

    if doubtful:
        with st.container(border=True, key="doubt"):
            were, them = ("Were", "them") if len(doubtful) > 1 else ("Was", "it")
            question = f"{were} {quote_names(column.label for column in doubtful)} known before the outcome?"
            st.markdown(
                f"**{parts.escape_markdown(question)}** :gray[Until you say so, models do without {them}.]\n{_reasons(doubtful)}"
            )
            with st.container(horizontal=True):
                st.button(
                    f"No, leave {them} out",
                    on_click=parts.safe_callback(partial(decide, doubtful, False)),
                )
                st.button(
                    f"Yes, use {them}",
                    on_click=parts.safe_callback(partial(decide, doubtful, True)),
                )
    if sure:
        with st.container(border=True, gap="xsmall", key="leaks"):
            st.markdown(
                f"**{format_count(len(sure), 'column')} left out for giving the outcome away**"
            )
            for position, column in enumerate(sure[:_MOST_LEAKS]):
                text, button = st.columns([9, 1], vertical_alignment="center")
                evidence = upper_first(column.reason.removeprefix("Gives the outcome away: "))
                text.markdown(
                    f"**{parts.escape_markdown(column.label)}**. {parts.escape_markdown(evidence)}."
                )
                back = parts.safe_callback(partial(decide, [column], True))
                button.button(
                    "Put back",
                    f"back-{position}",
                    on_click=back,
                    type="tertiary",
                    icon=":material/undo:",
                )
            if len(sure) > _MOST_LEAKS:
                st.caption("The others are in the table of columns.")
    if others:
        title = format_count(len(others), "other column" if sure or doubtful else "column")
        with st.expander(
            f"{title} left out",
            expanded=len(others) <= 3 and not data_source(stored.roles).is_built,
        ):
            st.markdown(_reasons(others))


def _reasons(columns: list[Column]) -> str:
    return "\n".join(
        f"- **{parts.escape_markdown(column.label)}**. {parts.escape_markdown(column.reason)}."
        for column in columns
    )


def roles_editor(stored: StoredDataset, dataset: Dataset) -> None:
    # What is not used comes first, as that is what the analyst must check.
    columns = [column for column in stored.roles.shown_columns if column.role is not Role.TARGET]
    columns.sort(key=lambda column: column.role in (Role.NUMBER, Role.CATEGORY))
    key = f"roles-{stored.id}-{st.session_state.setdefault('role_edits', 0)}"

    def save() -> None:
        st.session_state["role_edits"] += 1
        latest = _latest(stored)
        schema, roles = latest.roles, {label: role for role, label in _ROLES.items()}
        for row, change in st.session_state[key]["edited_rows"].items():
            schema = change_role(
                dataset.table, schema, columns[int(row)].name, roles[change["Role"]]
            )
        set_roles(workspace(), latest, schema)

    st.data_editor(
        pd.DataFrame(
            [(c.label, _ROLES[c.role], c.reason) for c in columns],
            columns=["Column", "Role", "Why"],
        ),
        column_config={
            "Role": st.column_config.SelectboxColumn(
                options=list(_ROLES.values()), required=True, width=100
            )
        },
        disabled=["Column", "Why"],
        hide_index=True,
        height=min(448, 38 + 35 * len(columns)),
        key=key,
        on_change=parts.safe_callback(save),
        alt="Each column's role, and the reason for it",
    )


def preview(dataset: Dataset) -> None:
    head = dataset.schema.make_readable(
        dataset.table.cells.head(100)[[column.name for column in dataset.schema.shown_columns]]
    )
    st.dataframe(head, hide_index=True, height=250, alt="The first rows of the file")
