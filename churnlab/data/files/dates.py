"""Read dates as people spell them. The time of day is dropped.

The patterns are matched against lower-case text.
"""

import re
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files.cells import DistinctValues, matches_pattern
from churnlab.record import Array
from churnlab.text import readable_name

# Which part comes first in a date such as 01/02/03.
DateOrder = Literal["day", "month", "year"]

# In a column named like a date, numbers may be Excel serial dates or Unix times, unless the name
# also matches MEASURE_NAME, as "Days since signup" does.
_DATE_NAME = re.compile(
    r"\b(date|datum|fecha|joined|since|created|signup|signed|started|registered|birth|timestamp)\b"
    r"|ed at$"
)
MEASURE_NAME = re.compile(
    r"\b(spend|spent|revenue|amount|income|salary|balance|value|total|sales|price|days|diff|bytes"
    r"|count)\b"
)

# How month names start in English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTH_STEMS = (
    "jan|jän|ene|gen",
    "feb|fév|fev",
    "mar|mär|mrz|mrt|maa",
    "apr|avr|abr",
    "may|mai|mei|mag",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aoû|ago",
    "sep|set",
    "oct|okt|out|ott",
    "nov",
    "dec|dez|déc|dic",
)
_MONTH_NAME = rf"(?:{'|'.join(_MONTH_STEMS)})[a-zà-ÿ]*\.?"
_MONTH_NUMBER = r"(?:0?[1-9]|1[0-2])"
_YEAR = r"(?:19|20)\d\d"
_ISO_DAY = r"^(?:\d{4}-\d\d-\d\d(?:$|[T ]\d\d:\d\d)|$)"
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-zà-ÿ]*,? "
_TIME = "|".join(
    [
        r"(?:t|[ ,]+(?:at )?)\d\d?:\d\d.*$",  # 2024-03-05t10:00, 5 march 2024 at 10:00
        r"([a-z]\d{4}):\d\d:.*$",  # 05mar2024:10:00:00
        r"(\d) \d\d\.\d\d\.\d\d.*$",  # 05-mar-24 10.00.00
    ]
)
_YEAR_AFTER_TIME = r"^([a-z]+ +\d\d?) \d\d?:\d\d.* (\d{4})$"  # mar 05 10:00:00 utc 2024

# The one spelling whose meaning depends on the DateOrder.
_AMBIGUOUS_DATE = r"\d\d?[-/.] ?\d\d?[-/.] ?(?:\d\d|\d{4})"
_SPELLED_DATE = "|".join(
    [
        # 2024-03-05, 2024年3月5日
        r"\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?[.日]?",
        # 05/03/2024
        _AMBIGUOUS_DATE,
        # 5th march 2024, 5 de marzo de 2024
        rf"\d\d?(?:st|nd|rd|th|\.)?[-/ ]?(?:de )?{_MONTH_NAME}[-/ ,]*(?:de )?(?:\d\d|\d{{4}})",
        # march 5, 2024
        rf"{_MONTH_NAME}[- ]+\d\d?(?:st|nd|rd|th)?[-, ]+\d{{4}}",
        # 2024-mar-05, 2024 march
        rf"\d{{4}}[-/ ]{_MONTH_NAME}(?:[-/ ]\d\d?)?",
        # 2024-03, 03/2024, mar-24
        rf"{_YEAR}[-/]{_MONTH_NUMBER}",
        rf"{_MONTH_NUMBER}[-/]{_YEAR}",
        rf"{_MONTH_NAME}[- ](?:\d\d|\d{{4}})",
        # 20240305
        rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:\.0)?",
    ]
)
# A short number, or text with at most one digit, is never spelled like a date.
_PLAINLY_NO_DATE = r"-?\d{1,7}(?:\.\d+)?|\D*\d?\D*"

# The formats that are tried in turn on what `_normalise` gives, in which March is "M3".
_FORMATS_BY_ORDER: dict[DateOrder, tuple[str, ...]] = {
    "day": ("%d %m %Y", "%d %m %y"),
    "month": ("%m %d %Y", "%m %d %y"),
    "year": ("%y %m %d",),
}
_UNAMBIGUOUS_FORMATS = (
    "%Y %m %d",
    "%d M%m %Y",
    "%d M%m %y",
    "M%m %d %Y",
    "%Y M%m %d",
    "%Y M%m",
    "M%m %Y",
    "M%m %y",
    "%Y %m",
    "%m %Y",
)

# Excel serial dates from 1919 to 2064, and Unix times from 1979 to 2103.
_MIN_SERIAL_DAY = 7_000
_MAX_SERIAL_DAY = 60_000
_SERIAL_DAY_OF_1970 = 25_569
_MIN_UNIX_SECONDS = 3e8
_MAX_UNIX_SECONDS = 4.2e9
_SECONDS_PER_DAY = 86_400

# Dates outside this range, such as 1900-01-01 and 9999-12-31, stand in for "none".
_EARLIEST_DAY = np.datetime64("1901-01-01")
_LATEST_DAY = np.datetime64("2099-01-01")
_SAMPLE_VALUES = 500


def without_time(text: pa.Array) -> pa.Array:
    """Return the values in lower case, without any weekday or time of day."""
    if pc.all(pc.match_substring_regex(text, _ISO_DAY)).as_py():
        # This is the quick way, for millions of times as a database writes them.
        return pc.utf8_slice_codeunits(text, 0, len("2024-03-05"))
    text = pc.replace_substring_regex(pc.utf8_lower(text), _WEEKDAY, "")
    text = pc.replace_substring_regex(text, _YEAR_AFTER_TIME, r"\1 \2")
    return pc.replace_substring_regex(text, _TIME, r"\1\2")


