"""Take out the rows that are no customers: empty ones, repeated names, totals and footers."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files.cells import DistinctValues, matches_pattern

_TOTAL = r"(grand |sub-? ?)?totals?:?|sum(me)?:?|gesamt(summe|ergebnis)?:?|totaal:?|totale:?|total général:?"
_SUMMARY = (
    rf"{_TOTAL}|.+ (sub)?total:?|(sub)?total (for |of |\().+|(average|avg|mean|median|count):?"
)
_JUDGED_COLUMNS = 40


def is_remark(row: Sequence[str]) -> bool:
    """A row of totals, or a lone sentence or rule. A lone code could be a customer of whom nothing is known."""
    values = [cell.strip() for cell in row if cell.strip()]
    lone = len(values) == 1 and bool(re.search(r"\s|^#|^\W+$", values[0]))
    return lone or (bool(values) and bool(re.fullmatch(_TOTAL, values[0], re.IGNORECASE)))


def customers_only(table: pa.Table, names: Sequence[str]) -> tuple[pa.Table, int]:
    """The table, and the number of rows with something in them that were dropped."""
    filled = np.zeros(len(table), dtype=np.int16)
    repeats = np.ones(len(table), dtype=bool)
    for name, cells in zip(names, table.columns, strict=True):
        filled += np.asarray(pc.binary_length(cells)) > 0
        if repeats.any():
            repeats &= np.asarray(pc.equal(pc.utf8_ltrim(cells, "\ufeff"), name))
    subtotals = matches_pattern(table.column(0), _SUMMARY) & (
        filled < np.median(filled) if len(table) else False
    )
    keep = (filled > 0) & ~repeats & ~subtotals
    table = table if keep.all() else table.filter(keep)
    while len(table) and table.num_columns > 1 and _ends_with_footer(table):
        table = table.slice(0, len(table) - 1)
    return table, int((filled > 0).sum()) - len(table)


def _ends_with_footer(table: pa.Table) -> bool:
    last = [cells[-1].as_py() for cells in table.columns]
    if is_remark(last) and (table.num_columns > 2 or re.fullmatch(_TOTAL, last[0], re.IGNORECASE)):
        return True
    row = DistinctValues(last)
    numeric = ~np.isnan(row.numbers(".")[row.codes])
    words = sum(map(bool, last)) - numeric.sum()
    # Totals under any label, or under none, are known by adding up.
    return (
        words <= 1
        and not numeric[0]
        and any(
            _adds_up(table.column(i)) for i in np.flatnonzero(numeric)[:_JUDGED_COLUMNS].tolist()
        )
    )


def _adds_up(cells: pa.ChunkedArray) -> bool:
    values = DistinctValues(cells)
    numbers = np.nan_to_num(values.numbers(".")[values.codes])
    above, last = numbers[:-1], numbers[-1]
    return bool(
        np.count_nonzero(above) >= 10
        and last > above.max()
        and abs(above.sum() - last) <= 1e-4 * last
    )
