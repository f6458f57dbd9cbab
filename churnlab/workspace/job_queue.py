"""The job queue, kept in SQLite, where every tab, the supervisor and the worker can see it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from churnlab.errors import DISK_FULL, READ_ONLY, WorkspaceError
from churnlab.progress import ProgressStatus
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.jobs import Job, JobState, Lane
from churnlab.workspace.records.requests import Request

_CREATE_TABLE = """
CREATE TABLE IF NOT EXISTS jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    request TEXT NOT NULL,
    created TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    stop_requested INTEGER NOT NULL DEFAULT 0,
    status TEXT NOT NULL DEFAULT '{}',
    run TEXT,
    message TEXT
)"""
_BUSY_TIMEOUT_SECONDS = 30
_FILE_PREFIXES = {Lane.MODELS: "", Lane.SEGMENTS: "segment-"}

# For some jobs: the ID, whether it is active, and whether it has stored a first model.
Fingerprint = list[tuple[int, bool, bool]]


class JobQueue:
    """The jobs of one workspace.

    Each change of a job's state is one conditional statement, so two processes cannot both make it.

    Parameters
    ----------
    folder : Path
        The workspace's folder.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / "jobs.sqlite"

    def log_path(self, lane: Lane) -> Path:
        """Return the file that takes what was printed during a lane's latest job."""
        return self._path.with_name(f"{_FILE_PREFIXES[lane]}worker.log")

    def lock(self, lane: Lane) -> FileLock:
        """Return the lock that a supervisor holds for as long as a job of this lane runs.

        Taking it raises `filelock.Timeout` at once if it is held. The system releases it when its
        holder dies.
        """
        return FileLock(self._path.with_name(f"{_FILE_PREFIXES[lane]}jobs.lock"), blocking=False)

    # Reading

    def get(self, job_id: int) -> Job | None:
        """Return a job as it is now, or None if it was deleted with its dataset."""
        jobs = self._select("WHERE id = ?", job_id)
        return jobs[0] if jobs else None

    def active(self, lane: Lane | None = None) -> list[Job]:
        """Return the jobs that are queued or running, of one lane or of both, oldest first."""
        jobs = self._select("WHERE state IN ('queued', 'running') ORDER BY id")
        return [job for job in jobs if lane in (None, job.lane)]

    def recent(self, dataset_id: str, limit: int = 20) -> list[Job]:
        """Return a dataset's latest jobs in any state, newest first."""
        return self._select(
            "WHERE json_extract(request, '$.dataset') = ? ORDER BY id DESC LIMIT ?",
            dataset_id,
            limit,
        )

    def fingerprint(self) -> Fingerprint:
        """Return a value that changes when a job is added, has a first model or ends.

        Pages poll it. It includes the newest job, so it also changes if a job came and went between
        two looks.
        """
        rows = self._execute(
            "SELECT id, state IN ('queued', 'running'), json_extract(status, '$.has_first_model') "
            "FROM jobs WHERE state IN ('queued', 'running') OR id = (SELECT max(id) FROM jobs) "
            "ORDER BY id"
        )
        return [
            (job_id, bool(is_active), bool(has_model))
            for job_id, is_active, has_model in map(dict.values, rows)
        ]

    # Changing

    def submit(self, request: Request) -> Job:
        """Add a job to the end of the queue, and return it."""
        values = (request.model_dump_json(), utc_now().isoformat())
        with self._connection() as connection:
            cursor = connection.execute("INSERT INTO jobs (request, created) VALUES (?, ?)", values)
            job_id = cursor.lastrowid
        return self._select("WHERE id = ?", job_id)[0]

    def start_next(self, lane: Lane) -> Job | None:
        """Mark a lane's oldest queued job as running, and return it.

        Only the holder of the lane's lock may call this, while none of its jobs is running.
        """
        for job in self.active(lane):
            # The analyst may have cancelled it in the meantime.
            self._execute(
                "UPDATE jobs SET state = 'running' WHERE id = ? AND state = 'queued'", job.id
            )
            started = self.get(job.id)
            if started and started.state == "running":
                return started
        return None

    def report_status(self, job_id: int, status: ProgressStatus) -> None:
        """Store the progress of a running job."""
        self._execute(
            "UPDATE jobs SET status = ? WHERE id = ? AND state = 'running'",
            status.model_dump_json(),
            job_id,
        )

    def request_stop(self, job_id: int) -> None:
        """Ask a running job's worker to stop. A job that is still queued is stopped at once."""
        self._execute(
            "UPDATE jobs SET stop_requested = 1, "
            "state = CASE state WHEN 'queued' THEN 'stopped' ELSE state END WHERE id = ?",
            job_id,
        )

    def end(
        self, job_id: int, state: JobState, run: str | None = None, message: str | None = None
    ) -> None:
        """Record how a running job ended. This has no effect on a job in any other state."""
        self._execute(
            "UPDATE jobs SET state = ?, run = ?, message = ? WHERE id = ? AND state = 'running'",
            state,
            run,
            message,
            job_id,
        )

    def delete_for_dataset(self, dataset_id: str) -> None:
        """Delete all jobs of a dataset. A worker whose job is gone exits at once."""
        self._execute("DELETE FROM jobs WHERE json_extract(request, '$.dataset') = ?", dataset_id)

    # SQLite

    def _select(self, clauses: str, *values: Any) -> list[Job]:
        rows = self._execute(f"SELECT * FROM jobs {clauses}", *values)
        for row in rows:
            row["request"] = json.loads(row["request"])
            row["status"] = json.loads(row["status"])
        return [Job(**row) for row in rows]

    def _execute(self, statement: str, *values: Any) -> list[dict[str, Any]]:
        # Only `submit` makes the database's file, so that a read-only workspace opens without it.
        if not self._path.exists():
            return []
        with self._connection() as connection:
            return [dict(row) for row in connection.execute(statement, values)]

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """Yield a new connection, on which each statement is committed by itself."""
        try:
            connection = sqlite3.connect(
                self._path, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None
            )
            with closing(connection):
                connection.row_factory = sqlite3.Row
                connection.execute(_CREATE_TABLE)
                yield connection
        except sqlite3.DatabaseError as error:
            raise WorkspaceError(self._describe(error)) from error

    def _describe(self, error: sqlite3.DatabaseError) -> str:
        """Word a database error for the analyst."""
        # The lowest byte of SQLite's extended code is its primary code.
        code = error.sqlite_errorcode & 0xFF
        if code == sqlite3.SQLITE_FULL:
            return DISK_FULL
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_BUSY):
            return f"Nothing was saved: the workspace in {self._path.parent} {READ_ONLY}"
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return (
                f"{self._path} is damaged. "
                "Delete it: it holds the list of jobs, and none of their results."
            )
        return (
            f"{self._path} cannot be used ({error}). Check that its disk is connected and not full."
        )
