"""The arrangement of a page: grids, tabs, and links to other pages."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NoReturn, TypeAlias

import streamlit as st

from churnlab.ui.widgets.text import headline

# A place to draw in, as `st.container` and `st.columns` return it. Streamlit's public types
# (`streamlit.typing`) have no name for that class.
Container: TypeAlias = Any


def column_grid(count: int, per_row: int) -> list[Container]:
    """Make enough rows of `per_row` columns for `count` items, and return them in reading order."""
    places: list[Container] = []
    for _ in range(0, count, per_row):
        places.extend(st.columns(per_row))
    return places


def lazy_tabs(views: Mapping[str, Callable[..., None]], key: str, *arguments: Any) -> None:
    """Show a row of tabs, and draw only the one that is open.

    Parameters
    ----------
    views : mapping of str to callable
        The label of each tab, and the function that draws it.
    key : str
        The name under which the label of the open tab is kept, in the session and in the page's
        address, so that it survives a reload. Labels must therefore hold no text of the user's.
    *arguments
        What the open tab's function is called with.
    """
    _open_from_address(key, views)
    tabs = st.tabs(list(views), key=key, on_change="rerun")
    for tab, (label, draw) in zip(tabs, views.items(), strict=True):
        if tab.open:
            _keep_in_address(key, label, default=next(iter(views)))
            with tab:
                draw(*arguments)


def pick_view(labels: Sequence[str], key: str, toolbar: Container) -> str:
    """Show a page's views in its toolbar, and return the one that is open. See `lazy_tabs`."""
    _open_from_address(key, labels)
    st.session_state.setdefault(key, labels[0])
    label: str = toolbar.segmented_control(
        "View", labels, required=True, label_visibility="collapsed", key=key
    )
    _keep_in_address(key, label, default=labels[0])
    return label


def _open_from_address(key: str, labels: Collection[str]) -> None:
    # With `bind="query-params"`, a view would stay open after a visit to another page, and a link
    # such as "Plan a campaign" would lead to the wrong one.
    if key not in st.session_state and st.query_params.get(key) in labels:
        st.session_state[key] = st.query_params[key]


def _keep_in_address(parameter: str, value: str, default: str) -> None:
    if value == default:
        st.query_params.pop(parameter, None)
    elif st.query_params.get(parameter) != value:
        st.query_params[parameter] = value


def page_path(page: str) -> str:
    """Return the path by which Streamlit knows a page, given its name in `shell.PAGES`."""
    return f"pages/{page}.py"


def link_to_page(page: str, label: str, **options: Any) -> None:
    """Show a link with an arrow to another page. `options` go to `st.page_link`."""
    st.page_link(page_path(page), label=label, icon=":material/arrow_forward:", **options)


def stop_with_next_step(answer: str, detail: str, page: str, label: str) -> NoReturn:
    """End a page that has nothing to show with a headline, and a link to where to go next."""
    headline(answer, detail)
    link_to_page(page, label)
    st.stop()
