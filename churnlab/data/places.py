"""Turn the places that a command or a script names into files: paths, and databases' URLs."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from churnlab.data.databases.address import ServerAddress, is_url
from churnlab.data.databases.connection import DatabaseFile, Location, is_database_file
from churnlab.data.databases.export import export_tables
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions

# A file, a folder or a database server.
Place = Path | ServerAddress

_FILE_DATABASES = ("sqlite", "duckdb")


def parse_place(text: str | PathLike[str]) -> Place:
    """Read a path or a URL. The URL of an SQLite or a DuckDB file gives its path."""
    if not (isinstance(text, str) and is_url(text)):
        return Path(text).expanduser()
    address = ServerAddress.parse(text)
    return Path(address.url.database or "") if address.kind in _FILE_DATABASES else address


def database_at(place: Place) -> Location | None:
    """Return the database at a place, or None if that is a folder or any other kind of file."""
    if isinstance(place, ServerAddress):
        return place
    if place.is_file() and is_database_file(place):
        return DatabaseFile(InputFile.from_path(place).name, place, is_live=True)
    return None


def fetch_files(places: Sequence[Place], options: ReadOptions, folder: Path) -> list[InputFile]:
    """Return the files at some places. What is read from a database is saved in `folder`.

    Raises
    ------
    InputError
        If a database cannot be read.
    """
    files = []
    for place in places:
        if database := database_at(place):
            files += export_tables(database, options, folder)
        elif isinstance(place, Path):
            files.append(InputFile.from_path(place))
    return files
