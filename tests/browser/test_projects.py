"""In a real browser: from a database to a refresh, its question, and the history."""

import pandas as pd
import pytest

from benchmarks.moving_business import simulate_moving_business
from tests.projects.support import save_sqlite
from tests.support import eventually, train_run

BUSINESS = simulate_moving_business(2500)


def save_month(path, month, **new_names):
    export = BUSINESS.export(month).rename(columns=new_names)
    return save_sqlite(path, {"subscriptions": export}, "DROP TABLE IF EXISTS subscriptions")


def switch_view(tab, name):
    tab.page.get_by_role("radio", name=name).click()
    tab.settle()


def test_a_database_is_read_and_refreshed(dashboard, tmp_path):
    tab, _, workspace = dashboard
    path = save_month(tmp_path / "club.db", 0)
    tab.press("Read a database")
    tab.page.get_by_role("textbox", name="DuckDB file").fill(str(path))
    tab.press("Connect")
    tab.page.get_by_role("button", name="Read", exact=True).click()
    tab.sees("active customers left in the latest 90 days")
    train_run(workspace, workspace.datasets()[0])

    save_month(path, 4, plan="tier")
    tab.go("New data")
    switch_view(tab, "Refresh")
    folder_box = tab.page.get_by_role("textbox", name="The folder for")
    folder_box.fill(str(tmp_path))
    folder_box.press("Enter")
    tab.settle()
    tab.press("Refresh now")
    tab.sees("The refresh has a question")
    tab.go("Value")
    tab.page.get_by_role("link", name="Refresh: a question").click()
    tab.press("It is now called “tier”")
    tab.sees("Refreshed on")
    scores = tab.download(tab.page.get_by_role("button", name="Scores"))
    assert scores.read_bytes() == (tmp_path / "scores.csv").read_bytes()
    assert len(pd.read_csv(scores)) == len(BUSINESS.export(4))
    tab.press("Refresh now")
    tab.sees("Nothing has changed since the last refresh")

    switch_view(tab, "History")
    leavers = BUSINESS.leavers(BUSINESS.day(0), 90)
    tab.sees(f"and {len(leavers)} left")
    assert tab.figure("revenue-history")["traces"][-1]["y"][0] == pytest.approx(
        leavers["mrr"].sum()
    )
    assert tab.errors() == tab.clipped() == []


def test_a_newer_export_is_trained_on_in_one_click(dashboard, tmp_path):
    tab, _, workspace = dashboard
    paths = [tmp_path / f"{name}.csv" for name in ("club", "july", "august")]
    for month, path in enumerate(paths):
        BUSINESS.export(month).to_csv(path, index=False)
    tab.upload(paths[0])
    tab.sees("As of 30 June 2023")
    tab.upload(paths[1])
    tab.press("Yes, go on with that project")
    assert [stored.name for stored in workspace.datasets()] == ["Club", "Club (30 Jun 2023)"]
    train_run(workspace, workspace.datasets()[0])

    tab.go("New data")
    tab.upload(paths[2])
    tab.press("Train on the newest")
    eventually(lambda: len(workspace.runs()) == 3 and not workspace.jobs.active())
    tab.sees("The riskiest 10% hold")
    tab.go("Data")
    tab.sees("As of 30 August 2023")
    assert tab.page.get_by_role("combobox", name="Dataset").input_value() == "Club"
    assert tab.errors() == []
