"""The record of a background job."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from churnlab.progress import ProgressStatus
from churnlab.record import Record
from churnlab.workspace.records.requests import Request

JobState = Literal["queued", "running", "finished", "stopped", "failed", "interrupted"]


class Lane(StrEnum):
    """A part of the queue whose jobs run one at a time, beside those of the other part."""

    MODELS = "models"
    SEGMENTS = "segments"


class Job(Record):
    """A request that the dashboard has queued, and what has become of it.

    Attributes
    ----------
    id : int
        The job's number. The jobs of a lane run in the order of their numbers.
    request : Request
        The work to be done.
    created : datetime
        When the job was queued.
    state : JobState
        A job is "queued", then "running", and ends in one of the other states. It is "stopped" by
        the analyst, and "interrupted" if the dashboard was closed while it ran.
    stop_requested : bool
        Whether the analyst has asked to stop it.
    status : ProgressStatus
        The progress that its worker last reported.
    run : str or None
        The ID of the run or replication that it stored. A stopped job may have one too.
    message : str or None
        Why it failed or was interrupted, in words for the analyst.
    """

    id: int
    request: Request
    created: datetime
    state: JobState
    stop_requested: bool
    status: ProgressStatus
    run: str | None
    message: str | None

    @property
    def lane(self) -> Lane:
        """The part of the queue in which it waits."""
        return Lane.SEGMENTS if self.request.kind == "segment" else Lane.MODELS

    @property
    def is_active(self) -> bool:
        """Whether the job has yet to end."""
        return self.state in ("queued", "running")
