"""Small pieces that every page uses."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import pandas as pd
import streamlit as st

from churnlab.charts.chart import Chart
from churnlab.data.files.export import to_csv, to_excel
from churnlab.errors import describe_error, is_expected_error
from churnlab.ui.cache import workspace
from churnlab.workspace.records.datasets import Run

_LOG = logging.getLogger(__name__)
_PENDING_ERROR = "pending_error"
_JOINER = "\u2060"


def escape_markdown(text: str) -> str:
    """Users' text, safe from Markdown."""
    line = re.sub(r"[^\S\xa0]+", " ", text).strip()
    # Streamlit finds emoji, icons, links and arrows after escapes are gone. An invisible joiner breaks those up.
    joined = re.sub(r"(:(?=\S)|@|www(?=\.)|[-<>](?=[-=>]))", rf"\1{_JOINER}", line)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined)


def _worded(error: Exception) -> str:
    if not is_expected_error(error):
        _LOG.error("Unexpected error", exc_info=error)
    return describe_error(error)


@contextmanager
def error_boundary() -> Iterator[None]:
    """Show an error as a message, never as a traceback."""
    try:
        yield
    except Exception as error:
        st.error(escape_markdown(_worded(error)), icon=":material/error:")


def safe_callback(work: Callable[[], object]) -> Callable[[], None]:
    """A widget callback whose error is shown on the page that follows."""

    def guarded() -> None:
        try:
            work()
        except Exception as error:
            st.session_state[_PENDING_ERROR] = _worded(error)

    return guarded


def show_pending_error() -> None:
    # The slot is always there, so that the elements below keep their place and their state.
    slot = st.empty()
    if message := st.session_state.pop(_PENDING_ERROR, None):
        slot.error(escape_markdown(message), icon=":material/error:")


def warn_of_damage(dataset_id: str = "*") -> None:
    slot = st.empty()
    if places := ", ".join(map(str, workspace().damaged_folders(dataset_id))):
        advice = f"Some stored work is damaged and is not listed. Restore it from a backup, or delete it: {places}"
        slot.warning(escape_markdown(advice), icon=":material/warning:")


def autosave(key: str, value: Any, save: Callable[[Any], object]) -> dict[str, Any]:
    """Widget arguments for a setting that lives in the workspace: it shows `value`, and a change is saved at once."""
    st.session_state[key] = value
    return {"key": key, "on_change": safe_callback(lambda: save(st.session_state[key]))}


def headline(answer: str, detail: str | None = None) -> None:
    with st.container(gap=None):
        st.header(escape_markdown(answer), anchor=False)
        if detail:
            st.markdown(f":gray[{escape_markdown(detail)}]")


def key_figures(*items: tuple[str, str, str]) -> None:
    """A row of key figures, each as label, value and help."""
    for column, (label, value, help_text) in zip(st.columns(len(items)), items, strict=True):
        column.metric(
            escape_markdown(label),
            escape_markdown(value),
            help=escape_markdown(help_text),
            border=True,
        )


def key_figures_with_notes(items: Sequence[tuple[str, str, str]], across: bool = True) -> None:
    """Key figures whose third line belongs on a screenshot too."""
    places = st.columns(len(items)) if across else [st.container()] * len(items)
    for place, (label, value, note) in zip(places, items, strict=True):
        with place.container(border=True, gap=None, height="stretch" if across else "content"):
            st.metric(escape_markdown(label), escape_markdown(value))
            st.caption(escape_markdown(note))


def bullet_list(lines: Iterable[str]) -> None:
    st.markdown("\n".join(f"- {escape_markdown(line)}" for line in lines))


def show_chart(chart: Chart, key: str | None = None) -> None:
    """The camera button above a chart saves it as a sharp PNG; the link below saves its table."""
    config = {
        "displaylogo": False,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {
            "format": "png",
            "scale": 3,
            "filename": chart.name,
            "width": None,
            "height": None,
        },
    }
    key = key or chart.name
    with st.container(border=True, gap=None):
        st.plotly_chart(chart.figure, theme=None, config=config, key=key, alt=chart.title)
        with st.container(horizontal_alignment="right"):
            table_button(
                "Table", lambda: chart.table, chart.name, key=f"{key}-table", type="tertiary"
            )


def lazy_tabs(views: Mapping[str, Callable[..., None]], key: str, *arguments: Any) -> None:
    """Only the open tab is drawn."""
    for tab, draw in zip(
        st.tabs(list(views), key=key, on_change="rerun"), views.values(), strict=True
    ):
        if tab.open:
            with tab:
                draw(*arguments)


def show_side_by_side(*charts: Chart) -> None:
    for column, chart in zip(st.columns(2), charts, strict=False):
        with column:
            show_chart(chart)


def table_button(
    label: str, table: Callable[[], pd.DataFrame], name: str, excel: bool = False, **options: Any
) -> None:
    file_button(
        label,
        lambda: (to_excel if excel else to_csv)(table()),
        name,
        "xlsx" if excel else "csv",
        **options,
    )


def file_button(
    label: str, content: Callable[[], bytes], name: str, suffix: str, **options: Any
) -> None:
    """The file is made only when the button is pressed."""
    file_name = re.sub(r"[^\w]+", "-", name.lower()).strip("-")[:80] + f".{suffix}"
    st.download_button(
        label, content, file_name, icon=":material/download:", on_click="ignore", **options
    )


def stop_with_next_step(answer: str, detail: str, page: str, label: str) -> NoReturn:
    """End an empty page with what to do next."""
    headline(answer, detail)
    st.page_link(f"pages/{page}.py", label=label, icon=":material/arrow_forward:")
    st.stop()


def rename_or_delete(
    noun: str,
    item_id: str,
    name: str,
    rename: Callable[[str], object],
    delete: Callable[[], object],
    warning: str,
) -> None:
    """Rename or delete a dataset or a run."""
    with st.popover("Rename or delete", icon=":material/edit:", key=f"manage-{item_id}"):
        st.text_input(
            f"Name of this {noun}",
            max_chars=60,
            width=320,
            **autosave(f"name-{item_id}", name, rename),
        )
        sure = st.checkbox(warning, key=f"sure-{item_id}")
        st.button(
            f"Delete this {noun}",
            icon=":material/delete:",
            disabled=not sure,
            on_click=safe_callback(delete),
        )


def rename_or_delete_run(run: Run) -> None:
    rename_or_delete(
        "run",
        run.id,
        run.name,
        rename=lambda name: workspace().update_run(run.id, name=name),
        delete=lambda: workspace().delete_run(run.id),
        warning=escape_markdown(f"Everything from “{run.name}” goes, for good"),
    )
