"""From a column of text to numbers or categories. Each distinct value is parsed once."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.record import Array

DecimalMark = Literal[".", ","]

# In a category column only a blank is missing: there, "None" and "NA" can be real values.
# These words also decide which outcomes are unknown, which stored splits rest on. New ones go in _RARER_WORDS.
MISSING_WORDS = frozenset(
    {
        "",
        "na",
        "n/a",
        "n.a.",
        "nan",
        "<na>",
        "null",
        "(null)",
        "\\n",
        "nil",
        "none",
        "unknown",
        "missing",
        "(blank)",
    }
    | {
        "?",
        ".",
        "-",
        "--",
        "–",
        "—",
        "inf",
        "-inf",
        "#n/a",
        "#value!",
        "#div/0!",
        "#ref!",
        "#num!",
        "#name?",
    }
)
_RARER_WORDS = {
    "nat",
    "#na",
    "#null!",
    "#nv",
    "k.a.",
    "n/d",
    "not available",
    "not applicable",
    "undefined",
}
_MISSING = pa.array(sorted(MISSING_WORDS | _RARER_WORDS), pa.large_string())

_CODES = "USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK|HUF|TRY|RUB|AED|SGD|HKD"
_CURRENCY = rf"(?:(?:US|CA|AU|NZ|HK|MX|R|A|C|S)\$|\p{{Sc}}|ƒ|円|元|{_CODES}|kr\.?|Rs\.?|zł|Kč)"
_DECORATION = rf"{_CURRENCY}|%$|^'|\s"


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}'’]\d{{2,3}})*[{thousands}'’]\d{{3}})"
    return rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")
_WITH_UNIT = re.compile(r"[-+\d.,]*\d\s([^\W\d_]{1,12})")
_WHOLE_WITH_ZEROS = re.compile(r"(-?[0-9]+)[.,]0{1,2}")


def matches_pattern(text: pa.Array, pattern: str) -> Array:
    """Whether each whole value fits the pattern, in any case."""
    return np.asarray(pc.match_substring_regex(text, f"^(?:{pattern})$", ignore_case=True))


def detect_currency(cells: pd.Series) -> str:
    """The sign or code that the first cells have beside their numbers, if they have just one."""
    found = pc.extract_regex(
        pa.array(cells.head(1000).astype("str")), rf"(?P<sign>{_CURRENCY})"
    ).drop_null()
    signs = pc.unique(pc.struct_field(found, "sign")).to_pylist()
    return str(signs[0]) if len(signs) == 1 else ""


class DistinctValues:
    """A column's distinct values. The arrays here have an entry for each; `codes` leads from rows to them.

    This works on Arrow arrays, as the fixed cost of a pandas call adds up over thousands of columns.
    """

    def __init__(self, cells: pd.Series | pa.Array | Sequence[str]) -> None:
        array = cells if isinstance(cells, pa.Array | pa.ChunkedArray) else pa.array(cells)
        if pa.types.is_dictionary(array.type):
            encoded = pc.dictionary_encode(array.indices)
            text = array.dictionary.take(encoded.dictionary).cast(pa.large_string())
        else:
            array = array.cast(pa.large_string())
            encoded = pc.dictionary_encode(
                array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
            )
            text = encoded.dictionary
        self.text: pa.Array = text
        self.codes: Array = encoded.indices.to_numpy()

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.codes, minlength=len(self.text))

    @cached_property
    def missing(self) -> Array:
        return np.asarray(pc.is_in(pc.utf8_lower(self.text), _MISSING))

    def count_rows(self, chosen: Array) -> int:
        return int(self.counts[chosen].sum())

    def row_share(self, chosen: Array) -> float:
        """Of the rows that are not missing."""
        return self.count_rows(chosen & ~self.missing) / max(self.count_rows(~self.missing), 1)

    def texts_of(self, chosen: Array, most: int | None = None) -> list[str]:
        return list(self.text.filter(chosen)[:most].to_pylist())

    def numbers(self, decimal: DecimalMark) -> Array:
        """NaN for what is no number. `decimal` settles a value like 1,234 where its column does not."""
        if (numbers := self._plain if decimal == "." else None) is None:
            bare, point, comma = self._readings
            votes = point.sum() - comma.sum()
            as_comma = comma if votes < 0 or (votes == 0 and decimal == ",") else comma & ~point
            swapped = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
            numbers = _floats(
                pc.replace_substring_regex(pc.if_else(as_comma, swapped, bare), "[,'’+]", ""),
                point | comma,
            )
        return np.where(np.abs(numbers) < 1e30, numbers, np.nan)

    def decimal_evidence(self) -> tuple[int, list[str]]:
        """Votes for a decimal point minus votes for a comma, and one value, like 1,234, that could be either."""
        marked = matches_pattern(self.text, r".*[.,]\d.*")
        if not marked.any():
            return 0, []
        _, point, comma = self._readings
        if (point | comma).sum() < len(self.text) / 2:
            return 0, []
        return int(point.sum() - comma.sum()), self.texts_of(point & comma & marked, 1)

    @cached_property
    def unit(self) -> str | None:
        """The word behind every number, as in 19.7 GB. With several units, such as MB and GB, there is none."""
        found = (
            _WITH_UNIT.fullmatch(self.text[int(self.missing.argmin())].as_py() or "")
            if len(self.text)
            else None
        )
        if found is None or matches_pattern(pa.array([found[1]]), _CURRENCY)[0]:
            return None
        same = matches_pattern(self.text, rf"[-+\d.,]*\d\pZ{found[1].removesuffix('s')}s?")
        return found[1] if (same | self.missing).all() else None

    @cached_property
    def _plain(self) -> Array | None:
        """The numbers, if all are written as a program would write them."""
        try:
            return _floats(self.text, ~self.missing)
        except pa.ArrowInvalid:
            return None

    @cached_property
    def _readings(self) -> tuple[pa.Array, Array, Array]:
        """The values without signs and spaces, and which of them are numbers with a decimal point or comma."""
        bare = self.text
        if self._plain is None:
            if self.unit:
                bare = pc.replace_substring_regex(bare, r"(\d)\pZ\pL+$", r"\1")
            bare = pc.replace_substring_regex(pc.utf8_normalize(bare, "NFKC"), _DECORATION, "")
            bare = pc.replace_substring_regex(bare, r"^\((.+)\)$|^([^-]+)-$|^[−–](.+)$", r"-\1\2\3")
        return bare, matches_pattern(bare, _WITH_POINT), matches_pattern(bare, _WITH_COMMA)


def _floats(text: pa.Array, where: Array) -> Array:
    return np.asarray(
        pc.if_else(where, text, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    )


def to_numbers(cells: pd.Series, decimal: DecimalMark) -> pd.Series:
    values = DistinctValues(cells)
    return pd.Series(values.numbers(decimal)[values.codes], index=cells.index)


def is_missing(cells: pd.Series) -> pd.Series:
    values = DistinctValues(cells)
    return pd.Series(values.missing[values.codes], index=cells.index)


def id_keys(text: pa.Array) -> pa.Array:
    """For comparing IDs: 12345.0 is how some programs save 12345, and the case of an e-mail address means nothing."""
    whole = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
    return pc.if_else(pc.match_substring(whole, "@"), pc.utf8_lower(whole), whole)


def comparable_ids(cells: pd.Series) -> pd.Series:
    return pd.Series(id_keys(pa.array(cells.astype("str"))), index=cells.index, dtype="str")


def loose_ids(ids: pd.Series) -> pd.Series:
    """IDs as they may come back from a spreadsheet or a keyboard."""
    return comparable_ids(ids).str.lower().str.replace(r"^'?0*(.)", r"\1", regex=True)


@lru_cache(maxsize=20_000)
def value_key(value: str) -> str:
    """Yes and YES are one value, and so are 1 and 1.0."""
    key = " ".join(unicodedata.normalize("NFC", value).lower().split())
    whole = _WHOLE_WITH_ZEROS.fullmatch(key)
    return whole[1] if whole else key


def value_keys(cells: pd.Series) -> pd.Series:
    values = DistinctValues(cells)
    keys = pd.array([value_key(value) for value in values.text.to_pylist()], dtype="str")
    return pd.Series(keys[values.codes], index=cells.index)


def to_categories(cells: pd.Series, codes: Mapping[str, str] | None = None) -> pd.Series:
    """Merge the spellings of a value under its commonest one, or under its readable name in `codes`."""
    values, spelling = DistinctValues(cells), dict(codes or {})
    texts = values.text.to_pylist()
    keys = [value_key(text) for text in texts]
    for position in np.argsort(-values.counts, kind="stable"):
        spelling.setdefault(keys[position], texts[position])
    distinct = pd.Categorical(pd.array([spelling[key] or None for key in keys], dtype="str"))
    return pd.Series(distinct[values.codes], index=cells.index)
