"""From a column of text to numbers or categories. Each distinct value is parsed once."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from churnlab.record import Array

DecimalMark = Literal[".", ","]

# In a category column only a blank is missing: there, "None" and "NA" can be real values.
MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "<na>", "null", "(null)", "\\n", "nil", "none", "unknown", "missing", "(blank)"}
    | {"?", ".", "-", "--", "–", "—", "inf", "-inf", "#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?"}
)

_CURRENCY = r"(?:[$€£¥₹ƒ₩₽₺]|R\$|US\$|USD|EUR|GBP|CHF|kr\.?|zł)"
_DECORATION = rf"{_CURRENCY}|%$|^'|\s"


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}'’]\d{{2,3}})*[{thousands}'’]\d{{3}})"
    return rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?".replace(r"\d", "[0-9]")


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")
_PLAIN = r"-?[0-9]+(?:\.[0-9]+)?"
_WHOLE_WITH_ZEROS = re.compile(r"(-?[0-9]+)[.,]0{1,2}")


def _distinct(cells: pd.Series) -> tuple[Array, pd.Series]:
    codes, values = pd.factorize(cells)
    return codes, pd.Series(values, dtype="str")


def _bare(values: pd.Series) -> pd.Series:
    """Drop currency and percent signs and spaces, and spell negatives with a leading hyphen."""
    bare = values.str.normalize("NFKC").str.replace(_DECORATION, "", regex=True).str.replace("−", "-")
    return bare.str.replace(r"^\((.+)\)$", r"-\1", regex=True).str.replace(r"^([^-]+)-$", r"-\1", regex=True)


def decimal_evidence(cells: pd.Series) -> tuple[int, list[str]]:
    """Votes for a decimal point minus votes for a comma, and one value, like 1,234, that could be either."""
    values = _distinct(cells)[1]
    if not values.str.contains("[.,]").any():
        return 0, []
    bare = _bare(values)
    point, comma = bare.str.fullmatch(_WITH_POINT), bare.str.fullmatch(_WITH_COMMA)
    if (point | comma).sum() < len(values) / 2:
        return 0, []
    return int(point.sum() - comma.sum()), values[point & comma & bare.str.contains("[.,]")].head(1).tolist()


def to_numbers(cells: pd.Series, decimal: DecimalMark) -> pd.Series:
    """Cells that are no number become NaN. `decimal` settles a value like 1,234 where its column does not."""
    codes, values = _distinct(cells)
    plain = values.str.fullmatch(_PLAIN)
    if decimal == "." and (plain | (values == "")).all():
        numbers = values.where(plain).astype("float64").to_numpy()
    else:
        numbers = _decorated_numbers(_bare(values), decimal)
    return pd.Series(np.where(np.abs(numbers) < 1e30, numbers, np.nan)[codes], index=cells.index)


def _decorated_numbers(bare: pd.Series, decimal: DecimalMark) -> Array:
    point, comma = bare.str.fullmatch(_WITH_POINT), bare.str.fullmatch(_WITH_COMMA)
    votes = point.sum() - comma.sum()
    as_comma = comma if votes < 0 or (votes == 0 and decimal == ",") else comma & ~point
    swapped = bare.str.replace(".", "").str.replace(",", ".")
    plain = bare.where(~as_comma, swapped).str.replace("[,'’]", "", regex=True)
    return np.asarray(plain.where(point | comma).astype("float64"))


def is_missing(cells: pd.Series) -> pd.Series:
    codes, values = _distinct(cells)
    return pd.Series(values.str.lower().isin(MISSING_WORDS).to_numpy()[codes], index=cells.index)


def value_key(value: str) -> str:
    """Yes and YES are one value, and so are 1 and 1.0."""
    key = " ".join(unicodedata.normalize("NFC", value).lower().split())
    whole = _WHOLE_WITH_ZEROS.fullmatch(key)
    return whole[1] if whole else key


def value_keys(cells: pd.Series) -> pd.Series:
    codes, values = _distinct(cells)
    return pd.Series(pd.array([value_key(value) for value in values.tolist()], dtype="str")[codes], index=cells.index)


def to_categories(cells: pd.Series, codes: Mapping[str, str] | None = None) -> pd.Series:
    """Merge the spellings of a value under its commonest one, or under its readable name in `codes`."""
    positions, values = _distinct(cells)
    keys = value_keys(values)
    commonest_first = np.argsort(-np.bincount(positions, minlength=len(values)), kind="stable")
    spelling = values.iloc[commonest_first].groupby(keys).transform("first").sort_index()
    if codes:
        spelling = keys.map(codes).fillna(spelling).astype("str")
    return pd.Series(pd.Categorical(spelling.where(spelling != ""))[positions], index=cells.index)
