"""Files that are read for one purpose, such as a readout, and the questions that reading them raises."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from churnlab.data.files.formats.base import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.errors import AmbiguousInputError
from churnlab.ui import parts
from churnlab.ui.cache import workspace
from churnlab.ui.data import dataset_upload

R = TypeVar("R", bound=ReadOptions)
T = TypeVar("T")


def answers_key_for(uploaded: Sequence[UploadedFile]) -> str:
    return "answers-" + "".join(file.file_id for file in uploaded)


@contextmanager
def temporary_files(uploaded: Sequence[UploadedFile]) -> Iterator[list[InputFile]]:
    with workspace().scratch.temporary_folder() as folder:
        yield dataset_upload.saved(uploaded, folder)


def run_with_questions(key: str, start: R, work: Callable[[R], T]) -> T | None:
    """None while a question or an error is on the page. The answers are kept under `key`."""
    answers = st.session_state.get(key, start)
    with parts.error_boundary():
        try:
            return work(answers)
        except AmbiguousInputError as question:
            with st.container(border=True):
                st.markdown(f"**{parts.escape_markdown(str(question))}**")
                if changed := dataset_upload.answer(question, answers):
                    st.session_state[key] = changed
                    st.rerun()
    return None


def upload_and_store(
    label: str, key: str, start: R, store: Callable[[list[InputFile], R], object]
) -> None:
    """An uploader that empties itself once its files are stored."""

    def from_disk(answers: R) -> None:
        with temporary_files(uploaded) as files:
            store(files, answers)

    uploaded = st.file_uploader(label, accept_multiple_files=True, key=_this_turn(key))
    if uploaded and _stored(key, answers_key_for(uploaded), start, from_disk):
        dataset_upload.release(uploaded)
        st.rerun()


def pick_stored_file(
    label: str, key: str, names: dict[str, str], start: R, store: Callable[[str, R], object]
) -> None:
    """Like `receive`, for one of the files that are stored already."""
    answers_key = f"{key}-answers"

    def forget() -> None:
        st.session_state.pop(answers_key, None)

    picked = st.pills(
        label,
        names,
        format_func=lambda one: parts.escape_markdown(names[one]),
        key=_this_turn(key),
        on_change=forget,
    )
    if picked and _stored(key, answers_key, start, partial(store, picked)):
        st.rerun()


def _this_turn(key: str) -> str:
    return f"{key}-{st.session_state.setdefault(f'{key}-turn', 0)}"


def _stored(key: str, answers_key: str, start: R, store: Callable[[R], object]) -> bool:
    """Whether `store` went through. The widget then gets its next turn, in which it is empty."""

    def work(answers: R) -> bool:
        with st.spinner("Reading", show_time=True):
            store(answers)
        st.session_state[f"{key}-turn"] += 1
        return True

    return run_with_questions(answers_key, start, work) is True
