"""Stored files that were emptied, cut short, overwritten in part or removed."""

import shutil

import pytest

from churnlab.errors import WorkspaceError
from churnlab.workflows.scoring.customers import open_model
from churnlab.workspace.store import Workspace
from tests.faults.filled_workspace import PAGES, stored_work
from tests.support import plan_for, train_request_for
from tests.ui.pages import headline, open_page, visit


def flipped(content):
    middle = len(content) // 2
    return (
        content[:middle]
        + bytes(byte ^ 0xFF for byte in content[middle : middle + 8])
        + content[middle + 8 :]
    )


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-40]),
    "overwritten": lambda path: path.write_bytes(flipped(path.read_bytes())),
    "removed": lambda path: path.unlink(),
}


def told(page):
    app = open_page(page)
    messages = [element.value.replace("\\", "") for element in (*app.error, *app.warning)]
    assert (list(app.exception), [text for text in messages if "unexpected" in text]) == ([], [])
    return " ".join(messages)


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_any_file_of_a_run_is_found_and_hides_no_other(workspace, damage):
    runs = workspace.runs()
    files = [path for path in workspace.folder.glob("datasets/*/runs/*/**/*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".parquet", ".npz", ".ubj"}
    for path in (path for path in files if (path.name, damage) != ("checksums.json", "removed")):
        content = path.read_bytes()
        DAMAGE[damage](path)
        (folder,) = (reopened := Workspace()).damaged_folders()
        assert folder in path.parents
        assert reopened.runs() == [run for run in runs if run.id != folder.name]
        path.write_bytes(content)


def test_trees_that_are_damaged_while_the_server_runs_are_never_loaded(workspace):
    run = workspace.runs()[-1]
    trees = next(workspace.folder.rglob("trees.ubj"))
    DAMAGE["emptied"](trees)
    for _ in ("with checksums", "as in an earlier format"):
        with pytest.raises(WorkspaceError, match="damaged"):
            workspace.ensemble(run.id, "xgboost")
        (trees.parents[2] / "checksums.json").unlink(missing_ok=True)


def test_the_pages_name_a_damaged_run_and_go_on_with_the_others(workspace):
    first = workspace.runs()[0]
    DAMAGE["overwritten"](next(workspace.folder.rglob(f"{first.id}/*/predictions.parquet")))
    assert [page for page in PAGES if first.id not in told(page)] == ["train"]
    assert "of the churners" in headline(visit("results"))


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("shelf", ["campaigns", "do-not-contact"])
@pytest.mark.parametrize("name", ["record.json", "table.parquet"])
def test_no_list_is_made_while_those_who_must_stay_off_are_unknown(workspace, damage, shelf, name):
    path = next(workspace.folder.glob(f"datasets/*/{shelf}/*/{name}"))
    if (name, damage) == ("table.parquet", "overwritten"):
        # In the first column, and not in what describes the file.
        path.write_bytes(flipped(path.read_bytes()[:120]) + path.read_bytes()[120:])
    else:
        DAMAGE[damage](path)
    with pytest.raises(WorkspaceError, match=r"damaged|missing"):
        plan_for(open_model(Workspace(), workspace.runs()[0].id).training_customers)


@pytest.mark.parametrize(
    "file", ["workspace.json", "jobs.sqlite", "datasets/*/table.parquet", "datasets/*/split-*"]
)
def test_other_damage_is_told_in_plain_words(workspace, file):
    workspace.jobs.request_stop(
        workspace.jobs.submit(train_request_for(workspace.datasets()[0])).id
    )
    (path := next(workspace.folder.glob(file))).write_bytes(b"Not what it was." * 300)
    assert f"{path.name} is damaged" in told("results")


def test_a_newer_workspace_is_explained_and_left_alone(workspace):
    (workspace.folder / "workspace.json").write_text('{"format": 99}')
    before = stored_work(workspace)
    assert all("written by a newer churnlab" in told(page) for page in ("data", "campaign"))
    assert stored_work(workspace) == before


def test_a_dataset_that_is_deleted_under_a_page(workspace):
    app = visit("value")
    shutil.rmtree(next(workspace.folder.glob("datasets/*")))
    assert headline(app.run()) == "Start with a customer file"
