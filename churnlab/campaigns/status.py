"""Each customer's status: whether they may be put on a contact list and, if not, why.

`customer_statuses` is the one place where a customer is barred from a list. Plans, their counts,
the win-back list and the download of a stored list all read its result.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from churnlab.data.status import Status
from churnlab.record import Array


class ContactStatus(IntEnum):
    """Where a customer stands for a campaign. Only an ACTIVE customer may be on a contact list.

    `data.status.Status` is what the customer's own file says. This status adds everything else
    that is known about them.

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


@dataclass(frozen=True)
class CustomerFacts:
    """What is known about the rows of a customer file. A fact that is left out holds for nobody.

    Attributes
    ----------
    file_statuses
        Each row's `Status`, as the customer file gives it.
    is_inactive
        Whether the customer has left, lapsed or bought, according to this file or another.
    lacks_id
        Whether the row's ID is empty.
    opt_outs
        For each column that records consent or its refusal, whether the customer has opted out.
    on_do_not_contact_list
        Whether any do-not-contact list names the customer.
    is_open_control, is_open_contact
        Whether the customer is a control, or a contact, of an open campaign.
    """

    file_statuses: Array
    is_inactive: Array | bool = False
    lacks_id: Array | bool = False
    opt_outs: Mapping[str, Array] = field(default_factory=dict)
    on_do_not_contact_list: Array | bool = False
    is_open_control: Array | bool = False
    is_open_contact: Array | bool = False


@dataclass(frozen=True)
class CustomerStatuses:
    """The status of each row of a customer file.

    Attributes
    ----------
    codes
        Each row's `ContactStatus`.
    opt_outs
        For each opt-out column that is obeyed, whether the customer has opted out in it.
    """

    codes: Array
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
    row_count = len(facts.file_statuses)
    opt_outs = {
        column: rows for column, rows in facts.opt_outs.items() if column not in not_opt_outs
    }
    bars = [
        (ContactStatus.NOT_STARTED, facts.file_statuses == Status.NOT_STARTED),
        (ContactStatus.WITHOUT_ID, facts.lacks_id),
        (ContactStatus.OPTED_OUT, _any_of(opt_outs.values(), row_count)),
        (ContactStatus.DO_NOT_CONTACT, facts.on_do_not_contact_list),
        (ContactStatus.OPEN_CONTROL, facts.is_open_control),
        (ContactStatus.OPEN_CONTACT, facts.is_open_contact),
    ]
    has_a_bar = _any_of((applies for _, applies in bars), row_count)
    may_be_won_back = (facts.file_statuses == Status.LAPSED) & ~has_a_bar
    rules = [
        (ContactStatus.LAPSED, may_be_won_back),
        (ContactStatus.INACTIVE, facts.is_inactive),
        *bars,
    ]
    codes = np.select(
        [applies for _, applies in rules],
        [status for status, _ in rules],
        default=ContactStatus.ACTIVE,
    )
    return CustomerStatuses(codes, opt_outs)


def _any_of(conditions: Iterable[Array | bool], row_count: int) -> Array:
    """For each row, whether any of the conditions holds."""
    holds = np.zeros(row_count, dtype=bool)
    for condition in conditions:
        holds |= condition
    return holds
