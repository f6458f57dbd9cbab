"""Reading a stored campaign out from tables, lists and logs."""

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.workflows.campaigns.readouts import (
    files_stored_since,
    read_out_campaign,
    read_out_from_stored_file,
    remove_readout,
)
from churnlab.workflows.scoring.later_files import store_later_file
from churnlab.workflows.scoring.scores import score_table
from tests.support import (
    later_customers,
    monthly_rows,
    on_disk,
    plan_for,
    purchase_log,
    trained_model,
)
from tests.workflows.campaigns.readout_support import arm_counts, read_out_from, start_campaign


@pytest.mark.slow
def test_the_same_outcomes_in_every_form(workspace, model, customers):
    campaign, contacts, controls = start_campaign(workspace, model)
    leavers = contacts[:20] + controls[:60]
    ids = customers["Customer ID"]
    table = pd.DataFrame(
        {"customer_id": ids, "CHURN": ids.isin(leavers), "Was called": ids.isin(controls)}
    )
    forms = [
        (table, {}),
        (pd.concat([table, table.assign(CHURN=False)]), {}),
        (table[~table["CHURN"]], {"missing": "yes"}),
        (table.set_axis(["Who", "Status", "x"], axis=1), {"target": "status", "positive": "true"}),
        (table.assign(CHURN=np.where(table["CHURN"], "Yes", "")), {"empty": "no"}),
        ("\n".join(leavers).encode(), {"missing": "no"}),
        (customers[~ids.isin(leavers)].drop(columns="Churn"), {"target": "", "missing": "yes"}),
    ]
    for content, answers in forms:
        if answers:
            with pytest.raises(AmbiguousInputError):
                read_out_from(workspace, campaign, content)
        result = read_out_from(workspace, campaign, content, **answers)
        assert arm_counts(result) == [(20, 200, 0), (60, 200, 0)]
    assert result.effect.incremental_customers.value == pytest.approx(40)
    assert result.effect.verdict == "it worked"
    assert result.absent == 80
    with pytest.raises(InputError, match="from before the campaign"):
        read_out_from(workspace, campaign, customers)
    stored = workspace.campaigns.get(campaign.id)
    # Two forms give the very readout before them, which is not stored again.
    assert len(stored.readouts) == len(forms) - 2
    assert stored.latest_readout == result
    assert stored.released
    next_plan = plan_for(model.training_customers, contact_cost=0, offer_cost=0)
    assert set(ids[next_plan.chosen.index]).isdisjoint(leavers)


@pytest.mark.parametrize("form", ["outcomes", "stayers", "no IDs"])
def test_a_stored_file_reads_out_as_its_upload_does(form, workspace, customers):
    frame = customers.drop(columns="Customer ID") if form == "no IDs" else customers
    model = trained_model(workspace, frame)
    store_later_file(later_customers(model, frame.assign(Lines=frame["Lines"] + 1)))
    campaign, contacts, controls = start_campaign(workspace, model)
    keys = frame.get("Customer ID", pd.Series(frame.index + 1).astype(str))
    left = keys.isin(contacts[:20] + controls[:60])
    month = frame.assign(Churn=np.where(left, "Yes", "No"), Unsubscribed=keys == contacts[-1])
    answers = {}
    if form == "stayers":
        month = month[~left].drop(columns="Churn")
        answers = {"target": "", "missing": "yes"}
    store_later_file(later_customers(model, month))
    ((table_hash, name),) = files_stored_since(workspace, campaign).items()
    result = read_out_from_stored_file(workspace, campaign, table_hash, ReadoutAnswers(**answers))
    assert arm_counts(result) == [(20, 200, 0), (60, 200, 0)]
    assert result.refused == {"Unsubscribed": (contacts[-1],)}
    from_upload = read_out_from(workspace, campaign, month, **answers)
    assert result == from_upload.replace(file=name, created=result.created)


def test_a_readout_bars_anyone_whom_its_file_names_and_can_be_taken_back(
    workspace, model, customers
):
    campaign, contacts, controls = start_campaign(workspace, model)
    with pytest.raises(InputError, match="must cover both"):
        read_out_from(workspace, campaign, "\n".join(contacts).encode(), missing="yes")
    ids = customers["Customer ID"]

    def chosen():
        plan = plan_for(model.training_customers, contact_cost=0, offer_cost=0)
        return set(ids[plan.chosen.index])

    before = chosen()
    left, refused = sorted(before)[:2]
    read_out_from(
        workspace,
        campaign,
        customers.assign(Churn=ids.isin([left, *controls[:50]]), Unsubscribed=ids == refused),
    )
    assert chosen() == (before | {*controls[50:]}) - {left, refused}
    remove_readout(workspace, workspace.campaigns.get(campaign.id))
    assert chosen() == before
    assert workspace.campaigns.get(campaign.id) == campaign


def test_absent_customers_are_asked_about_and_an_unclear_result_keeps_the_controls(
    workspace, model
):
    campaign, contacts, controls = start_campaign(workspace, model)
    table = pd.DataFrame(
        {"Customer ID": contacts[5:] + controls[2:], "Churn": ["", "Yes", "No"] * 131}
    )
    with pytest.raises(
        AmbiguousInputError,
        match=r"5 of the 200 contacts and 2 of the 200 controls are not.*Did they leave\?",
    ):
        read_out_from(workspace, campaign, table)
    result = read_out_from(workspace, campaign, table, missing="unknown")
    assert arm_counts(result) == [(65, 130, 70), (66, 132, 68)]
    assert result.effect.verdict == "too early to tell"
    assert not workspace.campaigns.get(campaign.id).released
    with pytest.raises(InputError, match="None of the campaign's customers"):
        read_out_from(
            workspace, campaign, table.assign(**{"Customer ID": range(393)}), missing="yes"
        )
    with pytest.raises(InputError, match="must cover both"):
        read_out_from(workspace, campaign, table.head(100), missing="no")


