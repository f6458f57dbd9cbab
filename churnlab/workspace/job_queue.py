"""Job records, in SQLite, where every tab, the supervisor and the worker can see them."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from churnlab.errors import DISK_FULL, READ_ONLY, WorkspaceError
from churnlab.progress import ProgressStatus
from churnlab.workspace.records.datasets import Job, JobState, Request, utc_now

_TABLE = """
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


class JobQueue:
    """Each change of state is one conditional statement, so two processes cannot both make it."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "jobs.sqlite"
        self.log_path = folder / "worker.log"

    def lock(self) -> FileLock:
        """Held for as long as a job runs. The system releases it when its holder dies."""
        return FileLock(self._path.with_name("jobs.lock"), blocking=False)

    def submit(self, request: Request) -> Job:
        values = (request.model_dump_json(), utc_now().isoformat())
        with self._connection() as connection:
            job_id = connection.execute(
                "INSERT INTO jobs (request, created) VALUES (?, ?)", values
            ).lastrowid
        return self._jobs("SELECT * FROM jobs WHERE id = ?", job_id)[0]

    def get(self, job_id: int) -> Job | None:
        return next(iter(self._jobs("SELECT * FROM jobs WHERE id = ?", job_id)), None)

    def active(self) -> list[Job]:
        return self._jobs("SELECT * FROM jobs WHERE state IN ('queued', 'running') ORDER BY id")

    def fingerprint(self) -> list[tuple[int, bool]]:
        """It changes when a job is added or ends, also one that does both between two looks."""
        query = "SELECT * FROM jobs WHERE state IN ('queued', 'running') OR id = (SELECT max(id) FROM jobs) ORDER BY id"
        return [(job.id, job.is_active) for job in self._jobs(query)]

    def recent(self, dataset_id: str, limit: int = 20) -> list[Job]:
        query = "SELECT * FROM jobs WHERE json_extract(request, '$.dataset') = ? ORDER BY id DESC LIMIT ?"
        return self._jobs(query, dataset_id, limit)

    def start_next(self) -> Job | None:
        """For the holder of the lock, when no job is running."""
        self._jobs(
            "UPDATE jobs SET state = 'running' WHERE id = (SELECT min(id) FROM jobs WHERE state = 'queued')"
        )
        return next(
            iter(self._jobs("SELECT * FROM jobs WHERE state = 'running' ORDER BY id DESC LIMIT 1")),
            None,
        )

    def report_status(self, job_id: int, status: ProgressStatus) -> None:
        self._jobs(
            "UPDATE jobs SET status = ? WHERE id = ? AND state = 'running'",
            status.model_dump_json(),
            job_id,
        )

    def request_stop(self, job_id: int) -> None:
        state = "CASE state WHEN 'queued' THEN 'stopped' ELSE state END"
        self._jobs(f"UPDATE jobs SET stop_requested = 1, state = {state} WHERE id = ?", job_id)

    def end(
        self, job_id: int, state: JobState, run: str | None = None, message: str | None = None
    ) -> None:
        """Has no effect on a job that has already ended."""
        query = "UPDATE jobs SET state = ?, run = ?, message = ? WHERE id = ? AND state = 'running'"
        self._jobs(query, state, run, message, job_id)

    def delete_for_dataset(self, dataset_id: str) -> None:
        """A worker whose job is gone leaves at once."""
        self._jobs("DELETE FROM jobs WHERE json_extract(request, '$.dataset') = ?", dataset_id)

    def _jobs(self, statement: str, *values: Any) -> list[Job]:
        # Only `submit` makes the file, so that a read-only workspace opens without it.
        if not self._path.exists():
            return []
        with self._connection() as connection:
            rows = [dict(row) for row in connection.execute(statement, values)]
        return [
            Job(**row | {name: json.loads(row[name]) for name in ("request", "status")})
            for row in rows
        ]

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(
                sqlite3.connect(self._path, timeout=30, isolation_level=None)
            ) as connection:
                connection.row_factory = sqlite3.Row
                connection.execute(_TABLE)
                yield connection
        except sqlite3.DatabaseError as error:
            raise WorkspaceError(self._worded(error)) from error

    def _worded(self, error: sqlite3.DatabaseError) -> str:
        code = error.sqlite_errorcode & 0xFF
        if code == sqlite3.SQLITE_FULL:
            return DISK_FULL
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_BUSY):
            return f"Nothing was saved: the workspace in {self._path.parent} {READ_ONLY}"
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return f"{self._path} is damaged. Delete it: it holds the list of jobs, and none of their results."
        return (
            f"{self._path} cannot be used ({error}). Check that its disk is connected and not full."
        )
