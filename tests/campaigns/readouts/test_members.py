"""How a campaign's members get their outcomes from a later file."""

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.readouts.members import measure_campaign
from churnlab.data.outcome import Outcome
from churnlab.data.sources.exchange import ObservedOutcomes
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.value.profit import OfferTerms

# The contacts are a, b and c, and the controls are x, y and z.
MEMBERS = pd.DataFrame(
    {"key": list("abcxyz"), "control": [False] * 3 + [True] * 3, "probability": 0.5, "worth": 100.0}
)


def measure(ids, labels=None, absent_outcome=None, others=""):
    """Read the campaign out from a file with one letter for each ID."""
    observed = ObservedOutcomes(pd.Series(list(ids)), None if labels is None else np.array(labels))
    terms = OfferTerms(contact_cost=1, offer_cost=10, acceptance=0.3, loss=True)
    words = Outcome(column="Churn", positive="Yes", kind="loss").words
    active_keys = pd.Series([*MEMBERS["key"], *others], dtype="str")
    return measure_campaign(MEMBERS, observed, absent_outcome, terms, words, active_keys)


@pytest.mark.parametrize(
    ("listed", "absent_outcome", "leavers"),
    [
        ("axm", "no", "amx"),  # A list of those who left.
        ("bcyznopq", "yes", "amx"),  # A list of all who stayed.
        ("bcyz", "yes", "ax"),  # A list of the campaign's customers who stayed.
        ("bcyzn", "yes", "ax"),  # A list that lacks too many others to be of everyone.
    ],
)
def test_what_a_bare_list_says_of_members_it_says_of_other_customers(
    listed, absent_outcome, leavers
):
    result = measure(listed, absent_outcome=absent_outcome, others="mnopq")
    assert result.had_outcome == list(leavers)


def test_any_row_gives_a_customer_the_outcome_and_other_leavers_are_recorded_too():
    result = measure("aabcxyzq", [0, 1, 0, 0, 1, 1, 0, 1])
    assert (result.effect.contacts.events, result.effect.controls.events) == (1, 2)
    assert result.had_outcome == ["a", "q", "x", "y"]
    assert result.absent_count == 0


@pytest.mark.parametrize(
    ("absent_outcome", "events", "unknown"), [("yes", 2, 0), ("no", 1, 0), ("unknown", 1, 1)]
)
def test_the_analyst_says_what_absence_means(absent_outcome, events, unknown):
    labels = [1, 0, 0, 0, 0]
    with pytest.raises(AmbiguousInputError, match="1 of the 3 contacts and 0 of the 3 controls"):
        measure("abxyz", labels)
    contacts = measure("abxyz", labels, absent_outcome).effect.contacts
    assert (contacts.events, contacts.unknown) == (events, unknown)


def test_a_bare_list_names_either_the_leavers_or_the_stayers():
    assert measure("axy", absent_outcome="no").had_outcome == ["a", "x", "y"]
    assert measure("axy", absent_outcome="yes").had_outcome == ["b", "c", "z"]
    with pytest.raises(InputError, match="has no outcomes"):
        measure("axy", absent_outcome="unknown")


def test_a_list_of_leavers_may_lack_an_arm_unless_the_other_is_there_in_full():
    assert measure("x", absent_outcome="no").effect.contacts.events == 0
    with pytest.raises(InputError, match="must cover both"):
        measure("xyz", absent_outcome="no")
