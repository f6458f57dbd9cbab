import json

import pytest

from churnlab.data.files.formats.base import InputFile
from churnlab.data.inference.infer_schema import change_role
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Role
from churnlab.errors import InputError, WorkspaceError
from churnlab.workflows.datasets.storing import reread_dataset
from churnlab.workspace import run_files
from churnlab.workspace.leaderboard import build_leaderboard, comparable_runs
from churnlab.workspace.store import Workspace
from tests.support import PNG, csv_bytes, purchase_log, store_dataset, train_request_for, train_run


def contents(folder):
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".lock"
    }


def test_a_table_is_stored_once_however_it_was_saved(workspace, customers):
    stored = workspace.update_dataset(
        store_dataset(workspace, customers).id, name="  March  export "
    )
    again = store_dataset(
        workspace, csv_bytes(customers, sep=";", lineterminator="\r\n"), "other.csv"
    )
    assert workspace.datasets() == [stored] == [again]
    assert stored.name == "March export"


def test_reading_again_keeps_choices_and_loses_no_run(workspace):
    first = store_dataset(workspace, purchase_log())
    roles = change_role(workspace.table(first.id), first.roles, "Returns", Role.EXCLUDED)
    first = workspace.update_dataset(
        first.id, name="Shop", roles=roles, assumptions=first.assumptions.replace(margin=0.3)
    )
    second = reread_dataset(workspace, first, workspace.uploads(first.id), ReadOptions(window=61))
    assert workspace.datasets() == [second]
    assert (second.name, second.assumptions.margin, second.roles.outcome_days) == ("Shop", 0.3, 61)
    assert second.roles.column("Returns").role is Role.EXCLUDED
    run = train_run(workspace, second)
    with pytest.raises(InputError):
        reread_dataset(workspace, second, workspace.uploads(second.id), ReadOptions(window=999))
    third = reread_dataset(workspace, second, workspace.uploads(second.id), ReadOptions(window=90))
    assert (workspace.datasets(), workspace.runs()) == ([third, second], [run])
    next(workspace.folder.rglob("run.json")).write_text("{")
    reread_dataset(workspace, second, workspace.uploads(second.id), ReadOptions(window=80))
    assert [folder.name for folder in workspace.damaged_folders()] == [run.id]


def test_reading_again_keeps_idle_files_and_outlives_a_lost_column(workspace, tmp_path):
    first = store_dataset(workspace, purchase_log())
    first = workspace.update_dataset(first.id, assumptions=first.assumptions.replace(margin=0.4))
    (tmp_path / "notes").write_text("Read me")
    same = reread_dataset(
        workspace,
        first,
        [*workspace.uploads(first.id), InputFile("README", tmp_path / "notes")],
        ReadOptions(),
    )
    assert (same.id, workspace.uploads(first.id)[1].path.read_text()) == (first.id, "Read me")
    without_money = reread_dataset(
        workspace, same, workspace.uploads(same.id), ReadOptions(amount="")
    )
    assert (without_money.assumptions.margin, without_money.assumptions.source) == (0.4, None)


def test_rename_and_delete(workspace, customers):
    stored = store_dataset(workspace, customers)
    first, second = train_run(workspace, stored), train_run(workspace, stored)
    workspace.jobs.submit(train_request_for(stored))
    workspace.update_run(first.id, name="Kept")
    with pytest.raises(InputError, match="cannot be empty"):
        workspace.update_run(first.id, name=" ")
    workspace.delete_run(second.id)
    assert workspace.runs() == [first.replace(name="Kept")]
    workspace.delete_dataset(stored.id)
    assert {path.name for path in contents(workspace.folder)} == {"workspace.json", "jobs.sqlite"}
    assert b"Monthly bill" not in (workspace.folder / "jobs.sqlite").read_bytes()


def test_bad_input_and_a_failed_write_leave_stored_work_as_it_was(
    workspace, customers, monkeypatch
):
    stored = store_dataset(workspace, customers)
    train_run(workspace, stored)
    before = contents(workspace.folder)
    spoiled = [customers.head(0), customers.head(9), customers[["Customer ID", "Churn"]]]
    for content in [b"", PNG, *map(csv_bytes, spoiled)]:
        with pytest.raises(InputError):
            store_dataset(workspace, content, "bad.csv")

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(run_files, "write_ensemble", full_disk)
    with pytest.raises(OSError, match="No space"):
        train_run(workspace, stored)
    assert contents(workspace.folder) == before


def test_a_damaged_run_is_named_and_hides_no_other(workspace, customers):
    stored = store_dataset(workspace, customers)
    good, bad = train_run(workspace, stored), train_run(workspace, stored)
    next(workspace.folder.rglob(f"{bad.id}/run.json")).write_text("{")
    assert workspace.runs() == [good]
    assert [folder.name for folder in workspace.damaged_folders()] == [bad.id]
    with pytest.raises(WorkspaceError, match="damaged"):
        workspace.run(bad.id)


def test_a_newer_format_is_refused_untouched(workspace):
    (workspace.folder / "workspace.json").write_text(json.dumps({"format": 99}))
    before = contents(workspace.folder)
    with pytest.raises(WorkspaceError, match="newer churnlab"):
        Workspace()
    assert contents(workspace.folder) == before


@pytest.mark.parametrize("run_id", ["..", "*", "", "nothing"])
def test_a_run_id_is_not_a_path(workspace, customers, run_id):
    train_run(workspace, store_dataset(workspace, customers))
    with pytest.raises(WorkspaceError, match="There is no run"):
        workspace.delete_run(run_id)


def test_logistic_regression_is_on_the_board_once_and_always(workspace, customers):
    stored = store_dataset(workspace, customers)
    first, _ = train_run(workspace, stored, "xgboost"), train_run(workspace, stored, "spline")

    def names():
        return {
            entry.name
            for entry in build_leaderboard(stored, comparable_runs(stored, workspace.runs()))
        }

    assert names() == {"XGBoost", "Spline regression", "Logistic regression"}
    workspace.delete_run(first.id)
    assert names() == {"Spline regression", "Logistic regression"}


def test_a_model_that_uses_a_left_out_column_is_not_recommended(workspace, customers):
    stored = store_dataset(workspace, customers)
    tainted = train_run(workspace, stored)
    roles = change_role(workspace.table(stored.id), stored.roles, "Support calls", Role.EXCLUDED)
    clean = train_run(workspace, stored := workspace.update_dataset(stored.id, roles=roles))
    assert tainted.trials[0].log_loss < clean.trials[0].log_loss
    board = build_leaderboard(stored, comparable_runs(stored, workspace.runs()))
    assert [(entry.run, entry.excluded_columns) for entry in board] == [
        (clean, ()),
        (tainted, ("Support calls",)),
    ]
