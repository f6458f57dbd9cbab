"""Refresh a project from Python."""

from datetime import date

from churnlab.api.arguments import checked_read_options
from churnlab.progress import Progress
from churnlab.refresh.questions import answer_question
from churnlab.refresh.result import Refreshed
from churnlab.workflows.datasets.projects import required_project
from churnlab.workspace.store import Workspace

__all__ = ["Refreshed", "refresh"]


def refresh(
    project: str,
    *,
    as_of: date | str | None = None,
    answer: str | None = None,
    accept_changes: bool = False,
) -> Refreshed:
    """Take in a project's newest data and write its outputs, as ``churnlab refresh`` does.

    Parameters
    ----------
    project : str
        The project's name, as it was given to `train`.
    as_of : datetime.date or str, optional
        The day of the export. By default it follows from the dates, or else is today.
    answer : str, optional
        The answer to the question at which the last refresh stopped, which is one of its
        ``choices``.
    accept_changes : bool, default False
        Whether to go on even though a column seems to have changed its meaning, or many customers
        are missing.

    Returns
    -------
    Refreshed
        Whether anything ``changed``, the ``run`` that gave the scores, the paths of the
        ``outputs``, and ``notes`` on what was done.

    Raises
    ------
    churnlab.errors.ChurnlabError
        If the refresh cannot go through. The workspace and the outputs are then as they were.
    """
    # Importing Plotly for the report at the top would slow the start of every script.
    from churnlab.refresh.routine import refresh_project

    day = checked_read_options(None, as_of=as_of).as_of
    workspace = Workspace()
    stored = required_project(workspace, project)
    if answer is not None:
        answer_question(workspace, stored.id, answer)
    return refresh_project(workspace, stored.id, Progress(), day, accept_changes)
