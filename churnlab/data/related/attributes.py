"""Choose the columns that describe events, and turn their cells into numbers."""

import re
from collections.abc import Collection
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from churnlab.data.files.cells import DecimalMark, DistinctValues, value_key
from churnlab.data.files.dates import DateOrder, possible_date_orders, to_days, without_time
from churnlab.data.inference.vocabulary import plain_words
from churnlab.data.related.layout import Layout
from churnlab.data.related.records import Attribute
from churnlab.data.related.tables import UploadedTable
from churnlab.data.sources.currencies.marks import amount_marks, amounts_without_marks
from churnlab.data.sources.logs.dates import find_date_order
from churnlab.data.sources.logs.sample import number_columns
from churnlab.data.sources.subscriptions.snapshots.days import OPEN
from churnlab.record import Array
from churnlab.text import quote_names

MAX_ATTRIBUTES = 24
# The code of an empty cell among a category's codes.
NO_VALUE = -1
_CODE_WORDS = re.compile(r"\b(id|no|nr|key|code|upc|sku|zip|postcode)$")
# The calendar says nothing about a customer, and neither do their name and address.
_USELESS_NAME = re.compile(
    r"(\w+ )?(week|month|year|quarter|period|weekday)( (no|number))?"
    r"|.*\b(e ?mail( address)?|phone|address|street|(first|last|full|customer|sur) ?name)"
)
# A lookup table with up to this many rows may have a name of its own in each.
_MAX_NAMED_ROWS = 200


class CategoryCoder:
    """Numbers a column's values in the order in which they turn up.

    Attributes
    ----------
    spellings
        The first spelling of each value, by its code.
    """

    def __init__(self) -> None:
        self.spellings: list[str] = []
        self._code_by_key = {"": NO_VALUE}
        self._code_by_spelling: dict[str, int] = {}

    def __call__(self, cells: pa.Array) -> Array:
        """Return each cell's code."""
        values = DistinctValues(cells)
        codes = [self._code_of_spelling(spelling) for spelling in values.text.to_pylist()]
        return np.array(codes, np.int32)[values.codes]

    def code_of(self, value: str) -> int:
        """Return a value's code. One that no cell has gets a code that no cell has."""
        return self._code_by_key.get(value_key(value), len(self.spellings))

    def _code_of_spelling(self, spelling: str) -> int:
        if spelling not in self._code_by_spelling:
            key = value_key(spelling)
            if key not in self._code_by_key:
                self._code_by_key[key] = len(self.spellings)
                self.spellings.append(spelling)
            self._code_by_spelling[spelling] = self._code_by_key[key]
        return self._code_by_spelling[spelling]


def find_attributes(layout: Layout, name: str, skipped: Collection[str]) -> list[Attribute]:
    """List the columns of a table of events and of its lookup tables that could tell anything.

    `skipped` are those of its own columns that have another use.
    """
    lookups = layout.lookup_paths(name)
    own_links = [link for link in layout.links if link.table == name]
    other_keys = [link.column for link in own_links if link.parent not in lookups]
    attributes = _attributes_of(layout.tables[name], [*skipped, *other_keys], is_lookup=False)
    for lookup, links in lookups.items():
        keys = [links[-1].parent_column]
        attributes += _attributes_of(layout.tables[lookup], keys, is_lookup=True)
    return attributes


def number_parser(table: UploadedTable, column: str) -> partial[Array]:
    """Return the function that reads a column's cells as numbers, or as NaN."""
    return partial(_parse_numbers, decimal=table.decimal_mark([column]))


def day_parser(table: UploadedTable, column: str, order: DateOrder | None) -> partial[Array]:
    """Return the function that reads a column's cells as day numbers, or as OPEN for no date.

    Raises
    ------
    AmbiguousInputError
        If no `order` is given, and the day could come first as well as the month.
    """
    texts = table.values(column).text
    orders = possible_date_orders(texts)
    if len(orders) != 1 and order is None:
        # The first rows of a long table may all lie within the first twelve days of a month.
        batches = [without_time(cells[column]).unique() for _, cells in table.batches([column])]
        subject = f"{quote_names([column])} in {quote_names([table.name])}"
        orders = [find_date_order(pa.concat_arrays(batches).unique(), subject)]
    return partial(_parse_days, order=orders[0] if len(orders) == 1 or order is None else order)


def _attributes_of(
    table: UploadedTable, skipped: Collection[str], is_lookup: bool
) -> list[Attribute]:
    numeric = number_columns(table.widest)
    attributes = []
    for column, values in table.sample.items():
        words = plain_words(column)
        if column in skipped or column in table.date_columns or _USELESS_NAME.fullmatch(words):
            continue
        is_number = column in numeric and not _CODE_WORDS.search(words)
        most_values = max(len(values.codes) / 2, _MAX_NAMED_ROWS if is_lookup else 0)
        is_row_number = is_number and _counts_rows(values)
        is_constant = len(values.text) < 2 and table.max_rows <= len(values.codes)
        if not (is_constant or is_row_number) and (is_number or len(values.text) <= most_values):
            attributes.append(Attribute(table=table.name, column=column, is_number=is_number))
    return attributes


def _counts_rows(values: DistinctValues) -> bool:
    numbers = pd.Series(values.numbers(".")[values.codes])
    return len(numbers) > 2 and bool((numbers.diff().iloc[1:] == 1).all())


def _parse_numbers(cells: pa.Array, decimal: DecimalMark) -> Array:
    values = DistinctValues(cells)
    return np.asarray(amounts_without_marks(values, amount_marks(values), decimal)[values.codes])


def _parse_days(cells: pa.Array, order: DateOrder) -> Array:
    values = DistinctValues(cells)
    days = to_days(values.text, order)
    return np.where(np.isnat(days), OPEN, days.astype(np.int64)).astype(np.int32)[values.codes]
