"""Keep the reason why a refresh stopped, for the dashboard, and take the answer to a question."""

from contextlib import suppress

from pydantic import ValidationError

from churnlab.data.sources.questions import CurrencyQuestion
from churnlab.errors import AmbiguousInputError, InputError, WorkspaceError, describe_error
from churnlab.refresh.checks import ACCEPTED, RENAMED
from churnlab.text import quote_names
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.projects import Project, Stop
from churnlab.workspace.store import Workspace


def record_stop(workspace: Workspace, dataset_id: str, error: Exception) -> None:
    """Store why a project's refresh stopped. The same reason is not stored again."""
    stop = Stop(created=utc_now(), message=describe_error(error))
    if isinstance(error, AmbiguousInputError):
        template = error.rates_template if isinstance(error, CurrencyQuestion) else None
        stop = stop.replace(setting=error.setting, choices=error.choices, template=template)
    # On a full disk this fails too, and the first error is the one to report.
    with suppress(WorkspaceError, OSError):
        earlier = workspace.projects.of(dataset_id).stop
        if earlier is None or earlier.replace(created=stop.created) != stop:
            workspace.projects.update(dataset_id, stop=stop)


def answer_question(workspace: Workspace, dataset_id: str, answer: str) -> None:
    """Store the answer to the question at which a project's refresh has stopped.

    Raises
    ------
    InputError
        If no question is waiting, or this cannot be its answer.
    """
    workspace.projects.change(dataset_id, lambda project: _answered(project, answer))


def forget_answers(workspace: Workspace, dataset_id: str) -> None:
    """Forget all that was answered, so that the next refresh asks again whatever is in doubt."""
    blank = Project(datasets=(dataset_id,))
    workspace.projects.update(
        dataset_id, answers=blank.answers, dropped_columns=(), accepted=(), stop=None
    )


def _answered(project: Project, answer: str) -> Project:
    stop = project.stop
    if stop is None or stop.setting is None:
        raise InputError("No question is waiting for an answer. Refresh without one.")
    refusal = InputError(
        f"{quote_names([answer])} is no answer to the question that is waiting. Choose from "
        f"{quote_names(stop.choices, max_names=20, width=80)}."
    )
    takes_any_answer = stop.setting in ("currency", "unpaid", "as_of")
    if answer not in stop.choices and not takes_any_answer:
        raise refusal
    project = project.replace(stop=None)
    if stop.setting == ACCEPTED:
        return project.replace(accepted=[*project.accepted, answer])
    if stop.setting == RENAMED and answer.startswith("="):
        return project.replace(dropped_columns=[*project.dropped_columns, answer[1:]])
    value = [*(project.answers.renamed or ()), answer] if stop.setting == RENAMED else answer
    try:
        return project.replace(answers=project.answers.replace(**{stop.setting: value}))
    except ValidationError:
        raise refusal from None
