"""Numbers and names as an analyst writes them, for pages, charts, reports and messages."""

import re
from collections.abc import Collection, Iterable
from datetime import date

_MINUS = "−"
_MINUTE = 60
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR

# The words that a column's label has in capitals.
_ABBREVIATIONS = ("arpu", "arr", "clv", "crm", "csat", "ltv", "mrr", "nps", "sms", "tv", "vip")
# Where one word of a column's name ends: in "monthlyCharges", in "CLVScore", or at underscores.
_WORD_EDGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_+")
# One or two file extensions, such as ".xlsx" or ".csv.gz".
# A pattern for the English name of a month, in full or short.
MONTH_NAME = (
    r"(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|(jan|febr)uary|march|april|june|july"
    r"|august|(septem|octo|novem|decem)ber)"
)
_DATE_PART = rf"({MONTH_NAME}|q[1-4]|\d\d?)"
# A year, with up to two parts of a date on either side of it.
_DATE_IN_TITLE = re.compile(
    rf"\b({_DATE_PART}[-. ]){{0,2}}20\d\d([-. ]?{_DATE_PART}){{0,2}}\b", re.IGNORECASE
)
_FILE_ENDINGS = re.compile(r"(\.[A-Za-z]\w{0,6}){1,2}$")
# Each match is one Latin letter wider on the screen than its length: five Greek or Cyrillic letters
# take the room of six, and a Chinese, Japanese or Korean character takes the room of two.
_WIDE_TEXT = re.compile(
    r"[\u0370-\u052f]{5}|[\u1100-\u11ff\u2e80-\ud7ff\uf900-\ufaff\uff01-\uff60]"
)
# It stands for that extra room while a text is measured. Unicode reserves it as a non-character.
_FILLER = "\uffff"


# Numbers


def format_percent(share: float) -> str:
    """Write a share as a percentage with one decimal, or with two below 2%, where they matter."""
    return f"{share:.2%}" if 0 < abs(share) < 0.02 else f"{share:.1%}"


def format_points(difference: float) -> str:
    """Write a difference of two shares in percentage points, with its sign, such as "+3.2"."""
    decimals = 2 if abs(difference) < 0.01 else 1
    return f"{difference * 100:+.{decimals}f}".replace("-", _MINUS)


def format_number(value: float) -> str:
    """Write a number with three significant digits, or from 100 on as a whole number."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def format_count(count: int, noun: str) -> str:
    """Write a count with its noun, such as "1 column" or "1,200 columns"."""
    plural_ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{plural_ending}"


def format_money(amount: float, currency: str) -> str:
    """Write an amount briefly, such as "$1.24M", "$310K", "CHF 8,400" or "€12.50"."""
    # An amount that rounds to zero gets no minus sign.
    sign = _MINUS if amount <= -0.005 else ""
    prefix = sign + _currency_prefix(currency)
    size = abs(amount)
    # A unit starts a little early, so that 999,900 is "1.00M" and not "1,000K".
    early = 0.9995
    if size >= 1e9 * early:
        return f"{prefix}{size / 1e9:,.2f}B"
    if size >= 1e6 * early:
        return f"{prefix}{size / 1e6:,.2f}M"
    if size >= 1e5 * early:
        return f"{prefix}{size / 1e3:,.0f}K"
    decimals = 2 if 0 < size < 100 else 0
    return f"{prefix}{size:,.{decimals}f}"


def format_axis_money(amount: float, currency: str) -> str:
    """Write a round amount for a tick on an axis, such as "$50K" or "$1.5M"."""
    sign = _MINUS if amount < 0 else ""
    prefix = sign + _currency_prefix(currency)
    size = abs(amount)
    for unit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "K")):
        if size >= unit:
            return f"{prefix}{size / unit:g}{suffix}"
    return f"{prefix}{size:g}"


def _currency_prefix(currency: str) -> str:
    """Put a space after a code such as "CHF", and none after a symbol such as "$"."""
    is_code = len(currency) > 1 and currency[-1].isalpha()
    return f"{currency} " if is_code else currency


# Times


def format_duration(seconds: float) -> str:
    """Write a measured time, such as "0.4 s", "30 s", "10 min 5 s" or "3 hours"."""
    if seconds < 10:
        return f"{max(seconds, 0.1):.1f} s"
    if seconds >= 2 * _HOUR:
        return f"{seconds / _HOUR:,.0f} hours"
    minutes, remaining_seconds = divmod(round(seconds), _MINUTE)
    if not minutes:
        return f"{remaining_seconds} s"
    if not remaining_seconds:
        return f"{minutes} min"
    return f"{minutes} min {remaining_seconds} s"


def format_rough_duration(seconds: float) -> str:
    """Write an estimated time to one significant digit, such as "about 20 minutes"."""
    if seconds >= 1.5 * _DAY:
        return _about(seconds / _DAY, "day")
    if seconds >= 1.5 * _HOUR:
        return _about(seconds / _HOUR, "hour")
    return _about(seconds / _MINUTE, "minute")


def _about(count: float, unit: str) -> str:
    rounded = round(float(f"{count:.1g}"))
    return f"about {format_count(max(1, rounded), unit)}"


def format_date(day: date) -> str:
    """Write a day such as "3 March 2025"."""
    return f"{day.day} {day:%B %Y}"


# Lists


def quote_names(items: Iterable[str], max_names: int = 8, width: int = 40) -> str:
    """Quote names and join them for a message: “a”, “b” and 2 more.

    Names beyond `max_names` are only counted, and each name is shortened to `width`.
    """
    quoted = [f"“{shorten(item, width)}”" for item in items]
    if len(quoted) > max_names:
        quoted = [*quoted[:max_names], f"{len(quoted) - max_names:,} more"]
    return join_with_and(quoted)


def join_with_and(words: list[str]) -> str:
    """Join words as in a sentence: "a, b and c"."""
    all_but_last = ", ".join(words[:-1])
    last = words[-1] if words else ""
    if all_but_last and last:
        return f"{all_but_last} and {last}"
    return all_but_last or last


# Fitting text into a space


def shorten(text: str, width: int) -> str:
    """Shorten a text to at most the room that `width` Latin letters take.

    The middle is left out, because it is often the end that tells two names apart. A word is cut
    only if it does not fit by itself.
    """
    padded = _with_fillers(text)
    if len(padded) <= width:
        return text
    end_width = width // 3
    if " " not in text:
        start = _without_fillers(padded[: width - 1 - end_width])
        end = _without_fillers(padded[len(padded) - end_width :])
        return f"{start}…{end}"
    # Each slice takes one character more, and then drops the word that this character belongs to.
    end = padded[len(padded) - end_width - 1 :].partition(" ")[2]
    start = padded[: width - len(end) - len(" … ") + 1]
    # Where the first word is cut, that may part a wide character from its filler, so it goes too.
    start = start.rpartition(" ")[0] or start[:-2]
    return _without_fillers(f"{start} … {end}").strip()


def _with_fillers(text: str) -> str:
    """Add a filler after wide text, so that the result's length is its width on the screen."""
    return _WIDE_TEXT.sub(rf"\g<0>{_FILLER}", text)


