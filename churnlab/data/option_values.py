"""Read options that hold several values, and the one line of text in which each can be typed.

The answer to a question is always text, on a page as on the command line.
"""

import csv
import io
import math
from collections.abc import Iterable, Mapping
from typing import Annotated

from pydantic import BeforeValidator

from churnlab.errors import InputError
from churnlab.text import quote_names


def names_as_text(names: Iterable[str]) -> str:
    """Join names with commas. A name that holds a comma is put in quotation marks."""
    line = io.StringIO()
    csv.writer(line).writerow(names)
    return line.getvalue().rstrip("\r\n")


def rates_as_text(rates: Mapping[str, float]) -> str:
    """Write exchange rates as "EUR,JPY=0.006"."""
    return names_as_text(code if rate == 1 else f"{code}={rate}" for code, rate in rates.items())


def _split_names(text: str) -> list[str]:
    rows = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def _parse_names(value: object) -> object:
    return _split_names(value) if isinstance(value, str) else value


def _parse_rates(value: object) -> object:
    if isinstance(value, str):
        entries = [entry.partition("=") for entry in _split_names(value)]
        if sum(not equals_sign for _, equals_sign, _ in entries) > 1:
            # This also catches a rate with a decimal comma, whose decimals look like a currency.
            raise _rate_error(value)
        value = {code.strip(): rate if equals_sign else 1 for code, equals_sign, rate in entries}
    if isinstance(value, Mapping):
        return {code: _checked_rate(code, rate) for code, rate in value.items()}
    return value


def _checked_rate(code: str, rate: str | float) -> float:
    try:
        number = float(rate)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 < number < math.inf:
        raise _rate_error(f"{code}={rate}")
    return number


def _rate_error(text: str) -> InputError:
    return InputError(
        f"{quote_names([text])} cannot be read as exchange rates. Name the currency of the "
        "results, and give each other one a rate above 0, as in EUR,JPY=0.006."
    )


# Several names, which may be given as "a,b".
Names = Annotated[tuple[str, ...], BeforeValidator(_parse_names)]
# What one unit of each currency is worth, which may be given as "EUR,JPY=0.006".
Rates = Annotated[dict[str, float], BeforeValidator(_parse_rates)]
