"""Which columns are taken to record consent, and which of their values bar a customer."""

import pytest

from churnlab.campaigns.opt_outs import find_opt_outs
from tests.support import dataset_of


@pytest.mark.parametrize(
    ("name", "cells", "refused"),
    [
        ("OptOutMailings", ["Yes", "No", ""], [True, False, False]),
        ("do_not_call", ["1", "0", "x"], [True, False, True]),
        ("Email opt-in", ["TRUE", "false", ""], [False, True, True]),
        ("Consent withdrawn", ["", "2024-01-05", "no"], [False, True, False]),
        ("Newsletter", ["Subscribed", "Unsubscribed", ""], [False, True, False]),
        ("Not contactable", ["Yes", "No", ""], [True, False, False]),
        ("Uncontactable", ["1", "0", ""], [True, False, False]),
        ("DoNotCall__c", ["true", "false", ""], [True, False, False]),
        ("DNC status", ["Active", "Inactive", ""], [True, False, False]),
        ("Opt out", ["Opted out", "Not opted out", "Opted in"], [True, False, False]),
        (
            "Marketing consent",
            ["Withdrawn 2024-03-01", "2024-03-01", "Pending"],
            [True, False, True],
        ),
        ("Email subscribed", ["Y", "N", "Not subscribed"], [False, True, True]),
        ("Consent", ["Agreed", "Disagreed", "Opt-in pending"], [False, True, True]),
        ("Consent", ["5 May 2024", "Expired 2023-05-01", "OK"], [False, True, False]),
        ("No calls last month", ["1", "0", "1"], None),
        ("Adopt in year", ["1", "0", "1"], None),
    ],
)
def test_columns_that_record_consent(customers, name, cells, refused):
    opt_outs = find_opt_outs(dataset_of(customers.head(300).assign(**{name: cells * 100})))
    expected = {name: refused} if refused else {}
    assert {column: rows[:3].tolist() for column, rows in opt_outs.items()} == expected
