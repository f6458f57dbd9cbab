"""Read a new file the way a model's training file was read, and find the customers that both hold."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.dataset import Dataset
from churnlab.data.encoding import category_keys
from churnlab.data.files.cells import comparable_ids, is_missing, loose_ids, value_key, value_keys
from churnlab.data.inference.date_features import latest_date
from churnlab.data.inference.roles import number_share
from churnlab.data.inference.vocabulary import NO_WORDS, PLAIN_YES_WORDS
from churnlab.data.schema import Column, Role, Schema, name_key
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names, readable_name

NEW_CUSTOMER = -1


def conform_to_dataset(table: Table, old: Dataset, needed: Sequence[Column]) -> Dataset:
    """Columns may be reordered, recased or extra. All but the `needed` ones may be absent. The outcome is not read."""
    schema, spelled = old.schema, {name_key(name): name for name in table.cells}
    found = {
        c.name: c.name if c.name in table.cells else spelled.get(name_key(c.name))
        for c in schema.columns
    }
    cells = pd.DataFrame(
        {name: table.cells[source] for name, source in found.items() if source is not None}
    )
    _check_present(cells, schema, needed)
    # An aisle that nobody bought from has no column.
    cells = cells.assign(
        **{column.name: "0" for column in schema.features if column.name not in cells}
    )
    extra = [name for name in table.cells if name not in (*found, *found.values())]
    table = Table(cells.join(table.cells[extra]), table.decimal, table.notes, as_of=table.as_of)
    numeric = [column.name for column in needed if column.role is Role.NUMBER and not column.dates]
    numbers = [name for name in numeric if (~is_missing(cells[name])).sum() > 2]
    if wordy := [name for name in numbers if number_share(table, name) < 0.5]:
        raise InputError(
            f"This run learned {quote_names(wordy)} as numbers, but this file has text there. Export numbers."
        )
    present = tuple(
        _respelled(column, cells[column.name], old)
        for column in schema.columns
        if column.name in cells
    )
    present += tuple(
        Column(name=name, label=readable_name(name), role=Role.EXCLUDED, reason="New")
        for name in extra
    )
    period = schema.period if set(schema.period) <= set(cells) else ()
    id_column = schema.id_column if schema.id_column in cells else None
    own = {
        "columns": present,
        "id_column": id_column,
        "period": period,
        "as_of": _as_of(table, schema),
    }
    return Dataset(
        table, Schema(built_from=schema.built_from, outcome_days=schema.outcome_days, **own)
    )


def _as_of(table: Table, first: Schema) -> date | None:
    """A few customers do not show the day of their export, so it is taken to be no earlier than the first file's."""
    if table.as_of or first.as_of is None:
        return table.as_of
    latest = latest_date(
        table, [column for column in first.columns if column.dates and column.name in table.cells]
    )
    return max(first.as_of, latest or first.as_of)


def _check_present(cells: pd.DataFrame, schema: Schema, needed: Sequence[Column]) -> None:
    absent = {
        column.name: column.only_for == "segments" for column in needed if column.name not in cells
    }
    if missing := [name for name, is_share in absent.items() if not is_share]:
        raise InputError(
            f"The file lacks {quote_names(missing, max_names=100)}, which this run needs. Export the file again."
        )
    if absent and not any(
        column.name in cells for column in schema.features if column.only_for == "segments"
    ):
        raise InputError(
            "These segments rest on what customers bought. Add the order_products files and products.csv."
        )


def _respelled(column: Column, cells: pd.Series, old: Dataset) -> Column:
    """Where the first file said Yes and No, another export may say Y and N, True and False, or 1 and 0."""
    if column.role is not Role.CATEGORY or column.codes:
        return column
    known = {value_key(value): value for value in old.features[column.name].cat.categories}
    answers = [
        [known[key] for key in known if key.isalpha() and words.fullmatch(key)]
        for words in (PLAIN_YES_WORDS, NO_WORDS)
    ]
    if not all(answers):
        return column
    unknown, yes, no = set(value_keys(cells).unique()) - set(known), answers[0][0], answers[1][0]
    codes = {key: yes for key in unknown if PLAIN_YES_WORDS.fullmatch(key)} | {
        key: no for key in unknown if NO_WORDS.fullmatch(key)
    }
    return column.replace(codes=codes)


def match_customers(new: Dataset, old: Dataset) -> Array:
    """For each new row, the latest old row with its ID, or NEW_CUSTOMER.

    Without IDs, a file whose rows are nearly all in the old one has the same people. Of old rows that are alike, one
    with the outcome is taken, unless the order is the same.
    """
    if new.ids is not None and old.ids is not None:
        return look_up_ids(new.ids, old.ids.iloc[old.latest_rows].dropna())
    now = _fingerprints(new)
    before = _fingerprints(old).iloc[old.current_rows]
    if now.equals(before):
        return np.arange(new.row_count)
    rows = _look_up(now, before.iloc[np.argsort(~old.is_inactive[old.current_rows], kind="stable")])
    return rows if np.mean(rows != NEW_CUSTOMER) > 0.9 else np.full(new.row_count, NEW_CUSTOMER)


def look_up_ids(ids: pd.Series, known: pd.Series) -> Array:
    """The index in `known` of each ID. Where that finds more and confuses none, case and leading zeros are ignored."""
    exact = [comparable_ids(side) for side in (ids, known)]
    loose = [loose_ids(side) for side in exact]
    pairs = zip(exact, loose, strict=True)
    distinct = all(
        one.equals(other) or other.is_unique or other.nunique() == one.nunique()
        for one, other in pairs
    )
    return _look_up(*(loose if distinct else exact))


def match_rows_among(new: Dataset, old: Dataset, among: Array) -> Array:
    """For each new row, the old row in `among` with its ID, or else with its values; NEW_CUSTOMER for neither."""
    rows = _look_up(_fingerprints(new), _fingerprints(old)[among])
    if new.ids is None or old.ids is None:
        return rows
    by_id = look_up_ids(new.ids, old.ids[among].dropna())
    return np.where(by_id == NEW_CUSTOMER, rows, by_id)


def _look_up(keys: pd.Series, known: pd.Series) -> Array:
    wanted = pa.array(keys)
    first = pc.index_in(wanted, pa.array(known).cast(wanted.type), skip_nulls=True).fill_null(-1)
    # A key that is not found gets position -1, which is the entry appended here.
    return np.append(known.index.to_numpy(), NEW_CUSTOMER)[first.to_numpy()]


def _fingerprints(dataset: Dataset) -> pd.Series:
    def comparable(values: pd.Series) -> Any:
        if pd.api.types.is_float_dtype(values):
            return values
        keys, positions = category_keys(values)
        return pd.Categorical(keys)[positions]

    def hashed() -> pd.Series:
        columns = {name: comparable(values) for name, values in dataset.features.items()}
        return pd.util.hash_pandas_object(pd.DataFrame(columns, copy=False), index=False)

    return dataset.memo("fingerprints", hashed)
