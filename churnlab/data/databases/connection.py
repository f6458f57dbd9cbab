"""Connect to a database, work with it under a time limit, and put its errors into words."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from churnlab.data.databases.address import PASSWORD_VARIABLE, ServerAddress
from churnlab.data.databases.base import Database
from churnlab.errors import ChurnlabError, DatabaseError, first_line_of
from churnlab.text import format_duration, quote_names

ResultT = TypeVar("ResultT")

DEFAULT_TIME_LIMIT = 600

_SQLITE_SIGNATURE = b"SQLite format 3\0"
# A DuckDB file starts with a checksum of this many bytes, and then its signature.
_DUCKDB_CHECKSUM_BYTES = 8
_DUCKDB_SIGNATURE = b"DUCK"
# The server gets a little longer than churnlab waits, so that churnlab's message is the one shown.
_SERVER_MARGIN_SECONDS = 2

_REFUSED_LOGIN = re.compile(r"password|authentication|access denied|login failed", re.IGNORECASE)
_LOST_CONNECTION = re.compile(
    r"(closed|lost|terminating|no) (the )?connection|connection (reset|closed)|gone away|\bEOF\b",
    re.IGNORECASE,
)
_REFUSED_WRITE = re.compile(r"read.?only", re.IGNORECASE)
# What drivers put before the database's own words.
_DRIVER_PREFIX = re.compile(r".*(ERROR|FATAL): +|.*failed: |^[A-Z_]+: (\[libpq\] )?")


class DatabaseFile(NamedTuple):
    """An SQLite or DuckDB file. One that `is_live` is the database itself, and not a copy."""

    name: str
    path: Path
    is_live: bool

    def __str__(self) -> str:
        return self.name


Location = DatabaseFile | ServerAddress


def is_database_file(path: Path) -> bool:
    """Return whether a file is an SQLite or a DuckDB database, by its first bytes."""
    with path.open("rb") as file:
        start = file.read(len(_SQLITE_SIGNATURE))
    return start == _SQLITE_SIGNATURE or _is_duckdb(start)


def with_database(
    location: Location, work: Callable[[Database], ResultT], seconds: float | None = None
) -> ResultT:
    """Open a database, hand it to `work`, and close it.

    The work runs in a thread of its own, so that even a server that has gone silent cannot hold
    the caller up for longer than `seconds`.

    Raises
    ------
    DatabaseError
        If the database cannot be reached or read in time. The message never holds a password.
    """
    seconds = seconds or DEFAULT_TIME_LIMIT
    if isinstance(location, ServerAddress):
        location = location.with_password()
    opened: list[Database] = []
    result: Future[ResultT] = Future()

    def run() -> None:
        try:
            opened.append(_open(location, seconds + _SERVER_MARGIN_SECONDS))
            with closing(opened[0]) as database:
                value = work(database)
            result.set_result(value)
        except BaseException as error:
            result.set_exception(_in_words(error, location, was_connected=bool(opened)))

    threading.Thread(target=run, daemon=True).start()
    try:
        return result.result(seconds)
    except TimeoutError:
        raise DatabaseError(
            f"Reading {_quoted(location)} took over {format_duration(seconds)}, and was given up. "
            "Read fewer tables or rows, or allow more seconds with --time-limit."
        ) from None
    finally:
        if opened and not result.done():
            threading.Thread(target=_cancel, args=opened, daemon=True).start()
            with suppress(Exception):
                result.result(_SERVER_MARGIN_SECONDS)


def _is_duckdb(start: bytes) -> bool:
    # The version that follows has zero bytes, as text that happens to say "DUCK" there has not.
    return start[_DUCKDB_CHECKSUM_BYTES:].startswith(_DUCKDB_SIGNATURE) and start.endswith(b"\0")


def _open(location: Location, seconds: float) -> Database:
    # Each kind loads its own libraries, and only when it is needed.
    if isinstance(location, ServerAddress) and location.kind == "postgresql":
        from churnlab.data.databases.postgres import PostgresDatabase

        return PostgresDatabase(location, seconds)
    if isinstance(location, DatabaseFile):
        with location.path.open("rb") as file:
            if _is_duckdb(file.read(len(_SQLITE_SIGNATURE))):
                from churnlab.data.databases.duckdb_file import DuckDbFile

                return DuckDbFile(location.path)

    from churnlab.data.databases.sqlalchemy_database import SqlAlchemyDatabase

    if isinstance(location, DatabaseFile):
        return SqlAlchemyDatabase.sqlite_file(location.path, location.is_live)
    return SqlAlchemyDatabase.server(location)


def _cancel(database: Database) -> None:
    # The connection may have ended in the meantime, for which each driver has its own error.
    with suppress(Exception):
        database.cancel()


def _in_words(error: BaseException, location: Location, was_connected: bool) -> BaseException:
    """Return a driver's error as a `DatabaseError`, without the original and its secrets."""
    # The system's errors have a number. Those that Arrow passes on from a driver do not.
    is_own_disk = isinstance(error, OSError) and error.errno and was_connected
    if isinstance(error, ChurnlabError | MemoryError) or is_own_disk:
        return error
    # SQLAlchemy wraps the driver's error, whose last argument is its message.
    original = getattr(error, "orig", None) or error
    text = str(original.args[-1]) if original.args else ""
    if isinstance(location, ServerAddress):
        text = location.without_secrets(text)
    else:
        text = text.replace(str(location.path), location.name)
    cause = _DRIVER_PREFIX.sub("", first_line_of(Exception(text or repr(original)))).rstrip(".")
    name = _quoted(location)

    if isinstance(location, ServerAddress) and _LOST_CONNECTION.search(text):
        return DatabaseError(f"The connection to {name} was lost while reading. Try again.")
    if isinstance(location, ServerAddress) and not was_connected:
        if _REFUSED_LOGIN.search(cause):
            return DatabaseError(
                f"{name} refused the user or the password ({cause}). Put the password into the "
                f"environment variable {PASSWORD_VARIABLE} or {location.password_variable}, or "
                "under that name into Streamlit's secrets."
            )
        return DatabaseError(
            f"{name} cannot be reached ({cause}). Check the URL, the network, and that the server "
            "is running."
        )
    if was_connected and _REFUSED_WRITE.search(cause):
        return DatabaseError(f"The query was refused, as churnlab only reads ({cause}).")
    return DatabaseError(f"{name} could not be read: {cause}.")


def _quoted(location: Location) -> str:
    return quote_names([str(location)], width=120)
