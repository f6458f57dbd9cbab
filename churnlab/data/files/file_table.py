"""One table in an upload, whatever its format. It is read whole or, if it is a log, in batches."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files import limits
from churnlab.data.files.archives import ZIP_SIGNATURE, read_signature
from churnlab.data.files.cells import DecimalMark, DistinctValues
from churnlab.data.files.decimal_mark import find_decimal_mark
from churnlab.data.files.formats.grid import Grid
from churnlab.data.files.formats.parquet import PARQUET_SIGNATURE, ParquetGrid
from churnlab.data.files.formats.text import UNCLOSED_QUOTE, TextGrid
from churnlab.data.files.formats.workbook import OLD_EXCEL_SIGNATURE, open_sheets
from churnlab.data.files.input_file import InputFile, errors_prefixed_with
from churnlab.data.files.layout import TableLayout, find_layout
from churnlab.data.files.tidy import is_remark, keep_customer_rows
from churnlab.data.origin import SEPARATORS, ReadOptions
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import format_count

_SAMPLE_ROWS = 50_000
_DECIMAL_SAMPLE_ROWS = 5000
# At most this many remarks are skipped, which are rows of the wrong length with a total or a lone
# sentence. More are a sign of a broken file.
_MAX_REMARKS = 1000


def open_file_tables(
    file: InputFile, options: ReadOptions, scratch: Path, is_only_file: bool
) -> list["FileTable"]:
    """Open the tables in one unpacked file. Its first bytes decide the format.

    Parameters
    ----------
    file
        A file that is not an archive. Only a workbook can hold several tables.
    options
        The analyst's settings. What they leave open is detected.
    scratch
        A folder for temporary copies, which must exist for as long as the tables are read.
    is_only_file
        Whether the upload has no other file, so that a chosen sheet must be in this one.
    """
    with errors_prefixed_with(file.name):
        signature = read_signature(file.path)
        if signature.startswith((ZIP_SIGNATURE, OLD_EXCEL_SIGNATURE)):
            sheets = open_sheets(file, options, is_only_file)
            return [FileTable(sheet, find_layout(sheet.head), options) for sheet in sheets]
        if signature.startswith(PARQUET_SIGNATURE):
            parquet = ParquetGrid(file)
            header = tuple(parquet.head[0])
            limits.check_columns(len(header))
            layout = TableLayout(start=1, header=header, skipped_rows=parquet.skipped_rows)
            return [FileTable(parquet, layout, options)]
        text = TextGrid(file, options, scratch)
        return [FileTable(text, find_layout(text.head), options)]


class FileTable:
    """A table in a file, of which only the first rows have been read so far.

    Attributes
    ----------
    file_info
        The file's name, and how it is read.
    column_names
        A distinct name for each column.
    has_header
        Whether the file names its columns. If not, they are "Column 1", "Column 2" and so on.
    notes
        Sentences for the analyst about anything in the file that goes unread.
    foreign_keys
        Those of its `Grid`.
    head
        The first few rows of values. For a Parquet file, it is empty.
    """

    def __init__(self, grid: Grid, layout: TableLayout, options: ReadOptions) -> None:
        self.file_info = grid.file_info
        self.column_names = layout.column_names
        self.has_header = layout.has_header
        self.notes = grid.notes
        self.foreign_keys = grid.foreign_keys
        self.head = grid.head[layout.start :]
        self._grid = grid
        self._layout = layout
        self._options = options
        self._remark_count = 0

    @cached_property
    def other_sheets(self) -> list["FileTable"]:
        """The tables on the other visible sheets of its workbook."""
        grids = self._grid.other_sheets
        return [FileTable(grid, find_layout(grid.head), self._options) for grid in grids]

    def max_rows(self) -> int:
        """Return an upper bound on the number of rows, without reading them into memory."""
        return self._grid.max_rows()

    def batches(self, names: Sequence[str]) -> Iterator[list[pa.Array]]:
        """Yield these columns as text, in batches. Empty rows and totals may still be in them."""
        positions = {name: position for position, name in enumerate(self.column_names)}
        wanted = [positions[name] for name in names]
        self._remark_count = 0
        with errors_prefixed_with(self.file_info.name):
            yield from self._grid.batches(
                self._layout.start, len(self.column_names), wanted, self._skip_or_refuse_row
            )

    @cached_property
    def sample(self) -> dict[str, DistinctValues]:
        """The values of each column in the first batch of rows, from which a log is recognised."""
        no_rows = [pa.array([], pa.string()) for _ in self.column_names]
        batch = next(self.batches(self.column_names), no_rows)
        return {
            name: DistinctValues(pc.utf8_trim_whitespace(cells[:_SAMPLE_ROWS]))
            for name, cells in zip(self.column_names, batch, strict=True)
        }

    def read_table(self) -> Table:
        """Read the whole table, without the rows that are not customers."""
        all_rows = self._read_all_rows()
        with errors_prefixed_with(self.file_info.name):
            if self.file_info.format == "text":
                self._check_text_cells(all_rows)
            customers, dropped_rows = keep_customer_rows(all_rows, self._layout.header)
            if not len(customers):
                raise InputError(
                    "has column names but no customers. Export it again, with its rows."
                )

        # A column without a name or a value is only a margin, or a separator at each line's end.
        kept = [
            name
            for name, heading in zip(self.column_names, self._layout.header, strict=True)
            if heading or _longest_cell(customers[name]) > 0
        ]
        decimal = self.decimal_mark(
            {name: DistinctValues(customers[name][:_DECIMAL_SAMPLE_ROWS]) for name in kept}
        )

        notes = self.notes
        if skipped_rows := self._layout.skipped_rows + self._remark_count + dropped_rows:
            notes += (
                f"{format_count(skipped_rows, 'row')} with a title, units, a total or repeated "
                "column names: skipped.",
            )
        return Table(customers.select(kept).to_pandas(), decimal, notes)

    def decimal_mark(self, columns: dict[str, DistinctValues]) -> DecimalMark:
        """Return the decimal mark that the analyst chose, or else the one that `columns` show."""
        # Parquet stores numbers as numbers. They were turned into text with a point on reading.
        if self.file_info.format == "parquet":
            return "."
        if self._options.decimal_mark:
            return self._options.decimal_mark
        with errors_prefixed_with(self.file_info.name):
            return find_decimal_mark(columns, comma_separated=self.file_info.separator == "comma")

    def _read_all_rows(self) -> pa.Table:
        batches = [
            pa.RecordBatch.from_arrays([clean_cells(cells) for cells in batch], self.column_names)
            for batch in self.batches(self.column_names)
        ]
        schema = pa.schema(dict.fromkeys(self.column_names, pa.large_string()))
        return pa.Table.from_batches(batches, schema)

    def _skip_or_refuse_row(self, row_number: int, cells: list[str]) -> None:
        """Let a row of the wrong length be skipped only if it is empty or a remark.

        A short row could be padded at its end, but the lost cell may have stood anywhere.
        """
        if not any(cell.strip() for cell in cells):
            return
        if is_remark(cells) and self._remark_count < _MAX_REMARKS:
            self._remark_count += 1
            return
        width = len(self.column_names)
        if len(cells) > width:
            raise _too_many_cells_error(row_number)
        raise InputError(
            f"has {format_count(len(cells), 'cell')} in row {row_number:,}, where the table has "
            f"{width:,}, so values may have slipped into the wrong columns. Check that row in a "
            "spreadsheet, and save again."
        )

    def _check_text_cells(self, table: pa.Table) -> None:
        """Refuse values beyond the header's end, and rows that a stray quotation mark merged."""
        header_width = self._layout.header_width or len(self.column_names)
        for position, cells in enumerate(table.columns):
            if position >= header_width and _longest_cell(cells) > 0:
                first_filled = pc.index(pc.not_equal(cells, ""), True).as_py()
                raise _too_many_cells_error(self._layout.start + 1 + first_filled)
            if self._holds_whole_rows(cells):
                raise InputError(UNCLOSED_QUOTE)

    def _holds_whole_rows(self, cells: pa.ChunkedArray) -> bool:
        """Return whether a cell has a line break and a whole row's separators, at least four.

        A stray quotation mark makes one cell of the rows that follow, up to the next such mark.
        """
        separator = self.file_info.separator
        width = len(self.column_names)
        if separator is None or separator == "space" or _longest_cell(cells) <= width:
            return False
        multiline_cells = cells.filter(pc.match_substring(cells, "\n"))
        separator_counts = pc.count_substring(multiline_cells, SEPARATORS[separator])
        return bool((pc.max(separator_counts).as_py() or 0) >= max(width - 1, 4))


def clean_cells(cells: pa.Array) -> pa.Array:
    """Trim text cells, and unwrap ="007", which exports write so that Excel keeps the zeros."""
    trimmed = pc.utf8_trim_whitespace(cells)
    if pc.any(pc.starts_with(trimmed, '="')).as_py():
        trimmed = pc.replace_substring_regex(trimmed, '^="([^"]*)"$', r"\1")
    return trimmed.cast(pa.large_string())


def _longest_cell(cells: pa.ChunkedArray) -> int:
    """Return the length of the longest cell in bytes, which is 0 for an empty column."""
    return pc.max(pc.binary_length(cells)).as_py() or 0


def _too_many_cells_error(row_number: int) -> InputError:
    return InputError(
        f"has more cells in row {row_number:,} than there are column names. A value there probably "
        "holds the separator: put it in quotation marks, or save the file again from a spreadsheet."
    )
