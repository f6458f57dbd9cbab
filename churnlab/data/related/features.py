"""The features that a table of events can give, and their names in the analyst's words."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from churnlab.data.related.attributes import NO_VALUE
from churnlab.data.related.events import Events
from churnlab.data.related.late_cells import CellTiming
from churnlab.data.related.records import Attribute, FeatureKind, HistoryFeature
from churnlab.data.schema import Column, Role
from churnlab.data.sources.subscriptions.snapshots.days import OPEN
from churnlab.text import format_count, lower_first, readable_name, shorten

LONGEST_WINDOW = 365
MONTH = 30
# A recurrent network reads this many months of each of this many tables.
_SEQUENCE_MONTHS = 6
_MAX_SEQUENCE_TABLES = 3

_Recipes = Sequence[tuple[FeatureKind, int]]
_BASIC: _Recipes = (("count", 30), ("rate", 365), ("recency", 365))
_OF_ROWS: _Recipes = (
    *_BASIC,
    ("count", 90),
    ("count", 365),
    ("rate", 90),
    ("trend", 30),
    ("trend", 90),
)
_OF_LATER_DATES: _Recipes = (("count", 90), ("delay", 365))
_OF_NUMBERS: _Recipes = (("sum", 30), ("sum", 90), ("sum", 365), ("average", 90), ("average", 365))
_OF_VALUES: _Recipes = (("count", 30), ("count", 90), ("count", 365), ("share", 90), ("share", 365))
_VARIETY_DAYS = 90
# A category's commonest values get features of their own, if they have this share of the rows.
_MAX_COMMON_VALUES = 6
_MIN_SHARE_OF_ROWS = 0.01
_VALUE_WIDTH = 30

_MEANINGS: dict[FeatureKind, str] = {
    "count": "The number of rows",
    "rate": "For a newer customer, over the time since they joined",
    "recency": "Since the last row, and a year at most",
    "trend": "The number of rows, less that of as many days before",
    "month": "The rows of 30 days, for networks that read a sequence",
    "sum": "Added up over the rows",
    "average": "Empty without any rows",
    "share": "Empty without any rows",
    "variety": "The number of different values",
    "delay": "From a row's own date; empty without any rows",
}


def basic_features(table: str) -> list[HistoryFeature]:
    """Return the few features that a table gives where there is no outcome to choose by."""
    return [HistoryFeature(table=table, kind=kind, days=days) for kind, days in _BASIC]


def monthly_features(tables: Sequence[str]) -> list[HistoryFeature]:
    """Return the counts of the last months in the first few tables, for a recurrent network."""
    return [
        HistoryFeature(table=table, kind="month", days=MONTH * months_back)
        for months_back in range(1, _SEQUENCE_MONTHS + 1)
        for table in tables[:_MAX_SEQUENCE_TABLES]
    ]


def candidate_features(
    events: Events, timing: CellTiming, rows: pd.DataFrame, counts_rows: bool
) -> list[HistoryFeature]:
    """List every feature that a table of events could give.

    Parameters
    ----------
    events, timing
        The table, and when its cells came to be known.
    rows
        A sample of its rows, from which each category's common values are taken.
    counts_rows
        Whether the rows themselves are counted. A log of purchases has its own such features.
    """

    def features(recipes: _Recipes, **fields: object) -> Iterator[HistoryFeature]:
        for kind, days in recipes:
            yield HistoryFeature(table=events.name, kind=kind, days=days).replace(**fields)

    candidates = list(features(_OF_ROWS)) if counts_rows else []
    for column in timing.later_dates:
        candidates += features(_OF_LATER_DATES, counted_from=column)
    for attribute, date in timing.counted_from.items():
        if attribute.is_number:
            candidates += features(_OF_NUMBERS, attribute=attribute, counted_from=date)
            continue
        codes = rows[events.value_fields[attribute]].to_numpy()
        if date:
            codes = codes[rows[events.date_fields[date]] != OPEN]
        spellings = events.coders[attribute].spellings
        for value in _common_values(codes, spellings):
            candidates += features(_OF_VALUES, attribute=attribute, counted_from=date, value=value)
        if len(spellings) > 2:
            variety: _Recipes = [("variety", _VARIETY_DAYS)]
            candidates += features(variety, attribute=attribute, counted_from=date)
    return candidates


def describe_feature(feature: HistoryFeature, name: str) -> Column:
    """Return the description of a feature's column."""
    reason = _MEANINGS[feature.kind]
    if feature.counted_from:
        reason += f". A row counts from its “{feature.counted_from}”"
    return Column(
        name=name,
        label=name,
        role=Role.NUMBER,
        reason=reason,
        order_lag=feature.days // MONTH if feature.kind == "month" else None,
        from_events=feature.table,
    )


def feature_name(feature: HistoryFeature, rows_noun: str) -> str:
    """Name a feature, as in "Tickets in the last 30 days". `rows_noun` is what its rows are."""
    rows = lower_first(rows_noun)
    window = f"in the last {feature.days} days"
    column = _column_words(feature.attribute) if feature.attribute else ""
    date = lower_first(readable_name(feature.counted_from or ""))
    condition = ""
    if feature.value is not None:
        condition = f" with {column} “{shorten(feature.value, _VALUE_WIDTH)}”"
    elif feature.counted_from:
        condition = f" with “{date}”"
    names: dict[FeatureKind, str] = {
        "count": f"{rows_noun}{condition} {window}",
        "rate": f"{rows_noun} a month {window}",
        "recency": f"Days without {rows}",
        "trend": f"Change in {rows} {window}",
        "month": f"{rows_noun} {format_count(feature.days // MONTH, 'month')} back",
        "sum": f"Total {column} of {rows} {window}",
        "average": f"Average {column} of {rows} {window}",
        "share": f"Percent of {rows}{condition} {window}",
        "variety": f"Variety of {column} in {rows} {window}",
        "delay": f"Average days to “{date}” of {rows} {window}",
    }
    return names[feature.kind]


def _column_words(attribute: Attribute) -> str:
    return lower_first(readable_name(attribute.column))


def _common_values(codes: np.ndarray, spellings: Sequence[str]) -> list[str]:
    """Return a category's commonest values. Of only two, the rarer says as much as both."""
    counts = np.bincount(codes[codes != NO_VALUE], minlength=len(spellings))
    common = np.flatnonzero(counts >= max(_MIN_SHARE_OF_ROWS * len(codes), 1)).tolist()
    common.sort(key=lambda code: (-counts[code], spellings[code]))
    if len(common) <= 2 and counts[common].sum() == len(codes):
        common = common[1:]
    return [spellings[code] for code in common[:_MAX_COMMON_VALUES]]
