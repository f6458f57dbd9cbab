"""Controls that store something: settings that save themselves, buttons, and Rename or delete."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import streamlit as st

from churnlab.data.schema import Column
from churnlab.errors import InputError
from churnlab.text import quote_names, unique_labels
from churnlab.ui import cache
from churnlab.ui.widgets.errors import safe_callback, show_refusal
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.records.runs import Run

MAX_NAME_LENGTH = 60


def autosave(key: str, value: Any, save: Callable[[Any], object]) -> dict[str, Any]:
    """Return the arguments that make a widget show a stored value, and save a change at once.

    Use it as `st.number_input("Budget", **autosave("budget", stored_budget, save_budget))`.
    Streamlit forgets a widget's value on a change of page, so the stored value is put back into
    the widget on every run. The widget's own default is therefore never shown.

    If `save` has just refused a value, its reason is shown at the current position on the page.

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
    saved_value = value

    def save_change() -> None:
        nonlocal saved_value
        new_value = st.session_state[key]
        # After a double click, Streamlit may report a change in a widget that has not changed.
        if new_value != saved_value:
            save(new_value)
            saved_value = new_value

    show_refusal(key)
    st.session_state[key] = value
    return {"key": key, "on_change": safe_callback(save_change, key)}


def action_button(
    label: str,
    action: Callable[[], object],
    key: str,
    refusal_place: Container = st,
    **options: Any,
) -> bool:
    """Show a button that stores, deletes or starts something.

    Work under `if st.button(...)` is lost if another click comes before the script has got that
    far. `action` runs before the script, to its end, and only once for a double click.

    Parameters
    ----------
    label : str
        The button's label, in Markdown.
    action : callable
        What the button does. It was made when the page was last drawn, and the analyst may have
        typed something since. So it reads its inputs from the workspace or from
        `st.session_state`, and not from what widgets have returned.
    key : str
        The button's key.
    refusal_place : Container, optional
        Where the action's error is shown. The default is right after the button.
    **options
        Further arguments of `st.button`.

    Returns
    -------
    bool
        Whether the button has just been pressed, and its action went through.
    """
    is_done = False

    def act_once() -> None:
        nonlocal is_done
        if not is_done:
            action()
            is_done = True

    is_pressed = st.button(label, key=key, on_click=safe_callback(act_once, key), **options)
    refusal = show_refusal(key, refusal_place)
    return is_pressed and refusal is None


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
    taken_names: Collection[str] = (),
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
    taken_names : collection of str, optional
        The names of the items that are listed with this one. Another item's name is refused.
    """

    def rename_if_free(new_name: str) -> None:
        _check_name_is_free(new_name, set(taken_names) - {name})
        rename(new_name)

    name_key = f"name-{item_id}"
    with st.popover("Rename or delete", icon=":material/edit:", key=f"manage-{item_id}"):
        if refusal := show_refusal(name_key):
            # The click that sends a name often closes the popover too.
            st.toast(escape_markdown(refusal), icon=":material/error:", duration="long")
        st.text_input(
            f"Name of this {noun}",
            max_chars=MAX_NAME_LENGTH,
            width=320,
            **autosave(name_key, name, rename_if_free),
        )
        is_confirmed = st.checkbox(warning, key=f"sure-{item_id}")
        action_button(
            f"Delete this {noun}",
            delete,
            key=f"delete-{item_id}",
            icon=":material/delete:",
            disabled=not is_confirmed,
        )


def _check_name_is_free(name: str, taken_names: Collection[str]) -> None:
    """Refuse a name that differs from a taken one only in its capitals and spaces, if at all."""
    for taken_name in taken_names:
        if name.casefold().split() == taken_name.casefold().split():
            raise InputError(f"The name {quote_names([taken_name])} is taken. Choose another.")


def rename_or_delete_run(run: Run, taken_names: Collection[str] = ()) -> None:
    """Show the popover that renames or deletes a training run or a segment run.

    It refuses the name of any other run of the dataset, and the `taken_names`.
    """
    workspace = cache.workspace()
    run_names = [other.name for other in workspace.runs(run.request.dataset)]

    def delete() -> None:
        # Another window may have deleted it already.
        if workspace.has_run(run.id):
            workspace.delete_run(run.id)

    rename_or_delete(
        "run",
        run.id,
        run.name,
        rename=lambda name: workspace.update_run(run.id, name=name),
        delete=delete,
        warning=escape_markdown(f"Everything from “{run.name}” goes, for good"),
        taken_names=[*run_names, *taken_names],
    )
