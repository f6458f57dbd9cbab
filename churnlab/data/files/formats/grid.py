"""What every file format offers: rows of text cells, a batch at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa

from churnlab.data.origin import FileInfo

# The table's start and its column names are looked for in this many rows.
HEAD_ROWS = 60

# Is called with the number and the cells of a row that is longer or shorter than the table. It
# raises an InputError unless the row can be skipped.
RaggedRowHandler = Callable[[int, list[str]], None]


class Grid(ABC):
    """The cells of one file or sheet, before it is known where the table lies among them.

    Attributes
    ----------
    file_info
        How the file was read, which is stored with the dataset.
    head
        The first rows as they are, titles and all.
    notes
        Sentences for the analyst about anything that went unread.
    other_sheets
        The other visible sheets of its workbook, which may hold related tables.
    foreign_keys
        For a database's table, each referring column, with the table and the column it refers to.
    """

    file_info: FileInfo
    head: list[list[str]]
    notes: tuple[str, ...] = ()
    other_sheets: Sequence["Grid"] = ()
    foreign_keys: Sequence[Sequence[str]] = ()

    @abstractmethod
    def max_rows(self) -> int:
        """Return an upper bound on the table's rows, found without holding them in memory."""

    @abstractmethod
    def batches(
        self, start: int, width: int, columns: Sequence[int], on_ragged_row: RaggedRowHandler
    ) -> Iterator[list[pa.Array]]:
        """Read some columns of the table, a batch of rows at a time.

        Parameters
        ----------
        start
            The position in `head` of the table's first row of values.
        width
            The number of columns that the table has.
        columns
            The positions of the columns to read.
        on_ragged_row
            Decides about any row that does not have `width` cells.

        Yields
        ------
        list of pyarrow.Array
            One array of strings for each of `columns`. An empty cell is "".
        """