def test_a_second_file_may_not_lose_the_leavers(workspace, model, customers):
    campaign, contacts, _ = start_campaign(workspace, model)
    outcomes = customers[["Customer ID"]].assign(Churn=customers["Customer ID"].isin(contacts[:20]))
    files = {
        "export.csv": customers[~outcomes["Churn"]].drop(columns="Churn"),
        "outcomes.csv": outcomes,
    }
    with (
        on_disk(files) as both,
        pytest.raises(InputError, match=r"has 20 IDs that “export\.csv” lacks"),
    ):
        read_out_campaign(workspace, campaign, both, ReadoutAnswers(missing="unknown"))


@pytest.mark.slow
def test_without_ids_customers_go_by_their_row(workspace, customers):
    frame = customers.drop(columns="Customer ID")
    campaign, contacts, controls = start_campaign(workspace, trained_model(workspace, frame))
    rows = np.arange(1, len(frame) + 1)
    later = frame.assign(Churn=np.isin(rows.astype(str), contacts[:3] + controls[:9]))
    for content in (later, later[["Churn"]], later.assign(Row=rows).iloc[::-1]):
        assert arm_counts(read_out_from(workspace, campaign, content)) == [(3, 200, 0), (9, 200, 0)]
    for content in (later.head(900), later.sort_values("Monthly bill")):
        with pytest.raises(InputError, match="have no IDs"):
            read_out_from(workspace, campaign, content)


@pytest.mark.slow
def test_with_a_row_for_each_month_those_who_vanish_are_asked_about(workspace):
    rows = monthly_rows(1500)
    campaign, contacts, controls = start_campaign(
        workspace, trained_model(workspace, rows[rows["Month"] < "2024-09-01"])
    )
    left = set(rows.query("Churn == 1")["Customer ID"].astype(str))
    expected = [(len(left & set(arm)), 200, 0) for arm in (contacts, controls)]
    assert arm_counts(read_out_from(workspace, campaign, rows)) == expected
    with pytest.raises(AmbiguousInputError):
        read_out_from(workspace, campaign, rows.query("Churn == 0"))
    assert (
        arm_counts(read_out_from(workspace, campaign, rows.query("Churn == 0"), missing="yes"))
        == expected
    )


@pytest.mark.slow
def test_a_log_is_read_out_by_who_bought_since_and_only_after_a_whole_window(workspace):
    log = purchase_log(800)
    first = log[log["Date"] < "2024-10-01"]
    model = trained_model(workspace, first, window=60)
    campaign, contacts, controls = start_campaign(workspace, model)
    bought = set(log[(log["Date"] >= "2024-10-01") & (log["Amount"] > 0)]["Customer"])
    expected = [(len(set(arm) - bought), len(arm), 0) for arm in (contacts, controls)]
    assert arm_counts(read_out_from(workspace, campaign, log)) == expected
    assert (
        arm_counts(
            read_out_from(workspace, campaign, log[log["Date"] >= "2024-10-01"], missing="yes")
        )
        == expected
    )
    assert read_out_from(workspace, campaign, log[log["Date"] < "2024-10-20"]).effect.unfinished
    with pytest.raises(InputError, match="goes on after 30 September 2024"):
        read_out_from(workspace, campaign, first)
    with pytest.raises(InputError, match="every day after 30 September 2024"):
        read_out_from(workspace, campaign, log[log["Date"] >= "2024-11-01"], missing="yes")


@pytest.mark.slow
def test_a_newer_export_with_dates_overrules_a_readout_for_one_who_came_back(workspace):
    rng = np.random.default_rng(0)
    plans = rng.choice(["Basic", "Plus"], 1200)
    start = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 1090, 1200), "D")
    days = rng.exponential(np.where(plans == "Basic", 250, 1500)).astype(int) + 1
    rows = pd.DataFrame(
        {
            "customer_id": [f"C{number}" for number in range(1200)],
            "plan": plans,
            "monthly_price": rng.integers(20, 60, 1200),
            "start_date": start,
            "cancel_date": start + pd.to_timedelta(days, "D"),
        }
    )

    def export(day):
        started = rows[rows["start_date"] <= day]
        return started.assign(cancel_date=started["cancel_date"].where(lambda end: end <= day))

    model = trained_model(workspace, export("2024-03-31"))
    campaign, contacts, _ = start_campaign(workspace, model)
    readout = read_out_from(workspace, campaign, export("2024-07-15"))
    returning, gone = sorted(set(readout.had_outcome) & set(contacts))[:2]
    comeback = rows[rows["customer_id"] == returning].assign(
        start_date=pd.Timestamp("2024-09-01"), cancel_date=pd.NaT
    )

    def statuses(scored):
        return score_table(scored).set_index("customer_id")["status"][[returning, gone]].tolist()

    assert statuses(model.training_customers) == ["left", "left"]
    newer = later_customers(model, pd.concat([export("2024-10-31"), comeback]))
    assert statuses(newer) == ["active", "left"]
