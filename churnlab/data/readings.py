"""Name a reading of some files by what sets it apart from another reading of them."""

from churnlab.data.origin import Origin
from churnlab.data.schema import Schema
from churnlab.text import format_count, format_date


def distinguishing_words(
    origin: Origin | None, schema: Schema, other_origin: Origin | None, other_schema: Schema
) -> str:
    """Return a few words, such as "60-day window", that tell one reading from the other."""
    if origin and other_origin:
        if origin.uploads != other_origin.uploads:
            return format_count(len(origin.uploads), "file")
        sheets = _sheet_names(origin)
        if sheets != _sheet_names(other_origin):
            return sheets[0] if len(sheets) == 1 else "all sheets"
    if schema.outcome_days and schema.outcome_days != other_schema.outcome_days:
        return f"{schema.outcome_days:.0f}-day window"
    if schema.as_of and schema.as_of != other_schema.as_of:
        return f"as of {format_date(schema.as_of)}"
    return "read another way"


def _sheet_names(origin: Origin) -> list[str]:
    return [file.sheet for file in origin.files if file.sheet]
