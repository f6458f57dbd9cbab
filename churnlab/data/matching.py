"""Line a new file up with an old one: read its columns the same way, and match its customers.

The old dataset is the one that a run learned from. The new one is a later export.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.cleaning.defaults import with_later_findings
from churnlab.data.dataset import Dataset
from churnlab.data.encoding import category_keys
from churnlab.data.files.cells import (
    comparable_ids,
    holds_times,
    is_missing,
    loose_ids,
    value_key,
    value_keys,
)
from churnlab.data.files.typed_columns import uncleaned_column
from churnlab.data.inference.date_features import latest_date
from churnlab.data.inference.roles import number_share
from churnlab.data.inference.vocabulary import NO_WORDS, PLAIN_YES_WORDS
from churnlab.data.schema import Column, Role, Schema, name_key
from churnlab.data.table import Table, map_columns
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import column_label, quote_names

# Stands in for the old row of a customer who has none.
NO_MATCH = -1

# Without IDs, two files hold the same people only if more than this share of the rows match.
_MIN_MATCHED_SHARE = 0.9
# A column under a new heading is the ID if more than this share of its cells are known IDs.
_MIN_KNOWN_ID_SHARE = 0.5


def conform_to_dataset(table: Table, old: Dataset, needed: Sequence[Column]) -> Dataset:
    """Read a new table with the names and the roles of an old dataset.

    Parameters
    ----------
    table
        The new file's cells. Its columns may be in another order or case, and it may have more.
    old
        The dataset that a run learned from.
    needed
        The columns that the run reads. Any other may be absent.

    Returns
    -------
    Dataset
        The new file. Its extra columns are left out of use, and its schema has no outcome.

    Raises
    ------
    InputError
        If a needed column is absent, or has text where the run learned numbers.
    """
    schema = old.schema
    new_names = _find_new_names(table, schema)
    if schema.id_column and schema.id_column not in new_names:
        unmatched = [name for name in table.cells if name not in new_names.values()]
        if renamed_id := _find_renamed_id(table, unmatched, old):
            new_names = {schema.id_column: renamed_id} | new_names
    cells = table.cells[list(new_names.values())].set_axis(list(new_names), axis="columns")
    _check_present(cells, schema, needed)
    # An Instacart aisle that nobody bought from has no column, and its share is 0. Any other
    # absent feature is one that the run does not read.
    absent = [column.name for column in schema.features if column.name not in cells]
    cells = cells.assign(**dict.fromkeys(absent, "0"))

    matched_names = set(new_names.values())
    extra = [name for name in table.cells if name not in matched_names]
    table = replace(table, cells=cells.join(table.cells[extra]), is_built=False)
    _check_numbers(table, needed)

    columns = [
        _with_yes_no_codes(column, cells, old) for column in schema.columns if column.name in cells
    ]
    columns = _with_later_findings(table, columns, old)
    columns += [
        Column(name=name, label=column_label(name), role=Role.EXCLUDED, reason="New")
        for name in extra
    ]
    new_schema = Schema(
        columns=tuple(columns),
        id_column=schema.id_column if schema.id_column in cells else None,
        period=schema.period if set(schema.period) <= set(cells) else (),
        outcome_days=schema.outcome_days,
        built_from=schema.built_from,
        as_of=_as_of_day(table, schema),
    )
    return Dataset(table, new_schema)


def match_customers(new: Dataset, old: Dataset) -> Array:
    """Return, for each new row, the latest old row of the same customer, or ``NO_MATCH``.

    Without IDs, rows are matched by their values, and only if over 90% of them find a match.
    """
    if new.ids is not None and old.ids is not None:
        return look_up_ids(new.ids, old.ids.iloc[old.latest_rows].dropna())

    new_hashes = _row_hashes(new)
    old_hashes = _row_hashes(old).iloc[old.current_rows]
    if new_hashes.equals(old_hashes):
        return np.arange(new.row_count)
    # Among identical old rows the first is taken, so those of inactive customers are put first.
    inactive_first = np.argsort(~old.is_inactive[old.current_rows], kind="stable")
    rows = _look_up(new_hashes, old_hashes.iloc[inactive_first])
    if np.mean(rows != NO_MATCH) > _MIN_MATCHED_SHARE:
        return rows
    return np.full(new.row_count, NO_MATCH)


def match_rows_among(new: Dataset, old: Dataset, among: Array) -> Array:
    """Return, for each new row, an old row with its ID, else its values, else ``NO_MATCH``.

    Only the old rows that `among` selects are considered.
    """
    by_values = _look_up(_row_hashes(new), _row_hashes(old)[among])
    if new.ids is None or old.ids is None:
        return by_values
    by_id = look_up_ids(new.ids, old.ids[among].dropna())
    return np.where(by_id == NO_MATCH, by_values, by_id)


class IdForms:
    """Some IDs in the forms in which they are compared, ready for any number of look-ups.

    They `stay_distinct` if no two of them differ only in case or in leading zeros.
    """

    def __init__(self, ids: pd.Series) -> None:
        self._exact = comparable_ids(ids)
        self._loose = loose_ids(self._exact)
        self.stay_distinct = _stay_distinct(self._exact, self._loose)

    def look_up_in(self, known: pd.Series) -> Array:
        """Return the index label that each ID has in `known`, or ``NO_MATCH``.

        Case and leading zeros are ignored, unless that would confuse two IDs on either side.
        """
        others = IdForms(known)
        if self.stay_distinct and others.stay_distinct:
            return _look_up(self._loose, others._loose)
        return _look_up(self._exact, others._exact)


def look_up_ids(ids: pd.Series, known: pd.Series) -> Array:
    """Return the index label that each ID has in `known`, as `IdForms.look_up_in` does."""
    return IdForms(ids).look_up_in(known)


def _find_new_names(table: Table, schema: Schema) -> dict[str, str]:
    """Map the name of each old column that the new table has to the new table's spelling of it."""
    names_by_key = {name_key(name): name for name in table.cells}
    new_names = {}
    for column in schema.columns:
        if column.name in table.cells:
            new_names[column.name] = column.name
        elif name_key(column.name) in names_by_key:
            new_names[column.name] = names_by_key[name_key(column.name)]
    return new_names


