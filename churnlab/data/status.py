"""Where a customer stands on the as-of day, as far as their own file says."""

from enum import IntEnum

import pandas as pd

from churnlab.record import Array


class Status(IntEnum):
    """Only an ACTIVE customer has a risk in the window. A LAPSED one has been silent for a window, and may return."""

    ACTIVE = 0
    LEFT = 1
    NOT_STARTED = 2
    LAPSED = 3
    BOUGHT = 4

    @property
    def label(self) -> str:
        """The status as tables and downloads spell it."""
        return self.name.lower().replace("_", " ")


def status_labels(statuses: Array) -> pd.api.extensions.ExtensionArray:
    """Each status as text."""
    return pd.array([status.label for status in Status], dtype="str").take(statuses)
