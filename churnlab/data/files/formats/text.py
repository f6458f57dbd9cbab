"""CSV and other text tables.

The encoding and the separator are found from the start of the file, with Python's csv module.
Arrow then parses the whole, which is many times quicker.
"""

import codecs
import csv
import io
import os
import re
import shutil
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import chardet
import pyarrow as pa
import pyarrow.csv

from churnlab.data.files.formats.grid import HEAD_ROWS, Grid, RaggedRowHandler
from churnlab.data.files.input_file import InputFile, NotATableError
from churnlab.data.origin import ENCODINGS, SEPARATORS, FileInfo, ReadOptions
from churnlab.errors import AmbiguousInputError, InputError

if TYPE_CHECKING:
    from _csv import Reader

UNCLOSED_QUOTE = "has a quotation mark that is never closed. Close or remove it, or export again."

_ENCODING_SAMPLE_BYTES = 2**24
_DETECTED_ENCODINGS = (*ENCODINGS, "ascii", "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32")
_HEAD_CHARACTERS = 2**21
_MAX_ROW_LENGTH = 2**23
_BLOCK_BYTES = 2**22
# A file of one column is read with this control character as its separator, which no text has.
_NO_SEPARATOR = "\x1f"

# How PDF, JSON, RTF, XML and HTML files start.
_MARKUP = re.compile(r"\s*(%PDF|\{[\s\"\\]|\[\s*\{|<(\?xml|!doctype|html|table))", re.IGNORECASE)

# A wrong separator makes one huge cell of a wide row. With the csv module's default limit, trying
# that separator would raise an error rather than just score badly.
csv.field_size_limit(_MAX_ROW_LENGTH)


class TextGrid(Grid):
    """A text file, in the encoding and with the separator that are given or else detected.

    If the file has to be rewritten before Arrow can parse it, the copy goes in `scratch`.
    """

    def __init__(self, file: InputFile, options: ReadOptions, scratch: Path) -> None:
        self._path = file.path
        self._scratch = scratch
        self._encoding = _codec_name(options.encoding or _detect_encoding(file.path))
        with self._asking_for_encoding(), self._open() as stream:
            start = stream.read(_HEAD_CHARACTERS)
        if "\0" in start or _MARKUP.match(start):
            raise _not_text_error()
        if not start.strip():
            raise InputError(
                "is empty. Export it again, with a row of column names and one row for each "
                "customer."
            )

        separator_name = options.separator or _detect_separator(start)
        self._separator = SEPARATORS[separator_name] if separator_name else _NO_SEPARATOR
        self.head, self._lines_before_row = _parse_head(start, self._separator)
        has_space_before_quote = bool(re.search(f'{re.escape(self._separator)} +"', start))
        self._is_padded = separator_name == "space" or has_space_before_quote
        self.file_info = FileInfo(
            name=file.name, format="text", encoding=self._encoding, separator=separator_name
        )

    def max_rows(self) -> int:
        """Count the lines, less one for the row of names. The last line may have no line end."""
        line_feeds = 0
        carriage_returns = 0
        ends_in_line_end = False
        with self._path.open("rb") as file:
            for block in iter(partial(file.read, _BLOCK_BYTES), b""):
                line_feeds += block.count(b"\n")
                carriage_returns += block.count(b"\r")
                ends_in_line_end = block.rstrip(b"\0").endswith((b"\n", b"\r"))
        line_ends = line_feeds or carriage_returns
        return line_ends - 1 if ends_in_line_end else line_ends

    def batches(
        self, start: int, width: int, columns: Sequence[int], on_ragged_row: RaggedRowHandler
    ) -> Iterator[list[pa.Array]]:
        """Parse some columns with Arrow, leaving every cell as the text that it is."""
        if start == len(self.head):
            return
        # Arrow drops any error that its handler raises, so the handler keeps them here.
        row_errors: list[InputError] = []

        def handle_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
            try:
                on_ragged_row(row.number, self._split_ragged_row(row, width))
            except InputError as error:
                row_errors.append(error)
            return "error" if row_errors else "skip"

        names = [str(position) for position in range(width)]
        read_options = pyarrow.csv.ReadOptions(
            use_threads=False,
            block_size=_MAX_ROW_LENGTH,
            skip_rows=self._lines_before_row[start],
            column_names=names,
        )
        parse_options = pyarrow.csv.ParseOptions(
            delimiter=self._separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=handle_ragged_row,
        )
        convert_options = pyarrow.csv.ConvertOptions(
            include_columns=[names[position] for position in columns],
            column_types=dict.fromkeys(names, pa.string()),
        )
        try:
            # Arrow takes a path that is not UTF-8 only as bytes.
            with (
                pa.OSFile(os.fsencode(self._path_for_arrow)) as file,
                pyarrow.csv.open_csv(file, read_options, parse_options, convert_options) as reader,
            ):
                for batch in reader:
                    yield batch.columns
        except pa.ArrowInvalid as error:
            if row_errors:
                raise row_errors[0] from None
            # Arrow has one class for all these errors, so only its message tells them apart.
            if "UTF8" in str(error):
                raise self._encoding_question() from None
            raise InputError(UNCLOSED_QUOTE) from None

    def _split_ragged_row(self, row: pyarrow.csv.InvalidRow, width: int) -> list[str]:
        """Return the cells of a row that Arrow refused, unless a stray quote has merged some."""
        if row.text.count('"') % 2 and row.actual_columns < width:
            raise InputError(UNCLOSED_QUOTE)
        lines = io.StringIO(row.text, newline=None)
        return next(csv.reader(lines, delimiter=self._separator), [])

    @cached_property
    def _path_for_arrow(self) -> Path:
        """The file, or a copy of it, in UTF-8 and with no padding after its separators."""
        if self._encoding == "utf-8" and not self._is_padded:
            return self._path
        path = self._scratch / uuid.uuid4().hex
        with (
            self._asking_for_encoding(),
            self._open() as original,
            path.open("w", encoding="utf-8", newline="") as copy,
        ):
            if not self._is_padded:
                shutil.copyfileobj(original, copy)
                return path
            try:
                writer = csv.writer(copy, delimiter=self._separator)
                writer.writerows(_csv_reader(original, self._separator))
            except csv.Error:
                raise InputError(UNCLOSED_QUOTE) from None
        return path

    def _open(self) -> io.TextIOWrapper:
        """Open the file as text, without any byte-order mark."""
        encoding = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        return self._path.open(encoding=encoding)

    @contextmanager
    def _asking_for_encoding(self) -> Iterator[None]:
        """Turn a failure to decode the file into a question about its encoding."""
        try:
            yield
        except UnicodeError:
            raise self._encoding_question() from None

    def _encoding_question(self) -> AmbiguousInputError:
        tried = ENCODINGS.get(self._encoding, self._encoding)
        others = {name: label for name, label in ENCODINGS.items() if name != self._encoding}
        question = f"has characters that are not {tried}. Which encoding was it saved in?"
        return AmbiguousInputError(question, "encoding", others)


