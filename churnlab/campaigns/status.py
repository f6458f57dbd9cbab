"""Each customer's status: whether they may be put on a contact list and, if not, why.

`customer_statuses` is the one place where a customer is barred from a list. Plans, their counts,
the win-back list, stored lists and every other download of customers all read its result.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from churnlab.data.status import Status
from churnlab.record import Array


class ContactStatus(IntEnum):
    """Where a customer stands for a campaign. Only an ACTIVE customer may be on a contact list.

    `data.status.Status` says whether they are still a customer. This status adds everything else
    that bars them.

    Attributes
    ----------
    ACTIVE
        Nothing bars the customer.
    LAPSED
        A shop's customer has been silent for a whole window, and nothing else bars them. They go
        on the separate win-back list.
    INACTIVE
        The customer has left or has already bought, or has lapsed and is barred as well.
    NOT_STARTED
        The customer's subscription begins after the day of the file.
    WITHOUT_ID
        The customer's ID is empty, so a list could not say who is meant.
    OPTED_OUT
        The customer has refused contact, or has not consented to it.
    DO_NOT_CONTACT
        The customer is on a do-not-contact list.
    OPEN_CONTROL
        The customer is in the control group of a campaign whose effect is still being measured.
    OPEN_CONTACT
        The customer is on the list of such a campaign. A second offer would count towards the
        first one's readout.
    RESTING
        The customer was a contact of a campaign that ended a short while ago.
    UNCHECKED
        What bars the customer cannot be looked up, as when their file lacks the IDs. No list is
        made from such a file, so this only occurs as a mark in a table of scores.
    """

    ACTIVE = 0
    LAPSED = 1
    INACTIVE = 2
    NOT_STARTED = 3
    WITHOUT_ID = 4
    OPTED_OUT = 5
    DO_NOT_CONTACT = 6
    OPEN_CONTROL = 7
    OPEN_CONTACT = 8
    RESTING = 9
    UNCHECKED = 10


@dataclass(frozen=True)
class CustomerFacts:
    """What is known about the rows of a customer file. A fact that is left out holds for nobody.

    Attributes
    ----------
    statuses
        Each row's `Status`, according to this file, the dataset's other files and its readouts.
    lacks_id
        Whether the row's ID is empty.
    opt_outs
        For each column that records consent or its refusal, whether the customer has opted out.
    on_do_not_contact_list
        Whether any do-not-contact list names the customer.
    is_open_control, is_open_contact
        Whether the customer is a control, or a contact, of an open campaign.
    is_resting
        Whether the customer was a contact of a campaign whose time of rest is not over.
    """

    statuses: Array
    lacks_id: Array | bool = False
    opt_outs: Mapping[str, Array] = field(default_factory=dict)
    on_do_not_contact_list: Array | bool = False
    is_open_control: Array | bool = False
    is_open_contact: Array | bool = False
    is_resting: Array | bool = False


@dataclass(frozen=True)
class CustomerStatuses:
    """The status of each row of a customer file.

    Attributes
    ----------
    codes
        Each row's `ContactStatus`.
    bars
        The `ContactStatus` that each row would have if the customer were active. It says why a
        lapsed customer may not be won back.
    opt_outs
        For each opt-out column that is obeyed, whether the customer has opted out in it.
    """

    codes: Array
    bars: Array
    opt_outs: Mapping[str, Array]

    @property
    def is_barred(self) -> Array:
        """For each row, whether the customer must stay off a contact list."""
        return np.asarray(self.codes != ContactStatus.ACTIVE)


def customer_statuses(facts: CustomerFacts, not_opt_outs: Collection[str] = ()) -> CustomerStatuses:
    """Give each customer their status.

    Parameters
    ----------
    facts
        What is known about each row of a customer file.
    not_opt_outs
        Columns that only look as if they recorded consent, according to the analyst.

    Returns
    -------
    CustomerStatuses
        A customer who is barred for several reasons gets the first, in the order of
        `ContactStatus`.
    """
    row_count = len(facts.statuses)
    opt_outs = {
        column: rows for column, rows in facts.opt_outs.items() if column not in not_opt_outs
    }
    bars = _first_that_applies(
        (ContactStatus.NOT_STARTED, facts.statuses == Status.NOT_STARTED),
        (ContactStatus.WITHOUT_ID, facts.lacks_id),
        (ContactStatus.OPTED_OUT, _any_of(opt_outs.values(), row_count)),
        (ContactStatus.DO_NOT_CONTACT, facts.on_do_not_contact_list),
        (ContactStatus.OPEN_CONTROL, facts.is_open_control),
        (ContactStatus.OPEN_CONTACT, facts.is_open_contact),
        (ContactStatus.RESTING, facts.is_resting),
    )
    is_inactive = np.isin(facts.statuses, (Status.LEFT, Status.LAPSED, Status.BOUGHT))
    may_be_won_back = (facts.statuses == Status.LAPSED) & (bars == ContactStatus.ACTIVE)
    codes = np.select(
        [may_be_won_back, is_inactive], [ContactStatus.LAPSED, ContactStatus.INACTIVE], default=bars
    )
    return CustomerStatuses(codes, bars, opt_outs)


def _first_that_applies(*rules: tuple[ContactStatus, Array | bool]) -> Array:
    """For each row, the status of the first rule that applies to it, or else ACTIVE."""
    conditions = [applies for _, applies in rules]
    statuses = [status for status, _ in rules]
    return np.select(conditions, statuses, default=ContactStatus.ACTIVE)


def _any_of(conditions: Iterable[Array | bool], row_count: int) -> Array:
    """For each row, whether any of the conditions holds."""
    holds = np.zeros(row_count, dtype=bool)
    for condition in conditions:
        holds |= condition
    return holds