def holds_dates(name: str, values: DistinctValues, min_share: float = 0.9) -> bool:
    """Return whether more than `min_share` of a column's filled cells are dates.

    Excel serial dates and Unix times count only if the column's `name` says that it holds dates.
    """
    text = values.text.filter(~values.missing)[:_SAMPLE_VALUES]
    counts = values.counts[~values.missing][:_SAMPLE_VALUES]
    words = readable_name(name).lower()
    if _DATE_NAME.search(words) and not MEASURE_NAME.search(words) and len(text):
        is_date_cell = ~np.isnat(to_days(text, "day")) | _is_spelled_as_date(text)
    elif matches_pattern(text, _PLAINLY_NO_DATE).all():
        # Most columns are settled here, without the long patterns.
        return False
    else:
        is_date_cell = _is_spelled_as_date(text)
    return bool(np.average(is_date_cell, weights=counts) > min_share)


def to_days(text: pa.Array, order: DateOrder) -> Array:
    """Parse dates in any spelling, including Excel serial dates and Unix times.

    Parameters
    ----------
    text
        The values to parse.
    order
        Which part comes first in a date such as 01/02/03.

    Returns
    -------
    numpy.ndarray of datetime64[D]
        NaT for what is no date, and for stand-ins such as 1900-01-01 and 9999-12-31.
    """
    values = DistinctValues(without_time(text))
    days = _numbers_as_days(values.numbers("."))
    is_spelled = matches_pattern(values.text, _SPELLED_DATE)
    normalised = _normalise(values.text)
    for date_format in (*_FORMATS_BY_ORDER[order], *_UNAMBIGUOUS_FORMATS):
        is_unparsed = np.isnat(days) & is_spelled
        if is_unparsed.any():
            parsed = pd.to_datetime(normalised[is_unparsed], format=date_format, errors="coerce")
            days[is_unparsed] = parsed.to_numpy("datetime64[D]")

    is_real = (days > _EARLIEST_DAY) & (days < _LATEST_DAY)
    return np.asarray(np.where(is_real, days, np.datetime64("NaT", "D"))[values.codes])


def possible_date_orders(text: pa.Array) -> list[DateOrder]:
    """Return the orders that can read at least 99% of the ambiguous dates that any order can.

    With several, the values leave the question open. The list is empty if they mix two orders.
    Where the order makes no difference, the result is just "day".
    """
    dates = pc.unique(without_time(text))
    ambiguous = dates.filter(matches_pattern(dates, _AMBIGUOUS_DATE))
    if not len(ambiguous):
        return ["day"]

    candidates: list[DateOrder] = ["day", "month"]
    parts = [re.split(r"\D+", value) for value in ambiguous.to_pylist()]
    # A file usually has fewer distinct years than days of the month. So the year may come first,
    # as in 24/03/15, only if the first part has fewer distinct values than the last.
    if len({first for first, _, _ in parts}) < len({last for _, _, last in parts}):
        candidates.append("year")

    days = {order: to_days(ambiguous, order) for order in candidates}
    is_valid = {order: ~np.isnat(days[order]) for order in candidates}
    valid_in_some_order = np.any(list(is_valid.values()), axis=0).sum()
    orders = [order for order in candidates if is_valid[order].sum() >= 0.99 * valid_in_some_order]

    if "day" in orders and "month" in orders:
        # Nobody writes the month first with dots.
        has_dots = matches_pattern(ambiguous, r".*\..*").all()
        if has_dots or np.array_equal(days["day"], days["month"], equal_nan=True):
            orders.remove("month")
    return orders


def is_date(values: DistinctValues) -> Array:
    """Return, for each distinct value, whether it is a date with the day or the month first."""
    is_day_first = ~np.isnat(to_days(values.text, "day"))
    is_month_first = ~np.isnat(to_days(values.text, "month"))
    return np.asarray(is_day_first | is_month_first)


def _is_spelled_as_date(text: pa.Array) -> Array:
    return matches_pattern(without_time(text), _SPELLED_DATE)


def _normalise(text: pa.Array) -> pd.Series:
    """Reduce dates to their parts with single spaces between: "5th march, 2024" is "5 M3 2024"."""
    text = pc.replace_substring_regex(text, r"^(\d{4})(\d\d)(\d\d)(?:\.0)?$", r"\1 \2 \3")
    if matches_pattern(text, r".*[a-zà-ÿ].*").any():
        text = pc.replace_substring_regex(text, r"(\d)(?:st|nd|rd|th)\b| de ", r"\1 ")
        for month, stems in enumerate(_MONTH_STEMS, start=1):
            text = pc.replace_substring_regex(text, rf"(?:{stems})[a-zà-ÿ]*", f" M{month} ")
    text = pc.replace_substring_regex(text, r"[-/.,\s年月日]+", " ")
    return pc.utf8_trim_whitespace(text).to_pandas()


def _numbers_as_days(numbers: Array) -> Array:
    """Read Excel serial dates, and Unix times in seconds or milliseconds. The rest is NaT."""
    is_milliseconds = numbers > 1000 * _MIN_UNIX_SECONDS
    seconds = np.where(is_milliseconds, numbers / 1000, numbers)
    is_serial_day = (numbers >= _MIN_SERIAL_DAY) & (numbers <= _MAX_SERIAL_DAY)
    is_unix_time = (seconds >= _MIN_UNIX_SECONDS) & (seconds <= _MAX_UNIX_SECONDS)
    days_since_1970 = np.select(
        [is_serial_day, is_unix_time],
        [numbers - _SERIAL_DAY_OF_1970, seconds / _SECONDS_PER_DAY],
        default=np.nan,
    )
    return np.asarray(np.floor(days_since_1970).astype("datetime64[D]"))
