"""The truth about each customer, kept in plain sets, for the test of random sequences.

It follows docs/campaigns.md, and uses nothing of churnlab.
"""

from dataclasses import dataclass, field

LEFT = "no: not active"
OPTED_OUT = "no: opted out"
DO_NOT_CONTACT = "no: on a do-not-contact list"
OPEN_CONTROL = "no: in an open control group"
OPEN_CONTACT = "no: on the list of an open campaign"
RESTING = "no: resting after a campaign"
ALLOWED = "yes"


@dataclass
class File:
    """A customer file: who is in it, whom it marks, and whether it is said to hold everyone."""

    present: set
    left: set = field(default_factory=set)
    opted_out: set = field(default_factory=set)
    absent_have_left: bool = False


@dataclass
class Reading:
    """A readout: its day, whether it was clear, and whom its file names."""

    day: int
    is_clear: bool
    left: set
    opted_out: set


@dataclass
class Mailing:
    """A campaign, with its two arms as they were first downloaded."""

    day: int
    contacts: set
    controls: set
    obeys_opt_outs: bool
    readings: list = field(default_factory=list)
    released: bool = False

    @property
    def is_open(self):
        return bool(self.controls) and not self.released

    @property
    def rests_from(self):
        return min((reading.day for reading in self.readings if reading.is_clear), default=self.day)


@dataclass
class Ledger:
    """All that the analyst has stored, by the IDs that the workspace gave it. Oldest first."""

    files: dict = field(default_factory=dict)
    mailings: dict = field(default_factory=dict)
    do_not_contact_lists: dict = field(default_factory=dict)
    day: int = 0
    rest_days: int = 90
    obeys_opt_outs: bool = True

    @property
    def readings(self):
        return [reading for mailing in self.mailings.values() for reading in mailing.readings]

    @property
    def left(self):
        left = set().union(*(reading.left for reading in self.readings))
        seen = set()
        for file in self.files.values():
            left |= file.left
            if file.absent_have_left:
                left |= seen - file.present
            seen |= file.present
        return left

    @property
    def opted_out(self):
        return set().union(*(source.opted_out for source in (*self.files.values(), *self.readings)))

    @property
    def do_not_contact(self):
        return set().union(*self.do_not_contact_lists.values())

    def marks(self, customers):
        """Whether each of these customers may be contacted, or the first reason why not."""
        mailings = self.mailings.values()
        open_mailings = [mailing for mailing in mailings if mailing.is_open]
        recent = [mailing for mailing in mailings if self.day < mailing.rests_from + self.rest_days]
        bars = {
            LEFT: self.left,
            OPTED_OUT: self.opted_out if self.obeys_opt_outs else set(),
            DO_NOT_CONTACT: self.do_not_contact,
            OPEN_CONTROL: set().union(*(mailing.controls for mailing in open_mailings)),
            OPEN_CONTACT: set().union(*(mailing.contacts for mailing in open_mailings)),
            RESTING: set().union(*(mailing.contacts for mailing in recent)),
        }
        return {
            customer: next((why for why, barred in bars.items() if customer in barred), ALLOWED)
            for customer in customers
        }

    def still_listed(self, mailing):
        """The contacts of a stored list who may still be called."""
        listed = mailing.contacts - self.left - self.do_not_contact
        if mailing.obeys_opt_outs:
            listed -= self.opted_out
        for other in self.mailings.values():
            if other.is_open:
                listed -= other.controls
        return listed
