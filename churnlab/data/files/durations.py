"""Read durations and times of day as numbers.

Excel writes them as 1:23:45 or 2:30 PM, Python and pandas as "1 day, 2:03:04", and other programs
as PT1H23M or 1h 23m. A time of day is the time since midnight.
"""

import re
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.record import Array

TimeUnit = Literal["seconds", "minutes", "hours", "days"]

SECONDS_PER_UNIT: dict[TimeUnit, int] = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400}

_NUMBER = r"\d+(?:[.,]\d+)?"
_CLOCK = (
    r"^(?:(?P<days>-?\d+) days?,? \+?)?(?P<sign>-)?(?P<first>\d+):(?P<second>[0-5]\d(?:[.,]\d+)?)"
    r"(?::(?P<third>[0-5]\d(?:[.,]\d+)?))?(?:\pZ?(?P<half>[ap])\.?m\.?)?$"
)
_LETTERED = (
    rf"^p?(?:(?P<days>{_NUMBER}) ?d ?)?t?(?:(?P<hours>{_NUMBER}) ?h(?:rs?)? ?)?"
    rf"(?:(?P<minutes>{_NUMBER}) ?m(?:ins?)? ?)?(?:(?P<seconds>{_NUMBER}) ?s(?:ecs?)?)?$"
)
# One letter alone is too little, as 5M may be millions and 3D a product.
_LOOKS_LIKE_TIME = re.compile(r"\d:\d\d|^p(\d+d)?t\d|\d ?[dhm][a-z]* ?\d+ ?[hms]", re.IGNORECASE)
_SAMPLE_VALUES = 50
# A unit is chosen so that the typical time is at least this many of it.
_MIN_UNITS_IN_TYPICAL_TIME = 2
_HOURS_ON_A_CLOCK = 12
_HOURS_PER_DAY = 24


def could_be_times(text: pa.Array) -> bool:
    """Return whether any of the first values is written like a time. This is a quick first test."""
    return any(_LOOKS_LIKE_TIME.search(value) for value in text[:_SAMPLE_VALUES].to_pylist())


def to_times(text: pa.Array, unit: TimeUnit) -> Array:
    """Return each value as a number of `unit`, or NaN if it is no time.

    A value with two parts, such as 12:30, has hours and minutes, unless the unit is a smaller one.
    """
    lower = pc.utf8_lower(text)
    seconds = _clock_seconds(lower, starts_with_minutes=unit in ("seconds", "minutes"))
    seconds = np.where(np.isnan(seconds), _lettered_seconds(lower), seconds)
    return np.asarray(seconds / SECONDS_PER_UNIT[unit])


def choose_time_unit(name: str, text: pa.Array) -> TimeUnit:
    """Return the unit in which a column of times is easiest to read, given its name and values."""
    parts = _parts(pc.utf8_lower(text), _CLOCK)
    is_clock = ~np.isnan(_numbers(parts["first"]))
    has_two_parts = is_clock & np.isnan(_numbers(parts["third"]))
    if has_two_parts.any():
        return "minutes" if _starts_with_minutes(name, parts, has_two_parts) else "hours"

    seconds = to_times(text, "seconds")
    typical = np.nanmedian(np.abs(seconds))
    unit: TimeUnit = "seconds"
    for larger, length in SECONDS_PER_UNIT.items():
        if typical >= _MIN_UNITS_IN_TYPICAL_TIME * length:
            unit = larger
    # A workbook's times without seconds have two parts once it is saved as CSV.
    has_no_seconds = not (np.nan_to_num(seconds) % SECONDS_PER_UNIT["minutes"]).any()
    return "hours" if unit == "minutes" and has_no_seconds else unit


def _starts_with_minutes(name: str, parts: dict[str, pa.Array], has_two_parts: Array) -> bool:
    """Return whether 12:30 is minutes and seconds here, and not hours and minutes as in Excel."""
    if re.search(r"(?<![a-z])(mins?|minut[a-z]*|mm:ss)(?![a-z])", name, re.IGNORECASE):
        return True
    has_decimals = (_numbers(parts["second"])[has_two_parts] % 1 != 0).any()
    stand_beside_hours = not np.isnan(_numbers(parts["third"])).all()
    # Hours would stop at 24, or not stop at all.
    highest = _numbers(parts["first"])[has_two_parts].max()
    stop_below_an_hour = _HOURS_PER_DAY < highest < SECONDS_PER_UNIT["minutes"]
    return bool(has_decimals or stand_beside_hours or stop_below_an_hour)


def _clock_seconds(text: pa.Array, starts_with_minutes: bool) -> Array:
    parts = _parts(text, _CLOCK)
    first = _numbers(parts["first"])
    second = _numbers(parts["second"])
    third = _numbers(parts["third"])

    has_half = np.asarray(pc.not_equal(parts["half"], ""))
    afternoon_hours = np.where(np.asarray(pc.equal(parts["half"], "p")), _HOURS_ON_A_CLOCK, 0)
    first = np.where(has_half, first % _HOURS_ON_A_CLOCK + afternoon_hours, first)

    sixty = SECONDS_PER_UNIT["minutes"]
    seconds = (first * sixty + second) * sixty + np.nan_to_num(third)
    if starts_with_minutes:
        seconds = np.where(np.isnan(third) & ~has_half, first * sixty + second, seconds)
    seconds = np.where(np.asarray(pc.equal(parts["sign"], "-")), -seconds, seconds)
    return np.asarray(seconds + np.nan_to_num(_numbers(parts["days"])) * SECONDS_PER_UNIT["days"])


def _lettered_seconds(text: pa.Array) -> Array:
    parts = _parts(text, _LETTERED)
    seconds = np.array([_numbers(parts[unit]) * size for unit, size in SECONDS_PER_UNIT.items()])
    return np.where(np.isnan(seconds).all(axis=0), np.nan, np.nansum(seconds, axis=0))


def _parts(text: pa.Array, pattern: str) -> dict[str, pa.Array]:
    """Return the text of each named group in the pattern, with "" where a value has none."""
    matches = pc.extract_regex(text, pattern)
    return {
        field.name: pc.struct_field(matches, field.name).fill_null("") for field in matches.type
    }


def _numbers(part: pa.Array) -> Array:
    with_points = pc.replace_substring(part, ",", ".")
    floats = pc.if_else(pc.equal(part, ""), None, with_points).cast(pa.float64())
    return np.asarray(floats.to_numpy(zero_copy_only=False))
