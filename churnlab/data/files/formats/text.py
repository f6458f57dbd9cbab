"""CSV and other text tables, parsed by Arrow."""

import codecs
import csv
import io
import re
import shutil
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import chardet
import pyarrow as pa
import pyarrow.csv

from churnlab.data.files.formats.base import HEAD_ROWS, Grid, InputFile, NotATableError, OnOddRow
from churnlab.data.origin import ENCODINGS, SEPARATORS, FileInfo, ReadOptions
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.text import quote_names

if TYPE_CHECKING:
    from _csv import Reader

_SAMPLE_BYTES = 2**24
_HEAD_CHARACTERS = 2**21
_LONGEST_ROW = 2**23
_NO_SEPARATOR = "\x1f"
_MARKUP = re.compile(r"\s*(%PDF|\{[\s\"\\]|\[\s*\{|<(\?xml|!doctype|html|table))", re.IGNORECASE)
_LETTER, _AMOUNT = r"[^\W\x00-\x7f円元ƒ]", r"-?\d[\d.,'\s]*[.,]\d\d"
_LETTER_AND_AMOUNT = re.compile(rf"-?{_LETTER}\s?{_AMOUNT}|{_AMOUNT}\s?{_LETTER}")
UNCLOSED_QUOTE = "has a quotation mark that is never closed. Close or remove it, or export again."
# With the default, a wide row under a wrong separator would be an error rather than a bad fit.
csv.field_size_limit(_LONGEST_ROW)


class TextGrid(Grid):
    def __init__(self, file: InputFile, reading: ReadOptions, scratch: Path) -> None:
        self._path, self._scratch = file.path, scratch
        self._encoding = _known(reading.encoding or _detected(file.path))
        with self._decoding(), self._open() as stream:
            start = stream.read(_HEAD_CHARACTERS)
        if "\0" in start or _MARKUP.match(start):
            raise _not_text()
        if not start.strip():
            raise InputError(
                "is empty. Export it again, with a row of column names and one row for each customer."
            )
        name = reading.separator or _best_separator(start)
        self._separator = SEPARATORS[name] if name else _NO_SEPARATOR
        self.head, self._lines = _head(start, self._separator)
        if reading.encoding is None and not self._encoding.startswith("utf"):
            self._check_amounts()
        # Arrow reads UTF-8 with nothing between a separator and a quotation mark. The rest is rewritten for it.
        self._loose = name == "space" or bool(re.search(f'{re.escape(self._separator)} +"', start))
        self.about = FileInfo(
            name=file.name, format="text", encoding=self._encoding, separator=name
        )

    def most_rows(self) -> int:
        feeds = returns = 0
        with self._path.open("rb") as file:
            for block in iter(partial(file.read, 2**22), b""):
                feeds, returns = feeds + block.count(b"\n"), returns + block.count(b"\r")
        return (feeds or returns) - 1

    def batches(
        self, start: int, width: int, columns: Sequence[int], on_odd: OnOddRow
    ) -> Iterator[list[pa.Array]]:
        if start == len(self.head):
            return
        refused: list[InputError] = []

        def odd_row(row: pyarrow.csv.InvalidRow) -> str:
            # Arrow drops an error that is raised in here.
            try:
                if row.text.count('"') % 2 and row.actual_columns < width:
                    raise InputError(UNCLOSED_QUOTE)
                on_odd(
                    row.cell_number,
                    next(csv.reader(io.StringIO(row.text, None), delimiter=self._separator), []),
                )
            except InputError as error:
                refused.append(error)
            return "error" if refused else "skip"

        names = [str(position) for position in range(width)]
        try:
            with pyarrow.csv.open_csv(
                self._strict,
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    block_size=_LONGEST_ROW,
                    skip_rows=self._lines[start],
                    column_names=names,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self._separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=odd_row,
                ),
                pyarrow.csv.ConvertOptions(
                    include_columns=[names[position] for position in columns],
                    column_types=dict.fromkeys(names, pa.string()),
                ),
            ) as reader:
                yield from (batch.columns for batch in reader)
        except pa.ArrowInvalid as error:
            otherwise = (
                self._which_encoding() if "UTF8" in str(error) else InputError(UNCLOSED_QUOTE)
            )
            raise next(iter(refused), otherwise) from None

    @cached_property
    def _strict(self) -> Path:
        if self._encoding == "utf-8" and not self._loose:
            return self._path
        path = self._scratch / uuid.uuid4().hex
        with (
            self._decoding(),
            self._open() as source,
            path.open("w", encoding="utf-8", newline="") as copy,
        ):
            if not self._loose:
                shutil.copyfileobj(source, copy)
                return path
            try:
                csv.writer(copy, delimiter=self._separator).writerows(
                    _reader(source, self._separator)
                )
            except csv.Error:
                raise InputError(UNCLOSED_QUOTE) from None
        return path

    def _check_amounts(self) -> None:
        """Under the wrong code page £29.85 is Ł29.85, and a column of money would pass for text."""
        odd = [cell for row in self.head for cell in row if _LETTER_AND_AMOUNT.fullmatch(cell)]
        if len(odd) >= 5:
            question = f"has amounts such as {quote_names(odd[:1])}, whose currency sign is garbled. Which is its encoding?"
            raise AmbiguousInputError(question, "encoding", ENCODINGS)

    def _open(self) -> io.TextIOWrapper:
        return self._path.open(
            encoding="utf-8-sig" if self._encoding == "utf-8" else self._encoding
        )

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise self._which_encoding() from None

    def _which_encoding(self) -> AmbiguousInputError:
        tried = ENCODINGS.get(self._encoding, self._encoding)
        others = {name: label for name, label in ENCODINGS.items() if name != self._encoding}
        return AmbiguousInputError(
            f"has characters that are not {tried}. Which encoding was it saved in?",
            "encoding",
            others,
        )


