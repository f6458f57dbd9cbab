"""What a `DataSource` tells the RFM groups: which columns to read, and how customers once stood."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from churnlab.record import Array


class RfmColumns(NamedTuple):
    """The names of the columns with each customer's recency, frequency and monetary value.

    Attributes
    ----------
    recency
        The days since the last purchase, which are 1 for a purchase on the as-of day.
    frequency
        The number of purchases.
    monetary
        The total spend, or None if the dataset has no amounts.
    """

    recency: str
    frequency: str
    monetary: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that there are, in the order R, F, M."""
        return tuple(name for name in self if name is not None)


@dataclass(frozen=True)
class CustomersAtCutoff:
    """Today's customers as they were at the latest cut-off, in the order of `current_rows`.

    Attributes
    ----------
    as_of
        The last day before the cut-off.
    is_new
        Whether the customer's first purchase came after that day.
    recency, frequency
        The days since the last purchase and the number of purchases, on that day. They are NaN for
        a new customer, and where the dataset cannot tell.
    churned
        1 if the customer then bought nothing for a window, 0 if they did buy, and else NaN. Unlike
        the dataset's labels, this covers those who had lapsed already.
    """

    as_of: date
    is_new: Array
    recency: Array
    frequency: Array
    churned: Array
