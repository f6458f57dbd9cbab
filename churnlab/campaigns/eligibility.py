"""Who is eligible for a campaign, and how many customers are left off for each reason."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from churnlab.campaigns.status import (
    ContactStatus,
    CustomerFacts,
    CustomerStatuses,
    customer_statuses,
)
from churnlab.record import Array
from churnlab.text import quote_names

# The labels under which a campaign's counts are stored, and which the command's JSON prints. They
# are part of the workspace format.
_NOT_STARTED = "not started"
_WITHOUT_ID = "without an ID"
_OPTED_OUT_IN = "opted out in "
_DO_NOT_CONTACT = "on a do-not-contact list"
_OPEN_CONTROLS = "in an open control group"
_OPEN_CONTACTS = "on the list of an open campaign"
_RESTING = "resting after a campaign"
_OUTSIDE_FILTERS = "outside the filter"


@dataclass(frozen=True)
class ExclusionCounts:
    """How many customers are left off a plan. Each counts once, for the first reason that applies.

    Attributes
    ----------
    inactive, not_started, without_id, do_not_contact, open_controls, open_contacts, resting
        The customers with that `ContactStatus`. The lapsed count as inactive.
    opted_out
        The customers who have opted out, by the first column that says so.
    outside_filters
        The active customers who do not pass the analyst's filters.
    """

    inactive: int = 0
    not_started: int = 0
    without_id: int = 0
    opted_out: Mapping[str, int] = field(default_factory=dict)
    do_not_contact: int = 0
    open_controls: int = 0
    open_contacts: int = 0
    resting: int = 0
    outside_filters: int = 0

    def to_stored(self, inactive_label: str) -> dict[str, int]:
        """The counts above zero under their labels, as `Proposal.left_off` stores and shows them.

        `inactive_label` is what this dataset calls its inactive customers, such as "lapsed".
        """
        labelled = [
            (inactive_label, self.inactive),
            (_NOT_STARTED, self.not_started),
            (_WITHOUT_ID, self.without_id),
            *((_OPTED_OUT_IN + quote_names([name]), n) for name, n in self.opted_out.items()),
            (_DO_NOT_CONTACT, self.do_not_contact),
            (_OPEN_CONTROLS, self.open_controls),
            (_OPEN_CONTACTS, self.open_contacts),
            (_RESTING, self.resting),
            (_OUTSIDE_FILTERS, self.outside_filters),
        ]
        stored: dict[str, int] = {}
        for label, count in labelled:
            if count:
                # Two long column names can be shortened to the same label.
                stored[label] = stored.get(label, 0) + count
        return stored

    @classmethod
    def from_stored(cls, left_off: Mapping[str, int]) -> Self:
        """Decode `Proposal.left_off`. The name of a long opt-out column comes back shortened."""
        unread = dict(left_off)
        opted_out = {}
        for label in left_off:
            if label.startswith(_OPTED_OUT_IN):
                quoted_column = label.removeprefix(_OPTED_OUT_IN)
                column = quoted_column[1:-1]
                opted_out[column] = unread.pop(label)
        return cls(
            not_started=unread.pop(_NOT_STARTED, 0),
            without_id=unread.pop(_WITHOUT_ID, 0),
            opted_out=opted_out,
            do_not_contact=unread.pop(_DO_NOT_CONTACT, 0),
            open_controls=unread.pop(_OPEN_CONTROLS, 0),
            open_contacts=unread.pop(_OPEN_CONTACTS, 0),
            resting=unread.pop(_RESTING, 0),
            outside_filters=unread.pop(_OUTSIDE_FILTERS, 0),
            # The one label that remains is the dataset's own word for its inactive customers.
            inactive=sum(unread.values()),
        )


@dataclass(frozen=True)
class Eligibility:
    """The customers whom a campaign may choose from.

    Attributes
    ----------
    is_eligible
        For each customer, whether they are active and pass the filters.
    lapsed_rows
        The file rows of the lapsed customers who pass the filters and may be won back.
    exclusions
        How many customers are not eligible, by reason.
    """

    is_eligible: Array
    lapsed_rows: pd.Index
    exclusions: ExclusionCounts


def find_eligible(statuses: CustomerStatuses, rows: pd.Index, passes_filters: Array) -> Eligibility:
    """Combine the customers' statuses with the analyst's filters.

    Parameters
    ----------
    statuses
        The status of every row of the file.
    rows
        The one file row that stands for each customer.
    passes_filters
        For each of these `rows`, whether the customer passes all filters.

    Returns
    -------
    Eligibility
        Its `is_eligible` is in the order of `rows`.
    """
    codes = statuses.codes[rows]
    is_active = codes == ContactStatus.ACTIVE
    outside_filters = int((is_active & ~passes_filters).sum())
    return Eligibility(
        is_eligible=is_active & passes_filters,
        lapsed_rows=rows[(codes == ContactStatus.LAPSED) & passes_filters],
        exclusions=replace(count_barred(statuses, rows), outside_filters=outside_filters),
    )


def count_barred(statuses: CustomerStatuses, rows: pd.Index) -> ExclusionCounts:
    """Count the barred customers among these file rows, each for their first reason."""
    codes = statuses.codes[rows]

    def count(status: ContactStatus) -> int:
        return int((codes == status).sum())

    return ExclusionCounts(
        inactive=count(ContactStatus.INACTIVE) + count(ContactStatus.LAPSED),
        not_started=count(ContactStatus.NOT_STARTED),
        without_id=count(ContactStatus.WITHOUT_ID),
        opted_out=_count_by_column(statuses.opt_outs, rows[codes == ContactStatus.OPTED_OUT]),
        do_not_contact=count(ContactStatus.DO_NOT_CONTACT),
        open_controls=count(ContactStatus.OPEN_CONTROL),
        open_contacts=count(ContactStatus.OPEN_CONTACT),
        resting=count(ContactStatus.RESTING),
    )


def count_opt_outs(
    facts: CustomerFacts, not_opt_outs: Collection[str], rows: pd.Index
) -> dict[str, int]:
    """For each opt-out column, how many of these customers it keeps off a plan, or would if obeyed.

    For a column that is obeyed, that is its count in `ExclusionCounts`.
    """
    counts = {}
    for column in facts.opt_outs:
        other_ignored = [ignored for ignored in not_opt_outs if ignored != column]
        statuses = customer_statuses(facts, other_ignored)
        counts[column] = count_barred(statuses, rows).opted_out[column]
    return counts


def _count_by_column(opt_outs: Mapping[str, Array], rows: pd.Index) -> dict[str, int]:
    """Count each of these rows under the first column in which the customer has opted out."""
    counts = {}
    uncounted = rows
    for column, has_opted_out in opt_outs.items():
        in_this_column = has_opted_out[uncounted]
        counts[column] = int(in_this_column.sum())
        uncounted = uncounted[~in_this_column]
    return counts
