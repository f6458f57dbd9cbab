"""Take out the rows that are not customers: empty ones, repeated headers, totals and footers."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files.cells import DistinctValues, matches_pattern

# What the first cell says in a row of totals, and in any row of summary figures.
_TOTAL_LABEL = (
    r"(grand |sub-? ?)?totals?:?|sum(me)?:?|gesamt(summe|ergebnis)?:?|totaal:?|totale:?"
    r"|total général:?"
)
_SUMMARY_LABEL = (
    rf"{_TOTAL_LABEL}|.+ (sub)?total:?|(sub)?total (for |of |\().+"
    r"|(average|avg|mean|median|count):?"
)
# A cell with several words, a comment, or a rule such as -----.
_PROSE = r"\s|^#|^\W+$"
_BYTE_ORDER_MARK = "\ufeff"

_MAX_SUMMED_COLUMNS = 40
_MIN_SUMMED_VALUES = 10
_SUM_TOLERANCE = 1e-4


def is_remark(row: Sequence[str]) -> bool:
    """Return whether a row holds totals, a lone sentence, or a divider such as "-----".

    A single word is not a remark, as it could be the ID of a customer whose other cells are empty.
    """
    values = [cell.strip() for cell in row if cell.strip()]
    if not values:
        return False
    is_lone_prose = len(values) == 1 and bool(re.search(_PROSE, values[0]))
    return is_lone_prose or _is_total_label(values[0])


def keep_customer_rows(table: pa.Table, header: Sequence[str]) -> tuple[pa.Table, int]:
    """Return the customers' rows, and how many other rows were dropped that were not empty."""
    filled_cells = np.zeros(len(table), dtype=np.int16)
    # Where every name is a number, a row that equals them is as likely to be a customer's.
    has_words = np.isnan(DistinctValues([name or "0" for name in header]).numbers(".")).any()
    repeats_header = np.full(len(table), has_words)
    for name, cells in zip(header, table.columns, strict=True):
        filled_cells += np.asarray(pc.binary_length(cells)) > 0
        if repeats_header.any():
            # Where files were pasted together, each header may start with a byte-order mark.
            repeats_header &= np.asarray(pc.equal(pc.utf8_ltrim(cells, _BYTE_ORDER_MARK), name))

    is_filled = filled_cells > 0
    keep = is_filled & ~repeats_header
    if len(table):
        # A customer may be called Total too, but then fills as many cells as the others.
        is_sparse = filled_cells < np.median(filled_cells)
        keep &= ~(matches_pattern(table.column(0), _SUMMARY_LABEL) & is_sparse)
    if not keep.all():
        table = table.filter(keep)

    while len(table) and table.num_columns > 1 and _ends_with_footer(table):
        table = table.slice(0, len(table) - 1)
    return table, int(is_filled.sum()) - len(table)


def _is_total_label(cell: str) -> bool:
    return bool(re.fullmatch(_TOTAL_LABEL, cell, re.IGNORECASE))


def _ends_with_footer(table: pa.Table) -> bool:
    """Return whether the last row is a remark or a row of totals."""
    last_row = [cells[-1].as_py() for cells in table.columns]
    # In a table of two columns, a lone name may well be a customer.
    if is_remark(last_row) and (table.num_columns > 2 or _is_total_label(last_row[0])):
        return True

    # A row of totals with another label, or none, has a number that is the sum of its column.
    values = DistinctValues(last_row)
    is_number = ~np.isnan(values.numbers(".")[values.codes])
    word_cells = sum(map(bool, last_row)) - is_number.sum()
    # A row of totals has one label at most. A number in its first cell is probably an ID.
    if word_cells > 1 or is_number[0]:
        return False
    number_columns = np.flatnonzero(is_number)[:_MAX_SUMMED_COLUMNS].tolist()
    return any(_ends_with_its_sum(table.column(position)) for position in number_columns)


def _ends_with_its_sum(cells: pa.ChunkedArray) -> bool:
    values = DistinctValues(cells)
    numbers = np.nan_to_num(values.numbers(".")[values.codes])
    above = numbers[:-1]
    last = numbers[-1]
    if np.count_nonzero(above) < _MIN_SUMMED_VALUES or last <= above.max():
        return False
    return bool(abs(above.sum() - last) <= _SUM_TOLERANCE * last)