def _find_renamed_id(table: Table, names: Sequence[str], old: Dataset) -> str | None:
    """Return the one of these columns that holds the old customers' IDs under another heading."""
    assert old.ids is not None
    known_ids = old.ids.iloc[old.latest_rows].dropna()
    for name in names:
        cells = table.cells[name].astype("str")
        # Short numbers, such as those of rows or invoices, match running IDs by accident.
        if not cells.is_unique or cells.str.fullmatch(r"\d{1,5}").any():
            continue
        if np.mean(look_up_ids(cells, known_ids) != NO_MATCH) > _MIN_KNOWN_ID_SHARE:
            return name
    return None


def _check_present(cells: pd.DataFrame, schema: Schema, needed: Sequence[Column]) -> None:
    """Refuse a file that lacks a needed column.

    A column for segments only may be absent, as the share of an Instacart aisle is if nobody
    bought from it. But the file must then have at least one other such column.
    """
    absent = [column for column in needed if column.name not in cells]
    if missing := [column.name for column in absent if column.only_for != "segments"]:
        raise InputError(
            f"The file lacks {quote_names(missing, max_names=100)}, which this run needs. "
            "Export the file again."
        )
    aisle_shares = [column for column in schema.features if column.only_for == "segments"]
    if absent and not any(column.name in cells for column in aisle_shares):
        raise InputError(
            "These segments rest on what customers bought. "
            "Add the order_products files and products.csv."
        )


