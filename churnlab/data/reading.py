"""From the bytes of a CSV file to a table of text cells, exactly as typed."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import charset_normalizer
import pandas as pd

from churnlab.data import tic
from churnlab.data.cells import DecimalMark, decimal_evidence, is_missing, to_numbers
from churnlab.errors import InputError
from churnlab.text import counted, listed, unused

_SEPARATORS = ",;\t|"
_HEAD_ROWS = 60
_TOTALS = re.compile(r"(grand |sub)?totals?:?|sum(me)?:?|gesamt:?|totaal:?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Every cell is text, and an empty cell is "". `notes` say what was skipped."""

    cells: pd.DataFrame
    decimal: DecimalMark = "."
    notes: tuple[str, ...] = ()


def read_table(content: bytes, file_name: str) -> Table:
    try:
        return _read(content)
    except InputError as error:
        raise InputError(f"{listed([file_name])} {error}") from None


def stack(tables: Sequence[Table]) -> Table:
    """Join files that have the same columns, one below the other."""
    names = [set(table.cells.columns) for table in tables]
    if odd := set.union(*names) - set.intersection(*names):
        raise InputError(f"The files must have the same columns, but only some of them have {listed(sorted(odd))}.")
    cells = pd.concat([table.cells for table in tables], ignore_index=True)
    return Table(cells, tables[0].decimal, tuple(note for table in tables for note in table.notes))


def _read(content: bytes) -> Table:
    decoded = charset_normalizer.from_bytes(content).best()
    text = "" if decoded is None else str(decoded)
    if decoded is None or "\0" in text or text.startswith("%PDF"):
        raise InputError(
            "holds bytes that are not text: it may be a picture, a workbook, an archive or a damaged export. "
            "Open your customer table in a spreadsheet and save it as CSV UTF-8."
        )
    if not text.strip():
        raise InputError("is empty. Export it again, with a row of column names and one row for each customer.")
    separator = max(_SEPARATORS, key=lambda candidate: _fit(_head(text, candidate)))
    rows = _parse(text, separator)
    cells, notes = _body(rows)
    if (cells.iloc[:, -1] == "").any():
        _check_complete(text, separator, set(cells.index))
    return Table(cells.reset_index(drop=True), _decimal_mark(cells, separator), notes)


def _head(text: str, separator: str) -> list[list[str]]:
    # No more text than the csv module accepts as one field, which is what a wrong separator can make of it.
    start = io.StringIO(text[: csv.field_size_limit()], newline=None)
    return list(islice(csv.reader(start, delimiter=separator, skipinitialspace=True), _HEAD_ROWS))


