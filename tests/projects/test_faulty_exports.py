"""Exports as they go wrong from one month to the next, each beside the simulated truth."""

import os

import numpy as np
import pandas as pd
import pytest

from benchmarks.moving_business import simulate_moving_business
from churnlab import api
from churnlab.errors import AmbiguousInputError
from churnlab.text import without_date
from churnlab.workflows.datasets.projects import required_project
from tests.cli.commands import json_output, refusal, text_output
from tests.projects.support import QUICK, read_output, save_export, save_sqlite
from tests.support import purchase_log

pytestmark = pytest.mark.slow

BUSINESS = simulate_moving_business(5000)
COLUMNS = ["customer_id", "plan", "channel", "fit_score", "mrr"]


def without_recent_leavers(frame):
    return frame[~(frame["cancel_date"] > BUSINESS.day(0))]


@pytest.mark.parametrize(
    ("change", "question"),
    [
        (lambda frame: frame.assign(cancel_date=None), "leavers are active again"),
        (lambda frame: frame.assign(customer_id="X" + frame["customer_id"]), "IDs have changed"),
        (without_recent_leavers, "active customers"),
    ],
    ids=["no ends", "new IDs", "no recent leavers"],
)
def test_an_export_that_loses_track_of_customers_is_doubted(club, exports, change, question):
    save_export(exports, club, 3, change)
    with pytest.raises(AmbiguousInputError, match=question):
        api.refresh("Club")


def test_a_corrected_export_corrects_the_history(club, exports):
    save_export(exports, club, 4, without_recent_leavers)
    text_output("refresh Club --accept-changes --as-of 2023-10-31")
    assert json_output("project Club")["history"][0]["actual"]["leavers"] == 0
    save_export(exports, club, 4)
    text_output("refresh Club --as-of 2023-10-31")
    actual = json_output("project Club")["history"][0]["actual"]
    assert (actual["leavers"], actual["unknown"]) == (len(club.leavers(club.day(0), 90)), 0)
    assert "stored already" in refusal("refresh Club --as-of 2023-11-02")


def test_an_older_export_is_refused_on_every_way_in(club, exports):
    older = save_export(exports, club, -2, lambda frame: frame.drop(columns="fit_score"))
    os.utime(older)
    assert "What has become of it?" in refusal("refresh Club")
    assert "data up to 30 June 2023" in refusal("refresh Club --answer =fit_score")
    assert "data up to 30 June 2023" in refusal(f"train {older} --project Club {QUICK}")


def test_a_stray_start_does_not_move_the_day_of_the_export(club, exports):
    def mistype(frame):
        frame.loc[frame.index[-1], "start_date"] = pd.Timestamp("2023-10-15")
        return frame

    save_export(exports, club, 1, mistype)
    assert " July 2023." in json_output("refresh Club")["notes"][0]


def test_missing_days_or_events_are_doubted(tmp_path):
    log = purchase_log(2500)
    path = save_sqlite(tmp_path / "shop.db", {"orders": log[log["Date"] <= "2024-06-30"]})
    text_output(f"train {path} --project Shop --window 45 {QUICK}")
    save_sqlite(path, {"orders": log[log["Date"].between("2024-09-01", "2024-10-31")]})
    assert "no line between 30 June 2024 and 1 September" in refusal("refresh Shop")

    club = simulate_moving_business(2000)
    path = save_sqlite(tmp_path / "club.db", {"subs": club.export(0), "logins": club.logins(0, 30)})
    text_output(f"train {path} --project Club {QUICK}")
    logins = club.logins(1, 30)
    path.unlink()
    save_sqlite(path, {"subs": club.export(1), "logins": logins[logins["account"].str[-1] < "5"]})
    assert "rows, and had" in refusal("refresh Club")
    assert "far fewer rows" in text_output("refresh Club --answer Logins")


@pytest.mark.parametrize("keeps_leavers", [True, False])
def test_a_flag_that_keeps_earlier_leavers_is_not_learned_from(exports, keeps_leavers):
    def save(month):
        truth = BUSINESS.truth
        since = BUSINESS.day(-1 if keeps_leavers else month - 1)
        rows = truth[
            (truth["start_date"] <= BUSINESS.day(month - 1)) & (truth["cancel_date"] > since)
        ]
        flag = np.where(rows["cancel_date"] <= BUSINESS.day(month), "Yes", "No")
        rows[COLUMNS].assign(churn=flag).to_csv(exports / "crm.csv", index=False)
        return f"--as-of {BUSINESS.day(month):%F}"

    text_output(f"train {exports}/crm.csv --project CRM --left-within 1 {save(0)} {QUICK}")
    notes = [text_output(f"refresh CRM {save(month)}") for month in (1, 2)]
    assert ["still marks" in note for note in notes] == [keeps_leavers] * 2
    forecast, low, high = json_output("project CRM")["history"][-1]["leavers"].values()
    assert low < len(BUSINESS.leavers(BUSINESS.day(2), 30)) < high < 2 * forecast


