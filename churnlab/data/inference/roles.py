"""Suggest each column's role from its name and its values, with a reason.

The outcome plays no part here: `infer_schema` looks for it afterwards, and checks for leaks. The
patterns for names are matched against the name as lower-case words, such as "customer id".
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow.compute as pc

from churnlab.data.cleaning.defaults import with_value_findings
from churnlab.data.encoding import MAX_LEVELS
from churnlab.data.files.cells import (
    DecimalMark,
    DistinctValues,
    holds_times,
    matches_pattern,
    value_key,
)
from churnlab.data.files.dates import MEASURE_NAME, holds_dates
from churnlab.data.known.known_files import KnownFile, recognise_file
from churnlab.data.schema import Column, Role, name_key
from churnlab.data.table import Table, map_columns
from churnlab.record import Array
from churnlab.text import column_label, format_count, quote_names, readable_name, shorten

T = TypeVar("T")

# Patterns for names
_PERSON = (
    r"(customer|cust|client|user|account|member|subscriber|company|org|tenant|household|buyer"
    r"|shopper|donor|player|kunden?|cliente|klant|konto|conta|cuenta|compte)"
)
CUSTOMER_ID_NAME = re.compile(
    rf"(id )?{_PERSON}[ .-]?(unique )?(id|no|nr|num|number|nummer|key|code|ref|#)?\.?|msno"
)
_ROW_ID_NAME = re.compile(
    r"id|index|(row|record) ?(id|number|no)?|unnamed: 0|column 1|index level 0"
)
_OTHER_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|key)|id \w+"
    r"|(subscription|employee|policy|contract|patient|student) ?(id|no|number)"
)
# The ID of someone or something that serves many customers. Any other ID that repeats could be the
# customer's own, so it stays an ID, and keeps its rows on one side of a split.
_SHARED_ID_NAME = re.compile(
    r"(.* )?(manager|mgr|supervisor|agent|rep|advis[eo]r|broker|coach|dealer|partner|reseller"
    r"|store|shop|branch|office|team|department|dept|region|city|territory|site|location"
    r"|product|plan|tariff|offer|campaign|channel|category) (id|key)"
)
_ORGANISATION_NAME = re.compile(r"(account|company|organi[sz]ation) name")
_PERSON_NAME = re.compile(
    rf"(({_PERSON}|first|last|full|given|family|middle|contact|sur|fore|vor|nach) ?)?name"
)
_PHONE_NAME = re.compile(
    r"(.* )?(phone|mobile|telephone|tel|cell|fax|msisdn)( ?(number|no|nr))?\.?"
)
_PLACE_CODE_NAME = re.compile(r"(.* )?(zip|zip ?code|post(al)? ?code|plz|area code|cep)")
_SPLIT_NAME = re.compile(
    r"calibrat\w*|hold ?out|split|k? ?fold|partition|eval set"
    r"|(is )?(train(ing)?|test)( set| flag)?"
)

# Patterns for values
_PHONE_NUMBER = (
    r"\+\d[\d ()./-]{7,}|(\(\d{2,5}\) ?|\d{2,5}[-. ])?\d{3}[-]\d{4}|0\d{1,4}[ /-]\d[\d -]{5,}"
)
_PHONE_CHARACTERS = r"[\d ()+./x-]{7,}"
_EMAIL_ADDRESS = r"[^@\s]+@[^@\s]+\.\w+"
_SPLIT_VALUE = r"train(ing)?|test(ing)?|val|valid(ation)?|hold-?out|calibration"
_DIGIT_CODE = r"\d{4,}"
_ZERO_PADDED_CODE = r"0\d{3,}"
_OPEN_ENDED_COUNT = r"[<>≤≥]=? ?\d+|\d+ ?(\+|or more)"
_SEVERAL_WORDS = r".* .*"
_FOUR_WORDS_OR_MORE = r"(\S+\s+){3,}\S+"

# A column is numeric if at least this share of its filled cells are numbers.
_MIN_NUMBER_SHARE = 0.9
# It is also numeric with this many distinct numbers, and at most this many distinct other values.
_MANY_NUMBERS = 30
_MAX_STRAY_WORDS = 3
# Up to this many distinct numbers may be a list of choices rather than measurements.
_MAX_CHOICES = 12
# With more distinct values than this, a column may name customers rather than describe them.
_MANY_VALUES = 50
# With fewer distinct values than this, only its name can make a column an ID.
_MIN_PERSONAL_VALUES = 20
# A customer may have a row for each of many months. An ID that repeats more names a shop or a plan.
_MAX_ROWS_PER_CUSTOMER = 40
# A column that marks the training and test sets, or the folds, has at most this many values.
_MAX_SPLIT_VALUES = 10
# A category is left out if its MAX_LEVELS commonest values cover less than this share of its rows.
_MIN_COMMON_SHARE = 0.1
# Beyond this many distinct values, a pattern is tried on an even sample of them.
_MAX_MATCHED_VALUES = 2000
_EXAMPLE_WIDTH = 40


class _Suggestion(NamedTuple):
    """A role with its reason and findings. The fields are those of `Column`."""

    role: Role
    reason: str
    unreadable_cells: int = 0
    unreadable_example: str = ""


def suggest_columns(table: Table) -> tuple[Column, ...]:
    """Suggest a role, a label and a reason for every column. The table remembers the result."""
    return table.memo("roles", lambda: _suggest_some(table, list(table.cells), others=()))


def as_first_suggested(table: Table, columns: Sequence[Column]) -> tuple[Column, ...]:
    """Return a schema's columns with the roles and the values that `suggest_columns` gave them.

    Only those are examined again which the analyst, or the search for leaks, may have changed.
    """
    unchanged = [column for column in columns if _is_as_suggested(column)]
    names = [column.name for column in columns if not _is_as_suggested(column)]
    return (*unchanged, *_suggest_some(table, names, others=unchanged))


def _is_as_suggested(column: Column) -> bool:
    is_checked_feature = column.role in (Role.NUMBER, Role.CATEGORY) and column.value_findings
    is_touched = column.chosen_by_user or column.dates or not column.value_choices.is_empty
    return bool(is_checked_feature and not is_touched)


def _suggest_some(
    table: Table, names: Sequence[str], others: Sequence[Column]
) -> tuple[Column, ...]:
    """Suggest the named columns. The `others` may bear their large numbers out."""
    known_file = recognise_file(table.cells.columns)

    def suggest(name: str) -> Column:
        return _suggest_column(name, DistinctValues(table.cells[name]), table.decimal, known_file)

    columns = {column.name: column for column in table.built_columns}
    suggested = map_columns(suggest, [n for n in names if n not in columns], len(table.cells))
    columns |= {column.name: column for column in with_value_findings(table, suggested, others)}
    return tuple(columns[name] for name in names)


def choose_id_column(columns: tuple[Column, ...]) -> str | None:
    """Return the name of the ID column that is likeliest to name the customer, not the row."""

    def rank(name: str) -> int:
        words = readable_name(name).lower()
        if CUSTOMER_ID_NAME.fullmatch(words):
            return 0
        return 2 if _ROW_ID_NAME.fullmatch(words) else 1

    id_names = [column.name for column in columns if column.role is Role.ID]
    return min(id_names, key=rank, default=None)


def is_row_number_name(name: str) -> bool:
    """Return whether an ID of this name only numbers the rows of its own file."""
    return name_key(name) != "id" and bool(_ROW_ID_NAME.fullmatch(readable_name(name).lower()))


def is_shared_id(column: Column) -> bool:
    """Return whether a column was made a category for holding the IDs of stores or the like."""
    has_shared_name = bool(_SHARED_ID_NAME.fullmatch(readable_name(column.name).lower()))
    return column.role is Role.CATEGORY and column.only_for == "models" and has_shared_name


def number_share(table: Table, name: str) -> float:
    """Return the share of a column's filled cells that are numbers."""
    if holds_times(table.cells[name]):
        return 1.0
    values = DistinctValues(table.cells[name])
    return values.row_share(~np.isnan(values.numbers(table.decimal)))


