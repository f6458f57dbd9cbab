"""Read the signs and codes of currencies, in a column of their own or beside amounts."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow.compute as pc

from churnlab.data.files.cells import DecimalMark, DistinctValues, matches_pattern
from churnlab.data.inference.vocabulary import plain_words
from churnlab.record import Array

# The currency of bare amounts, where a file marks only its foreign ones.
UNMARKED = "unmarked"

# ISO 4217, without funds and metals.
_CODE = (
    "AED|AFN|ALL|AMD|ANG|AOA|ARS|AUD|AWG|AZN|BAM|BBD|BDT|BGN|BHD|BIF|BMD|BND|BOB|BRL|BSD|BTN|BWP"
    "|BYN|BZD|CAD|CDF|CHF|CLP|CNY|COP|CRC|CUP|CVE|CZK|DJF|DKK|DOP|DZD|EGP|ERN|ETB|EUR|FJD|FKP|GBP"
    "|GEL|GHS|GIP|GMD|GNF|GTQ|GYD|HKD|HNL|HRK|HTG|HUF|IDR|ILS|INR|IQD|IRR|ISK|JMD|JOD|JPY|KES|KGS"
    "|KHR|KMF|KPW|KRW|KWD|KYD|KZT|LAK|LBP|LKR|LRD|LSL|LYD|MAD|MDL|MGA|MKD|MMK|MNT|MOP|MRU|MUR|MVR"
    "|MWK|MXN|MYR|MZN|NAD|NGN|NIO|NOK|NPR|NZD|OMR|PAB|PEN|PGK|PHP|PKR|PLN|PYG|QAR|RON|RSD|RUB|RWF"
    "|SAR|SBD|SCR|SDG|SEK|SGD|SHP|SLE|SOS|SRD|SSP|STN|SYP|SZL|THB|TJS|TMT|TND|TOP|TRY|TTD|TWD|TZS"
    "|UAH|UGX|USD|UYU|UZS|VES|VND|VUV|WST|XAF|XCD|XOF|XPF|YER|ZAR|ZMW"
)
_COMMON_CODE = "usd|eur|gbp|chf|jpy|cny|cad|aud|inr|brl|mxn|sek|nok|dkk|pln"
_SIGNS_BY_CODE = {
    "AUD": ("A$", "AU$"),
    "BRL": ("R$",),
    "CAD": ("C$", "CA$"),
    "CHF": ("Fr",),
    "CNY": ("元", "CN¥", "RMB"),
    "CZK": ("Kč",),
    "EUR": ("€", "Euro"),
    "GBP": ("£",),
    "HKD": ("HK$",),
    "HUF": ("Ft",),
    "IDR": ("Rp",),
    "INR": ("₹", "Rs"),
    "JPY": ("円", "JP¥", "Yen"),
    "KRW": ("₩", "원"),
    "MXN": ("MX$",),
    "NZD": ("NZ$",),
    "PLN": ("zł",),
    "RUB": ("₽", "руб"),
    "SGD": ("S$",),
    "TRY": ("₺", "TL"),
    "USD": ("US$",),
}
_CODE_BY_SIGN = {sign.upper(): code for code, signs in _SIGNS_BY_CODE.items() for sign in signs}
# Several currencies share each of these signs.
_CODES_BY_SHARED_SIGN = {"$": ("USD",), "¥": ("JPY", "CNY"), "kr": ("SEK", "NOK", "DKK", "ISK")}
_SYMBOLS = {"EUR": "€", "GBP": "£", "USD": "$", "JPY": "¥", "INR": "₹", UNMARKED: ""}
# These have no cents, so three digits after a point or a comma are thousands.
_WITHOUT_CENTS = ("JPY", "¥", "KRW", "VND", "IDR", "CLP", "ISK", "HUF")

_SIGN = "|".join(re.escape(sign) for sign in _CODE_BY_SIGN)
_MARK = rf"(?:{_SIGN}|{_CODE}|kr|[A-Z]{{0,2}}\p{{Sc}})\.?"
_NUMBER = r"[-−–+(\pZ]*\d[\d.,'’\pZ]*"
# An amount with a mark before it or after it. "$12 CAD" has both, and the later one counts.
_MARKED_AMOUNT = (
    rf"(?i)^(?P<minus>[-−–(]?)\pZ*(?P<before>{_MARK})?(?P<number>{_NUMBER})(?P<after>{_MARK})?"
    r"(?P<end>[-)]?)$"
)
# This is much quicker to compile and to try, and every marked amount matches it.
_NUMBER_BESIDE_TEXT = r"\d.*[^\d.,]|[^\d.,+-].*\d"
_CURRENCY_NAME = re.compile(
    r"(.* )?(currency|ccy|curr|w(ä|ae)hrung|devise|moneda|moeda|divisa|valuta|waluta|měna|валюта"
    r"|通貨|货币|币种|통화|para birimi)( (iso )?(code|iso))?"
)
_MAX_CURRENCIES = 60
_MIN_SHARE_MARKS = 0.9


def currency_key(mark: str) -> str:
    """Return the one spelling of a currency: "EUR" for "€" and for "eur"."""
    key = unicodedata.normalize("NFKC", mark).strip().removesuffix(".").upper()
    if key.lower() in (UNMARKED, *_CODES_BY_SHARED_SIGN):
        return key.lower()
    return _CODE_BY_SIGN.get(key, key)


def currency_symbol(currency: str) -> str:
    """Return what pages put before an amount in a currency."""
    return _SYMBOLS.get(currency, currency)


def merge_marks(row_counts: Mapping[str, int], known: Collection[str]) -> dict[str, str]:
    """Return the currency that each of a file's marks stands for, where "" is no mark.

    A shared sign such as "¥" is the one of its currencies that the file, or the `known` ones of an
    earlier file, also name. Rows without a mark are in the commonest currency, unless they are
    themselves the commonest. The result is empty if nothing is marked.
    """
    marks = [mark for mark in row_counts if mark]
    present = {*marks, *known}
    currencies = {mark: mark for mark in marks}
    for sign, codes in _CODES_BY_SHARED_SIGN.items():
        named = [code for code in codes if code in present]
        if sign in present and len(named) == 1:
            merged = sign if sign in known else named[0]
            currencies |= {mark: merged for mark in (sign, *named) if mark in marks}
    if "" in row_counts and (marks or UNMARKED in known):
        commonest = max(row_counts, key=lambda mark: row_counts[mark])
        currencies[""] = UNMARKED if UNMARKED in known else currencies.get(commonest, UNMARKED)
    return currencies


def find_currency_column(sample: Mapping[str, DistinctValues], amount: str = "") -> str | None:
    """Return the column that is named as the currency, or else one whose values are currencies.

    Of several, the one is taken whose name goes best with that of the `amount`.
    """
    short = {
        name: values
        for name, values in sample.items()
        if len(values.text) <= _MAX_CURRENCIES and not values.missing.all()
    }
    named = [name for name in short if _CURRENCY_NAME.fullmatch(plain_words(name))]
    by_values = [name for name, values in short.items() if _holds_currencies(values)]
    return next(iter(names_closest_to(amount, named or by_values)), None)


def names_closest_to(amount: str, names: Sequence[str]) -> list[str]:
    """Return the names that best match an amount's, as "Paid currency" matches "Paid amount"."""
    amount_words = set(plain_words(amount).split())
    differences = {name: len(set(plain_words(name).split()) ^ amount_words) for name in names}
    return [name for name in names if differences[name] == min(differences.values())]


