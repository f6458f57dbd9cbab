"""Uploaded files, and the questions that reading them may raise.

A reader that cannot decide something, such as which column is the ID, raises an
`AmbiguousInputError`. The page shows its question, puts the answer into the `ReadOptions`, and
reads again. The uploaders here serve one purpose each, such as a readout. The Data page's
uploader, which makes a dataset, is in `ui.data.dataset_upload`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import streamlit as st
from streamlit.typing import UploadedFile

from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.errors import AmbiguousInputError
from churnlab.ui import cache
from churnlab.ui.widgets.errors import error_boundary
from churnlab.ui.widgets.own_answers import ask_for_own_answer
from churnlab.ui.widgets.text import escape_markdown
from churnlab.ui.widgets.upload_memory import release_uploads

OptionsT = TypeVar("OptionsT", bound=ReadOptions)
ResultT = TypeVar("ResultT")

# A question with more possible answers than this gets a select box instead of buttons.
_MAX_ANSWER_BUTTONS = 4


def write_to_folder(uploaded: Sequence[UploadedFile], folder: Path) -> list[InputFile]:
    """Write uploaded files into a folder, under numbers, as their own names cannot be trusted."""
    files = []
    for number, upload in enumerate(uploaded):
        path = folder / str(number)
        path.write_bytes(upload.getvalue())
        files.append(InputFile(upload.name, path))
    return files


@contextmanager
def temporary_files(uploaded: Sequence[UploadedFile]) -> Iterator[list[InputFile]]:
    """Put uploaded files on disk for the duration of the `with` block."""
    with cache.workspace().scratch.temporary_folder() as folder:
        yield write_to_folder(uploaded, folder)


def answers_key_for(uploaded: Sequence[UploadedFile]) -> str:
    """Return a session key for the answers about these uploads. Other uploads get another key."""
    return "answers-" + "".join(file.file_id for file in uploaded)


def offer_answers(question: AmbiguousInputError, options: OptionsT) -> OptionsT | None:
    """Show a question's possible answers. Once one is given, return `options` with it filled in."""
    answer = None
    if len(question.choices) > _MAX_ANSWER_BUTTONS:
        answer = st.selectbox(
            "Your answer",
            question.choices,
            index=None,
            format_func=question.choices.__getitem__,
            key=f"answer-{question.setting}-{len(question.choices)}",
            width=400,
        )
    else:
        row = st.container(horizontal=True)
        for value, label in question.choices.items():
            if row.button(escape_markdown(label), key=f"answer-{question.setting}-{value}"):
                answer = value
    if answer is None:
        answer = ask_for_own_answer(question)
    if answer is None:
        return None
    return options.replace(**{question.setting: answer})


def run_with_questions(
    key: str, start: OptionsT, work: Callable[[OptionsT], ResultT]
) -> ResultT | None:
    """Run `work`, and put any question that it raises to the analyst.

    Parameters
    ----------
    key : str
        The session key under which the answers so far are kept.
    start : ReadOptions
        The options to use before anything has been answered.
    work : callable
        Called with the options. After each answer the page reruns, and it is called again.

    Returns
    -------
    object or None
        What `work` returns, or None while a question or an error is on the page.
    """
    options = st.session_state.get(key, start)
    with error_boundary():
        try:
            return work(options)
        except AmbiguousInputError as question:
            with st.container(border=True):
                st.markdown(f"**{escape_markdown(str(question))}**")
                if answered := offer_answers(question, options):
                    st.session_state[key] = answered
                    st.rerun()
    return None


def upload_and_store(
    label: str, key: str, start: OptionsT, store: Callable[[list[InputFile], OptionsT], object]
) -> None:
    """Show an uploader that hands its files to `store`, and empties itself once they are stored.

    Parameters
    ----------
    label : str
        The uploader's label.
    key : str
        A name for the uploader, from which its widget key is made.
    start : ReadOptions
        The options to use before any question has been answered.
    store : callable
        Called with the files, which are on disk only during the call, and the options.
    """
    uploaded = st.file_uploader(label, accept_multiple_files=True, key=_current_widget_key(key))
    if not uploaded:
        return

    def store_from_disk(options: OptionsT) -> None:
        with temporary_files(uploaded) as files:
            store(files, options)

    if _try_to_store(key, answers_key_for(uploaded), start, store_from_disk):
        release_uploads(uploaded)
        st.rerun()


def pick_stored_file(
    label: str,
    key: str,
    names: dict[str, str],
    start: OptionsT,
    store: Callable[[str, OptionsT], object],
) -> None:
    """Offer files that are stored already, in the way that `upload_and_store` takes new ones.

    `names` holds each file's name by its ID. `store` is called with the picked ID and the options.
    """
    answers_key = f"{key}-answers"

    def forget_answers() -> None:
        st.session_state.pop(answers_key, None)

    picked_id = st.pills(
        label,
        names,
        format_func=lambda file_id: escape_markdown(names[file_id]),
        key=_current_widget_key(key),
        on_change=forget_answers,
    )
    if picked_id and _try_to_store(key, answers_key, start, partial(store, picked_id)):
        st.rerun()


def _counter_key(key: str) -> str:
    """Return the session key that counts how often a widget's files have been stored."""
    return f"{key}-turn"


def _current_widget_key(key: str) -> str:
    """Return a widget key that changes whenever files are stored, which empties the widget."""
    return f"{key}-{st.session_state.setdefault(_counter_key(key), 0)}"


def _try_to_store(
    key: str, answers_key: str, start: OptionsT, store: Callable[[OptionsT], object]
) -> bool:
    """Call `store`, and return whether it went through without a question or an error."""

    def store_and_empty_widget(options: OptionsT) -> bool:
        with st.spinner("Reading", show_time=True):
            store(options)
        st.session_state[_counter_key(key)] += 1
        return True

    return run_with_questions(answers_key, start, store_and_empty_widget) is True