def feature_role(table: Table, name: str) -> Role:
    """Return the role that a column would have as a feature: a number or a category."""
    if holds_times(table.cells[name]):
        return Role.NUMBER
    values = DistinctValues(table.cells[name])
    return Role.NUMBER if _is_numeric(values, values.numbers(table.decimal)) else Role.CATEGORY


def describe_unreadable_cells(count: int, example: str) -> str:
    """Word the finding that a column of numbers has cells which are not numbers."""
    return f"{format_count(count, 'cell')} such as “{example}” read as empty"


def _suggest_column(
    name: str, values: DistinctValues, decimal: DecimalMark, known_file: KnownFile | None
) -> Column:
    """Suggest one column, with what a known file's documentation adds to it."""
    label = column_label(name)
    unit = ""
    zero_is_unknown = False
    if known_file:
        label = _look_up(known_file.labels, name) or label
        unit = _look_up(known_file.units, name) or ""
        zero_is_unknown = name_key(name) in map(name_key, known_file.zero_is_unknown)
        if codes := _look_up(known_file.codes, name):
            reason = "Codes, shown by name"
            return Column(name=name, label=label, role=Role.CATEGORY, reason=reason, codes=codes)

    words = readable_name(name).lower()
    if _holds_shared_ids(words, values):
        reason = f"{format_count(len(values.text), 'different code')}, each shared by customers"
        return Column(name=name, label=label, role=Role.CATEGORY, reason=reason, only_for="models")

    suggestion = _suggest_role(words, values, decimal)
    column = Column(name=name, label=label, **suggestion._asdict())
    if zero_is_unknown and column.role is Role.NUMBER:
        return column.replace(reason=f"{column.reason}; 0 means not known", codes={"0": ""})
    return column.replace(unit=unit) if unit else column


