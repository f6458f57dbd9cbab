"""Making a dataset from uploaded files, and asking any question that reading them raises.

An upload is written to a scratch folder and read. If that raises a question, or an error that
another setting may mend, the files wait there as an `_Attempt`. `show_waiting_upload` then asks,
and tries again with the answer.
"""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.typing import UploadedFile

from churnlab.data.files.input_file import InputFile, NotATableError
from churnlab.data.known.simulated import DATED_SAMPLE_NAME, SAMPLE_NAME
from churnlab.data.origin import ReadOptions
from churnlab.data.places import Place, fetch_files
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.ui import cache
from churnlab.ui.data.read_options import file_options_form
from churnlab.ui.sharing import is_shared
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.dataset_picker import select_dataset
from churnlab.ui.widgets.errors import error_boundary, safe_callback, show_error, show_refusal
from churnlab.ui.widgets.source_form import ChosenSource, source_form
from churnlab.ui.widgets.text import headline
from churnlab.ui.widgets.upload_memory import release_uploads
from churnlab.ui.widgets.uploads import offer_answers, write_to_folder
from churnlab.workflows.datasets.storing import add_files, add_sample, reread_dataset
from churnlab.workflows.projects.sources import set_source
from churnlab.workspace.records.datasets import StoredDataset

_WAITING_KEY = "waiting-upload"
_UPLOAD_COUNT_KEY = "uploads"
_REREAD_NAME = "reread"
# In pixels.
_DATABASE_FORM_WIDTH = 520


@dataclass(frozen=True)
class _Attempt:
    """One try at reading some files into a dataset.

    Attributes
    ----------
    files : tuple of InputFile
        All files that are read together.
    options : ReadOptions
        How to read them, with the answers given so far.
    folder : Path or None
        The scratch folder that holds the newly uploaded files, if there are any.
    dataset_id : str or None
        The stored dataset that is being read again, or None for a new one.
    problem : InputError or None
        The question or the error with which the try ended.
    place : Place or None
        The database that the files were read from, which becomes the source of their project.
    """

    files: tuple[InputFile, ...]
    options: ReadOptions
    folder: Path | None = None
    dataset_id: str | None = None
    problem: InputError | None = None
    place: Place | None = None


def uploader(label: str, add_to: StoredDataset | None = None) -> None:
    """Show an uploader whose files become a new dataset, or join the files of `add_to`."""
    # A new key empties the widget once its files are taken in.
    upload_count = st.session_state.setdefault(_UPLOAD_COUNT_KEY, 0)
    key = f"upload-{add_to is None}-{upload_count}"
    # The key changes with every upload, so a refusal finds its uploader by this name.
    name = f"upload-{add_to is None}"
    if uploaded := st.file_uploader(label, accept_multiple_files=True, key=key):
        st.session_state[_UPLOAD_COUNT_KEY] += 1
        # `safe_callback` keeps any error in the session, so that it is shown after the rerun.
        receive = safe_callback(partial(_receive, uploaded, add_to), name)
        receive()
        st.rerun()
    show_refusal(name)


def sample_buttons() -> None:
    """Show a button for each of the two simulated samples."""

    def open_sample(name: str) -> None:
        _discard_waiting_upload()
        select_dataset(add_sample(cache.workspace(), name).id)

    with st.container(horizontal=True, width="content"):
        action_button(
            "Try the simulated sample",
            partial(open_sample, SAMPLE_NAME),
            key="try-sample",
            icon=":material/science:",
        )
        action_button(
            "Try one with dates",
            partial(open_sample, DATED_SAMPLE_NAME),
            key="try-dated-sample",
            icon=":material/calendar_month:",
        )


def database_button() -> None:
    """Show the popover that reads a database, unless the dashboard is shared."""
    if is_shared():
        return
    upload_count = st.session_state.setdefault(_UPLOAD_COUNT_KEY, 0)
    # A new key closes the popover, and empties its form, once the tables are taken in.
    key = f"database-{upload_count}"
    popover = st.popover("Read a database", icon=":material/database:", key=key)
    with popover.container(width=_DATABASE_FORM_WIDTH), error_boundary():
        if chosen := source_form(key, "Read", takes_folder=False):
            attempt = _fetch(chosen)
            st.session_state[_UPLOAD_COUNT_KEY] += 1
            _read_and_rerun(attempt)