def names_own_currency(column: str) -> bool:
    """Return whether a column's name says what its amounts are in, as "Total (EUR)" does."""
    return bool(re.search(rf"\b({_COMMON_CODE})\b", plain_words(column)))


def column_marks(values: DistinctValues) -> Array:
    """Return the currency that each value of a column of currencies names, or "" for none."""
    keys = np.array([currency_key(text) for text in values.text.to_pylist()], dtype=object)
    return np.where(values.missing, "", keys)


def amount_marks(values: DistinctValues) -> Array:
    """Return the currency that stands beside each value of a column of amounts, or "" for none."""
    if not pc.any(pc.match_substring_regex(values.text, _NUMBER_BESIDE_TEXT)).as_py():
        return np.full(len(values.text), "", dtype=object)
    parts = pc.extract_regex(values.text, _MARKED_AMOUNT)
    before = pc.struct_field(parts, "before").fill_null("")
    after = pc.struct_field(parts, "after").fill_null("")
    marks = DistinctValues(pc.if_else(pc.equal(after, ""), before, after))
    return np.asarray(column_marks(marks)[marks.codes])


def amounts_without_marks(values: DistinctValues, marks: Array, decimal: DecimalMark) -> Array:
    """Return each value as a number, given its `amount_marks`.

    Each currency is read by itself, as "1.234,50 €" and "$1,234.50" may stand in one column.
    """
    numbers = values.numbers(decimal)
    if not (marks != "").any():
        return numbers
    bare = pc.replace_substring_regex(values.text, _MARKED_AMOUNT, r"\1\3\5")
    for mark in set(marks) - {""}:
        text = bare.filter(marks == mark)
        if mark in _WITHOUT_CENTS:
            text = pc.replace_substring_regex(text, r"[.,](\d{3})", r"\1")
        in_currency = DistinctValues(text)
        numbers[marks == mark] = in_currency.numbers(decimal)[in_currency.codes]
    return numbers


def _holds_currencies(values: DistinctValues) -> bool:
    """Return whether values are currencies. One must be a common one, as "TOP" is a word too."""
    if not matches_pattern(values.text, rf"{_COMMON_CODE}|\p{{Sc}}").any():
        return False
    return values.row_share(matches_pattern(values.text, _MARK)) > _MIN_SHARE_MARKS
