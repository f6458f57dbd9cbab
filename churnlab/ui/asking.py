"""Files that are read for one purpose, such as a readout, and the questions that reading them raises."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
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

    def work(answers: R) -> bool:
        with st.spinner("Reading", show_time=True), on_disk(uploaded) as files:
            store(files, answers)
        return True

    turn = st.session_state.setdefault(f"{key}-turn", 0)
    uploaded = st.file_uploader(label, accept_multiple_files=True, key=f"{key}-{turn}")
    if uploaded and answered(key_of(uploaded), start, work) is True:
        st.session_state[f"{key}-turn"] += 1
        upload.release(uploaded)
        st.rerun()


def offer(label: str, key: str, names: dict[str, str], start: R, store: Callable[[str, R], object]) -> None:
    """Like `receive`, for one of the files that are stored already."""

    def work(answers: R) -> bool:
        with st.spinner("Reading", show_time=True):
            store(str(picked), answers)
        return True

    def forget() -> None:
        st.session_state.pop(f"{key}-answers", None)

    turn = st.session_state.setdefault(f"{key}-turn", 0)
    picked = st.pills(label, names, format_func=lambda one: parts.md(names[one]), key=f"{key}-{turn}", on_change=forget)
    if picked and answered(f"{key}-answers", start, work) is True:
        st.session_state[f"{key}-turn"] += 1
        st.rerun()
