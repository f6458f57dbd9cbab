"""Finding the customers of do-not-contact lists and campaigns in a customer file."""

import pandas as pd
import pytest

from churnlab.campaigns.do_not_contact import match_do_not_contact_list
from churnlab.campaigns.suppression import BY_ROW, rows_in_arm, rows_on_list
from churnlab.errors import InputError
from tests.campaigns.tables import customer_file


def listed_rows(dataset, column, keys, same_file=False, same_dataset=True):
    entries = pd.DataFrame({"column": column, "key": keys}, dtype="str")
    is_listed = rows_on_list(
        dataset, entries, list_name="Blocked", same_file=same_file, same_dataset=same_dataset
    )
    return is_listed.nonzero()[0].tolist()


def test_keys_match_whatever_their_case_and_leading_zeros():
    dataset = customer_file({"Customer ID": ["007", "AB-1", "70"]}, "Customer ID")
    assert listed_rows(dataset, "customer_id", ["7", "ab-1"]) == [0, 1]


def test_an_id_column_of_another_name_counts_if_it_holds_most_of_the_keys():
    dataset = customer_file({"Account": ["a", "b", "c"]}, "Account")
    assert listed_rows(dataset, "Customer ID", ["a", "b", "x"]) == [0, 1]
    assert listed_rows(dataset, "Customer ID", ["a", "x"], same_dataset=False) == []
    with pytest.raises(InputError, match="lacks “Customer ID”, so the customers of “Blocked”"):
        listed_rows(dataset, "Customer ID", ["a", "x"])


def test_row_numbers_hold_only_in_their_own_file():
    dataset = customer_file({"Plan": ["a", "b", "c"]})
    assert listed_rows(dataset, BY_ROW, ["2"], same_file=True) == [1]
    assert listed_rows(dataset, BY_ROW, ["2"], same_file=False) == []


def test_an_arm_that_must_be_found_needs_its_id_column():
    dataset = customer_file({"Plan": ["a", "b"]})
    keys = pd.Series(["a"], dtype="str")
    campaign = {"id_column": "Customer ID", "campaign_name": "Spring", "same_file": False}
    assert rows_in_arm(dataset, keys, must_be_found=False, **campaign).tolist() == [False, False]
    with pytest.raises(InputError, match="the customers of “Spring” cannot be kept off"):
        rows_in_arm(dataset, keys, must_be_found=True, **campaign)


def test_an_uploaded_list_keeps_its_heading_and_the_keys_that_name_nobody_yet():
    dataset = customer_file({"ID": ["a1", "a2", "a3"]}, "ID")
    uploaded = pd.DataFrame({"a1": ["a3", "", "z9"]}, dtype="str")
    match = match_do_not_contact_list(dataset, uploaded, "blocked.csv")
    assert match.entries.to_dict("list") == {"column": ["ID"] * 3, "key": ["a1", "a3", "z9"]}
    assert match.matched_customers == 2


@pytest.mark.parametrize(("heading", "matched"), [("id", 1), ("Number", 2)])
def test_small_numbers_count_only_in_the_column_of_the_same_name_or_else_the_best(heading, matched):
    dataset = customer_file({"ID": ["1", "2", "3", "4"]}, "ID")
    uploaded = pd.DataFrame({heading: ["4", "9"], "Complaints": ["1", "2"]}, dtype="str")
    assert match_do_not_contact_list(dataset, uploaded, "blocked.csv").matched_customers == matched
