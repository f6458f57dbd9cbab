"""Tables as CSV files that are safe to open in a spreadsheet."""

import pandas as pd

_FORMULA = r"[=+\-@\t\r]"
_PLAIN_NUMBER = r"[+-]?[0-9]+([.,][0-9]+)?"


def to_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay numbers."""
    safe = table.apply(lambda values: values if pd.api.types.is_numeric_dtype(values) else _as_text(values))
    text = str(safe.to_csv(index=False, header=_as_text(table.columns.to_series()).tolist(), lineterminator="\n"))
    # Excel needs the byte-order mark to read accents, and scripts trip over it, so plain ASCII goes without.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _as_text(values: pd.Series) -> pd.Series:
    text = values.astype("str").fillna("")
    return text.mask(text.str.match(_FORMULA) & ~text.str.fullmatch(_PLAIN_NUMBER), "'" + text)
