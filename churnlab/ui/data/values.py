"""The Data page's controls that merge single values, or mark them as missing or as right."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from churnlab.data.cleaning import choices
from churnlab.data.cleaning.defaults import holds_plain_numbers, rows_by_value
from churnlab.data.cleaning.notes import describe_note, format_exact_numbers
from churnlab.data.cleaning.review import ValueIssue, ValueNote, review_values
from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import value_key
from churnlab.data.schema import Column, Role
from churnlab.errors import InputError
from churnlab.text import format_count
from churnlab.ui import cache
from churnlab.ui.data.role_editing import edit_column
from churnlab.ui.widgets.controls import action_button, column_labels
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.records.datasets import StoredDataset

_ColumnChange = Callable[[Column], Column]

# Further notes are folded away, as a file may have the same placeholder in dozens of columns.
_MAX_UNFOLDED_NOTES = 5
_MAX_OFFERED_VALUES = 500
# No category is empty, so this option cannot be mistaken for one.
_MISSING = ""


def show(stored: StoredDataset, dataset: Dataset) -> None:
    """Show the values that are in question or not read as written, and the form for any others."""
    notes = review_values(dataset)
    with st.container(border=bool(notes), gap="xsmall", key="values"):
        if notes:
            st.markdown("**Values to check**")
        unfolded = _unfolded(notes)
        for note in unfolded:
            _show_note(stored, note)
        if folded := [note for note in notes if note not in unfolded]:
            with st.expander(f"{len(folded):,} more", type="compact", key="more-values"):
                for note in folded:
                    _show_note(stored, note)
        if _runs_read_other_values(stored):
            st.caption(
                "Amounts follow your choices at once. Segments and models follow them once you "
                "press Analyse again."
            )
        with st.expander(
            "Merge values, or mark them as missing",
            type="compact" if notes else "default",
            key="value-form",
        ):
            _show_form(stored, dataset, notes)


def _unfolded(notes: list[ValueNote]) -> list[ValueNote]:
    """Return the first of churnlab's own notes, and all that the analyst has chosen."""
    found = [note for note in notes if not note.is_chosen]
    return found[:_MAX_UNFOLDED_NOTES] + [note for note in notes if note.is_chosen]


def _show_note(stored: StoredDataset, note: ValueNote) -> None:
    is_question = note.issue is ValueIssue.LIKELY_MERGE
    widths = [2, 1] if is_question else [5, 1]
    text_place, button_place = st.columns(widths, vertical_alignment="center")
    text_place.markdown(escape_markdown(describe_note(note)))
    refusal_place = st.container()
    with button_place.container(horizontal=True, horizontal_alignment="right"):
        for label, change in _answers(note).items():
            action_button(
                label,
                partial(edit_column, stored.id, note.column.name, change),
                key=f"values-{stored.id}-{note.issue.name}-{label}-{note.column.name}",
                refusal_place=refusal_place,
                type="secondary" if is_question else "tertiary",
                icon=None if is_question else ":material/undo:",
            )


def _answers(note: ValueNote) -> dict[str, _ColumnChange]:
    """Return what the analyst can say about a note, by the label of its button."""
    keep_apart = partial(choices.keep_values_apart, values=note.meanings)
    if note.issue is ValueIssue.LIKELY_MERGE:
        merge = partial(choices.merge_each, meanings=note.meanings)
        return {"Yes, merge": merge, "No, keep apart": keep_apart}
    if note.issue is ValueIssue.SURE_MERGE:
        return {"Keep as written": keep_apart}
    if note.issue is ValueIssue.SET_ASIDE:
        label = "It is right" if len(note.numbers) == 1 else "They are right"
        return {label: partial(choices.confirm_numbers, numbers=note.numbers)}
    if note.issue is ValueIssue.CHOSEN_MERGE:
        return {"Undo": choices.forget_merges}
    return {"Undo": partial(choices.forget_numbers, numbers=note.numbers)}


def _runs_read_other_values(stored: StoredDataset) -> bool:
    """Return whether the dataset's latest run was made with other choices about its values."""
    runs = cache.workspace().runs(stored.id)
    if not runs:
        return False
    return choices.value_choices_of(runs[-1].request.roles) != choices.value_choices_of(
        stored.roles
    )


def _show_form(stored: StoredDataset, dataset: Dataset, notes: list[ValueNote]) -> None:
    """Let the analyst pick a column, those with notes first, and say what its values mean."""
    noted_names = {note.column.name for note in notes}
    columns = [
        column
        for column in dataset.schema.features
        if not column.internal and (column.role is Role.CATEGORY or holds_plain_numbers(column))
    ]
    columns.sort(key=lambda column: column.name not in noted_names)
    labels = column_labels(columns)
    row = st.container(horizontal=True, vertical_alignment="bottom")
    name = row.selectbox(
        "In the column",
        labels,
        format_func=labels.__getitem__,
        key=f"values-of-{stored.id}",
        width=240,
    )
    if name is None:
        return
    column = dataset.schema.column(name)
    key = f"values-{stored.id}-{name}"
    if column.role is Role.CATEGORY:
        save = _merge_inputs(stored, dataset, column, key, row)
    else:
        save = _missing_number_input(stored, dataset, column, key, row)
    refusal_place = st.container()
    with row:
        action_button("Apply", save, key=f"apply-{key}", refusal_place=refusal_place)


def _merge_inputs(
    stored: StoredDataset, dataset: Dataset, column: Column, key: str, row: Container
) -> Callable[[], None]:
    """Show the inputs for merging categories, and return what stores their values."""
    counts = rows_by_value(dataset.column_values(column).iloc[dataset.current_rows])
    values = list(counts)[:_MAX_OFFERED_VALUES]
    values_key = f"picked-{key}"
    meant_key = f"meant-{key}"
    row.multiselect(
        "These values",
        values,
        format_func=lambda value: f"{value} ({format_count(counts.get(value, 0), 'row')})",
        accept_new_options=True,
        placeholder="Choose, or type one from a later file",
        key=values_key,
    )
    row.selectbox(
        "Are read as",
        [_MISSING, *values],
        index=None,
        format_func=lambda value: value or "Missing (an empty cell)",
        accept_new_options=True,
        placeholder="Choose, or type a name",
        key=meant_key,
        width=240,
    )

    def save() -> None:
        picked = [value for value in st.session_state[values_key] if value_key(value)]
        meant = st.session_state[meant_key]
        if not picked or meant is None:
            raise InputError("Choose at least one value, and what it is to be read as.")
        merge = partial(choices.merge_values, values=picked, meant=meant.strip())
        edit_column(stored.id, column.name, merge)
        st.session_state[values_key] = []
        st.session_state[meant_key] = None

    return save


def _missing_number_input(
    stored: StoredDataset, dataset: Dataset, column: Column, key: str, row: Container
) -> Callable[[], None]:
    """Show the input for a number that means "not known", and return what stores it."""
    numbers = dataset.column_values(column).dropna()
    hint = None
    if len(numbers):
        low = format_exact_numbers([numbers.min()])
        high = format_exact_numbers([numbers.max()])
        hint = f"The numbers run from {low} to {high}"
    number_key = f"number-{key}"
    row.number_input(
        "This number is read as missing", value=None, format="%g", placeholder=hint, key=number_key
    )

    def save() -> None:
        number = st.session_state[number_key]
        if number is None:
            raise InputError("Type the number that stands for a missing value, such as -999.")
        edit_column(stored.id, column.name, partial(choices.mark_numbers_missing, numbers=[number]))
        st.session_state[number_key] = None

    return save
