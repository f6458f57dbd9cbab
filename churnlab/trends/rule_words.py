"""Write a rule in the file's own words, such as "Month-to-month, fibre, tenure up to 6"."""

from collections import Counter

import pandas as pd

from churnlab.campaigns.filters import CustomerFilter
from churnlab.data.schema import Column, Schema
from churnlab.text import lower_first, upper_first
from churnlab.trends.rule_search import Rule

# A category this short, or one of these words, says nothing without its column's name.
_MIN_TELLING_LENGTH = 6
_VAGUE_VALUES = {
    "unknown",
    "others",
    "medium",
    "normal",
    "average",
    "missing",
    "enabled",
    "disabled",
}


def describe_rule(rule: Rule, schema: Schema, features: pd.DataFrame) -> str:
    """Write a rule in a few words: its categories first, by their values alone where those tell."""
    categories = features.select_dtypes("category")
    columns_with_value = Counter(
        value for name in categories for value in categories[name].cat.categories
    )
    # Bare values come first. After "plan: Basic", they would read as further plans.
    bare_values = []
    parts = []
    for condition in sorted(rule, key=lambda condition: condition.has_limits):
        column = schema.column(condition.column)
        if condition.has_limits:
            parts.append(_describe_limit(condition, column, features[column.name]))
            continue
        values = " or ".join(condition.values)
        if all(_tells_by_itself(value, columns_with_value[value]) for value in condition.values):
            bare_values.append(values)
        else:
            parts.append(f"{lower_first(column.label)}: {values}")
    return upper_first(", ".join(bare_values + parts))


def _tells_by_itself(value: str, column_count: int) -> bool:
    letters = sum(character.isalpha() for character in value)
    return (
        column_count == 1 and letters >= _MIN_TELLING_LENGTH and value.lower() not in _VAGUE_VALUES
    )


def _describe_limit(condition: CustomerFilter, column: Column, numbers: pd.Series) -> str:
    label = lower_first(column.label)
    limit = condition.low if condition.high is None else condition.high
    # A currency's sign goes before the number, and a word after it.
    prefix = (
        ""
        if any(character.isalpha() or character == "%" for character in column.unit)
        else column.unit
    )
    amount = f"{prefix}{limit:,.10g} {column.unit.removeprefix(prefix)}".strip()
    if numbers[condition.matches(numbers)].unique().tolist() == [limit]:
        return f"{label}: {amount}"
    if condition.low is not None and condition.high is not None:
        return f"{label} {prefix}{condition.low:,.10g} to {amount}"
    return f"{label} {amount} or more" if condition.high is None else f"{label} up to {amount}"