def _detected(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    candidates = [*ENCODINGS, "ascii", "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32"]
    found = chardet.detect(
        sample, max_bytes=_SAMPLE_BYTES, include_encodings=candidates, compat_names=False
    )
    if found["encoding"] is None:
        raise _not_text()
    return found["encoding"].replace("ascii", "utf-8")


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError:
        raise AmbiguousInputError(
            f"cannot be read as “{encoding}”, which is no encoding.", "encoding", ENCODINGS
        ) from None


def _not_text() -> NotATableError:
    return NotATableError(
        "is not a table: it may be a picture, a document, a web page or a damaged export. "
        "Open your customer table in a spreadsheet, and save it as a workbook or as CSV UTF-8."
    )


def _reader(lines: io.TextIOBase, separator: str) -> "Reader":
    trimmed = (line.strip(" \n") + "\n" for line in lines) if separator == " " else lines
    return csv.reader(trimmed, delimiter=separator, skipinitialspace=True)


def _head(start: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the number of lines that come before each."""
    reader = _reader(io.StringIO(start), separator)
    rows, lines = [], [0]
    for row in islice(reader, HEAD_ROWS):
        rows.append([cell.strip() for cell in row])
        lines.append(reader.line_num)
    cut_short = len(start) == _HEAD_CHARACTERS and 1 < len(rows) < HEAD_ROWS
    return rows[: len(rows) - cut_short], lines


def _best_separator(start: str) -> str | None:
    """The one that cuts the most rows into the same number of cells. None for a single column, or for prose."""

    def fit(name: str) -> tuple[float, int]:
        rows = [row for row in _head(start, SEPARATORS[name])[0] if row and row != [""]]
        # Values hold spaces more often than anything else, so spaces must do clearly better.
        fewest, weight = (3, 0.8) if name == "space" else (2, 1.0)
        widths = Counter(len(row) for row in rows if len(row) >= fewest)
        return max(
            ((weight * count / len(rows), width) for width, count in widths.items()),
            default=(0.0, 0),
        )

    fits = {name: fit(name) for name in SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best][0] >= (0.6 if best == "space" else 0.25) else None
