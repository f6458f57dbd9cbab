"""Choices that are kept in the page's address, so that a reload or a bookmark brings them back.

Only IDs go into the address, never a name that an analyst or a file has given.
"""

from collections.abc import Collection, Mapping
from typing import Any

import streamlit as st

from churnlab.ui.widgets.controls import autosave
from churnlab.ui.widgets.layout import Container

_READ_PARAMETERS_KEY = "read-from-address"


def remembered_choice(parameter: str, choice_key: str, options: Collection[str]) -> str | None:
    """Return the option that the analyst has chosen, and keep it in the address.

    Parameters
    ----------
    parameter : str
        The choice's name in the address, such as "model".
    choice_key : str
        The session key under which the choice is kept.
    options : collection of str
        The IDs that can be chosen at present.

    Returns
    -------
    str or None
        None if nothing was chosen, or if the choice is stale or made up.
    """
    # The address is read only once, at the start of a session. From then on it follows the session,
    # or an earlier choice would come back whenever `choice_key` changes.
    read_parameters = st.session_state.setdefault(_READ_PARAMETERS_KEY, set())
    if parameter not in read_parameters:
        if parameter in st.query_params:
            st.session_state.setdefault(choice_key, st.query_params[parameter])
        read_parameters.add(parameter)

    choice: str | None = st.session_state.get(choice_key)
    if choice is None or choice not in options:
        if parameter in st.query_params:
            del st.query_params[parameter]
        return None
    if st.query_params.get(parameter) != choice:
        st.query_params[parameter] = choice
    return choice


def choice_box(
    place: Container,
    parameter: str,
    choice_key: str,
    labels: Mapping[str, str],
    label: str = "",
    **options: Any,
) -> str:
    """Show a toolbar's select box whose choice survives a change of page and a reload.

    Parameters
    ----------
    place : Container
        Where the box goes.
    parameter : str
        The choice's name in the address.
    choice_key : str
        The session key under which the choice is kept.
    labels : mapping of str to str
        A distinct label for each ID. The first is shown until another is picked.
    label : str, optional
        The box's label for screen readers. The default is `parameter`, with a capital.
    **options
        Further arguments of `st.selectbox`, such as `width` and `icon`.

    Returns
    -------
    str
        The ID that the box shows.
    """

    def remember(picked_id: str) -> None:
        st.session_state[choice_key] = picked_id

    choice = remembered_choice(parameter, choice_key, labels)
    if choice is None:
        choice = next(iter(labels))
    place.selectbox(
        label or parameter.capitalize(),
        labels,
        format_func=labels.get,
        label_visibility="collapsed",
        **options,
        **autosave(f"{parameter}-box", choice, remember),
    )
    return choice
