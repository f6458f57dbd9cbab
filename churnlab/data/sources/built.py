"""A table of customers that churnlab works out from a log or from dates, and helpers to make one.

Such a table has rows of the past, which models learn from, and rows of today, which they score. Its
cells are text, like those of any `Table`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from churnlab.data.ledger import Ledger
from churnlab.data.schema import Column, Role, Schema
from churnlab.data.table import Table
from churnlab.record import Array


@dataclass(frozen=True)
class BuiltTable:
    """What a kind of source makes of an upload.

    Attributes
    ----------
    table
        The cells, and the notes that say how they were worked out.
    schema
        The columns' roles and the outcome.
    origin_fields
        Values for fields of the upload's `Origin`, by name, such as "counts" and "timeline".
    ledger
        The whole history behind the table, if the file has dates and is read for training.
    """

    table: Table
    schema: Schema
    origin_fields: dict[str, Any]
    ledger: Ledger | None = None

    def with_notes(self, notes: Sequence[str]) -> Self:
        """Return a copy whose table has these notes after its own."""
        return replace(self, table=replace(self.table, notes=(*self.table.notes, *notes)))


def built_column(
    name: str, role: Role, reason: str, label: str | None = None, **fields: Any
) -> Column:
    """Describe a built column. Its label is its name, unless another is given."""
    label = name if label is None else label
    return Column(name=name, label=label, role=role, reason=reason, **fields)


def exclude_if_constant(column: Column, cells: pd.Series) -> Column:
    """Return the column, excluded if it is in use and all its `cells` are the same."""
    if column.role is not Role.EXCLUDED and cells.nunique() == 1:
        return column.replace(role=Role.EXCLUDED, reason="The same value in every row")
    return column


def number_cells(numbers: pa.ChunkedArray | Array) -> pd.Series:
    """Turn numbers into cells of text with at most two decimals, and NaN into empty cells.

    Each distinct number is spelled once and kept once, which saves time and memory.
    """
    # Adding zero turns -0.0 into 0.0.
    codes, distinct = pd.factorize(np.asarray(numbers).round(2) + 0.0)
    spellings = [f"{number:.2f}".rstrip("0").removesuffix(".") for number in distinct.tolist()]
    # NaN has the code -1.
    return coded_cells(codes + 1, ["", *spellings])


def coded_cells(codes: Array, spellings: Sequence[str]) -> pd.Series:
    """Make categorical cells of text. Each code is a position among the `spellings`."""
    dtype = _categorical_dtype(tuple(spellings))
    return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype, validate=False))


# Instacart's many columns of shares are made one after another, all with the same spellings.
@lru_cache(maxsize=1)
def _categorical_dtype(spellings: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(spellings, dtype="str"))
