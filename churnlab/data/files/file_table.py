"""One table in an upload, whatever its format. It is read whole, or in batches if it is a log."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files import limits
from churnlab.data.files.archives import ZIP, signature
from churnlab.data.files.cells import DecimalMark, DistinctValues
from churnlab.data.files.decimal_mark import find_decimal_mark
from churnlab.data.files.formats.base import Grid, InputFile, errors_prefixed_with
from churnlab.data.files.formats.parquet import ParquetGrid
from churnlab.data.files.formats.text import UNCLOSED_QUOTE, TextGrid
from churnlab.data.files.formats.workbook import open_sheets
from churnlab.data.files.layout import TableLayout, find_layout
from churnlab.data.files.tidy import customers_only, is_remark
from churnlab.data.origin import SEPARATORS, ReadOptions
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import format_count

_OLD_EXCEL, _PARQUET = b"\xd0\xcf\x11\xe0", b"PAR1"
_SAMPLE_ROWS = 50_000
_MOST_REMARKS = 1000
_DECIMAL_ROWS = 5000


def open_file_tables(
    file: InputFile, reading: ReadOptions, scratch: Path, alone: bool
) -> list["FileTable"]:
    with errors_prefixed_with(file.name):
        start = signature(file.path)
        if start.startswith((ZIP, _OLD_EXCEL)):
            return [
                FileTable(grid, find_layout(grid.head), reading)
                for grid in open_sheets(file, reading, alone)
            ]
        if start.startswith(_PARQUET):
            parquet = ParquetGrid(file)
            limits.check_columns(len(parquet.head[0]))
            return [FileTable(parquet, TableLayout(1, tuple(parquet.head[0])), reading)]
        text = TextGrid(file, reading, scratch)
        return [FileTable(text, find_layout(text.head), reading)]


class FileTable:
    def __init__(self, grid: Grid, layout: TableLayout, reading: ReadOptions) -> None:
        self._grid, self._layout, self._reading, self._remarks = grid, layout, reading, 0
        self.file_info, self.column_names, self.has_header, self.notes = (
            grid.about,
            layout.names,
            layout.named,
            grid.notes,
        )
        self.head = grid.head[layout.start :]

    def batches(self, names: Sequence[str]) -> Iterator[list[pa.Array]]:
        """These columns as they are in the file, with any empty rows and totals."""
        self._remarks, position = (
            0,
            {name: position for position, name in enumerate(self.column_names)},
        )
        with errors_prefixed_with(self.file_info.name):
            yield from self._grid.batches(
                self._layout.start, len(position), [position[n] for n in names], self._odd
            )

    @cached_property
    def sample(self) -> dict[str, DistinctValues]:
        """The first rows of each column."""
        batch = next(
            self.batches(self.column_names), [pa.array([], pa.string())] * len(self.column_names)
        )
        trimmed = (pc.utf8_trim_whitespace(cells[:_SAMPLE_ROWS]) for cells in batch)
        return dict(zip(self.column_names, map(DistinctValues, trimmed), strict=True))

    def max_rows(self) -> int:
        return self._grid.most_rows()

    def read_table(self) -> Table:
        with errors_prefixed_with(self.file_info.name):
            parts = [
                pa.RecordBatch.from_arrays(
                    [clean_cells(cells) for cells in batch], self.column_names
                )
                for batch in self.batches(self.column_names)
            ]
            whole = pa.Table.from_batches(
                parts, pa.schema(dict.fromkeys(self.column_names, pa.large_string()))
            )
            self._check_cells(whole)
            body, dropped = customers_only(whole, self._layout.given)
            if not len(body):
                raise InputError(
                    "has column names but no customers. Export it again, with its rows."
                )
            kept = [
                name
                for name, given in zip(self.column_names, self._layout.given, strict=True)
                if given or _any(body[name])
            ]
            decimal = self.decimal_mark(
                {name: DistinctValues(body[name][:_DECIMAL_ROWS]) for name in kept}
            )
        notes = self.notes
        if skipped := self._layout.skipped + self._remarks + dropped:
            notes += (
                f"{format_count(skipped, 'row')} with a title, units, a total or repeated column names: skipped.",
            )
        return Table(body.select(kept).to_pandas(), decimal, notes)

    def decimal_mark(self, columns: dict[str, DistinctValues]) -> DecimalMark:
        """In a Parquet file, numbers are not typed text."""
        if self.file_info.format == "parquet":
            return "."
        with errors_prefixed_with(self.file_info.name):
            return self._reading.decimal_mark or find_decimal_mark(
                columns, self.file_info.separator == "comma"
            )

    def _odd(self, number: int, cells: list[str]) -> None:
        """A short row could be padded at its end, but the lost cell may have stood anywhere."""
        if not any(cell.strip() for cell in cells):
            return
        if is_remark(cells) and self._remarks < _MOST_REMARKS:
            self._remarks += 1
        elif len(cells) > len(self.column_names):
            raise _too_long(number)
        else:
            raise InputError(
                f"has {format_count(len(cells), 'cell')} in row {number:,}, where the table has {len(self.column_names):,}, "
                "so values may have slipped into the wrong columns. Check that row in a spreadsheet, and save again."
            )

    def _check_cells(self, table: pa.Table) -> None:
        if self.file_info.format != "text":
            return
        for position, cells in enumerate(table.columns):
            if position >= (self._layout.named_width or len(self.column_names)) and _any(cells):
                raise _too_long(
                    self._layout.start + 1 + pc.index(pc.not_equal(cells, ""), True).as_py()
                )
            # A stray quotation mark makes one cell of the rows that follow, up to the next one.
            if self.file_info.separator and (pc.max(pc.binary_length(cells)).as_py() or 0) > len(
                self.column_names
            ):
                broken = cells.filter(pc.match_substring(cells, "\n"))
                marks = pc.count_substring(broken, SEPARATORS[self.file_info.separator])
                if self.file_info.separator != "space" and (pc.max(marks).as_py() or 0) >= max(
                    len(self.column_names) - 1, 4
                ):
                    raise InputError(UNCLOSED_QUOTE)


def clean_cells(cells: pa.Array) -> pa.Array:
    trimmed = pc.utf8_trim_whitespace(cells)
    # Exports write ="007" so that a spreadsheet keeps the zeros.
    if pc.any(pc.starts_with(trimmed, '="')).as_py():
        trimmed = pc.replace_substring_regex(trimmed, '^="([^"]*)"$', r"\1")
    return trimmed.cast(pa.large_string())


def _any(cells: pa.ChunkedArray) -> bool:
    return bool(pc.max(pc.binary_length(cells)).as_py())


def _too_long(number: int) -> InputError:
    return InputError(
        f"has more cells in row {number:,} than there are column names. A value there probably holds the separator: "
        "put it in quotation marks, or save the file again from a spreadsheet."
    )
