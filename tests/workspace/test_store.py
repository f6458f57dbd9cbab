"""Datasets and runs are stored, changed, listed and deleted without harm to one another."""

import errno
import json

import pytest

from churnlab.data.files.input_file import InputFile
from churnlab.data.inference.role_changes import change_role
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Role
from churnlab.errors import InputError, WorkspaceError
from churnlab.workflows.datasets.storing import reread_dataset
from churnlab.workspace import run_files
from churnlab.workspace.leaderboard import build_leaderboard, comparable_runs
from churnlab.workspace.store import Workspace
from tests.support import PNG, csv_bytes, purchase_log, store_dataset, train_request_for, train_run


def file_contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in files}


def reread(workspace, stored, **options):
    return reread_dataset(workspace, stored, workspace.uploads(stored.id), ReadOptions(**options))


def leaderboard_of(workspace, stored):
    return build_leaderboard(stored, comparable_runs(stored, workspace.runs()))


def test_a_table_is_stored_once_however_it_was_saved(workspace, customers):
    first = store_dataset(workspace, customers)
    renamed = workspace.update_dataset(first.id, name="  March  export ")
    with_semicolons = csv_bytes(customers, sep=";", lineterminator="\r\n")
    again = store_dataset(workspace, with_semicolons, "other.csv")
    assert workspace.datasets() == [renamed] == [again]
    assert renamed.name == "March export"


@pytest.mark.slow
def test_rereading_keeps_choices_and_loses_no_run(workspace):
    first = store_dataset(workspace, purchase_log())
    roles = change_role(workspace.table(first.id), first.roles, "Returns", Role.EXCLUDED)
    first = workspace.update_dataset(
        first.id, name="Shop", roles=roles, assumptions=first.assumptions.replace(margin=0.3)
    )
    second = reread(workspace, first, window=61)
    assert workspace.datasets() == [second]
    assert (second.name, second.assumptions.margin, second.roles.outcome_days) == ("Shop", 0.3, 61)
    assert second.roles.column("Returns").role is Role.EXCLUDED

    run = train_run(workspace, second)
    with pytest.raises(InputError):
        reread(workspace, second, window=999)
    third = reread(workspace, second, window=90)
    assert workspace.datasets() == [third, second]
    assert workspace.runs() == [run]

    next(workspace.folder.rglob("run.json")).write_text("{")
    reread(workspace, second, window=80)
    assert [folder.name for folder in workspace.damaged_folders()] == [run.id]


@pytest.mark.slow
def test_rereading_keeps_unused_files_and_outlives_a_lost_column(workspace, tmp_path):
    first = store_dataset(workspace, purchase_log())
    first = workspace.update_dataset(first.id, assumptions=first.assumptions.replace(margin=0.4))
    (tmp_path / "notes").write_text("Read me")
    files = [*workspace.uploads(first.id), InputFile("README", tmp_path / "notes")]
    same = reread_dataset(workspace, first, files, ReadOptions())
    assert same.id == first.id
    assert workspace.uploads(first.id)[1].path.read_text() == "Read me"

    without_money = reread(workspace, same, amount="")
    assert (without_money.assumptions.margin, without_money.assumptions.source) == (0.4, None)


def test_rename_and_delete(workspace, customers):
    stored = store_dataset(workspace, customers)
    first = train_run(workspace, stored)
    second = train_run(workspace, stored)
    workspace.jobs.submit(train_request_for(stored))
    workspace.update_run(first.id, name="Kept")
    with pytest.raises(InputError, match="cannot be empty"):
        workspace.update_run(first.id, name=" ")
    workspace.delete_run(second.id)
    assert workspace.runs() == [first.replace(name="Kept")]

    workspace.delete_dataset(stored.id)
    remaining = {path.name for path in file_contents(workspace.folder)}
    assert remaining == {"workspace.json", "jobs.sqlite"}
    assert b"Monthly bill" not in (workspace.folder / "jobs.sqlite").read_bytes()


def test_bad_input_and_a_failed_write_leave_stored_work_alone(workspace, customers, monkeypatch):
    stored = store_dataset(workspace, customers)
    train_run(workspace, stored)
    before = file_contents(workspace.folder)
    unusable = [customers.head(0), customers.head(9), customers[["Customer ID", "Churn"]]]
    for content in [b"", PNG, *map(csv_bytes, unusable)]:
        with pytest.raises(InputError):
            store_dataset(workspace, content, "bad.csv")

    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(run_files, "write_ensemble", full_disk)
    with pytest.raises(OSError, match="No space"):
        train_run(workspace, stored)
    assert file_contents(workspace.folder) == before


def test_a_damaged_run_is_named_and_hides_no_other(workspace, customers):
    stored = store_dataset(workspace, customers)
    good = train_run(workspace, stored)
    bad = train_run(workspace, stored)
    next(workspace.folder.rglob(f"{bad.id}/run.json")).write_text("{")
    assert workspace.runs() == [good]
    assert [folder.name for folder in workspace.damaged_folders()] == [bad.id]
    with pytest.raises(WorkspaceError, match="damaged"):
        workspace.run(bad.id)


def test_a_newer_format_is_refused_untouched(workspace):
    (workspace.folder / "workspace.json").write_text(json.dumps({"format": 99}))
    before = file_contents(workspace.folder)
    with pytest.raises(WorkspaceError, match="newer churnlab"):
        Workspace()
    assert file_contents(workspace.folder) == before


@pytest.mark.parametrize("run_id", ["..", "*", "", "nothing"])
def test_a_run_id_is_not_a_path(workspace, customers, run_id):
    train_run(workspace, store_dataset(workspace, customers))
    with pytest.raises(WorkspaceError, match="There is no run"):
        workspace.delete_run(run_id)


@pytest.mark.slow
def test_logistic_regression_is_on_the_leaderboard_once_and_always(workspace, customers):
    stored = store_dataset(workspace, customers)
    first = train_run(workspace, stored, "xgboost")
    train_run(workspace, stored, "spline")
    names = sorted(entry.name for entry in leaderboard_of(workspace, stored))
    assert names == ["Logistic regression", "Spline regression", "XGBoost"]

    workspace.delete_run(first.id)
    names = sorted(entry.name for entry in leaderboard_of(workspace, stored))
    assert names == ["Logistic regression", "Spline regression"]


def test_a_model_that_uses_an_excluded_column_is_not_recommended(workspace, customers):
    stored = store_dataset(workspace, customers)
    with_column = train_run(workspace, stored)
    roles = change_role(workspace.table(stored.id), stored.roles, "Support calls", Role.EXCLUDED)
    stored = workspace.update_dataset(stored.id, roles=roles)
    without_column = train_run(workspace, stored)
    # By its loss alone, the model with the column would come first.
    assert with_column.trials[0].log_loss < without_column.trials[0].log_loss
    ranked = [(entry.run, entry.excluded_columns) for entry in leaderboard_of(workspace, stored)]
    assert ranked == [(without_column, ()), (with_column, ("Support calls",))]
