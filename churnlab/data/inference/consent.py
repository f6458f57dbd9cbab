"""Tell from a column's name and values whether it records consent or its refusal."""

import re
from collections.abc import Collection

from churnlab.data.files.cells import MISSING_WORDS, value_key
from churnlab.data.inference.vocabulary import NO_WORDS, PLAIN_YES_WORDS, plain_words

_CHANNEL = (
    r"(contact|mail|e ?mail|call|phone|sms|text|market|solicit|disturb|newsletter)(s|ed|ing|ings)?"
)
# "Opt", "opted" or "opts", but not the end of "adopt".
_OPTED = r"(?<!ad)opt(ed|s)? ?"

# Names of columns in which a yes is a refusal. "mailflag" is the name in Duke's Cell2Cell.
_REFUSAL_NAME = re.compile(
    rf"{_OPTED}out|unsub|\b(do ?not|don ?t) ?{_CHANNEL}|\bno ?{_CHANNEL}( flag| list)?$"
    r"|\b(dnc|dnd|mailflag)\b|suppress|\bblack ?list|werbesperre|werbewiderspruch"
)
# Names of columns in which a yes is consent.
_CONSENT_NAME = re.compile(
    rf"{_OPTED}in\b|consent|contactable|\b(ok to|may|can|allow|accepts?) {_CHANNEL}|einwilligung"
    rf"|{_CHANNEL} (permission|allowed|subscribed)"
)
_NEGATION = re.compile(
    r"\b(no|not|non|un|never|without)\b|declin|refus|withdr|revok|den(y|ied)|reject"
)

# Values that say by themselves what the customer wants. A refusal counts in a column of any name.
_REFUSAL_VALUE = rf"{_OPTED}out|unsubscribed|do not {_CHANNEL}"
_CONSENT_VALUE = rf"{_OPTED}in|subscribed|granted|given|allowed|agreed|accepted|consented"

# Values that only say yes or no to the column's name. A date, such as that of consent, is a yes.
_DATE = r"\d+[-/. ](\d+|[^\W\d]{3,9})[-/. ]\d+([ t][\d:.+z -]*)?|\d{8}"
_CLEAR_YES = rf"{PLAIN_YES_WORDS.pattern}|x|on|ok|active|agree|confirmed|{_DATE}"
_OTHER_NO_WORDS = ("inactive", "off", "never")

# A column whose name says nothing is searched for refusals if it has at most this many values.
_MAX_SEARCHED_VALUES = 20


def is_named_for_consent(column_name: str) -> bool:
    """Whether a column's name says that it records consent or its refusal."""
    return _yes_is_refusal(column_name) is not None


def refusals_among(column_name: str, values: Collection[str]) -> list[str]:
    """Return those of a column's distinct values that bar a customer from being contacted."""
    yes_is_refusal = _yes_is_refusal(column_name)
    if yes_is_refusal is not None:
        return [value for value in values if _is_refusal(value, yes_is_refusal)]
    if len(values) > _MAX_SEARCHED_VALUES:
        return []
    return [value for value in values if re.fullmatch(_REFUSAL_VALUE, plain_words(value))]


def _yes_is_refusal(column_name: str) -> bool | None:
    """Whether a yes in a column of this name refuses contact. None if the name does not say.

    A negation reverses the meaning, as in "Consent withdrawn" or "Not contactable".
    """
    name = plain_words(column_name)
    match = _REFUSAL_NAME.search(name) or _CONSENT_NAME.search(name)
    if match is None:
        return None
    names_a_refusal = match.re is _REFUSAL_NAME
    rest_of_name = f"{name[: match.start()]} {name[match.end() :]}"
    if _NEGATION.search(rest_of_name):
        return not names_a_refusal
    return names_a_refusal


def _is_refusal(value: str, yes_is_refusal: bool) -> bool:
    """Whether this value of an opt-out column, or of a consent column, bars the customer.

    Doubt counts against contact. In an opt-out column any mark, such as a date, is a refusal. In a
    consent column a blank or an unknown word is no consent.
    """
    words = plain_words(value)
    if re.fullmatch(rf"{_CONSENT_VALUE}|not ({_REFUSAL_VALUE})", words):
        return False
    if re.search(_REFUSAL_VALUE, words):
        return True
    if re.search(_CONSENT_VALUE, words) and _NEGATION.search(words):
        return True

    key = value_key(value)
    is_no_or_blank = key in MISSING_WORDS or NO_WORDS.fullmatch(key) or key in _OTHER_NO_WORDS
    if is_no_or_blank:
        return not yes_is_refusal
    return yes_is_refusal or not re.fullmatch(_CLEAR_YES, key)
