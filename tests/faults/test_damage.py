"""Stored files that were emptied, cut short, overwritten in part or removed are found out."""

import shutil

import pytest

from churnlab.errors import WorkspaceError
from churnlab.workflows.scoring.segments import open_current_segments
from churnlab.workspace.checksums import verify_checksums
from churnlab.workspace.store import Workspace
from tests.faults.filled_workspace import PAGES, stored_work, training_customers
from tests.support import plan_for, train_request_for
from tests.ui.pages import headline, open_page, visit


def with_flipped_middle(content):
    """Invert the eight bytes in the middle of a file's content."""
    middle = len(content) // 2
    flipped = bytes(byte ^ 0xFF for byte in content[middle : middle + 8])
    return content[:middle] + flipped + content[middle + 8 :]


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-40]),
    "overwritten": lambda path: path.write_bytes(with_flipped_middle(path.read_bytes())),
    "removed": lambda path: path.unlink(),
}


def messages_on(page):
    """Return a page's errors and warnings as one text. None of them may be an unexpected error."""
    app = open_page(page)
    messages = [element.value.replace("\\", "") for element in (*app.error, *app.warning)]
    assert list(app.exception) == []
    assert [message for message in messages if "unexpected" in message] == []
    return " ".join(messages)


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_any_file_of_a_run_is_found_and_hides_no_other(workspace, damage):
    runs = workspace.runs()
    files = [path for path in workspace.folder.glob("datasets/*/runs/*/**/*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".parquet", ".npz", ".ubj"}
    for path in files:
        if (path.name, damage) == ("checksums.json", "removed"):
            # Such a run looks like one from before format 8.
            continue
        content = path.read_bytes()
        DAMAGE[damage](path)
        reopened = Workspace()
        (folder,) = reopened.damaged_folders()
        assert folder in path.parents
        assert reopened.runs() == [run for run in runs if run.id != folder.name]
        path.write_bytes(content)


def test_an_emptied_router_is_found_in_a_run_without_checksums(tmp_path):
    member = tmp_path / "cvlv/fold0-member0"
    member.mkdir(parents=True)
    (member / "router-trees.ubj").touch()
    with pytest.raises(WorkspaceError, match="damaged"):
        verify_checksums(tmp_path)


def test_trees_that_are_damaged_while_the_server_runs_are_never_loaded(workspace):
    run = workspace.runs()[-1]
    trees = next(workspace.folder.rglob("trees.ubj"))
    DAMAGE["emptied"](trees)
    with pytest.raises(WorkspaceError, match="damaged"):
        workspace.ensemble(run.id, "xgboost")

    # Before format 8, a run had no checksums.
    (trees.parents[2] / "checksums.json").unlink()
    with pytest.raises(WorkspaceError, match="damaged"):
        workspace.ensemble(run.id, "xgboost")


@pytest.mark.slow
def test_the_pages_name_a_damaged_run_and_go_on_with_the_others(workspace):
    first = workspace.runs()[0]
    DAMAGE["overwritten"](next(workspace.folder.rglob(f"{first.id}/*/predictions.parquet")))
    # Results reads every run's test scores, and so finds the damage.
    assert first.id in messages_on("results")
    assert [page for page in PAGES if first.id not in messages_on(page)] == ["train"]
    assert "of the churners" in headline(visit("results"))


def test_damaged_segments_leave_a_model_its_customers(workspace):
    (members,) = workspace.folder.rglob("members.parquet")
    DAMAGE["overwritten"](members)
    assert open_current_segments(training_customers(Workspace()).model) is None


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("repository", ["campaigns", "do-not-contact"])
@pytest.mark.parametrize("name", ["record.json", "table.parquet"])
def test_no_list_is_made_while_those_who_must_stay_off_are_unknown(
    workspace, damage, repository, name
):
    path = next(workspace.folder.glob(f"datasets/*/{repository}/*/{name}"))
    if (name, damage) == ("table.parquet", "overwritten"):
        # The damage has to fall in the first column, and not in the file's metadata.
        content = path.read_bytes()
        path.write_bytes(with_flipped_middle(content[:120]) + content[120:])
    else:
        DAMAGE[damage](path)
    with pytest.raises(WorkspaceError, match=r"damaged|missing"):
        plan_for(training_customers(Workspace()))


@pytest.mark.parametrize(
    "pattern", ["workspace.json", "jobs.sqlite", "datasets/*/table.parquet", "datasets/*/split-*"]
)
def test_other_damage_is_told_in_plain_words(workspace, pattern):
    # The first job makes jobs.sqlite.
    job = workspace.jobs.submit(train_request_for(workspace.datasets()[0]))
    workspace.jobs.request_stop(job.id)
    path = next(workspace.folder.glob(pattern))
    path.write_bytes(b"Not what it was." * 300)
    assert f"{path.name} is damaged" in messages_on("results")


def test_a_newer_workspace_is_explained_and_left_alone(workspace):
    (workspace.folder / "workspace.json").write_text('{"format": 99}')
    before = stored_work(workspace)
    for page in ("data", "campaign"):
        assert "written by a newer churnlab" in messages_on(page)
    assert stored_work(workspace) == before


@pytest.mark.slow
def test_a_dataset_that_is_deleted_under_a_page(workspace):
    app = visit("value")
    shutil.rmtree(next(workspace.folder.glob("datasets/*")))
    assert headline(app.run()) == "Start with a customer file"
