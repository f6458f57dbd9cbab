"""Numbers and names as an analyst writes them."""

import re
import textwrap
from collections.abc import Collection, Iterable
from datetime import date

_WORD_EDGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_+")
_FILLER = "\uffff"


def format_percent(share: float) -> str:
    """One decimal, and two for the small rates where the second matters."""
    return f"{share:.2%}" if 0 < abs(share) < 0.02 else f"{share:.1%}"


def format_points(difference: float) -> str:
    """A difference of two shares in percentage points, with its sign."""
    return f"{difference * 100:+.{2 if abs(difference) < 0.01 else 1}f}".replace("-", "−")


def format_number(value: float) -> str:
    """About three significant digits, with thousands separators and no exponent for everyday sizes."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _sign(currency: str) -> str:
    return f"{currency} " if len(currency) > 1 and currency[-1].isalpha() else currency


def format_axis_money(amount: float, currency: str) -> str:
    """A round amount on an axis, such as $50K or $1.5M."""
    size, suffix = next(
        (s for s in ((1e9, "B"), (1e6, "M"), (1e3, "K")) if abs(amount) >= s[0]), (1, "")
    )
    return f"{'−' * int(amount < 0)}{_sign(currency)}{abs(amount) / size:g}{suffix}"


def format_money(amount: float, currency: str) -> str:
    """A short amount, such as $1.24M or CHF 8,400."""
    prefix, amount = "−" * int(amount <= -0.005) + _sign(currency), abs(amount)
    for size, suffix, start in ((1e9, "B", 1e9), (1e6, "M", 1e6), (1e3, "K", 1e5)):
        if amount >= start * 0.9995:
            return f"{prefix}{amount / size:,.{0 if suffix == 'K' else 2}f}{suffix}"
    return f"{prefix}{amount:,.{2 if 0 < amount < 100 else 0}f}"


def format_duration(seconds: float) -> str:
    if seconds < 10:
        return f"{max(seconds, 0.1):.1f} s"
    if seconds >= 2 * 3600:
        return f"{seconds / 3600:,.0f} hours"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s".removeprefix("0 min ").removesuffix(" 0 s")


def format_rough_duration(seconds: float) -> str:
    """An estimate, without false precision."""
    size, unit = next(
        step
        for step in ((86_400, "day"), (3600, "hour"), (0, "minute"))
        if seconds >= 1.5 * step[0]
    )
    return f"about {format_count(max(1, round(float(f'{seconds / (size or 60):.1g}'))), unit)}"


def format_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quote_names(items: Iterable[str], max_names: int = 8, width: int = 40) -> str:
    """Quote and join names for a message."""
    names = [f"“{shorten(item, width)}”" for item in items]
    if len(names) > max_names:
        names[max_names:] = [f"{len(names) - max_names:,} more"]
    return join_with_and(names)


def join_with_and(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def shorten(text: str, width: int) -> str:
    """Leave out the middle, as it is often the end that tells two names apart."""
    if len(padded := _padded(text)) <= width:
        return text
    end = width // 3
    return (
        _bare(padded[: width - 1 - end]).rstrip()
        + "…"
        + _bare(padded[len(padded) - end :]).lstrip()
    )


def wrap_label(text: str, width: int, lines: int) -> list[str]:
    """In at most so many `lines`, each as wide as `width` Latin letters."""
    if lines == 1 or (text.isascii() and len(text.split()) == 1):
        return [shorten(" ".join(text.split()), width)]
    shorter = (shorten(text, room) for room in range(width * lines, 0, -1))
    tries = (textwrap.wrap(_padded(one), width, break_on_hyphens=False) for one in shorter)
    return [_bare(line) for line in next(parts for parts in tries if len(parts) <= lines)]


def _padded(text: str) -> str:
    """With fillers, so that its length is its width: twice for Chinese, and a little more for Greek or Cyrillic."""
    return re.sub(
        r"[\u0370-\u052f]{5}|[\u1100-\u11ff\u2e80-\ud7ff\uf900-\ufaff\uff01-\uff60]",
        rf"\g<0>{_FILLER}",
        text,
    )


def _bare(text: str) -> str:
    return text.replace(_FILLER, "")


def xml_safe(text: str) -> str:
    """Without the control characters that XML cannot hold."""
    return re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text)


def readable_name(name: str) -> str:
    """Turn MonthlyCharges or monthly_charges into "Monthly charges". Abbreviations keep their capitals."""
    label = " ".join(
        word.lower() if word.istitle() else word for word in _WORD_EDGE.sub(" ", name).split()
    )
    return upper_first(label) or name


def with_unit(label: str, unit: str) -> str:
    return f"{label} ({unit})" if unit else label


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def lower_first(text: str) -> str:
    """Fit a label into the middle of a sentence, unless it starts with an abbreviation."""
    return text if text[1:2].isupper() else text[:1].lower() + text[1:]


def unique_name(name: str, taken: Collection[str]) -> str:
    """Number a name until it is free: Auto, Auto 2, Auto 3."""
    candidates = (name if n == 1 else f"{name} {n}" for n in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


def unique_labels(names: dict[str, str]) -> dict[str, str]:
    """Number the labels that repeat, as a select box or a table tells its entries apart by them."""
    distinct: dict[str, str] = {}
    taken: set[str] = set()
    for key, name in names.items():
        distinct[key] = unique_name(name, taken)
        taken.add(distinct[key])
    return distinct
