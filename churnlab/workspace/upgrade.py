"""Bring the records that an older release stored up to date, as they are read.

Most new formats only add fields with defaults, and need nothing here. These two changes do:

- Before format 9, the window of a churn flag was stored as `window_months`.
- Before format 10, a column's findings were stored only as words in its `reason`. This module is
  the only code that reads those words. Its patterns describe what the old releases wrote, so they
  must not follow any change to today's wording.
"""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from churnlab.data.schema import COLUMN_FINDING_FIELDS, Schema
from churnlab.data.sources.registry import SOURCES
from churnlab.value.assumptions import Assumptions

_OLD_DEFAULT_WINDOW_MONTHS = 12
_CHOSEN_REASON = "Your choice"
_SURE_LEAK_PREFIX = "Gives the outcome away: "
_UNREADABLE_CELLS = re.compile(
    r"Numbers.*?; (?P<count>[\d,]+) cells? such as “(?P<example>.*?)” read as empty", re.DOTALL
)


def _upgrade_assumptions(assumptions: Any) -> Any:
    """Turn `window_months` into `left_within`. The old default, 12, counts as no answer."""
    if not isinstance(assumptions, dict) or "window_months" not in assumptions:
        return assumptions
    fields = dict(assumptions)
    months = fields.pop("window_months")
    return fields | {"left_within": None if months == _OLD_DEFAULT_WINDOW_MONTHS else months}


def _upgrade_schema(schema: Any) -> Any:
    """Upgrade the columns of a schema that is still JSON data.

    Anything else, such as a `Schema` or damaged data, is left for pydantic to accept or refuse.
    """
    if not isinstance(schema, dict) or not isinstance(schema.get("columns"), list):
        return schema
    return schema | {"columns": [_upgrade_column(column) for column in schema["columns"]]}


def _upgrade_column(column: Any) -> Any:
    """Add the findings that the reason states, unless the column already has fields for them."""
    if not isinstance(column, dict) or COLUMN_FINDING_FIELDS & column.keys():
        return column
    reason = str(column.get("reason"))
    if reason == _CHOSEN_REASON:
        return column | {"chosen_by_user": True}
    if reason.startswith(_SURE_LEAK_PREFIX):
        return column | {"leak_evidence": reason.removeprefix(_SURE_LEAK_PREFIX)}
    if match := _UNREADABLE_CELLS.match(reason):
        count = int(match["count"].replace(",", ""))
        return column | {"unreadable_cells": count, "unreadable_example": match["example"]}
    return column


def _require_known_source(schema: Schema) -> Schema:
    """Refuse a schema that names no known kind of source, so that its record counts as damaged."""
    if schema.built_from not in SOURCES:
        raise ValueError(f"There is no kind of source called {schema.built_from}.")
    return schema


# The types of every stored record's `assumptions` and `roles` fields.
StoredAssumptions = Annotated[Assumptions, BeforeValidator(_upgrade_assumptions)]
StoredSchema = Annotated[
    Schema, BeforeValidator(_upgrade_schema), AfterValidator(_require_known_source)
]
