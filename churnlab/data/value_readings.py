"""How single values of a column are read: what churnlab has found, and what the analyst has said.

These records are stored with a column, so their field names are part of the workspace format.
"""

from churnlab.record import Record


class ValueFindings(Record):
    """The values that churnlab does not take at their word, unless the analyst objects.

    Attributes
    ----------
    implausible
        Placeholders and typing errors among a column's numbers. They are read as empty.
    spellings
        What is read in place of some categories, by their ``value_key``. "" is an empty cell.
    """

    implausible: tuple[float, ...] = ()
    spellings: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)


class ValueChoices(Record):
    """What the analyst has said about a column's values. It overrules the `ValueFindings`.

    Attributes
    ----------
    merged
        What is read in place of some categories, by their ``value_key``. "" is an empty cell. A
        category that stands for itself is one that she wants kept.
    missing_numbers
        Numbers that stand for "not known", and are read as empty.
    right_numbers
        Numbers that are right, however implausible they look.
    """

    merged: dict[str, str] = {}  # noqa: RUF012
    missing_numbers: tuple[float, ...] = ()
    right_numbers: tuple[float, ...] = ()

    @property
    def is_empty(self) -> bool:
        """Whether she has said nothing."""
        return not (self.merged or self.missing_numbers or self.right_numbers)

    def set_aside(self, implausible: tuple[float, ...]) -> tuple[float, ...]:
        """Return those of the implausible numbers about which she has said nothing."""
        settled = {*self.right_numbers, *self.missing_numbers}
        return tuple(number for number in implausible if number not in settled)
