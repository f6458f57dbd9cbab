"""Word the notes on a dataset's values, for the Data page and for the commands."""

from collections.abc import Mapping, Sequence

from churnlab.data.cleaning.review import ValueIssue, ValueNote, review_values
from churnlab.data.dataset import Dataset
from churnlab.text import format_count, join_with_and, quote_names

_MAX_NAMED_VALUES = 4


def describe_cleaning(dataset: Dataset) -> list[str]:
    """Return a sentence for each column whose values are merged or set aside by default."""
    by_default = (ValueIssue.SET_ASIDE, ValueIssue.SURE_MERGE)
    return [describe_note(note) for note in review_values(dataset) if note.issue in by_default]


def describe_note(note: ValueNote) -> str:
    """Say what is the matter with some values, in whole sentences."""
    place = f"In {quote_names([note.column.label])},"
    if note.issue is ValueIssue.LIKELY_MERGE:
        return f"{place} {_describe_meanings(note.meanings, 'seems to mean', 'seem to mean')}."
    if note.meanings:
        return f"{place} {_describe_meanings(note.meanings, 'is read as', 'are read as')}."

    numbers = format_exact_numbers(note.numbers)
    if note.rows:
        numbers += f" ({format_count(note.rows, 'row')})"
    is_one = len(note.numbers) == 1
    verb = "is" if is_one else "are"
    if note.issue is ValueIssue.CONFIRMED:
        return f"{place} {numbers} {verb} read as written."
    if note.issue is ValueIssue.CHOSEN_MISSING:
        return f"{place} {numbers} {verb} read as missing."
    looks = "a placeholder or a typing error" if is_one else "placeholders or typing errors"
    sentence = f"{place} {numbers} {verb} set aside as {looks}."
    if note.usual_range:
        low, high = (format_exact_numbers([number]) for number in note.usual_range)
        sentence += f" The other numbers run from {low} to {high}."
    return sentence


def format_exact_numbers(numbers: Sequence[float]) -> str:
    """List the first few numbers with all their digits, so that they can be found in the file."""
    texts = [f"{number:,.12g}" for number in numbers[:_MAX_NAMED_VALUES]]
    if len(numbers) > _MAX_NAMED_VALUES:
        texts.append(f"{len(numbers) - _MAX_NAMED_VALUES:,} more")
    return join_with_and(texts)


def _describe_meanings(meanings: Mapping[str, str], verb: str, plural_verb: str) -> str:
    """Write clauses such as “M” is read as “Male”, one for each value that others stand for."""
    values_by_meaning: dict[str, list[str]] = {}
    for value, meant in meanings.items():
        values_by_meaning.setdefault(meant, []).append(value)
    clauses = []
    for meant, values in values_by_meaning.items():
        subject = quote_names(values, _MAX_NAMED_VALUES)
        meaning = quote_names([meant]) if meant else "missing"
        clauses.append(f"{subject} {verb if len(values) == 1 else plural_verb} {meaning}")
    return join_with_and(clauses)
