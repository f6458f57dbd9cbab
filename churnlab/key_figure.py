"""The key figure, which pages, reports and commands all show in the same way."""

from typing import NamedTuple


class KeyFigure(NamedTuple):
    """A number that is shown prominently, with its name and a line of explanation.

    Attributes
    ----------
    label
        What the number is, such as "Expected profit".
    value
        The number, already formatted for people.
    help
        One line that explains the number, or gives its interval.
    """

    label: str
    value: str
    help: str
