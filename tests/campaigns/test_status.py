"""The rule that bars a customer from a list, and the counts of who is left off."""

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.eligibility import ExclusionCounts, find_eligible
from churnlab.campaigns.status import ContactStatus, CustomerFacts, customer_statuses
from churnlab.data.status import Status


def flags(pattern):
    """A yes for each "x" of the pattern, and a no for each "."."""
    return np.array([mark == "x" for mark in pattern])


def all_active(count):
    return np.full(count, Status.ACTIVE)


def test_nobody_is_barred_where_nothing_is_known():
    statuses = customer_statuses(CustomerFacts(all_active(3)))
    assert statuses.is_barred.tolist() == [False] * 3


@pytest.mark.parametrize(
    ("fact", "status"),
    [
        ("lacks_id", ContactStatus.WITHOUT_ID),
        ("on_do_not_contact_list", ContactStatus.DO_NOT_CONTACT),
        ("is_open_control", ContactStatus.OPEN_CONTROL),
        ("is_open_contact", ContactStatus.OPEN_CONTACT),
        ("is_resting", ContactStatus.RESTING),
    ],
)
def test_each_fact_bars_by_itself(fact, status):
    statuses = customer_statuses(CustomerFacts(all_active(2), **{fact: flags(".x")}))
    assert statuses.codes.tolist() == [ContactStatus.ACTIVE, status]
    assert statuses.is_barred.tolist() == [False, True]


def test_of_several_reasons_the_first_counts():
    facts = CustomerFacts(
        statuses=np.array([Status.LEFT, Status.NOT_STARTED] + [Status.ACTIVE] * 6),
        lacks_id=flags("xxx....."),
        opt_outs={"Opt out": flags("xxxx....")},
        on_do_not_contact_list=flags("xxxxx..."),
        is_open_control=flags("xxxxxx.."),
        is_open_contact=flags("xxxxxxx."),
        is_resting=flags("xxxxxxx."),
    )
    assert customer_statuses(facts).codes.tolist() == [
        ContactStatus.INACTIVE,
        ContactStatus.NOT_STARTED,
        ContactStatus.WITHOUT_ID,
        ContactStatus.OPTED_OUT,
        ContactStatus.DO_NOT_CONTACT,
        ContactStatus.OPEN_CONTROL,
        ContactStatus.OPEN_CONTACT,
        ContactStatus.ACTIVE,
    ]


def test_a_column_that_the_analyst_says_is_no_opt_out_bars_nobody():
    facts = CustomerFacts(all_active(3), opt_outs={"Mail": flags("x.."), "Phone": flags(".x.")})
    assert customer_statuses(facts).is_barred.tolist() == [True, True, False]
    assert customer_statuses(facts, ["Mail"]).is_barred.tolist() == [False, True, False]


def test_a_lapsed_customer_may_be_won_back_unless_barred_or_filtered_out():
    facts = CustomerFacts(
        statuses=np.full(4, Status.LAPSED),
        opt_outs={"Opt out": flags(".x..")},
        is_open_control=flags("..x."),
    )
    eligibility = find_eligible(customer_statuses(facts), pd.RangeIndex(4), flags("xxx."))
    assert eligibility.lapsed_rows.tolist() == [0]
    assert not eligibility.is_eligible.any()
    assert eligibility.exclusions == ExclusionCounts(inactive=4, opted_out={"Opt out": 0})


def test_each_customer_counts_once_by_the_row_that_stands_for_them():
    facts = CustomerFacts(
        statuses=np.where(flags("xx....."), Status.LEFT, Status.ACTIVE),
        opt_outs={"Mail": flags(".xx...."), "Phone": flags("..xx...")},
        on_do_not_contact_list=flags("...xx.."),
    )
    rows = pd.RangeIndex(1, 7)
    eligibility = find_eligible(customer_statuses(facts), rows, passes_filters=flags(".....x"))
    assert rows[eligibility.is_eligible].tolist() == [6]
    assert eligibility.exclusions == ExclusionCounts(
        inactive=1, opted_out={"Mail": 1, "Phone": 1}, do_not_contact=1, outside_filters=1
    )


def test_the_counts_are_stored_under_fixed_labels_and_read_back():
    counts = ExclusionCounts(
        inactive=1,
        not_started=2,
        without_id=3,
        opted_out={"Mail": 4},
        do_not_contact=5,
        open_controls=6,
        open_contacts=7,
        resting=9,
        outside_filters=8,
    )
    stored = counts.to_stored("lapsed")
    assert list(stored.items()) == [
        ("lapsed", 1),
        ("not started", 2),
        ("without an ID", 3),
        ("opted out in “Mail”", 4),
        ("on a do-not-contact list", 5),
        ("in an open control group", 6),
        ("on the list of an open campaign", 7),
        ("resting after a campaign", 9),
        ("outside the filter", 8),
    ]
    assert ExclusionCounts.from_stored(stored) == counts
    assert ExclusionCounts(opted_out={"Mail": 0}).to_stored("lapsed") == {}


def test_two_opt_out_columns_with_one_shortened_name_both_bar():
    mail, call = (
        f"Customer has opted out of any {way} from our partners" for way in ("mail", "call")
    )
    facts = CustomerFacts(all_active(3), opt_outs={mail: flags("x.."), call: flags(".x.")})
    eligibility = find_eligible(customer_statuses(facts), pd.RangeIndex(3), flags("xxx"))
    assert eligibility.is_eligible.tolist() == [False, False, True]
    assert list(eligibility.exclusions.to_stored("left").values()) == [2]
