"""Files that are read for one purpose, such as a readout, and the questions that reading them raises."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from churnlab.data.files.grid import File
from churnlab.data.origin import Reading
from churnlab.errors import Question
from churnlab.ui import parts, upload
from churnlab.ui.stored import workspace

R = TypeVar("R", bound=Reading)
T = TypeVar("T")


def key_of(uploaded: Sequence[UploadedFile]) -> str:
    return "answers-" + "".join(file.file_id for file in uploaded)


@contextmanager
def on_disk(uploaded: Sequence[UploadedFile]) -> Iterator[list[File]]:
    with workspace().scratch.place() as folder:
        yield upload.saved(uploaded, folder)


def answered(key: str, start: R, work: Callable[[R], T]) -> T | None:
    """None while a question or an error is on the page. The answers are kept under `key`."""
    answers = st.session_state.get(key, start)
    with parts.guard():
        try:
            return work(answers)
        except Question as question:
            with st.container(border=True):
                st.markdown(f"**{parts.md(str(question))}**")
                if changed := upload.answer(question, answers):
                    st.session_state[key] = changed
                    st.rerun()
    return None


def receive(label: str, key: str, start: R, store: Callable[[list[File], R], object]) -> None:
    """An uploader that empties itself once its files are stored."""

    def from_disk(answers: R) -> None:
        with on_disk(uploaded) as files:
            store(files, answers)

    uploaded = st.file_uploader(label, accept_multiple_files=True, key=_this_turn(key))
    if uploaded and _stored(key, key_of(uploaded), start, from_disk):
        upload.release(uploaded)
        st.rerun()


def offer(label: str, key: str, names: dict[str, str], start: R, store: Callable[[str, R], object]) -> None:
    """Like `receive`, for one of the files that are stored already."""
    answers_key = f"{key}-answers"

    def forget() -> None:
        st.session_state.pop(answers_key, None)

    picked = st.pills(label, names, format_func=lambda one: parts.md(names[one]), key=_this_turn(key), on_change=forget)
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

    return answered(answers_key, start, work) is True