def _holds_shared_ids(words: str, values: DistinctValues) -> bool:
    """Return whether a column holds the codes of many managers, branches, products or the like."""
    has_many_repeated_values = _MANY_VALUES < len(values.text) <= len(values.codes) / 2
    return has_many_repeated_values and bool(_SHARED_ID_NAME.fullmatch(words))


def _look_up(facts: Mapping[str, T], name: str) -> T | None:
    """Return a known file's fact about a column, however the upload spells the column's name."""
    return next((fact for key, fact in facts.items() if name_key(key) == name_key(name)), None)


def _suggest_role(words: str, values: DistinctValues, decimal: DecimalMark) -> _Suggestion:
    """Try each role in turn. `words` is the column's name as lower-case words."""
    distinct_count = int((~values.missing).sum())
    if distinct_count == 0:
        return _Suggestion(Role.EXCLUDED, "Empty in every row")
    if len(values.text) <= 3 and len(_value_keys(values)) == 1:
        return _Suggestion(Role.EXCLUDED, "The same value in every row")
    if 1 < distinct_count <= _MAX_SPLIT_VALUES and (
        _SPLIT_NAME.fullmatch(words) or _rows_match(values, _SPLIT_VALUE, min_share=1)
    ):
        reason = "Marks the sample that a row was drawn for, which can give the outcome away"
        return _Suggestion(Role.EXCLUDED, reason)
    if not CUSTOMER_ID_NAME.fullmatch(words) and holds_dates(words, values):
        return _Suggestion(Role.DATE, "Dates")

    numbers = values.numbers(decimal)
    is_numeric = _is_numeric(values, numbers)
    distinct_numbers = numbers[~np.isnan(numbers)] if is_numeric else None
    if identifier := _suggest_identifier(words, values, distinct_numbers):
        return identifier
    if is_numeric and not _holds_digit_codes(words, values):
        return _suggest_number(values, numbers)
    return _suggest_category(values)


def _value_keys(values: DistinctValues) -> set[str]:
    """Return the values that remain once spellings such as Yes and YES are merged."""
    return {value_key(text) for text in values.text.to_pylist()}


def _rows_match(values: DistinctValues, pattern: str, min_share: float = 0.9) -> bool:
    """Return whether at least `min_share` of the filled rows match a pattern."""
    step = 1 + len(values.text) // _MAX_MATCHED_VALUES
    sample = np.flatnonzero(~values.missing)[::step]
    is_match = matches_pattern(values.text.take(sample), pattern)
    return bool(np.average(is_match, weights=values.counts[sample]) >= min_share)


def _is_numeric(values: DistinctValues, numbers: Array) -> bool:
    """Return whether a column holds numbers, give or take a few other cells."""
    is_number = ~np.isnan(numbers)
    is_unreadable = ~is_number & ~values.missing
    has_few_numbers = is_number.sum() <= _MAX_CHOICES
    # A few values such as “12 months” are the names of offers.
    if values.unit and has_few_numbers:
        return False
    if not is_unreadable.any():
        return bool(is_number.any())
    # In 0, 1, 2, 3+ the last is a real answer and no typing error, so the column is a category.
    unreadable_text = values.text.filter(is_unreadable)
    if has_few_numbers and matches_pattern(unreadable_text, _OPEN_ENDED_COUNT).all():
        return False
    if values.row_share(is_number) >= _MIN_NUMBER_SHARE:
        return True
    # Amounts are still amounts if many of the rows say something like "not billed".
    return bool(is_number.sum() >= _MANY_NUMBERS and is_unreadable.sum() <= _MAX_STRAY_WORDS)


def _holds_digit_codes(words: str, values: DistinctValues) -> bool:
    """Return whether numbers are really codes, such as post codes or 0012 and 0450."""
    if _PLACE_CODE_NAME.fullmatch(words):
        return True
    often_zero_padded = _rows_match(values, _ZERO_PADDED_CODE, min_share=0.2)
    return often_zero_padded and _rows_match(values, _DIGIT_CODE)


