"""A refresh is all or nothing, asks where a person must decide, and suits every kind of source."""

import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.moving_business import simulate_moving_business
from churnlab import api
from churnlab.data.known.simulated import simulate_customers
from churnlab.data.origin import ReadOptions
from churnlab.errors import AmbiguousInputError, StoppedError
from churnlab.progress import Progress
from churnlab.refresh import outputs
from churnlab.refresh.routine import refresh_project
from churnlab.workflows.datasets.projects import required_project
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.projects import trials
from churnlab.workflows.projects.sources import newest_files
from churnlab.workflows.scoring.customers import open_recommended_model
from churnlab.workspace.store import Workspace
from tests.cli.commands import json_output, refusal, text_output
from tests.projects.support import QUICK, contents_of, read_output, save_export, save_sqlite
from tests.support import on_disk, purchase_log, store_dataset, train_run

pytestmark = pytest.mark.slow


@pytest.fixture
def unchanged(club, out, home):
    """Refresh once, and return a check that nothing but the project's record has changed since."""
    text_output("refresh Club")
    before = contents_of(home, out, without=["project.json"])
    return lambda: contents_of(home, out, without=["project.json"]) == before


def test_outputs_have_the_names_that_the_project_says(club, out, workspace):
    names = "--column customer_id=Account__c --column Probability=Risk__c --column status="
    text_output(f"project Club {names} --new-lists --spend 300")
    result = json_output("refresh Club")
    assert {path.name for path in out.iterdir()} == {Path(path).name for path in result["outputs"]}
    scores = read_output(result, "scores")
    assert list(scores) == ["Account__c", "Risk__c", "window_days", "value", "may_contact"]
    assert list(read_output(result, "contacts"))[:2] == ["Account__c", "Risk__c"]

    # Another setting gives new outputs, and no second list in the same month.
    text_output("project Club --table-format xlsx --report-format pptx --column nothing=x")
    result = json_output("refresh Club")
    assert [Path(path).name for path in result["outputs"]] == ["scores.xlsx", "report.pptx"]
    assert "No output has a column “nothing” to rename." in result["notes"]
    assert len(workspace.campaigns.all()) == 1
    assert "a name of its own" in refusal("project Club --column value=Risk__c")
    assert "no folder" in refusal(f"project Club --out {out}/missing")


def test_no_list_is_made_unless_the_project_asks(unchanged, workspace, out):
    assert workspace.campaigns.all() == []
    assert sorted(path.name for path in out.iterdir()) == ["report.html", "scores.csv"]


@pytest.mark.parametrize(
    ("change", "question", "note"),
    [
        (lambda frame: frame.assign(mrr=frame["mrr"] * 100), "Is it real?", "changed its meaning"),
        (lambda frame: frame.iloc[::2], "Is it complete?", "Scored"),
        (lambda frame: frame.drop(columns="fit_score"), "“fit_score”", "a column that is gone"),
        (lambda frame: frame.drop(columns="opt_out"), "“opt_out”", "Scored"),
        (lambda frame: frame.rename(columns={"customer_id": "key"}), "“customer_id”", "Scored"),
    ],
    ids=["another unit", "cut short", "a feature is gone", "opt-outs are gone", "a renamed ID"],
)
def test_a_question_waits_and_is_asked_once(
    club, exports, unchanged, workspace, change, question, note
):
    save_export(exports, club, 1, change)
    with pytest.raises(AmbiguousInputError, match=question) as asked:
        api.refresh("Club")
    assert unchanged()
    assert workspace.projects.undamaged()[0].stop.choices == asked.value.choices
    assert "no answer" in refusal("refresh Club --answer maybe")
    answered = api.refresh("Club", answer=next(iter(asked.value.choices)))
    assert note in " ".join(answered.notes)
    save_export(exports, club, 2, change)
    assert api.refresh("Club").changed
    assert "No question" in refusal("refresh Club --answer maybe")


def test_a_wrong_export_is_refused(club, exports, unchanged):
    older = save_export(exports, club, -2)
    os.utime(older)
    assert "the project has data up to 30 June 2023" in refusal("refresh Club")
    older.write_text(older.read_text().partition("\n")[0])
    assert "no customers" in refusal("refresh Club")
    shutil.rmtree(exports)
    assert "There is no file or folder" in refusal("refresh Club")
    assert unchanged()


def test_a_full_disk_or_a_stop_keeps_nothing(club, exports, unchanged, monkeypatch, workspace):
    text_output("project Club --new-lists")
    save_export(exports, club, 1)

    def fill_disk(project, contents):
        write_drafts(project, contents)
        raise OSError(errno.ENOSPC, "No space left on device")

    write_drafts = outputs.write_drafts
    with monkeypatch.context() as patch:
        patch.setattr(outputs, "write_drafts", fill_disk)
        assert "The disk is full" in refusal("refresh Club")
    assert unchanged()

    class StopsLate(Progress):
        def update(self, **changes):
            if changes.get("stage") == "Writing the scores and the report":
                self.request_stop()

    with pytest.raises(StoppedError):
        refresh_project(workspace, workspace.datasets()[0].id, StopsLate())
    assert unchanged()


