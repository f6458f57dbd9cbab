"""Say where a project's data comes from, and fetch the newest from there."""

import shutil
import uuid
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from churnlab.data.databases.address import ServerAddress
from churnlab.data.databases.export import export_tables
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.data.places import Place, database_at, parse_place
from churnlab.data.related.tables import stem_of
from churnlab.errors import InputError
from churnlab.text import quote_names, readable_name, without_file_ending
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.projects import ExportSource
from churnlab.workspace.store import Workspace

# The endings of files that are still being downloaded or written.
_UNFINISHED_ENDINGS = (".tmp", ".part", ".partial", ".crdownload", ".filepart")


def set_source(
    workspace: Workspace, stored: StoredDataset, places: Sequence[Place], options: ReadOptions
) -> ExportSource:
    """Store where a project is refreshed from.

    Parameters
    ----------
    workspace, stored
        The project's current dataset, and where it is stored.
    places
        Databases, folders, or files. A file stands for the newest one in its folder that is named
        like it. In a folder, the files are those named like the dataset's own.
    options
        Their `tables`, `query` and `time_limit` are kept. By default, the dataset's own are.

    Raises
    ------
    InputError
        If a path leads nowhere.
    """
    stored_places = []
    file_names = []
    for place in places:
        if isinstance(place, ServerAddress):
            stored_places.append(str(place))
            continue
        _check_exists(place)
        if database_at(place) or place.is_dir():
            stored_places.append(str(place.absolute()))
        else:
            stored_places.append(str(place.absolute().parent))
            file_names.append(InputFile.from_path(place).name)
    has_folder = any(isinstance(place, Path) and place.is_dir() for place in places)
    if has_folder and not file_names:
        file_names = [file.name for file in workspace.uploads(stored.id)]
    if stored.origin:
        options = stored.origin.with_same_tables(options)
    source = ExportSource(
        places=tuple(dict.fromkeys(stored_places)),
        files=file_names,
        tables=options.tables,
        query=options.query,
        time_limit=options.time_limit,
    )
    workspace.projects.update(stored.id, source=source)
    return source


def fetch_newest(source: ExportSource, folder: Path) -> list[InputFile]:
    """Put a project's newest data into `folder`, where it cannot change while it is being read.

    Raises
    ------
    InputError
        If a place cannot be reached, or lacks a table or a file.
    """
    options = ReadOptions(tables=source.tables, query=source.query, time_limit=source.time_limit)
    files = []
    folders = []
    for place in map(parse_place, source.places):
        if database := database_at(place):
            files += export_tables(database, options, folder)
        elif isinstance(place, Path):
            _check_exists(place)
            if not place.is_dir():
                raise InputError(f"{place} is no longer an SQLite or a DuckDB database.")
            folders.append(place)
    for path in newest_files(folders, source.files) if folders else ():
        copy = shutil.copyfile(path, folder / uuid.uuid4().hex)
        files.append(InputFile.from_path(path)._replace(path=copy))
    return files


def newest_files(folders: Sequence[Path], names: Sequence[str]) -> list[Path]:
    """Find the file that was saved last, among those named like each of `names` but for a date.

    Where several of the `names` are alike, they are the parts of one table, and all files that are
    named like them are taken.

    Raises
    ------
    InputError
        If no file is named like one of them.
    """
    candidates = [
        path
        for folder in folders
        for path in sorted(folder.iterdir())
        if path.is_file()
        and not path.name.startswith((".", "~$"))
        and not path.name.lower().endswith(_UNFINISHED_ENDINGS)
    ]
    found = []
    counts = Counter(map(_stem, names))
    for stem, name in {_stem(name): name for name in names}.items():
        alike = [path for path in candidates if _stem(path.name) == stem]
        if not alike:
            raise InputError(
                f"There is no file named like {quote_names([name])} in {folders[0]}. Only a date "
                "or a number in its name may differ."
            )
        newest = max(alike, key=lambda path: (path.stat().st_mtime_ns, path.name))
        found += alike if counts[stem] > 1 else [newest]
    return found


def _stem(file_name: str) -> str:
    return stem_of(readable_name(without_file_ending(file_name)))


def _check_exists(path: Path) -> None:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}. Check that its drive is connected.")
