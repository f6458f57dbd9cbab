"""Mark who may be contacted, in a table of customers that is not itself a contact list."""

from enum import Enum

import numpy as np
import pandas as pd

from churnlab.campaigns.status import ContactStatus, CustomerStatuses
from churnlab.data.outcome import OutcomeWords
from churnlab.data.status import Status
from churnlab.record import Array
from churnlab.text import upper_first
from churnlab.value.quadrants import ValueMap

STATUS_COLUMN = "Status"
CONTACT_COLUMN = "May be contacted"

# The `score` command writes these, so scripts rely on them.
_CONTACT_LABELS = {
    ContactStatus.ACTIVE: "yes",
    ContactStatus.LAPSED: "only to win back",
    ContactStatus.INACTIVE: "no: not active",
    ContactStatus.NOT_STARTED: "no: not started",
    ContactStatus.WITHOUT_ID: "no: without an ID",
    ContactStatus.OPTED_OUT: "no: opted out",
    ContactStatus.DO_NOT_CONTACT: "no: on a do-not-contact list",
    ContactStatus.OPEN_CONTROL: "no: in an open control group",
    ContactStatus.OPEN_CONTACT: "no: on the list of an open campaign",
    ContactStatus.RESTING: "no: resting after a campaign",
    ContactStatus.UNCHECKED: "no: cannot be checked",
}


class GroupPart(Enum):
    """The parts into which a group of value and risk is divided, so that no list mixes them.

    Attributes
    ----------
    CONTACTABLE
        The active customers whom nothing bars.
    BARRED
        The other active customers.
    WIN_BACK
        The lapsed customers whom nothing else bars.
    INACTIVE
        All other inactive customers.
    """

    CONTACTABLE = "contactable"
    BARRED = "barred"
    WIN_BACK = "win back"
    INACTIVE = "inactive"


def contact_marks(statuses: CustomerStatuses, known_statuses: Array) -> Array:
    """Each row's `ContactStatus`. For a lapsed customer who is barred, it is that of the bar."""
    has_lapsed = known_statuses == Status.LAPSED
    has_a_bar = statuses.bars != ContactStatus.ACTIVE
    return np.where(has_lapsed & has_a_bar, statuses.bars, statuses.codes)


def contact_labels(marks: Array) -> pd.api.extensions.ExtensionArray:
    """Turn `contact_marks` into a column that says whether to contact each, and if not, why."""
    return pd.array([_CONTACT_LABELS[status] for status in ContactStatus], dtype="str").take(marks)


def contact_column(marks: Array) -> pd.api.extensions.ExtensionArray:
    """The `contact_labels` as a page's table has them under `CONTACT_COLUMN`, with capitals."""
    labels = [upper_first(_CONTACT_LABELS[status]) for status in ContactStatus]
    return pd.array(labels, dtype="str").take(marks)


def with_marks(
    figures: pd.DataFrame, statuses: Array, marks: Array, words: OutcomeWords
) -> pd.DataFrame:
    """Put each customer's status before their figures, and move the barred to the end.

    So whoever calls down the table from its top reaches only those who may be contacted.

    Parameters
    ----------
    figures
        Indexed by file row. Their order is otherwise kept.
    statuses, marks
        The `Status` and the `contact_marks` of every row of the file.
    words
        What those who have had the outcome are called.
    """
    rows = figures.index[np.argsort(marks[figures.index] != ContactStatus.ACTIVE, kind="stable")]
    columns = {
        CONTACT_COLUMN: contact_column(marks[rows]),
        STATUS_COLUMN: _status_names(words).take(statuses[rows]),
    }
    return pd.DataFrame(columns, rows).join(figures)


def group_parts(value_map: ValueMap, rank: int, marks: Array) -> dict[GroupPart, pd.Index]:
    """The file rows of each part of the group of this `rank`, given every row's `contact_marks`."""
    members = value_map.customers[value_map.customers["group"] == rank]
    rows = members.index
    is_inactive = members["already"].to_numpy()
    is_contactable = marks[rows] == ContactStatus.ACTIVE
    may_be_won_back = marks[rows] == ContactStatus.LAPSED
    return {
        GroupPart.CONTACTABLE: rows[is_contactable],
        GroupPart.BARRED: rows[~is_inactive & ~is_contactable],
        GroupPart.WIN_BACK: rows[may_be_won_back],
        GroupPart.INACTIVE: rows[is_inactive & ~may_be_won_back & ~is_contactable],
    }


def _status_names(words: OutcomeWords) -> pd.api.extensions.ExtensionArray:
    """What a table calls each `Status`, in the outcome's own words where it has some."""
    own_words = {
        Status.ACTIVE: words.remaining,
        Status.LEFT: words.already,
        Status.BOUGHT: words.already,
    }
    names = [upper_first(own_words.get(status, status.label)) for status in Status]
    return pd.array(names, dtype="str")