def _without_fillers(text: str) -> str:
    return text.replace(_FILLER, "")


def xml_safe(text: str) -> str:
    """Replace control characters, most of which XML cannot hold, with spaces."""
    return re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text)


# Names and labels


def readable_name(name: str) -> str:
    """Turn "MonthlyCharges" or "monthly_charges" into "Monthly charges".

    Abbreviations keep their capitals. So does a name that is already a phrase, as in German its
    capitals are no matter of style.
    """
    words = _WORD_EDGE.sub(" ", name).split()
    is_phrase = words == name.split() and any(word.islower() for word in words[1:])
    if not is_phrase:
        words = [word.lower() if word.istitle() else word for word in words]
    label = " ".join("ID" if word == "id" else word for word in words)
    return upper_first(label) or name


def column_label(name: str) -> str:
    """Return a column's `readable_name`, with the trade's abbreviations in capitals: "Net MRR"."""
    words = readable_name(name).split()
    return " ".join(word.upper() if word.lower() in _ABBREVIATIONS else word for word in words)


def without_file_ending(file_name: str) -> str:
    """Turn "march_export.csv.gz" into "march_export"."""
    return _FILE_ENDINGS.sub("", file_name)


def without_date(title: str) -> str:
    """Turn "Orders 2026-06" or "June 2026 orders" into "Orders". A date alone stays as it is."""
    rest = " ".join(_DATE_IN_TITLE.sub(" ", title).split()).strip(" -.")
    return upper_first(rest) if rest and rest != title else title


def with_unit(label: str, unit: str) -> str:
    """Add the unit to a label, if there is one: "Tenure (months)"."""
    return f"{label} ({unit})" if unit else label


def upper_first(text: str) -> str:
    """Make the first letter a capital. Unlike `str.capitalize`, leave the other letters alone."""
    return text[:1].upper() + text[1:]


def lower_first(text: str) -> str:
    """Fit a label into the middle of a sentence, unless it starts with an abbreviation."""
    starts_with_abbreviation = text[1:2].isupper() or text[1:2].isdigit()
    return text if starts_with_abbreviation else text[:1].lower() + text[1:]


def unique_name(name: str, taken: Collection[str]) -> str:
    """Number a name until it is not among the `taken` ones: "Auto", "Auto 2", "Auto 3"."""
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name} {number}"
    return candidate


def unique_labels(names: dict[str, str]) -> dict[str, str]:
    """Number the repeated labels in a mapping from keys to labels.

    A select box or a table tells its entries apart by their labels, so these have to differ.
    """
    labels: dict[str, str] = {}
    taken: set[str] = set()
    for key, name in names.items():
        labels[key] = unique_name(name, taken)
        taken.add(labels[key])
    return labels


def with_published_name(label: str, published_name: str | None) -> str:
    """Add the name that a paper uses to our plain one, as in "Cuckoo weighting (CSVW)"."""
    return f"{label} ({published_name})" if published_name else label
