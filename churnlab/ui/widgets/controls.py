"""Controls whose value is kept elsewhere, and the popover that renames or deletes a stored item."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import streamlit as st

from churnlab.data.schema import Column
from churnlab.text import unique_labels
from churnlab.ui import cache
from churnlab.ui.widgets.errors import safe_callback
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.records.runs import Run

MAX_NAME_LENGTH = 60


def autosave(key: str, value: Any, save: Callable[[Any], object]) -> dict[str, Any]:
    """Return the arguments that make a widget show a stored value, and save a change at once.

    Use it as `st.number_input("Budget", **autosave("budget", stored_budget, save_budget))`.
    Streamlit forgets a widget's value on a change of page, so the stored value is put back into
    the widget on every run. The widget's own default is therefore never shown.

    Parameters
    ----------
    key : str
        The widget's key.
    value : object
        The value that the widget shows.
    save : callable
        Called with the new value when the analyst changes it, before the page is drawn again.

    Returns
    -------
    dict
        The widget's `key` and `on_change` arguments.
    """
    st.session_state[key] = value
    return {"key": key, "on_change": safe_callback(lambda: save(st.session_state[key]))}


def select_by_label(
    label: str,
    options: Mapping[Any, str],
    selected: str | None,
    place: Container = st,
    **widget_options: Any,
) -> Any:
    """Show a select box of `options`, which maps keys to labels, and return the picked key.

    The box starts at the key `selected`. If that is not among the options it starts empty, and
    None is returned until something is picked. `widget_options` go to `st.selectbox`.
    """
    keys = list(options)
    index = keys.index(selected) if selected in options else None
    return place.selectbox(
        label, keys, index=index, format_func=options.__getitem__, **widget_options
    )


def column_labels(columns: Iterable[Column]) -> dict[str, str]:
    """Return a distinct label for each column, by its name, as a select box needs them."""
    return unique_labels({column.name: column.label for column in columns})


def rename_or_delete(
    noun: str,
    item_id: str,
    name: str,
    rename: Callable[[str], object],
    delete: Callable[[], object],
    warning: str,
) -> None:
    """Show a popover in which a stored item can be renamed, or deleted after a confirmation.

    Parameters
    ----------
    noun : str
        What the item is, such as "dataset".
    item_id : str
        The item's ID, from which the widgets' keys are made.
    name : str
        The item's present name.
    rename : callable
        Stores a new name.
    delete : callable
        Deletes the item.
    warning : str
        The label, in Markdown, of the box that must be ticked before the item can be deleted.
    """
    with st.popover("Rename or delete", icon=":material/edit:", key=f"manage-{item_id}"):
        st.text_input(
            f"Name of this {noun}",
            max_chars=MAX_NAME_LENGTH,
            width=320,
            **autosave(f"name-{item_id}", name, rename),
        )
        is_confirmed = st.checkbox(warning, key=f"sure-{item_id}")
        st.button(
            f"Delete this {noun}",
            icon=":material/delete:",
            disabled=not is_confirmed,
            on_click=safe_callback(delete),
        )


def rename_or_delete_run(run: Run) -> None:
    """Show the popover that renames or deletes a training run or a segment run."""
    rename_or_delete(
        "run",
        run.id,
        run.name,
        rename=lambda name: cache.workspace().update_run(run.id, name=name),
        delete=lambda: cache.workspace().delete_run(run.id),
        warning=escape_markdown(f"Everything from “{run.name}” goes, for good"),
    )
