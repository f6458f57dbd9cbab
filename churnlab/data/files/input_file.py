"""An uploaded file, and the errors that are raised about one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from churnlab.errors import InputError
from churnlab.text import quote_names


class InputFile(NamedTuple):
    """A file that is to be read.

    Attributes
    ----------
    name
        The name that the analyst knows it by. It is shown in messages, and never used in a path.
    path
        Where its content lies.
    """

    name: str
    path: Path

    @classmethod
    def from_path(cls, path: Path) -> "InputFile":
        """Return the file at `path`. Bytes of its name that are not UTF-8 are shown as "�"."""
        return cls(os.fsencode(path.name).decode(errors="replace"), path)


class NotATableError(InputError):
    """A file holds no table. If the upload has other tables, the file is skipped with a note."""


@contextmanager
def errors_prefixed_with(file_name: str) -> Iterator[None]:
    """Put a file's name before the message of any InputError that is raised inside.

    The readers do not know which file they are reading, so their messages start with a verb, as
    "is empty" does. These blocks must not be nested, or the name would appear twice.
    """
    try:
        yield
    except InputError as error:
        error.args = (f"{quote_names([file_name])} {error}",)
        raise
