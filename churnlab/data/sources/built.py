"""A customer table that was worked out from a log: rows of the past to learn from, and rows of today to score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from churnlab.data.inference.outcome_values import check_learnable, to_labels
from churnlab.data.schema import Column, Outcome, Role, Schema
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import readable_name

AS_OF = "As of"
DAYS_SINCE_LAST_PURCHASE = "Days since last purchase"
# Whether the customer has already been silent for a whole window.
LAPSED = "Lapsed"
_ORDERS_READ = 8


class Feature(NamedTuple):
    """A number for each customer: its name, the SQL that works it out, what it means, and which order it is of."""

    name: str
    sql: str
    meaning: str
    back: int | None = None


@dataclass(frozen=True)
class BuiltTable:
    """`facts` are fields of the upload's Origin."""

    table: Table
    schema: Schema
    origin_fields: dict[str, Any]


def last_orders(noun: str, **measures: str) -> tuple[Feature, ...]:
    """The sequence that recurrent networks read. `measures` has SQL by name, and `back` is 1 for the latest order."""
    return tuple(
        Feature(
            f"{readable_name(name)}, {noun} {back} back",
            f"max(if(back = {back}, {sql}, NULL))",
            f"Of the last {_ORDERS_READ} {noun}s, which only recurrent networks read",
            back,
        )
        for back in range(1, _ORDERS_READ + 1)
        for name, sql in measures.items()
    )


def select(features: Sequence[Feature]) -> str:
    """Rounding makes the table the same in whatever order sums were taken."""
    return ", ".join(
        f'round(({feature.sql})::DOUBLE, 2) AS "{feature.name}"' for feature in features
    )


def as_text(numbers: pa.ChunkedArray | Array) -> pd.Series:
    """Each distinct number is spelled once, and kept once."""
    codes, distinct = pd.factorize(np.asarray(numbers).round(2) + 0.0)
    return coded(
        codes + 1,
        ["", *(f"{number:.2f}".rstrip("0").removesuffix(".") for number in distinct.tolist())],
    )


def coded(codes: Array, spellings: Sequence[str]) -> pd.Series:
    return pd.Series(
        pd.Categorical.from_codes(codes, dtype=_kind(tuple(spellings)), validate=False)
    )


@lru_cache(maxsize=1)
def _kind(spellings: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(spellings, dtype="str"))


def column(name: str, role: Role, reason: str, **more: Any) -> Column:
    return Column(name=name, label=more.pop("label", name), role=role, reason=reason, **more)


def with_outcome(table: Table, schema: Schema, outcome: Outcome, advice: str) -> Schema:
    """Too few outcomes leave a table that can still be segmented."""
    labels = to_labels(table.cells[outcome.column], outcome)
    try:
        check_learnable(labels, outcome)
    except InputError:
        counts = f"{np.sum(labels == 1):,} of {np.sum(labels >= 0):,} customers"
        return schema.replace(
            no_outcome=f"{counts} have the outcome, which is too few of one kind to test a model. {advice}"
        )
    return schema.replace(outcome=outcome)


def built_schema(
    columns: Sequence[Column], source: Literal["purchases", "instacart"], days: float | None
) -> Schema:
    """The first column is the ID."""
    period = tuple(column.name for column in columns if column.name == AS_OF)
    return Schema(
        columns=tuple(columns),
        id_column=columns[0].name,
        period=period,
        outcome_days=days,
        built_from=source,
    )
