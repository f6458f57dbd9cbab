"""Taking in files, and asking the one question that reading them may raise."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from churnlab.data.files.formats.base import InputFile, NotATableError
from churnlab.data.origin import ReadOptions
from churnlab.data.simulated import DATED_SAMPLE_NAME, SAMPLE_NAME
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.ui import parts, shell
from churnlab.ui.cache import workspace
from churnlab.ui.data import read_options
from churnlab.workflows.datasets.storing import add_files, add_sample, reread_dataset
from churnlab.workspace.records.datasets import StoredDataset

R = TypeVar("R", bound=ReadOptions)
_WAITING = "waiting-upload"
_MOST_BUTTONS = 4


@dataclass(frozen=True)
class _Attempt:
    """Files that are not stored yet. New ones wait in `folder`; `earlier` is the dataset that is being read again."""

    files: tuple[InputFile, ...]
    reading: ReadOptions
    folder: Path | None = None
    earlier: str | None = None
    problem: InputError | None = None


def uploader(label: str, add_to: StoredDataset | None = None) -> None:
    # A new key empties the widget once its files are taken in.
    key = f"upload-{add_to is None}-{st.session_state.setdefault('uploads', 0)}"
    if uploaded := st.file_uploader(label, accept_multiple_files=True, key=key):
        st.session_state["uploads"] += 1
        parts.safe_callback(partial(_receive, uploaded, add_to))()
        st.rerun()


def sample_buttons() -> None:
    def add(name: str) -> None:
        _discard()
        shell.select_dataset(add_sample(workspace(), name).id)

    labels = {SAMPLE_NAME: "Try the simulated sample", DATED_SAMPLE_NAME: "Try one with dates"}
    icons = {SAMPLE_NAME: ":material/science:", DATED_SAMPLE_NAME: ":material/calendar_month:"}
    row = st.container(horizontal=True, width="content")
    for name, label in labels.items():
        row.button(label, icon=icons[name], on_click=parts.safe_callback(partial(add, name)))


def reread(stored: StoredDataset, reading: ReadOptions, without: int | None = None) -> None:
    files = tuple(
        file for number, file in enumerate(workspace().uploads(stored.id)) if number != without
    )
    parts.safe_callback(partial(_try, _Attempt(files, reading, earlier=stored.id)))()
    st.rerun()


def open_question() -> None:
    """A question takes the whole page. After an error, the files wait in case a setting mends it."""
    if not _waiting():
        return
    attempt = _waiting()[-1]
    if isinstance(question := attempt.problem, AmbiguousInputError):
        parts.headline("One question about your file", str(question))
        changed = answer(question, attempt.reading)
    else:
        st.error(parts.escape_markdown(str(attempt.problem)), icon=":material/error:")
        changed = None
    with st.container(horizontal=True):
        st.button("Cancel this upload", on_click=_discard, type="tertiary", icon=":material/close:")
        with st.popover("Read it another way", type="tertiary"):
            changed = changed or read_options.file_form("waiting", attempt.reading, None)
    if changed:
        parts.safe_callback(partial(_try, replace(attempt, reading=changed)))()
        st.rerun()
    if isinstance(question, AmbiguousInputError):
        st.stop()


def answer(question: AmbiguousInputError, reading: R) -> R | None:
    if len(question.choices) > _MOST_BUTTONS:
        key = f"answer-{question.setting}-{len(question.choices)}"
        given = st.selectbox(
            "Your answer", question.choices, None, question.choices.__getitem__, key, width=400
        )
    else:
        row = st.container(horizontal=True)
        pressed = [
            value
            for value, label in question.choices.items()
            if row.button(parts.escape_markdown(label), f"answer-{question.setting}-{value}")
        ]
        given = next(iter(pressed), None)
    return None if given is None else reading.replace(**{question.setting: given})


def saved(uploaded: Sequence[UploadedFile], folder: Path) -> list[InputFile]:
    files = [InputFile(file.name, folder / str(number)) for number, file in enumerate(uploaded)]
    for file, content in zip(files, uploaded, strict=True):
        file.path.write_bytes(content.getvalue())
    return files


def release(uploaded: Sequence[UploadedFile]) -> None:
    """Streamlit would keep these files in memory for as long as the tab is open."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        for file in uploaded:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def _receive(uploaded: Sequence[UploadedFile], add_to: StoredDataset | None) -> None:
    _discard()
    folder = workspace().scratch.new_folder()
    try:
        files = saved(uploaded, folder)
    except OSError:
        # On a full disk, half a copy would take the last of the space.
        shutil.rmtree(folder, ignore_errors=True)
        raise
    release(uploaded)
    if add_to and add_to.origin:
        _try(
            _Attempt(
                (*workspace().uploads(add_to.id), *files), add_to.origin.reading, folder, add_to.id
            )
        )
    else:
        _try(_Attempt(tuple(files), ReadOptions(), folder))


def _waiting() -> list[_Attempt]:
    """None or one. After a click, a script that is still reading may not touch the session, but may fill this list."""
    return st.session_state.setdefault(_WAITING, [])


def _try(attempt: _Attempt) -> None:
    waiting = _waiting()
    if waiting and (earlier := waiting.pop()).folder != attempt.folder:
        _remove(earlier)
    with st.spinner("Reading", show_time=True):
        try:
            if attempt.earlier:
                stored = reread_dataset(
                    workspace(),
                    workspace().dataset(attempt.earlier),
                    attempt.files,
                    attempt.reading,
                )
            else:
                stored = add_files(workspace(), attempt.files, attempt.reading)
            shell.select_dataset(stored.id)
        except InputError as problem:
            if not isinstance(problem, AmbiguousInputError) and (
                attempt.earlier or isinstance(problem, NotATableError)
            ):
                raise
            waiting.append(replace(attempt, problem=problem.with_traceback(None)))
        finally:
            if not waiting:
                _remove(attempt)


def _discard() -> None:
    while _waiting():
        _remove(_waiting().pop())


def _remove(attempt: _Attempt) -> None:
    if attempt.folder:
        shutil.rmtree(attempt.folder, ignore_errors=True)
