"""The tables of customers that pages hand out, and the statuses in them."""

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.marks import GroupPart
from churnlab.workflows.campaigns.contact_list import campaign_list, make_campaign
from churnlab.workflows.scoring.customer_lists import (
    group_list,
    moved_customer_list,
    moves_since_first_file,
    ranked_scores,
    value_list,
)
from churnlab.workflows.scoring.later_files import store_later_file
from churnlab.workflows.scoring.scores import score_table
from churnlab.workflows.scoring.valuation import value_scored_customers
from tests.support import later_customers, plan_for, trained_model
from tests.workflows.campaigns.readout_support import read_out_from, start_campaign


def valuation_of(scored):
    return value_scored_customers(scored, scored.model.assumptions)


def test_a_page_gives_readable_names_and_numbers_and_a_command_the_files_own(workspace, customers):
    frame = customers.rename(columns={"Customer ID": "customerID", "Lines": "phone_lines"})
    # Once readable, the names of these two are those of our own columns.
    frame = frame.assign(group=frame["Region"], status=frame["Payment"])
    scored = trained_model(workspace, pd.concat([frame, frame.head(5)])).training_customers
    table = value_list(scored, valuation_of(scored))
    assert table.columns.is_unique
    assert sorted(table["Customer ID"]) == sorted(frame["customerID"])
    assert table["Monthly revenue at risk"].is_monotonic_decreasing
    assert table["Phone lines"].sum() == frame["phone_lines"].sum()
    assert set(table["Group 2"]) == set(frame["Region"])

    campaign = make_campaign(plan_for(scored, budget=100))
    for readable, ends in (
        (True, ["Customer ID", "Phone lines"]),
        (False, ["customerID", "phone_lines"]),
    ):
        contacts = campaign_list(
            workspace, campaign, scored.dataset, ["phone_lines"], readable=readable
        )
        assert contacts.columns[[0, -1]].tolist() == ends


def test_a_new_leaver_moves_from_their_group_and_nobody_else_moves(model, customers):
    before = valuation_of(model.training_customers).value_map
    leavers = before.active.query("group == 0").index[:60]
    frame = customers.assign(Churn=customers["Churn"].mask(customers.index.isin(leavers), "Yes"))
    scored = later_customers(model, frame)
    store_later_file(scored)

    moved = moved_customer_list(scored, moves_since_first_file(scored))
    assert sorted(moved["Customer ID"]) == sorted(customers["Customer ID"][leavers])
    assert set(zip(moved["Group before"], moved["Group now"], strict=True)) == {
        ("Rescue", "Already left")
    }
    after = valuation_of(model.training_customers).value_map
    assert after.customers["group"].equals(before.customers["group"])
    assert after.totals[0].customers == before.totals[0].customers - 60


def test_a_file_without_its_ids_is_scored_but_nobody_in_it_is_cleared(model, customers):
    scored = later_customers(model, customers.drop(columns="Customer ID"))
    assert set(score_table(scored)["may_contact"]) == {"no: cannot be checked"}
    assert ranked_scores(scored)["Probability"].notna().all()
    assert group_list(scored, valuation_of(scored), 0, GroupPart.CONTACTABLE).empty


@pytest.mark.slow
def test_without_ids_a_readouts_leavers_are_known_by_their_row(workspace, customers):
    frame = customers.drop(columns="Customer ID")
    model = trained_model(workspace, frame)
    campaign, contacts, controls = start_campaign(workspace, model)
    leavers = {int(key) for key in contacts[:5] + controls[:9]}
    has_left = np.isin(frame.index + 1, list(leavers))
    read_out_from(workspace, campaign, frame.assign(Churn=has_left))

    scores = score_table(model.training_customers)
    left_at_first = set(frame.index[frame["Churn"] == "Yes"] + 1)
    assert set(scores["row"][scores["status"] == "left"]) == left_at_first | leavers
    listed = campaign_list(workspace, campaign, model.dataset)["Row"]
    assert listed.astype(str).tolist() == contacts[5:]