def _fit(head: list[list[str]]) -> tuple[int, int]:
    """The right separator cuts the most rows into the same number of cells, and more than one."""
    widths = Counter(len(row) for row in head if len(row) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def _parse(text: str, separator: str) -> pd.DataFrame:
    width = max(map(len, _head(text, separator)), default=0)
    if width < 2:
        raise InputError("has only one column. Save it as CSV, with commas, semicolons or tabs between the columns.")
    try:
        rows = pd.read_csv(
            io.StringIO(text, newline=None),
            sep=separator,
            names=range(width),
            dtype="str",
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except pd.errors.ParserError as error:
        if long_line := re.search(r"in line (\d+)", str(error)):
            raise _too_long(int(long_line[1])) from None
        raise InputError("has a quotation mark that is never closed. Close or remove it, or export again.") from None
    return rows.fillna("").apply(lambda cells: cells.str.strip())


def _check_complete(text: str, separator: str, customers: set[int]) -> None:
    """pandas pads a short row at its end, though the lost cell may have stood anywhere."""
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    widths = {index: len(row) for index, row in enumerate(rows) if index in customers}
    full = max(widths.values())
    if short := [index for index, width in widths.items() if width < full]:
        raise InputError(
            f"has {widths[short[0]]} cells in row {short[0] + 1:,}, where other rows have {full}, so values may have "
            "slipped into the wrong columns. Check that row in a spreadsheet, and save the file again."
        )


def _too_long(line: int) -> InputError:
    return InputError(
        f"has more cells in row {line:,} than there are column names. A value there probably holds the separator: "
        "put it in quotation marks, or save the file again from a spreadsheet."
    )


def _body(rows: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Cut the table out from between titles, empty rows and totals, and name its columns."""
    filled = rows != ""
    rows = rows.loc[filled.any(axis=1), filled.any(axis=0)]
    if rows.empty:
        raise InputError("holds separators but no values. Export it again.")
    counts = filled.sum(axis=1)[rows.index]
    titles = int((counts > counts.head(_HEAD_ROWS).median() * 0.6).argmax())
    names, body = _header(rows.iloc[titles:])
    while len(body) and _is_footer(body.iloc[-1]):
        body = body.iloc[:-1]
    body = body[(body != names).any(axis=1)].iloc[int(_starts_with_units(body)) :]
    if body.empty:
        raise InputError("has column names but no customers. Export it again, with its rows.")
    overflow = body.iloc[:, -1] != ""
    if not names[-1] and 0 < overflow.mean() < 0.5:
        raise _too_long(overflow.idxmax() + 1)
    skipped = len(rows) - len(body) - (names == rows.iloc[titles].tolist())
    notes = (
        (f"{counted(skipped, 'row')} with a title, units, a total or repeated column names: skipped.",)
        if skipped
        else ()
    )
    return body.set_axis(_unique(names), axis=1), notes


def _header(rows: pd.DataFrame) -> tuple[list[str], pd.DataFrame]:
    first = rows.iloc[0]
    if names := tic.names_for(rows):
        return names, rows
    numbers = to_numbers(first, ".").dropna()
    # Columns may be named by years or numbered, but their names do not come back as their values.
    numbered = numbers.is_unique and (numbers % 1 == 0).all()
    repeated = sum((rows.iloc[1:_HEAD_ROWS, i] == cell).sum() > 1 for i, cell in enumerate(first) if cell)
    if len(numbers) and (not numbered or repeated > 1):
        raise InputError(
            f"has no column names: its first row holds values such as {listed(first[numbers.index[:2]])}. "
            "Add a first row that names each column."
        )
    return first.tolist(), rows.iloc[1:]


def _starts_with_units(body: pd.DataFrame) -> bool:
    """Whether the first row has words, and no number, above the columns of numbers."""
    head = body.head(_HEAD_ROWS)
    numbers = to_numbers(head.stack(), ".").unstack().notna()
    numeric = numbers.iloc[1:].mean() > 0.9
    if not numeric.any() or numbers.iloc[0][numeric].any():
        return False
    # A customer can have every number missing, but then has something to show in another column.
    return not is_missing(head.iloc[0][numeric]).all() or bool(is_missing(head.iloc[0]).all())


def _is_footer(row: pd.Series) -> bool:
    values = row[row != ""].tolist()
    # A lone code could be a customer of whom nothing is known. A lone sentence or rule could not.
    sentence = len(values) == 1 and len(row) > 2 and (" " in values[0] or not re.search(r"\w", values[0]))
    return sentence or bool(_TOTALS.fullmatch(values[0]))


def _unique(names: list[str]) -> list[str]:
    unique: dict[str, None] = {}
    for position, name in enumerate(names, start=1):
        unique[unused(" ".join(name.split()) or f"Column {position}", unique)] = None
    return list(unique)


def _decimal_mark(cells: pd.DataFrame, separator: str) -> DecimalMark:
    evidence = {name: decimal_evidence(cells[name].head(5000)) for name in cells}
    votes = sum(votes for votes, _ in evidence.values())
    unclear = [(name, examples) for name, (_, examples) in evidence.items() if examples]
    if votes == 0 and unclear and separator != ",":
        name, examples = unclear[0]
        raise InputError(
            f"has {listed(examples)} in {listed([name])}, and nothing shows whether that mark is for thousands or "
            "for decimals. Save the column without thousands marks, and with two or four decimals if it has any."
        )
    return "," if votes < 0 else "."