def _check_numbers(table: Table, needed: Sequence[Column]) -> None:
    """Refuse a file that has mostly text where the run learned numbers."""
    now_text = []
    for column in needed:
        if column.role is not Role.NUMBER or column.dates:
            continue
        numbers = uncleaned_column(table, column).to_numpy()
        if 2 * np.count_nonzero(~np.isnan(numbers)) >= len(numbers) and not column.time_unit:
            continue
        # One or two odd cells in a tiny file are read as empty, as they would be in a large one.
        filled_cells = (~is_missing(table.cells[column.name])).sum()
        is_text = filled_cells > 2 and number_share(table, column.name) < 0.5
        if is_text and not holds_times(table.cells[column.name]):
            now_text.append(column.name)
    if now_text:
        raise InputError(
            f"This run learned {quote_names(now_text)} as numbers, but this file has text there. "
            "Export numbers."
        )


def _with_later_findings(table: Table, columns: list[Column], old: Dataset) -> list[Column]:
    """Set aside the new file's own implausible numbers, and merge its own new spellings."""
    old_features = old.features

    def check(column: Column) -> Column:
        if column.name not in old_features:
            return column
        return with_later_findings(table, column, columns, old_features[column.name])

    return map_columns(check, columns, len(table.cells))


def _as_of_day(table: Table, old_schema: Schema) -> date | None:
    """Return the day of the new export.

    Unless the table states it, it is estimated by the latest date in the file. With few customers
    that can be far too early, so the estimate is never earlier than the old file's day.
    """
    if table.as_of or old_schema.as_of is None:
        return table.as_of
    date_columns = [
        column
        for column in old_schema.columns
        if column.dates or (column.role is Role.DATE and column.name in old_schema.period)
    ]
    latest = latest_date(table, [column for column in date_columns if column.name in table.cells])
    return max(old_schema.as_of, latest) if latest else old_schema.as_of


def _with_yes_no_codes(column: Column, cells: pd.DataFrame, old: Dataset) -> Column:
    """Where the old file said Yes and No, read Y and N, True and False, or 1 and 0 as those."""
    if column.role is not Role.CATEGORY or column.codes:
        return column
    old_values = {value_key(value): value for value in old.features[column.name].cat.categories}
    # An old 1 or 0 may be a count or a code, so only words are taken for answers.
    old_words = [key for key in old_values if key.isalpha()]
    old_yes = next((old_values[key] for key in old_words if PLAIN_YES_WORDS.fullmatch(key)), None)
    old_no = next((old_values[key] for key in old_words if NO_WORDS.fullmatch(key)), None)
    if old_yes is None or old_no is None:
        return column

    unseen = (
        set(value_keys(cells[column.name]).unique()) - set(old_values) - set(column.value_names)
    )
    yes_codes = {key: old_yes for key in unseen if PLAIN_YES_WORDS.fullmatch(key)}
    no_codes = {key: old_no for key in unseen if NO_WORDS.fullmatch(key)}
    return column.replace(codes=yes_codes | no_codes)


def _stay_distinct(exact: pd.Series, loose: pd.Series) -> bool:
    """Return whether IDs that differ also differ in their loose form. Quick checks come first."""
    return bool(exact.equals(loose) or loose.is_unique or loose.nunique() == exact.nunique())


def _look_up(keys: pd.Series, known: pd.Series) -> Array:
    """Return the index label of each key's first occurrence in `known`, or ``NO_MATCH``."""
    wanted = pa.array(keys)
    positions = pc.index_in(wanted, pa.array(known).cast(wanted.type), skip_nulls=True)
    # A key that is not found gets the position -1, and so the entry that is appended here.
    labels = np.append(known.index.to_numpy(), NO_MATCH)
    return labels[positions.fill_null(-1).to_numpy()]


def _row_hashes(dataset: Dataset) -> pd.Series:
    """Hash each row's features, however their file spells them. The dataset remembers these."""

    def compute_hashes() -> pd.Series:
        columns = {}
        for name, values in dataset.features.items():
            if pd.api.types.is_float_dtype(values):
                columns[name] = values
            else:
                keys, key_of_row = category_keys(values)
                columns[name] = pd.Categorical(keys)[key_of_row]
        return pd.util.hash_pandas_object(pd.DataFrame(columns, copy=False), index=False)

    return dataset.memo("row hashes", compute_hashes)
