"""Refresh a project, all or nothing, and do nothing if nothing has changed."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

from filelock import FileLock, Timeout

from churnlab.data.files.input_file import InputFile
from churnlab.data.schema import find_name
from churnlab.errors import InputError, StoppedError, WorkspaceError
from churnlab.progress import Progress
from churnlab.refresh import outputs
from churnlab.refresh.questions import record_stop
from churnlab.refresh.result import Refreshed
from churnlab.refresh.steps import RefreshSteps, describe_export
from churnlab.text import format_date, quote_names
from churnlab.workflows.datasets.exports import have_same_data, newest_export
from churnlab.workflows.projects.history import update_history
from churnlab.workflows.projects.sources import fetch_newest
from churnlab.workflows.scoring.customers import open_recommended_model
from churnlab.workspace.identifiers import new_id
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.projects import Project, Refresh
from churnlab.workspace.staging import StagedWorkspace
from churnlab.workspace.store import Workspace

_SCRATCH_MARK = "-refresh"
_WAIT_SECONDS = 0.5


def refresh_project(
    workspace: Workspace,
    dataset_id: str,
    progress: Progress,
    as_of: date | None = None,
    accept_changes: bool = False,
) -> Refreshed:
    """Read a project's source, take in whatever is new, and write its outputs.

    Parameters
    ----------
    workspace, dataset_id
        Any dataset of the project, and where it is stored.
    progress
        It takes the status, and may ask to stop, which keeps nothing.
    as_of
        The day of the export, if its dates do not say.
    accept_changes
        Whether all doubtful changes in the data are real.

    Raises
    ------
    ChurnlabError
        If the refresh cannot go through. The reason then waits in the project, and nothing else
        has changed. An `AmbiguousInputError` is a question for `answer_question`.
    """
    with _only_refresh(workspace, progress):
        try:
            # The last refresh may have been killed while its files were being put in place.
            workspace.scratch.finish_pending_changes()
            workspace.scratch.remove_marked(_SCRATCH_MARK)
            has_delivered = outputs.deliver(workspace.projects.of(dataset_id))
            with workspace.scratch.temporary_folder(_SCRATCH_MARK) as folder:
                has_changed = _refresh(
                    workspace, dataset_id, progress, as_of, accept_changes, folder
                )
            outputs.deliver(workspace.projects.of(dataset_id))
        except StoppedError:
            raise
        except Exception as error:
            with suppress(OSError):
                outputs.deliver(workspace.projects.of(dataset_id))
            record_stop(workspace, dataset_id, error)
            raise
        project = workspace.projects.of(dataset_id)
        if project.stop:
            workspace.projects.update(dataset_id, stop=None)
    refresh = project.last_refresh
    assert refresh
    place = Path(refresh.folder or workspace.projects.outputs_folder(project))
    changed = has_changed or has_delivered
    paths = [place / name for name in refresh.files]
    return Refreshed(changed, refresh.run, paths, list(refresh.notes) if changed else [])


@contextmanager
def _only_refresh(workspace: Workspace, progress: Progress) -> Iterator[None]:
    """Wait until no other refresh runs. Two at once could put one customer on two lists."""
    lock = FileLock(workspace.folder / "refresh.lock")
    while not lock.is_locked:
        progress.raise_if_stopped()
        try:
            lock.acquire(_WAIT_SECONDS)
        except Timeout:
            progress.update(stage="Waiting for another refresh")
    try:
        yield
    finally:
        lock.release()


def _refresh(
    workspace: Workspace,
    dataset_id: str,
    progress: Progress,
    as_of: date | None,
    accept_changes: bool,
    folder: Path,
) -> bool:
    """Refresh a project up to the drafts of its outputs, and return whether anything was new."""
    project = workspace.projects.of(dataset_id)
    if project.source is None:
        raise InputError(
            "This project has no source to refresh from. Give it one under Refresh on the New data "
            "page, or with churnlab project NAME --source."
        )
    if project.outputs.folder:
        outputs.check_folder(Path(project.outputs.folder))
    progress.update(stage="Reading the source")
    files = fetch_newest(project.source, folder)
    stored_export = newest_export(workspace, workspace.dataset(project.current))
    is_new = not have_same_data(files, stored_export.files)
    if as_of and not is_new and as_of != stored_export.day:
        raise InputError(
            f"The newest data is stored already, as of {format_date(stored_export.day)}. To give "
            "it another day, delete it in the dashboard, and refresh again."
        )
    last = project.last_refresh
    if not is_new and last and last.basis == _basis(workspace, project):
        return False

    staged = StagedWorkspace(workspace, dataset_id, folder)
    try:
        contents = _take_steps(
            staged.workspace, dataset_id, files if is_new else [], progress, as_of, accept_changes
        )
    except WorkspaceError as error:
        # A damaged file is to be restored in the workspace itself.
        message = str(error).replace(str(staged.workspace.folder), str(workspace.folder))
        raise WorkspaceError(message) from None
    if contents is None:
        return False
    progress.raise_if_stopped()
    progress.update(stage="Saving", fraction=0.98, saving=True)
    outputs.write_drafts(staged.workspace.projects.of(dataset_id), contents)
    staged.commit()
    return True


def _take_steps(
    workspace: Workspace,
    dataset_id: str,
    new_files: list[InputFile],
    progress: Progress,
    as_of: date | None,
    accept_changes: bool,
) -> dict[str, bytes] | None:
    """Take all steps on the staged copy, and return the outputs, or None if nothing is new."""
    project = workspace.projects.of(dataset_id)
    stored = workspace.dataset(project.current)
    model = open_recommended_model(workspace, stored)
    if model is None:
        raise InputError(
            f"{quote_names([stored.name])} has no model yet. Train one, or wait for its training."
        )
    answers = project.answers.replace(as_of=as_of or project.answers.as_of)
    accepted = None if accept_changes else project.accepted
    steps = RefreshSteps(workspace, project, model, progress, answers, accepted)
    export = newest_export(workspace, stored)
    if new_files:
        with workspace.scratch.temporary_folder() as scratch:
            customers = steps.take_in_export(new_files, export, scratch)
    else:
        customers = steps.open_stored_export(export)
        steps.check_accepted(customers)
        steps.read_out_from_stored(export)
    last = project.last_refresh
    if last and last.basis == _basis(workspace, workspace.projects.of(dataset_id)):
        return None

    update_history(steps.model, customers)
    day = newest_export(workspace, steps.model.stored_dataset).day
    new_campaign = steps.make_list(customers, day)
    progress.update(stage="Writing the scores and the report", fraction=0.9)
    campaign = new_campaign or steps.campaign_of(customers)
    made = outputs.make_outputs(customers, day, campaign, new_campaign is not None, project.outputs)
    steps.note_warnings(customers)
    # A month without a list does not make the list's columns unknown.
    columns = outputs.distinct_columns([*made.columns, *(last.columns if last else ())])
    if unknown := [name for name in project.outputs.column_names if not find_name(columns, name)]:
        steps.notes.append(f"No output has a column {quote_names(unknown)} to rename.")

    project = workspace.projects.of(dataset_id)
    refresh = Refresh(
        id=new_id(),
        created=utc_now(),
        run=steps.model.run.id,
        basis=_basis(workspace, project),
        files=tuple(made.contents),
        folder=project.outputs.folder,
        columns=columns,
        notes=[describe_export(customers), *steps.notes],
    )
    # An export's day, and the changes that were accepted, say nothing about the next export.
    workspace.projects.update(
        dataset_id,
        last_refresh=refresh,
        answers=steps.answers.replace(as_of=None),
        accepted=(),
        stop=None,
    )
    workspace.projects.replace_outputs(project, made.contents)
    return made.contents


def _basis(workspace: Workspace, project: Project) -> str:
    """Return a hash of all that is stored and that a project's outputs follow from."""
    records = [
        project.outputs,
        workspace.dataset(project.current),
        *workspace.later_files.all(project.current),
        *workspace.campaigns.all(),
        *workspace.do_not_contact.all(),
    ]
    digest = hashlib.sha256()
    for record in records:
        digest.update(record.model_dump_json().encode())
    for run in workspace.runs(project.current):
        digest.update(run.id.encode())
    return digest.hexdigest()[:16]