def _suggest_identifier(
    words: str, values: DistinctValues, numbers: Array | None
) -> _Suggestion | None:
    """Recognise IDs, and other columns that tell people apart without describing them.

    `numbers` holds the distinct numbers of a numeric column, and is None for any other.
    """
    has_customer_id_name = CUSTOMER_ID_NAME.fullmatch(words)
    if numbers is not None and (numbers % 1 != 0).any() and not has_customer_id_name:
        return None

    distinct_count = int((~values.missing).sum())
    distinct_share = distinct_count / len(values.codes)
    is_nearly_unique = distinct_share > 0.9
    has_many_values = distinct_count > _MANY_VALUES
    repeats_like_a_customer = has_many_values and distinct_share >= 1 / _MAX_ROWS_PER_CUSTOMER
    could_be_id = is_nearly_unique or repeats_like_a_customer

    if has_customer_id_name and (is_nearly_unique or has_many_values):
        return _Suggestion(Role.ID, "Its name says that it identifies the customer")
    if could_be_id and (_OTHER_ID_NAME.fullmatch(words) or _ROW_ID_NAME.fullmatch(words)):
        return _Suggestion(Role.ID, "Its name says that it is an ID")
    if repeats_like_a_customer and distinct_share < 0.5 and _ORGANISATION_NAME.fullmatch(words):
        return _Suggestion(Role.ID, "Names the customer, who has several rows")
    if distinct_count < _MIN_PERSONAL_VALUES:
        return None
    if _PERSON_NAME.fullmatch(words):
        return _Suggestion(Role.EXCLUDED, "Names, which say nothing about what a customer will do")

    contact_role = Role.ID if could_be_id else Role.EXCLUDED
    is_named_phone = _PHONE_NAME.fullmatch(words) and _rows_match(values, _PHONE_CHARACTERS)
    if is_named_phone or _rows_match(values, _PHONE_NUMBER):
        return _Suggestion(contact_role, "Phone numbers")
    if numbers is None and _rows_match(values, _EMAIL_ADDRESS):
        return _Suggestion(contact_role, "E-mail addresses")
    if distinct_share < 0.95:
        return None
    return _suggest_unnamed_id(words, values, numbers)


def _suggest_unnamed_id(
    words: str, values: DistinctValues, numbers: Array | None
) -> _Suggestion | None:
    """Recognise an ID by its values alone, in a column where at least 95% of them are distinct."""
    if numbers is None:
        if _rows_match(values, _SEVERAL_WORDS, min_share=0.5):
            return None
        return _Suggestion(Role.ID, "A different code in nearly every row")
    # Distinct whole numbers in a range hardly wider than the row count are a running number.
    if np.ptp(numbers) < 1.5 * values.count_rows(~values.missing):
        return _Suggestion(Role.ID, "Counts the rows")
    if MEASURE_NAME.search(words):
        return None
    lengths = pc.min_max(pc.binary_length(values.text.filter(~values.missing))).as_py()
    if lengths["min"] != lengths["max"]:
        return None
    if lengths["min"] >= 8 or _rows_match(values, _ZERO_PADDED_CODE, min_share=0.01):
        return _Suggestion(Role.ID, "A different code of the same length in nearly every row")
    return None


def _suggest_category(values: DistinctValues) -> _Suggestion:
    """Suggest a category, unless the values are too rare to learn from."""
    counts = np.sort(values.counts[~values.missing])[::-1]
    filled_rows = counts.sum()
    if len(counts) > max(_MANY_VALUES, filled_rows / 2):
        content = "Free text" if _rows_match(values, _FOUR_WORDS_OR_MORE, 0.5) else "Names or codes"
        return _Suggestion(Role.EXCLUDED, f"{content}: most rows have a value of their own")

    reason = format_count(len(_value_keys(values) - {""}), "different value")
    if counts[:MAX_LEVELS].sum() < _MIN_COMMON_SHARE * filled_rows:
        return _Suggestion(Role.EXCLUDED, f"{reason}, none of them common enough to learn from")
    if len(counts) > MAX_LEVELS:
        reason += f"; the {MAX_LEVELS} commonest get a column each"
    return _Suggestion(Role.CATEGORY, reason)


def _suggest_number(values: DistinctValues, numbers: Array) -> _Suggestion:
    """Suggest a number, and say how many cells hold none."""
    reason = "Numbers"
    if values.unit:
        reason += f" in {quote_names([values.unit])}"
    if empty_cells := values.count_rows(values.missing):
        reason += f"; {format_count(empty_cells, 'cell')} empty or unknown"

    is_unreadable = np.isnan(numbers) & ~values.missing
    if not is_unreadable.any():
        return _Suggestion(Role.NUMBER, reason)
    unreadable_cells = values.count_rows(is_unreadable)
    example = shorten(values.texts_of(is_unreadable, 1)[0], _EXAMPLE_WIDTH)
    reason += f"; {describe_unreadable_cells(unreadable_cells, example)}"
    return _Suggestion(Role.NUMBER, reason, unreadable_cells, example)
