"""From dates as people spell them to days. The time of day is dropped."""

import re
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files.cells import DistinctValues, matches_pattern
from churnlab.record import Array
from churnlab.text import readable_name

DateOrder = Literal["day", "month", "year"]

# How month names start in English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTHS = (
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
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-zà-ÿ]*\.?"
_TIME = r"(?:t|[ ,]+(?:at )?)\d\d?:\d\d.*$|([a-z]\d{4}):\d\d:.*$|(\d) \d\d\.\d\d\.\d\d.*$"
_YEAR_AFTER_TIME = r"^([a-z]+ +\d\d?) \d\d?:\d\d.* (\d{4})$"
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-zà-ÿ]*,? "
_YEAR = r"(?:19|20)\d\d"
_NUMERIC = r"\d\d?[-/.] ?\d\d?[-/.] ?(?:\d\d|\d{4})"
_SPELLED = "|".join(
    [
        r"\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?[.日]?",
        _NUMERIC,
        rf"\d\d?(?:st|nd|rd|th|\.)?[-/ ]?(?:de )?{_MONTH}[-/ ,]*(?:de )?(?:\d\d|\d{{4}})",
        rf"{_MONTH}[- ]+\d\d?(?:st|nd|rd|th)?[-, ]+\d{{4}}|\d{{4}}[-/ ]{_MONTH}(?:[-/ ]\d\d?)?",
        rf"{_YEAR}[-/](?:0?[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])[-/]{_YEAR}|{_MONTH}[- ](?:\d\d|\d{{4}})",
        rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:\.0)?",
    ]
)
_DATE_NAME = re.compile(
    r"\b(date|datum|fecha|joined|since|created|signup|signed|started|registered|birth|timestamp)\b"
)
MEASURE_NAME = re.compile(
    r"\b(spend|spent|revenue|amount|income|salary|balance|value|total|sales|price|days|diff|bytes|count)\b"
)
_SERIAL_DAYS, _UNIX_SECONDS = (7_000, 60_000), (3e8, 4.2e9)
_ORDERED: dict[DateOrder, tuple[str, ...]] = {
    "day": ("%d %m %Y", "%d %m %y"),
    "month": ("%m %d %Y", "%m %d %y"),
    "year": ("%y %m %d",),
}
_PLAIN_FORMATS = (
    "%Y %m %d",
    "%d M%m %Y",
    "%d M%m %y",
    "M%m %d %Y",
    "%Y M%m %d",
    "%Y M%m",
    "M%m %Y",
    "M%m %y",
)


def without_time(text: pa.Array) -> pa.Array:
    days = pc.replace_substring_regex(pc.utf8_lower(text), _WEEKDAY, "")
    return pc.replace_substring_regex(
        pc.replace_substring_regex(days, _YEAR_AFTER_TIME, r"\1 \2"), _TIME, r"\1\2"
    )


def holds_dates(name: str, values: DistinctValues, least_share: float = 0.9) -> bool:
    """Whether the cells are spelled like dates, or are day numbers or Unix times under a date's name."""
    text, counts = values.text.filter(~values.missing)[:500], values.counts[~values.missing][:500]
    words = readable_name(name).lower()
    if _DATE_NAME.search(words) and not MEASURE_NAME.search(words) and len(text):
        return bool(
            np.average(~np.isnat(to_days(text, "day")) | _spelled(text), weights=counts)
            > least_share
        )
    # Most columns are settled here, without the long patterns.
    if matches_pattern(text, r"-?\d{1,7}(?:\.\d+)?|\D*\d?\D*").all():
        return False
    return bool(np.average(_spelled(text), weights=counts) > least_share)


def to_days(text: pa.Array, order: DateOrder) -> Array:
    """NaT for what is no date, and for stand-ins such as 1900-01-01 and 9999-12-31. `order` settles 01/02/03."""
    values = DistinctValues(without_time(text))
    words = pc.replace_substring_regex(values.text, r"^(\d{4})(\d\d)(\d\d)(?:\.0)?$", r"\1 \2 \3")
    if matches_pattern(words, r".*[a-zà-ÿ].*").any():
        words = pc.replace_substring_regex(words, r"(\d)(?:st|nd|rd|th)\b| de ", r"\1 ")
        for number, names in enumerate(_MONTHS, start=1):
            words = pc.replace_substring_regex(words, rf"(?:{names})[a-zà-ÿ]*", f" M{number} ")
    spaced = pc.utf8_trim_whitespace(
        pc.replace_substring_regex(words, r"[-/.,\s年月日]+", " ")
    ).to_pandas()
    days = _numbered(values.numbers("."))
    spelled = matches_pattern(values.text, _SPELLED)
    for pattern in (*_ORDERED[order], *_PLAIN_FORMATS, "%Y %m", "%m %Y"):
        if (todo := np.isnat(days) & spelled).any():
            days[todo] = pd.to_datetime(spaced[todo], format=pattern, errors="coerce").to_numpy(
                "datetime64[D]"
            )
    real = (days > np.datetime64("1901-01-01")) & (days < np.datetime64("2099-01-01"))
    return np.asarray(np.where(real, days, np.datetime64("NaT", "D"))[values.codes])


def possible_date_orders(text: pa.Array) -> list[DateOrder]:
    """The orders that read these values as different dates, and about equally many. Empty if the values mix two."""
    days = pc.unique(without_time(text))
    open_ended = days.filter(matches_pattern(days, _NUMERIC))
    if not len(open_ended):
        return ["day"]
    first, _, last = zip(*(re.split(r"\D+", day) for day in open_ended.to_pylist()), strict=True)
    orders: list[DateOrder] = ["day", "month"]
    if len(set(first)) < len(set(last)):
        orders.append("year")
    read = {order: to_days(open_ended, order) for order in orders}
    valid = {order: ~np.isnat(found) for order, found in read.items()}
    readable_at_all = np.any(list(valid.values()), axis=0).sum()
    fitting = [order for order in orders if valid[order].sum() >= 0.99 * readable_at_all]
    # Nobody writes the month first with dots.
    dotted = "day" in fitting and matches_pattern(open_ended, r".*\..*").all()
    same = {"day", "month"} <= set(fitting) and np.array_equal(
        read["day"], read["month"], equal_nan=True
    )
    return [order for order in fitting if order != "month" or not (dotted or same)]


def is_date(values: DistinctValues) -> Array:
    return np.asarray(
        ~np.isnat(to_days(values.text, "day")) | ~np.isnat(to_days(values.text, "month"))
    )


def _spelled(text: pa.Array) -> Array:
    return matches_pattern(without_time(text), _SPELLED)


def _numbered(numbers: Array) -> Array:
    """A spreadsheet's day numbers, and Unix times in seconds or milliseconds."""
    seconds = np.where(numbers > 1000 * _UNIX_SECONDS[0], numbers / 1000, numbers)
    serial = (numbers >= _SERIAL_DAYS[0]) & (numbers <= _SERIAL_DAYS[1])
    unix = (seconds >= _UNIX_SECONDS[0]) & (seconds <= _UNIX_SECONDS[1])
    since_1970 = np.select([serial, unix], [numbers - 25_569, seconds / 86_400], np.nan)
    return np.asarray(np.floor(since_1970).astype("datetime64[D]"))