def test_a_change_during_a_refresh_is_not_overwritten(club, exports, workspace, out):
    save_export(exports, club, 1)
    stored = workspace.datasets()[0]

    class Meddles(Progress):
        def update(self, **changes):
            if changes.get("stage") == "Writing the scores and the report":
                api.campaign(workspace.runs()[0].id, spend=200)

    text_output("project Club --new-lists")
    with pytest.raises(Exception, match="in the meantime"):
        refresh_project(workspace, stored.id, Meddles())
    assert (len(workspace.campaigns.all()), list(out.iterdir())) == (1, [])


def test_two_refreshes_at_once_make_one_list(club, exports, workspace):
    text_output("project Club --new-lists")
    save_export(exports, club, 1)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(api.refresh, ["Club", "Club"]))
    assert sorted(result.changed for result in results) == [False, True]
    assert len(workspace.campaigns.all()) == 1


def test_a_disk_without_hard_links_gives_the_same(club, exports, monkeypatch):
    def refuse(source, target):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    save_export(exports, club, 1)
    assert [api.refresh("Club").changed for _ in range(2)] == [True, False]
    assert Workspace().damaged_folders() == []


def test_the_newest_file_is_found_by_its_name(exports):
    names = ["Club March 2024.csv", "club_2024-04.xlsx", "club_2024-05.csv.part", "~$club.xlsx"]
    names += ["logins_2023.csv", "logins_2024.csv", "logins_2025.csv", "scores.csv"]
    for number, name in enumerate(names):
        (exports / name).touch()
        os.utime(exports / name, (number, number))
    found = newest_files([exports], ["club_jan.csv", "logins_2023.csv", "logins_2024.csv"])
    assert [path.name for path in found] == [names[1], *names[4:7]]


def test_a_shop_is_refreshed_and_its_history_is_true(tmp_path):
    log = purchase_log(900)
    path = save_sqlite(tmp_path / "shop.db", {"orders": log[log["Date"] <= "2024-08-31"]})
    text_output(f"train {path} --project Shop --window 45 {QUICK}")
    text_output("project Shop --new-lists")
    text_output("refresh Shop")
    save_sqlite(path, {"orders": log[log["Date"].between("2024-09-01", "2024-10-31")]})
    assert "was read out" in text_output("refresh Shop")
    first, _ = json_output("project Shop")["history"]
    bought = log[log["Amount"] > 0]
    active = set(bought["Customer"][bought["Date"].between("2024-07-18", "2024-08-31")])
    returned = set(bought["Customer"][bought["Date"].between("2024-09-01", "2024-10-15")])
    assert (first["customers"], first["actual"]["leavers"]) == (len(active), len(active - returned))


@pytest.mark.parametrize("left_within", ["1", "ever"])
def test_a_flagged_table_is_refreshed_with_or_without_its_flag(exports, workspace, left_within):
    def save(seed, without=()):
        frame = simulate_customers(1500, seed).rename(columns={"Simulated customer": "ID"})
        frame = frame.assign(ID=frame["ID"] + f"-{seed}").drop(columns=list(without))
        frame.to_csv(exports / "crm.csv", index=False)

    save(0)
    text_output(f"train {exports}/crm.csv --project CRM --left-within {left_within} {QUICK}")
    save(1)
    assert "log loss" in text_output("refresh CRM --as-of 2024-02-29 --accept-changes")
    save(2, without=["Churn"])
    result = json_output("refresh CRM --as-of 2024-03-31 --accept-changes")
    assert "cannot be trained on" in " ".join(result["notes"])
    assert read_output(result, "scores")["ID"].str.endswith("-2").all()


def test_a_model_is_compared_on_its_own_features_of_related_tables(workspace):
    business = simulate_moving_business(2500)

    def tables(month):
        return {"subscriptions.csv": business.export(month), "logins.csv": business.logins(month)}

    stored = store_dataset(workspace, tables(0))
    train_run(workspace, stored)
    current = open_recommended_model(workspace, stored)
    with on_disk(tables(0)) as files:
        spec = DatasetSpec(files, ReadOptions()).continuing(stored)
        _, same = trials.best_trial(spec, current, Progress())
    # On its own rows, a model gives what it gave when it was trained.
    assert same.current == pytest.approx(same.new, rel=1e-5)
    assert not same.is_new_better
    with on_disk(tables(4)) as files:
        spec = DatasetSpec(files, ReadOptions()).continuing(stored)
        trial, later = trials.best_trial(spec, current, Progress())
    assert set(stored.related.features) - set(trial.upload.origin.related.features)
    rate = trial.model.dataset.outcome_rate
    guessing = -rate * np.log(rate) - (1 - rate) * np.log(1 - rate)
    assert later.current < 0.9 * guessing
    assert required_project(workspace, stored.name) == stored


def test_a_project_without_a_source_says_how_to_give_it_one(workspace, model, exports, customers):
    assert "--source" in refusal("refresh Customers")
    customers.iloc[:1100].to_csv(exports / "customers 2.csv", index=False)
    text_output(f"project Customers --source {exports}")
    result = api.refresh("Customers")
    assert len(pd.read_csv(result.outputs[0])) == 1100
