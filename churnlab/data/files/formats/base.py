"""What every format offers: rows of text cells, a batch at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from churnlab.data.origin import FileInfo
from churnlab.errors import InputError
from churnlab.text import quote_names

HEAD_ROWS = 60
# Given the number and the cells of a row that is longer or shorter than the table. It raises unless that is harmless.
OnOddRow = Callable[[int, list[str]], None]


class InputFile(NamedTuple):
    """`name` is the analyst's, and never part of a path."""

    name: str
    path: Path


class NotATableError(InputError):
    """Among other files, such as a read-me in an archive, this one is passed over with a note."""


class Grid(ABC):
    """`head` holds the first rows as they are, titles and all."""

    about: FileInfo
    head: list[list[str]]
    notes: tuple[str, ...] = ()

    @abstractmethod
    def most_rows(self) -> int:
        """An upper bound, found without holding the rows."""

    @abstractmethod
    def batches(
        self, start: int, width: int, columns: Sequence[int], on_odd: OnOddRow
    ) -> Iterator[list[pa.Array]]:
        """These columns, from row `start` of `head` to the end."""


@contextmanager
def errors_prefixed_with(file_name: str) -> Iterator[None]:
    """Messages in this package start with a verb. This puts the file before it."""
    try:
        yield
    except InputError as error:
        if not str(error).startswith("“"):
            error.args = (f"{quote_names([file_name])} {error}",)
        raise
