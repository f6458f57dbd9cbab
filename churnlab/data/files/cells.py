"""Read a column of text cells as numbers or categories, and compare values and IDs loosely.

Each distinct value is parsed once, through `DistinctValues`. Patterns that go to Arrow are in RE2
syntax.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files.durations import TimeUnit, could_be_times, to_times
from churnlab.record import Array

DecimalMark = Literal[".", ","]

# These lower-case words mean that a number or an ID is missing. In a category only a blank does,
# as "None" and "NA" can be real values there. The words also decide which rows are unlabelled,
# and changing that would change stored test splits. So add new words to _RARER_MISSING_WORDS.
MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "<na>", "null", "(null)", "\\n", "nil", "none", "unknown"}
    | {"missing", "(blank)", "?", ".", "-", "--", "–", "—", "inf", "-inf"}
    | {"#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?"}
)
_RARER_MISSING_WORDS = frozenset(
    {"nat", "#na", "#null!", "#nv", "k.a.", "n/d", "not available", "not applicable", "undefined"}
)
_ALL_MISSING_WORDS = pa.array(sorted(MISSING_WORDS | _RARER_MISSING_WORDS), pa.large_string())

_CURRENCY_CODE = (
    "USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK|HUF|TRY|RUB|AED"
    "|SGD|HKD"
)
_CURRENCY = (
    rf"(?:(?:US|CA|AU|NZ|HK|MX|R|A|C|S)\$|\p{{Sc}}|ƒ|円|元|{_CURRENCY_CODE}|kr\.?|Rs\.?|zł|Kč)"
)
# What may stand around a number: a currency, a percent sign, a leading apostrophe, and spaces.
_DECORATION = rf"{_CURRENCY}|%$|^'|\s"
# Negative numbers as accountants and typesetters write them: (20), 20-, or with a long dash.
_UNUSUAL_NEGATIVE = r"^\((.+)\)$|^([^-]+)-$|^[−–](.+)$"
_NUMBER_WITH_UNIT = re.compile(r"[-+\d.,]*\d\s([^\W\d_]{1,12})")
_NOT_ASCII = re.compile(r"[^\x00-\x7f\s]")
_WHOLE_NUMBER_WITH_ZEROS = re.compile(r"(-?[0-9]+)[.,]0{1,2}")
# A number of this size or more is a sentinel or a code, and is read as missing.
_MAX_NUMBER = 1e30
_SAMPLE_ROWS = 1000
# A column holds times if at least this share of its filled cells are times.
_MIN_TIME_SHARE = 0.9


def _number_pattern(decimal: str, thousands: str) -> str:
    """Build the pattern of a number with these marks. An apostrophe may mark thousands too."""
    # Groups of two digits are allowed for India's 12,34,567.
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}'’]\d{{2,3}})*[{thousands}'’]\d{{3}})"
    return rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"


_NUMBER_WITH_POINT = _number_pattern(decimal=".", thousands=",")
_NUMBER_WITH_COMMA = _number_pattern(decimal=",", thousands=".")


def matches_pattern(text: pa.Array, pattern: str) -> Array:
    """Return, for each value, whether the whole of it matches the pattern, ignoring case."""
    return np.asarray(pc.match_substring_regex(text, f"^(?:{pattern})$", ignore_case=True))


class DecimalEvidence(NamedTuple):
    """What one column shows about its file's decimal mark.

    Attributes
    ----------
    point_lead
        How many more of its values are numbers with a decimal point than with a decimal comma.
    ambiguous_example
        A value such as 1,234, which is a different number under each mark, if there is one.
    """

    point_lead: int = 0
    ambiguous_example: str | None = None


class _NumberForms(NamedTuple):
    """Values without their decoration, and whether each is a number under either decimal mark."""

    bare_text: pa.Array
    fits_point: Array
    fits_comma: Array

    @property
    def point_lead(self) -> int:
        """How many more values fit a decimal point than a decimal comma."""
        return int(self.fits_point.sum() - self.fits_comma.sum())


def _to_arrow(cells: pd.Series | pa.Array | Sequence[str]) -> pa.Array | pa.ChunkedArray:
    if isinstance(cells, pd.Series) and cells.dtype == "str":
        # Arrow takes several times as long to look a Series over as to convert its array.
        return pa.array(cells.array)
    return cells if isinstance(cells, pa.Array | pa.ChunkedArray) else pa.array(cells)


class DistinctValues:
    """The distinct values of a column of text, so that each is examined only once.

    Every array here but `codes` has one entry for each distinct value. Indexing it with `codes`
    gives one entry for each row. The work is done on Arrow arrays, as the fixed cost of a pandas
    call adds up over thousands of columns.

    Attributes
    ----------
    text
        The distinct values, in the order of their first rows.
    codes
        For each row, the position of its value in `text`.
    """

    def __init__(self, cells: pd.Series | pa.Array | Sequence[str]) -> None:
        array = _to_arrow(cells)
        if pa.types.is_dictionary(array.type):
            # Encoding the indices afresh drops the categories that no row has.
            encoded = pc.dictionary_encode(array.indices)
            text = array.dictionary.take(encoded.dictionary).cast(pa.large_string())
        else:
            array = array.cast(pa.large_string())
            if isinstance(array, pa.ChunkedArray):
                array = array.combine_chunks()
            encoded = pc.dictionary_encode(array)
            text = encoded.dictionary
        self.text: pa.Array = text
        self.codes: Array = encoded.indices.to_numpy()

    @cached_property
    def counts(self) -> Array:
        """The number of rows that have each value."""
        return np.bincount(self.codes, minlength=len(self.text))

    @cached_property
    def missing(self) -> Array:
        """Whether each value is a blank or a word such as "n/a"."""
        return np.asarray(pc.is_in(pc.utf8_lower(self.text), _ALL_MISSING_WORDS))

    @cached_property
    def unit(self) -> str | None:
        """The unit after every number, as in 19.7 GB. None if units differ, or for a currency."""
        if not len(self.text):
            return None
        first_filled = self.text[int(self.missing.argmin())].as_py() or ""
        match = _NUMBER_WITH_UNIT.fullmatch(first_filled)
        if match is None:
            return None
        unit = match[1]
        if matches_pattern(pa.array([unit]), _CURRENCY)[0]:
            return None
        has_unit = matches_pattern(self.text, rf"[-+\d.,]*\d\pZ{unit.removesuffix('s')}s?")
        return unit if (has_unit | self.missing).all() else None

    def count_rows(self, selected: Array) -> int:
        """Count the rows that have one of the values which the mask `selected` marks."""
        return int(self.counts[selected].sum())

    def row_share(self, selected: Array) -> float:
        """Return the share of the rows that have a selected value, among those not missing."""
        return self.count_rows(selected & ~self.missing) / max(self.count_rows(~self.missing), 1)

    def texts_of(self, selected: Array, limit: int | None = None) -> list[str]:
        """Return the selected values, or the first `limit` of them."""
        return list(self.text.filter(selected)[:limit].to_pylist())

    def numbers(self, decimal: DecimalMark) -> Array:
        """Return each value as a number, or NaN if it is none.

        `decimal` settles a value such as 1,234, but only where the column's other values do not.
        """
        numbers = self._plain_numbers if decimal == "." else None
        if numbers is None:
            numbers = self._parse_formatted_numbers(decimal)
        return _without_sentinels(numbers)

    def decimal_evidence(self) -> DecimalEvidence:
        """Return what this column shows about the decimal mark: nothing, unless it is numbers."""
        has_mark = matches_pattern(self.text, r".*[.,]\d.*")
        if not has_mark.any():
            return DecimalEvidence()
        forms = self._number_forms
        if (forms.fits_point | forms.fits_comma).sum() < len(self.text) / 2:
            return DecimalEvidence()
        ambiguous = self.texts_of(forms.fits_point & forms.fits_comma & has_mark, limit=1)
        return DecimalEvidence(forms.point_lead, ambiguous[0] if ambiguous else None)

    @cached_property
    def _plain_numbers(self) -> Array | None:
        """The numbers, if all are written as a program would write them. This is the quick way."""
        try:
            return _cast_to_floats(self.text, where=~self.missing)
        except pa.ArrowInvalid:
            return None

    @cached_property
    def _number_forms(self) -> _NumberForms:
        bare = self.text
        if self._plain_numbers is None:
            if self.unit:
                bare = pc.replace_substring_regex(bare, r"(\d)\pZ\pL+$", r"\1")
            bare = _without_unknown_currency(bare, self.missing)
            # This turns wide digits and no-break spaces into the usual ones.
            bare = pc.utf8_normalize(bare, "NFKC")
            bare = pc.replace_substring_regex(bare, _DECORATION, "")
            bare = pc.replace_substring_regex(bare, _UNUSUAL_NEGATIVE, r"-\1\2\3")
        return _NumberForms(
            bare_text=bare,
            fits_point=matches_pattern(bare, _NUMBER_WITH_POINT),
            fits_comma=matches_pattern(bare, _NUMBER_WITH_COMMA),
        )

    def _parse_formatted_numbers(self, decimal: DecimalMark) -> Array:
        """Parse numbers as people write them, such as 1.234,50 € or (20)."""
        forms = self._number_forms
        prefers_comma = forms.point_lead < 0 or (forms.point_lead == 0 and decimal == ",")
        has_comma = forms.fits_comma if prefers_comma else forms.fits_comma & ~forms.fits_point

        without_points = pc.replace_substring(forms.bare_text, ".", "")
        comma_as_point = pc.replace_substring(without_points, ",", ".")
        with_points = pc.if_else(has_comma, comma_as_point, forms.bare_text)
        plain = pc.replace_substring_regex(with_points, "[,'’+]", "")
        return _cast_to_floats(plain, where=forms.fits_point | forms.fits_comma)


def _without_unknown_currency(text: pa.Array, is_missing: Array) -> pa.Array:
    """Take off a sign that stands beside every amount of a column, as in 29,90 л or 4.50 đ."""
    filled = text.filter(~is_missing)
    signs = set(_NOT_ASCII.findall(filled[0].as_py())) if len(filled) else set()
    if len(signs) != 1:
        return text
    sign = re.escape(signs.pop())
    is_amount = matches_pattern(filled, rf"-?{sign} ?-?\d[\d.,' ]*|-?\d[\d.,' ]*\pZ?{sign}\.?")
    # Without cents, they may be codes or grades, such as Ж12 or 3级.
    if not is_amount.all() or not matches_pattern(filled, r".*[.,]\d\d\D*").any():
        return text
    return pc.replace_substring_regex(text, rf"{sign}(?:\.$)?", "")


def _without_sentinels(numbers: Array) -> Array:
    return np.where(np.abs(numbers) < _MAX_NUMBER, numbers, np.nan)


def _cast_to_floats(text: pa.Array, where: Array) -> Array:
    """Cast the values that `where` marks, and give NaN for the others."""
    floats = pc.if_else(where, text, None).cast(pa.float64())
    return np.asarray(floats.to_numpy(zero_copy_only=False))


def to_numbers(
    cells: pd.Series, decimal: DecimalMark, time_unit: TimeUnit | None = None
) -> pd.Series:
    """Read cells as floats, with NaN for any that is not a number.

    Times, such as 1:23:45, are read in `time_unit`. Without one, a column of nothing but times is
    read in days, as a spreadsheet counts them.
    """
    if decimal == "." and not time_unit and cells.dtype == "str":
        # This is the quick way, for numbers that are all written as a program would write them.
        with suppress(pa.ArrowInvalid):
            numbers = _to_arrow(cells).cast(pa.float64()).to_numpy(zero_copy_only=False)
            return pd.Series(_without_sentinels(numbers), index=cells.index, copy=False)
    values = DistinctValues(cells)
    numbers = values.numbers(decimal)
    if time_unit or (np.isnan(numbers).all() and could_be_times(values.text)):
        numbers = np.where(np.isnan(numbers), to_times(values.text, time_unit or "days"), numbers)
    return pd.Series(numbers[values.codes], index=cells.index, copy=False)


def holds_times(cells: pd.Series) -> bool:
    """Return whether nearly all filled cells of a column are durations or times of day."""
    first_values = DistinctValues(cells.head(_SAMPLE_ROWS))
    if not could_be_times(first_values.text) and not first_values.missing.all():
        return False
    values = DistinctValues(cells)
    is_time = ~np.isnan(to_times(values.text, "days"))
    return could_be_times(values.text) and values.row_share(is_time) >= _MIN_TIME_SHARE


def to_categories(cells: pd.Series, codes: Mapping[str, str] | None = None) -> pd.Series:
    """Read cells as categories, with NaN for a blank.

    Cells with the same `value_key` are one category. It is called what `codes` has for that key,
    or else by its commonest spelling.
    """
    values = DistinctValues(cells)
    spellings = values.text.to_pylist()
    keys = [value_key(spelling) for spelling in spellings]
    names = dict(codes or {})
    for position in np.argsort(-values.counts, kind="stable"):
        names.setdefault(keys[position], spellings[position])
    categories = pd.Categorical(pd.array([names[key] or None for key in keys], dtype="str"))
    return pd.Series(categories[values.codes], index=cells.index)


def is_missing(cells: pd.Series) -> pd.Series:
    """Return, for each cell, whether it is a blank or a word such as "n/a"."""
    values = DistinctValues(cells)
    return pd.Series(values.missing[values.codes], index=cells.index)


def detect_currency(cells: pd.Series) -> str:
    """Return the currency sign or code in the first cells, or "" unless they have exactly one."""
    text = pa.array(cells.head(_SAMPLE_ROWS).astype("str"))
    matches = pc.extract_regex(text, rf"(?P<sign>{_CURRENCY})").drop_null()
    signs = pc.unique(pc.struct_field(matches, "sign")).to_pylist()
    return str(signs[0]) if len(signs) == 1 else ""


@lru_cache(maxsize=20_000)
def value_key(value: str) -> str:
    """Return the form in which values are compared: Yes and YES are one, and so are 1 and 1.0."""
    key = " ".join(unicodedata.normalize("NFC", value).lower().split())
    whole_number = _WHOLE_NUMBER_WITH_ZEROS.fullmatch(key)
    return whole_number[1] if whole_number else key


def value_keys(cells: pd.Series) -> pd.Series:
    """Return the `value_key` of each cell."""
    values = DistinctValues(cells)
    keys = pd.array([value_key(value) for value in values.text.to_pylist()], dtype="str")
    return pd.Series(keys[values.codes], index=cells.index)


def id_keys(text: pa.Array) -> pa.Array:
    """Return the form in which IDs are compared.

    Some programs save 12345 as 12345.0, and the case of an e-mail address means nothing.
    """
    without_decimal = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
    is_email = pc.match_substring(without_decimal, "@")
    return pc.if_else(is_email, pc.utf8_lower(without_decimal), without_decimal)


def comparable_ids(cells: pd.Series) -> pd.Series:
    """Return the `id_keys` of a pandas column."""
    return pd.Series(id_keys(pa.array(cells.astype("str"))), index=cells.index, dtype="str")


def loose_ids(ids: pd.Series) -> pd.Series:
    """Return IDs without what a spreadsheet or a typist may change: case and leading zeros.

    Unlike `comparable_ids`, this can make the IDs of two customers equal.
    """
    return comparable_ids(ids).str.lower().str.replace(r"^'?0*(.)", r"\1", regex=True)
