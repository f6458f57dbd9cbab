"""Find the values of a category that are one value in two spellings, or no value at all.

What is beyond doubt is applied by default. The rest is only offered to the analyst. The functions
take a column's distinct values, commonest first, with the number of rows that have each.
"""

import re
import unicodedata
from collections.abc import Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from churnlab.data.files.cells import MISSING_WORDS, value_key
from churnlab.data.inference.vocabulary import NO_WORDS, PLAIN_YES_WORDS

# Only between letters do these mean nothing. "A-" is not "A", and "1-2" is not "12".
_GAP_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d_])[\s_\-‐–]+(?=[^\W\d_])")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_FINAL_FULL_STOP = re.compile(r"(?<=[^\W\d_]{2})\.$")
_WORD = re.compile(r"[^\W_]+")
# These tell grades and ranges apart, as in "A+" and "A-".
_SIGN = re.compile(r"[+<>#]|-(?!\w)")
# In a shorter value, such as "A-B", a gap may well mean something.
_MIN_LENGTH_TO_IGNORE_GAPS = 5
# Currency signs, stars, ticks and emoji are values in their own right.
_MEANINGFUL_SYMBOLS = ("Sc", "So")
# These may well be answers: the customer has none, or lives in North America.
_POSSIBLE_ANSWERS = {"none", "nil", "na", "unknown"}

# Pairs are compared only among this many of the commonest values.
_MAX_COMPARED_VALUES = 60
_MAX_ABBREVIATION_LENGTH = 4
# A typing error leaves most letters in place, and is far rarer than the right spelling.
_MIN_SIMILARITY = 0.8
_MIN_LENGTH_FOR_TYPOS = 5
_MAX_TYPO_SHARE = 0.1


class LikelyMerge(NamedTuple):
    """A `value` that probably means the same as another, `meant`. A `meant` of "" is missing."""

    value: str
    meant: str


def sure_spellings(rows_by_value: Mapping[str, int]) -> dict[str, str]:
    """Return what is read in place of the values that are beyond doubt not values of their own.

    The result has the `value_key` of each such value. It gives the first value that differs only in
    its gaps, invisible characters or a final full stop, or "" for a spreadsheet's error and for
    mere punctuation.
    """
    spellings = {}
    first_by_form: dict[str, str] = {}
    for value in rows_by_value:
        first = first_by_form.setdefault(_without_gaps(value), value)
        if value_key(first) != value_key(value):
            spellings[value_key(value)] = first

    junk = [value for value in rows_by_value if _is_junk(value)]
    words = [value for value in rows_by_value if _WORD.search(value) and value not in junk]
    # Beside a single word, a dash is the other answer. Where signs prevail, they are the scale.
    if len(words) > 1 and len(junk) > 0:
        word_rows = sum(rows_by_value[value] for value in words)
        if len(junk) == 1 or word_rows > sum(rows_by_value[value] for value in junk):
            spellings |= {value_key(value): "" for value in junk}
    return spellings


def likely_merges(rows_by_value: Mapping[str, int]) -> list[LikelyMerge]:
    """Return the values that are probably short for another, mistyped, or a word for no value."""
    values = list(rows_by_value)[:_MAX_COMPARED_VALUES]
    merges = []
    for position, value in enumerate(values):
        if value_key(value) in MISSING_WORDS - _POSSIBLE_ANSWERS:
            if len(values) > 2:
                merges.append(LikelyMerge(value, ""))
            continue
        commoner = values[:position]
        candidates = (
            [other for other in commoner if _has_same_letters(value, other)]
            or [other for other in values if _is_short_for(value, other)]
            or [other for other in commoner if _is_same_answer(value, other)]
            or [other for other in commoner if _is_typo(value, other, rows_by_value)]
        )
        if candidates and _are_one_value(candidates):
            merges.append(LikelyMerge(value, candidates[0]))
    return _without_chains(merges)