def _fetch(chosen: ChosenSource) -> _Attempt:
    """Save the chosen tables of a database in a scratch folder."""
    _discard_waiting_upload()
    folder = cache.workspace().scratch.new_folder()
    try:
        with st.spinner("Reading", show_time=True):
            files = fetch_files([chosen.place], chosen.options, folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return _Attempt(tuple(files), chosen.options, folder, place=chosen.place)


def reread(stored: StoredDataset, options: ReadOptions, without: int | None = None) -> None:
    """Read a dataset's files again with these options, and rerun the page.

    If they cannot be read that way, the reason is shown at the current position on the page.
    `without` is the position, among the dataset's uploads, of a file to take out.
    """
    uploads = cache.workspace().uploads(stored.id)
    files = tuple(file for position, file in enumerate(uploads) if position != without)
    if without is not None:
        # Corrections may name the table that is taken out.
        options = options.replace(main_table=None, links=None, event_dates=None, known_at_once=None)
    attempt = _Attempt(files, options, dataset_id=stored.id)
    read = safe_callback(partial(_read, attempt), _REREAD_NAME)
    read()
    if show_refusal(_REREAD_NAME) is None:
        st.rerun()


def show_waiting_upload() -> None:
    """Show the question or the error of an upload that could not be read yet, if there is one.

    A question takes the whole page. Below an error the page goes on, and the files wait in case
    another setting mends it.
    """
    waiting = _waiting_attempts()
    if not waiting:
        return
    attempt = waiting[-1]
    problem = attempt.problem
    new_options = None
    if isinstance(problem, AmbiguousInputError):
        headline("One question about your file", str(problem))
        new_options = offer_answers(problem, attempt.options)
    else:
        show_error(str(problem))
    with st.container(horizontal=True):
        st.button(
            "Cancel this upload",
            on_click=_discard_waiting_upload,
            type="tertiary",
            icon=":material/close:",
        )
        with st.popover("Read it another way", type="tertiary"):
            if new_options is None:
                new_options = file_options_form("waiting", attempt.options, origin=None)
    if new_options:
        _read_and_rerun(replace(attempt, options=new_options))
    if isinstance(problem, AmbiguousInputError):
        st.stop()


def _receive(uploaded: Sequence[UploadedFile], add_to: StoredDataset | None) -> None:
    """Move an upload from memory to a scratch folder, and make the first try at reading it."""
    _discard_waiting_upload()
    workspace = cache.workspace()
    folder = workspace.scratch.new_folder()
    try:
        new_files = write_to_folder(uploaded, folder)
    except OSError:
        # On a full disk, half a copy would take the last of the space.
        shutil.rmtree(folder, ignore_errors=True)
        raise
    release_uploads(uploaded)
    if add_to and add_to.origin:
        files = (*workspace.uploads(add_to.id), *new_files)
        _read(_Attempt(files, add_to.origin.reading, folder, dataset_id=add_to.id))
    else:
        _read(_Attempt(tuple(new_files), ReadOptions(), folder))


def _waiting_attempts() -> list[_Attempt]:
    """Return the session's list of waiting attempts, which holds one or none.

    If the analyst clicks while files are being read, Streamlit stops that script at its next use
    of `st.session_state`. A list that the script fetched beforehand can still take the attempt.
    """
    return st.session_state.setdefault(_WAITING_KEY, [])


def _read_and_rerun(attempt: _Attempt) -> None:
    # `safe_callback` keeps any error in the session, so that it is shown after the rerun.
    read = safe_callback(partial(_read, attempt))
    read()
    st.rerun()


def _read(attempt: _Attempt) -> None:
    """Store the files as a dataset and select it, or leave them waiting with their problem."""
    waiting = _waiting_attempts()
    if waiting:
        previous = waiting.pop()
        if previous.folder != attempt.folder:
            _delete_scratch_folder(previous)
    with st.spinner("Reading", show_time=True):
        try:
            select_dataset(_store(attempt).id)
        except InputError as problem:
            if not _is_worth_waiting(attempt, problem):
                raise
            # The traceback's frames would keep the loaded data in memory as long as the attempt.
            waiting.append(replace(attempt, problem=problem.with_traceback(None)))
        finally:
            if not waiting:
                _delete_scratch_folder(attempt)


def _store(attempt: _Attempt) -> StoredDataset:
    workspace = cache.workspace()
    if attempt.dataset_id:
        stored = workspace.dataset(attempt.dataset_id)
        return reread_dataset(workspace, stored, attempt.files, attempt.options)
    stored = add_files(workspace, attempt.files, attempt.options)
    if attempt.place:
        set_source(workspace, stored, [attempt.place], attempt.options)
    return stored


def _is_worth_waiting(attempt: _Attempt, problem: InputError) -> bool:
    """Return whether the files should be kept for another try.

    They are always kept for the answer to a question. After an error they are kept too, unless they
    are not a table at all, or a stored dataset was being read again, which then stays as it was.
    """
    if isinstance(problem, AmbiguousInputError):
        return True
    return not attempt.dataset_id and not isinstance(problem, NotATableError)


def _discard_waiting_upload() -> None:
    while _waiting_attempts():
        _delete_scratch_folder(_waiting_attempts().pop())


def _delete_scratch_folder(attempt: _Attempt) -> None:
    if attempt.folder:
        shutil.rmtree(attempt.folder, ignore_errors=True)