def _detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(_ENCODING_SAMPLE_BYTES)
    encoding = chardet.detect(
        sample,
        max_bytes=_ENCODING_SAMPLE_BYTES,
        include_encodings=_DETECTED_ENCODINGS,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise _not_text_error()
    # UTF-8 includes ASCII, and allows for an accent beyond the sample.
    return encoding.replace("ascii", "utf-8")


def _codec_name(encoding: str) -> str:
    """Return Python's own name for an encoding, or ask for another if there is no such thing."""
    try:
        # Unlike the look-up, this also refuses codecs that are not for text, such as rot13.
        "".encode(encoding)
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError:
        question = f"cannot be read as “{encoding}”, which is no encoding."
        raise AmbiguousInputError(question, "encoding", ENCODINGS) from None


def _not_text_error() -> NotATableError:
    return NotATableError(
        "is not a table: it may be a picture, a document, a web page or a damaged export. "
        "Open your customer table in a spreadsheet, and save it as a workbook or as CSV UTF-8."
    )


def _csv_reader(lines: Iterable[str], separator: str) -> "Reader":
    """Return a reader that ignores the spaces after a separator, and around aligned columns."""
    if separator == " ":
        lines = (line.strip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


class _Head(NamedTuple):
    """A file's first rows, and how many lines come before each: a cell can span several lines."""

    rows: list[list[str]]
    lines_before_row: list[int]


def _parse_head(start: str, separator: str) -> _Head:
    reader = _csv_reader(io.StringIO(start), separator)
    rows = []
    lines_before_row = [0]
    for row in islice(reader, HEAD_ROWS):
        rows.append([cell.strip() for cell in row])
        lines_before_row.append(reader.line_num)
    # In a very wide file, `start` ends in the middle of one of these rows.
    if len(start) == _HEAD_CHARACTERS and 1 < len(rows) < HEAD_ROWS:
        rows.pop()
    return _Head(rows, lines_before_row)


def _detect_separator(start: str) -> str | None:
    """Return the name of the separator that cuts the most rows into the same number of cells.

    The result is None for a single column, and for prose.
    """
    fits = {name: _separator_fit(start, name) for name in SEPARATORS}
    best = max(fits, key=lambda name: fits[name])
    min_share = 0.6 if best == "space" else 0.25
    return best if fits[best].row_share >= min_share else None


class _SeparatorFit(NamedTuple):
    """The share of rows that a separator cuts into `width` cells, discounted for spaces.

    Fits compare by their fields in this order, so in a tie the wider cut wins.
    """

    row_share: float
    width: int


def _separator_fit(start: str, separator_name: str) -> _SeparatorFit:
    head = _parse_head(start, SEPARATORS[separator_name])
    rows = [row for row in head.rows if row and row != [""]]
    # Values hold spaces more often than any other separator, so spaces must do clearly better.
    is_space = separator_name == "space"
    min_width = 3 if is_space else 2
    weight = 0.8 if is_space else 1.0
    widths = Counter(len(row) for row in rows if len(row) >= min_width)
    fits = [_SeparatorFit(weight * count / len(rows), width) for width, count in widths.items()]
    return max(fits, default=_SeparatorFit(0.0, 0))
