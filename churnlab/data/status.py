"""Where a customer stands on the as-of day, as far as their own file says."""

from enum import IntEnum

import pandas as pd

from churnlab.record import Array


class Status(IntEnum):
    """A customer's standing in a file. Only an active customer has a risk in the window.

    Attributes
    ----------
    ACTIVE
        The customer can still be kept or won.
    LEFT
        The customer has left.
    NOT_STARTED
        The customer's subscription starts later, or never started.
    LAPSED
        A shop's customer has bought nothing for a whole window, and may still return.
    BOUGHT
        The outcome is a gain, and the customer has already had it.
    """

    ACTIVE = 0
    LEFT = 1
    NOT_STARTED = 2
    LAPSED = 3
    BOUGHT = 4

    @property
    def label(self) -> str:
        """The status as downloads and stored tables spell it, such as "not started"."""
        return self.name.lower().replace("_", " ")


def status_labels(statuses: Array) -> pd.api.extensions.ExtensionArray:
    """Turn an array of `Status` values into a column of their labels."""
    return pd.array([status.label for status in Status], dtype="str").take(statuses)
