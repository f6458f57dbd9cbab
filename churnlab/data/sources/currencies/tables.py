"""Bring the amounts in a table of customers or of subscriptions into one currency."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files.cells import DecimalMark, DistinctValues
from churnlab.data.inference.vocabulary import MONEY_WORDS, plain_words
from churnlab.data.origin import CurrencyInfo, ReadOptions
from churnlab.data.schema import find_name, required_name
from churnlab.data.sources.built import number_cells
from churnlab.data.sources.currencies.choice import choose_currencies
from churnlab.data.sources.currencies.marks import (
    amount_marks,
    amounts_without_marks,
    column_marks,
    find_currency_column,
    names_own_currency,
)
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import format_count, quote_names

_MONEY_NAME = re.compile(rf"\b({MONEY_WORDS}|mrr|arr|ltv|clv|arpu|balance|salary|income)\b")
_NOT_MONEY_NAME = re.compile(r"\b(id|count|number|days?|months|delay|pct|percent|rate|score)\b")
_SAMPLE_ROWS = 2000
# A column holds amounts if more than this share of its filled cells are numbers.
_MIN_SHARE_NUMBERS = 0.9
# A column whose median differs by this factor between currencies holds money, whatever its name.
_MIN_SCALE_FACTOR = 5
_MIN_ROWS_FOR_MEDIAN = 10


def in_one_currency(table: Table, options: ReadOptions) -> tuple[Table, CurrencyInfo | None]:
    """Convert a table's amounts, and drop the rows in currencies that do not count.

    Returns
    -------
    tuple
        The table, and what was found about its currencies if it names any.

    Raises
    ------
    AmbiguousInputError
        If the amounts are in several currencies, and the options do not say what to do.
    """
    # Most columns of a wide table are plain numbers, which need no closer look yet.
    sample = _sample(table, [name for name, cells in table.cells.items() if _has_text(cells)])
    if options.currency_column is None:
        currency_column = find_currency_column(sample)
    else:
        currency_column = options.currency_column and required_name(
            table.cells, options.currency_column
        )

    if options.money is not None:
        columns = _given_columns(table, options)
    elif currency_column:
        sample = _sample(table, list(table.cells))
        columns = _money_columns(sample, sample[currency_column], table.decimal)
    else:
        columns = _marked_columns(sample, table.decimal)
    if not columns and (currency_column or not options.currency):
        return table, None

    marks = _row_marks(table, currency_column, columns)
    choice = choose_currencies(pd.Series(marks).value_counts().to_dict(), options, "row")
    if choice is None:
        return table, None
    info = choice.info.replace(columns=tuple(columns))
    notes = [*table.notes, *choice.notes]
    if not choice.changes_amounts:
        return replace(table, notes=tuple(notes)), info

    rates = pd.Series(marks).map(choice.rate_by_mark).to_numpy(float)
    converted = {name: _converted(table.cells[name], rates, table.decimal) for name in columns}
    cells = table.cells.assign(**converted)[rates > 0].reset_index(drop=True)
    if choice.notes:
        notes.append(f"The converted amounts are those in {quote_names(columns)}.")
    if left_out := int((rates == 0).sum()):
        notes.append(f"{format_count(left_out, 'row')} in {choice.left_out}: not used.")
    return replace(table, cells=cells, notes=tuple(notes)), info


def _has_text(cells: pd.Series) -> bool:
    is_categorical = isinstance(cells.dtype, pd.CategoricalDtype)
    values = cells.dtype.categories if is_categorical else cells
    return bool(pc.any(pc.match_substring_regex(pa.array(values.array), r"[^\d.,-]")).as_py())


def _sample(table: Table, names: list[str]) -> dict[str, DistinctValues]:
    step = 1 + len(table.cells) // _SAMPLE_ROWS
    return {name: DistinctValues(table.cells[name].iloc[::step]) for name in names}


def _given_columns(table: Table, options: ReadOptions) -> list[str]:
    """Return the columns of money that the options name. A later file may lack some of them."""
    if options.known_currencies is None:
        return [required_name(table.cells, name) for name in options.money or ()]
    found = [find_name(table.cells, name) for name in options.money or ()]
    return [name for name in found if name]


def _money_columns(
    sample: Mapping[str, DistinctValues], currencies: DistinctValues, decimal: DecimalMark
) -> list[str]:
    """Return the columns that a column of currencies speaks of, by their names or their values."""
    sure = []
    with_cents = []
    for name, values in sample.items():
        marks = amount_marks(values)
        numbers = amounts_without_marks(values, marks, decimal)
        words = plain_words(name)
        is_other = names_own_currency(name) or _NOT_MONEY_NAME.search(words)
        if is_other or values.row_share(~np.isnan(numbers)) <= _MIN_SHARE_NUMBERS:
            continue
        is_named = _MONEY_NAME.search(words) and not set(numbers[numbers > 0]) <= {1}
        if is_named or marks.any() or _differs_in_scale(numbers[values.codes], currencies):
            sure.append(name)
        elif (np.nan_to_num(numbers) * 10 % 1 > 0.05).any():
            with_cents.append(name)
    has_converted_column = any(names_own_currency(name) for name in sample)
    return sure if sure or has_converted_column else with_cents


def _differs_in_scale(numbers: Array, currencies: DistinctValues) -> bool:
    by_currency = pd.Series(numbers[numbers > 0]).groupby(currencies.codes[numbers > 0])
    medians = by_currency.median()[by_currency.size() >= _MIN_ROWS_FOR_MEDIAN]
    return bool(medians.max() > _MIN_SCALE_FACTOR * medians.min())


def _marked_columns(sample: Mapping[str, DistinctValues], decimal: DecimalMark) -> list[str]:
    """Return the columns whose cells carry several currencies, or else all the same one."""
    marks_by_column = {}
    for name, values in sample.items():
        marks = amount_marks(values)
        if not marks.any():
            continue
        numbers = amounts_without_marks(values, marks, decimal)
        if values.row_share(~np.isnan(numbers)) > _MIN_SHARE_NUMBERS:
            marks_by_column[name] = set(marks) - {""}
    mixed = [name for name, marks in marks_by_column.items() if len(marks) > 1]
    if mixed or len(set().union(*marks_by_column.values())) > 1:
        return mixed
    # A lone mark could be a unit, such as "kgs", so the name has to speak of money too.
    return [name for name in marks_by_column if _MONEY_NAME.search(plain_words(name))]


def _row_marks(table: Table, currency_column: str | None, columns: list[str]) -> Array:
    """Return each row's currency, from their column or else from its first amount that has one."""
    if currency_column:
        values = DistinctValues(table.cells[currency_column])
        return np.asarray(column_marks(values)[values.codes])
    marks = np.full(len(table.cells), "", dtype=object)
    for name in columns:
        values = DistinctValues(table.cells[name])
        marks = np.where(marks == "", amount_marks(values)[values.codes], marks)
    return marks


def _converted(cells: pd.Series, rates: Array, decimal: DecimalMark) -> pd.Series:
    values = DistinctValues(cells)
    numbers = amounts_without_marks(values, amount_marks(values), decimal)[values.codes]
    converted = number_cells(numbers * rates).set_axis(cells.index)
    return converted.cat.rename_categories(lambda text: text.replace(".", decimal))