def test_a_table_of_months_takes_its_day_from_them(exports, workspace):
    def save(last):
        months = []
        for month in range(-5, last + 1):
            active = BUSINESS.active(BUSINESS.day(month))
            has_left = (active["cancel_date"] <= BUSINESS.day(month + 1)).astype(int)
            flag = has_left if month < last else None
            months.append(active[COLUMNS].assign(month=BUSINESS.day(month), churned=flag))
        pd.concat(months).to_csv(exports / "months.csv", index=False)

    save(0)
    text_output(f"train {exports}/months.csv --project Months {QUICK}")
    text_output("project Months --new-lists")
    text_output("refresh Months")
    save(1)
    result = json_output("refresh Months")
    assert read_output(result, "scores")["customer_id"].is_unique
    leavers = set(BUSINESS.leavers(BUSINESS.day(0), 31)["customer_id"])
    first, second = json_output("project Months")["history"]
    assert (second["as_of"], first["actual"]["leavers"]) == ("2023-07-31", len(leavers))
    campaign, _ = workspace.campaigns.all()
    members = set(workspace.campaigns.table(campaign)["key"])
    assert set(campaign.latest_readout.had_outcome) & members == leavers & members
    save(-1)
    assert "data up to 31 July 2023" in refusal("refresh Months")


def test_without_ids_no_second_list_is_made_while_one_is_open(exports, customers, workspace):
    path = exports / "crm.csv"
    anonymous = customers.iloc[:, 1:]
    anonymous.to_csv(path, index=False)
    text_output(f"train {path} --project CRM --left-within 6 --as-of 2024-01-31 {QUICK}")
    text_output("project CRM --new-lists")
    text_output("refresh CRM")
    anonymous.iloc[::-1].to_csv(path, index=False)
    assert "without IDs" in text_output("refresh CRM --as-of 2024-02-29")
    assert len(workspace.campaigns.all()) == 1


def test_the_months_that_the_analyst_set_are_kept(exports, workspace):
    text_output(f"train {save_export(exports, BUSINESS, 0)} --project Club --history 4 {QUICK}")
    for month in (3, 6):
        save_export(exports, BUSINESS, month)
        text_output("refresh Club")
        assert required_project(workspace, "Club").origin.reading.history == 4


def test_an_export_that_came_by_hand_is_read_out_and_keeps_its_first_forecast(
    club, exports, workspace
):
    text_output("project Club --new-lists")
    text_output("refresh Club")
    newest = save_export(exports, club, 4)
    text_output(f"score {workspace.runs()[0].id} {newest} --out {exports.parent}/scores.csv")
    before = json_output("project Club")["history"]
    text_output(f"train {newest} --project Club {QUICK}")
    assert "was read out" in text_output("refresh Club")
    after = json_output("project Club")["history"]
    assert [each["leavers"] for each in after[: len(before)]] == [
        each["leavers"] for each in before
    ]


def test_the_date_in_a_file_name_stays_out_of_features(exports, workspace):
    club = simulate_moving_business(2000)
    logins = exports / "logins_2023-06.csv"
    club.logins(0, 30).to_csv(logins, index=False)
    files = f"{save_export(exports, club, 0)} {logins}"
    text_output(f"train {files} --main-table subscriptions_2023-06 {QUICK}")
    (stored,) = workspace.datasets()
    assert [table.name for table in stored.related.tables] == ["Subscriptions", "Logins"]
    titles = ["June 2026 orders", "Orders 20260630", "Orders 30.06.2026", "2026-06", "Top 500"]
    assert list(map(without_date, titles)) == [*["Orders"] * 3, *titles[3:]]


@pytest.mark.parametrize(
    ("column", "barred", "allowed"),
    [("opt_out", "yes", ""), ("Accepts Marketing", "no", "yes"), ("Note", "Unsubscribed", "Fine")],
)
def test_opt_outs_in_a_log_are_obeyed(exports, column, barred, allowed):
    log = purchase_log(900)
    log["Customer"] = "C" + log["Customer"]
    refusing = set(log["Customer"].unique()[::3])
    is_last_line = ~log["Customer"].duplicated(keep="last")
    log[column] = np.where(log["Customer"].isin(refusing) & is_last_line, barred, allowed)
    log.to_csv(exports / "orders.csv", index=False)
    text_output(f"train {exports}/orders.csv --project Shop --window 45 {QUICK}")
    text_output("project Shop --new-lists")
    result = json_output("refresh Shop")
    assert refusing.isdisjoint(read_output(result, "contacts")["Customer"])
    scores = read_output(result, "scores").query("status == 'active'")
    is_barred = scores["may_contact"].str.contains("opted out")
    assert (is_barred == scores["Customer"].isin(refusing)).all()


@pytest.mark.parametrize("column", ["Opt out", "Unsubscribed"])
def test_opt_outs_beside_a_log_are_obeyed_and_a_list_needs_amounts(exports, column):
    log = purchase_log(900)
    log["Customer"] = "C" + log["Customer"]
    people = pd.DataFrame({"Customer": log["Customer"].unique()})
    people[column] = np.where(people.index % 3, "no", "yes")
    log.to_csv(exports / "orders.csv", index=False)
    people.to_csv(exports / "people.csv", index=False)
    text_output(f"train {exports}/orders.csv {exports}/people.csv --project Shop {QUICK}")
    text_output("project Shop --new-lists")
    contacts = read_output(json_output("refresh Shop"), "contacts")
    assert set(people["Customer"][::3]).isdisjoint(contacts["Customer"])

    log.drop(columns="Amount").to_csv(exports / "visits.csv", index=False)
    text_output(f"train {exports}/visits.csv --project Visits {QUICK}")
    text_output("project Visits --new-lists")
    assert "turn new lists off" in refusal("refresh Visits")
