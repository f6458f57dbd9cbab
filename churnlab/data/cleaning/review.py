"""List a dataset's values that are not read as written, and those that probably should not be."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial

from churnlab.data.cleaning.defaults import holds_plain_numbers, rows_by_value
from churnlab.data.cleaning.spellings import likely_merges
from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import value_key
from churnlab.data.files.typed_columns import uncleaned_column
from churnlab.data.schema import Column, Role


class ValueIssue(Enum):
    """What is the matter with some values of a column. Pages list them in this order."""

    # churnlab asks.
    LIKELY_MERGE = auto()
    # churnlab has acted by default.
    SET_ASIDE = auto()
    SURE_MERGE = auto()
    # The analyst has spoken.
    CHOSEN_MERGE = auto()
    CHOSEN_MISSING = auto()
    CONFIRMED = auto()


@dataclass(frozen=True)
class ValueNote:
    """Some values of one column that have the same `ValueIssue`.

    Attributes
    ----------
    issue, column
        What is the matter, and where.
    meanings
        For categories, what each value is or would be read as. "" is an empty cell.
    numbers
        For a column of numbers, the numbers in question.
    rows
        How many of the customers' current rows have those numbers.
    usual_range
        The lowest and the highest of the numbers that are read as written.
    """

    issue: ValueIssue
    column: Column
    meanings: Mapping[str, str] = field(default_factory=dict)
    numbers: tuple[float, ...] = ()
    rows: int = 0
    usual_range: tuple[float, float] | None = None

    @property
    def is_chosen(self) -> bool:
        """Whether the note repeats what the analyst has said."""
        return self.issue.value >= ValueIssue.CHOSEN_MERGE.value


def review_values(dataset: Dataset) -> list[ValueNote]:
    """Return the notes on a dataset's values, the open questions first. It remembers the result."""
    return dataset.memo("value notes", partial(_review, dataset))


def _review(dataset: Dataset) -> list[ValueNote]:
    notes = []
    for column in dataset.schema.shown_columns:
        if column.role is Role.CATEGORY:
            notes += _category_notes(dataset, column)
        # An amount need not be a feature, and what was said about it still holds.
        elif holds_plain_numbers(column) or not column.value_choices.is_empty:
            notes += _number_notes(dataset, column)
    return sorted(notes, key=lambda note: note.issue.value)


def _category_notes(dataset: Dataset, column: Column) -> list[ValueNote]:
    names = column.value_names
    merged = column.value_choices.merged
    found = {}
    chosen = {}
    if names != column.codes:
        written = {value_key(value): value for value in _written_values(dataset, column)}
        # She may have named a value that only a later file has.
        for key, meant in names.items():
            if key in merged and value_key(meant) != key:
                chosen[written.get(key, key)] = meant
            elif key in written and value_key(meant) != key and key not in column.codes:
                found[written[key]] = meant

    merges = [] if column.codes else likely_merges(rows_by_value(dataset.column_values(column)))
    likely = {value: meant for value, meant in merges if value_key(value) not in merged}
    meanings_by_issue = {
        ValueIssue.LIKELY_MERGE: likely,
        ValueIssue.SURE_MERGE: found,
        ValueIssue.CHOSEN_MERGE: chosen,
    }
    return [
        ValueNote(issue, column, meanings)
        for issue, meanings in meanings_by_issue.items()
        if meanings
    ]


def _written_values(dataset: Dataset, column: Column) -> list[str]:
    return list(uncleaned_column(dataset.table, column).cat.categories)


def _number_notes(dataset: Dataset, column: Column) -> list[ValueNote]:
    numbers_by_issue = {
        ValueIssue.SET_ASIDE: column.set_aside_numbers if column.role is Role.NUMBER else (),
        ValueIssue.CHOSEN_MISSING: column.value_choices.missing_numbers,
        ValueIssue.CONFIRMED: column.value_choices.right_numbers,
    }
    notes = []
    for issue, numbers in numbers_by_issue.items():
        if not numbers:
            continue
        written = uncleaned_column(dataset.table, column.replace(role=Role.NUMBER))
        usual = written[~written.isin(column.missing_numbers)].dropna()
        note = ValueNote(
            issue,
            column,
            numbers=tuple(sorted(numbers, key=abs, reverse=True)),
            rows=int(written.iloc[dataset.current_rows].isin(numbers).sum()),
            usual_range=(usual.min(), usual.max()) if len(usual) else None,
        )
        notes.append(note)
    return notes
