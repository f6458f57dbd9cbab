"""Whether a dataset has the columns for RFM groups, and their values."""

from collections.abc import Sequence

import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.schema import Schema
from churnlab.data.sources.registry import data_source
from churnlab.data.sources.rfm_inputs import RfmColumns
from churnlab.errors import InputError
from churnlab.text import lower_first, quote_names


def find_rfm_columns(schema: Schema) -> RfmColumns | None:
    """Return the source's RFM columns, or None unless recency and frequency are both in use."""
    columns = data_source(schema).rfm_columns
    in_use = {column.name for column in schema.features}
    if columns is None or not {columns.recency, columns.frequency} <= in_use:
        return None
    return columns if columns.monetary in in_use else columns._replace(monetary=None)


def required_rfm_columns(schema: Schema) -> RfmColumns:
    """Return `find_rfm_columns`, or raise an InputError that says what the dataset lacks."""
    if columns := find_rfm_columns(schema):
        return columns
    columns = data_source(schema).rfm_columns
    if columns is None:
        raise InputError(
            "RFM groups need to know when each customer last bought and how often, and this file "
            "does not say. Give a log with a customer and a date for each purchase, or choose "
            "another method, such as k-means."
        )
    needed = (schema.column(columns.recency), schema.column(columns.frequency))
    unused = next(column for column in needed if column not in schema.features)
    raise InputError(
        f"RFM groups need {quote_names([unused.name])}, which is not in use "
        f"({lower_first(unused.reason)}). Choose another method, such as k-means."
    )


def rfm_values(dataset: Dataset, names: Sequence[str]) -> pd.DataFrame:
    """Return the named columns of every row as numbers, without reading any other column."""
    return pd.DataFrame({name: dataset.column_numbers(name) for name in names})