def _without_gaps(value: str) -> str:
    """Return the form that "Month-to-month" and "month to month" share."""
    plain = _INVISIBLE.sub("", unicodedata.normalize("NFKC", value_key(value))).casefold()
    plain = _FINAL_FULL_STOP.sub("", plain)
    joined = _GAP_BETWEEN_LETTERS.sub("", plain)
    return joined if len(joined) >= _MIN_LENGTH_TO_IGNORE_GAPS else plain


def _is_junk(value: str) -> bool:
    """Return whether a value is only punctuation, such as "&&&&", or an error such as "#REF!"."""
    if value.startswith("#") and value_key(value) in MISSING_WORDS:
        return True
    has_symbol = any(unicodedata.category(sign) in _MEANINGFUL_SYMBOLS for sign in value)
    return not _WORD.search(value) and not has_symbol


@lru_cache(maxsize=_MAX_COMPARED_VALUES)
def _plain_words(value: str) -> tuple[str, ...]:
    """Return a value's words in lower case, without accents."""
    decomposed = unicodedata.normalize("NFKD", value.casefold())
    return tuple(_WORD.findall(re.sub("[\u0300-\u036f]", "", decomposed)))


def _has_same_letters(value: str, other: str) -> bool:
    """Return whether two values differ only in accents, dots and the like."""
    letters = "".join(_plain_words(value))
    if not letters.isalpha() or letters != "".join(_plain_words(other)):
        return False
    return _SIGN.findall(value) == _SIGN.findall(other)


def _is_short_for(value: str, other: str) -> bool:
    """Return whether a value is the start of another's only word, or the initials of its words."""
    short = "".join(_plain_words(value))
    words = _plain_words(other)
    if not short.isalpha() or len(short) > _MAX_ABBREVIATION_LENGTH or not words:
        return False
    if len(words) > 1:
        return short == "".join(word[0] for word in words)
    # "No" is a word of its own, and "BC" is a code like "B".
    is_much_shorter = len(words[0]) >= len(short) + 2 or bool(NO_WORDS.fullmatch(words[0]))
    is_word = len(short) > 1 and bool(NO_WORDS.fullmatch(short))
    is_start = words[0] != short and words[0].startswith(short)
    return is_start and is_much_shorter and not is_word and words[0] not in MISSING_WORDS


def _is_same_answer(value: str, other: str) -> bool:
    """Return whether both values say yes, or both say no. The other must be a word."""
    keys = (value_key(value), value_key(other))
    if len(keys[1]) < 2 or not keys[1].isalpha():
        return False
    return any(all(map(words.fullmatch, keys)) for words in (PLAIN_YES_WORDS, NO_WORDS))


def _is_typo(value: str, other: str, rows_by_value: Mapping[str, int]) -> bool:
    """Return whether a rare value is a common one with a letter lost, added or out of place."""
    if rows_by_value[value] > _MAX_TYPO_SHARE * rows_by_value[other]:
        return False
    words = _plain_words(value)
    other_words = _plain_words(other)
    if len(words) != len(other_words):
        return False
    differing = [pair for pair in zip(words, other_words, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    word, other_word = differing[0]
    is_comparable = (word + other_word).isalpha() and len(other_word) >= _MIN_LENGTH_FOR_TYPOS
    if not is_comparable or abs(len(word) - len(other_word)) > 1:
        return False
    return SequenceMatcher(None, word, other_word).ratio() >= _MIN_SIMILARITY


def _are_one_value(values: list[str]) -> bool:
    """Return whether all values are spellings of the first. "M" beside May and March is neither."""
    first = "".join(_plain_words(values[0]))
    return all(
        SequenceMatcher(None, first, "".join(_plain_words(value))).ratio() >= _MIN_SIMILARITY
        for value in values[1:]
    )


def _without_chains(merges: list[LikelyMerge]) -> list[LikelyMerge]:
    """Point each merge at the value in which it ends: "Y" means "Yes" if "Yes" is itself kept."""
    meant_by_value = dict(merges)
    return [LikelyMerge(value, meant_by_value.get(meant, meant)) for value, meant in merges]
