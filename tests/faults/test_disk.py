"""A disk that fills up, a process that dies, and a workspace that may not be written to."""

import errno
import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.data.origin import ReadOptions
from churnlab.errors import DISK_FULL, WorkspaceError, describe_error
from churnlab.jobs.supervisor import Supervisor
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact
from churnlab.workflows.campaigns.readouts import read_out_campaign
from churnlab.workflows.scoring.customers import open_model
from churnlab.workspace.job_queue import JobQueue
from churnlab.workspace.store import Workspace
from tests.faults.filled_workspace import CUSTOMERS, stored_work
from tests.support import (
    ROOT,
    eventually,
    on_disk,
    plan_for,
    require,
    store_dataset,
    train_request_for,
    train_run,
    with_shuffled_column,
)
from tests.ui.pages import visit, widget


def first_model(workspace):
    return open_model(workspace, workspace.runs()[0].id)


def block(workspace):
    with on_disk({"more.csv": CUSTOMERS.iloc[-9:, :1]}) as files:
        add_do_not_contact(first_model(workspace).own, files, ReadOptions())


def read_the_campaign_out(workspace):
    with on_disk({"outcomes.csv": with_shuffled_column(CUSTOMERS)}) as files:
        read_out_campaign(workspace, workspace.campaigns.all()[0], files, ReadoutAnswers())


WORK = {
    "upload": lambda workspace: store_dataset(workspace, CUSTOMERS.head(300)),
    "train": lambda workspace: train_run(workspace, workspace.datasets()[0]),
    "rename": lambda workspace: workspace.update_run(workspace.runs()[0].id, name="Renamed"),
    "make a list": lambda workspace: make_campaign(
        plan_for(first_model(workspace).own, budget=500)
    ),
    "block": block,
    "read out": read_the_campaign_out,
}


@pytest.mark.parametrize("work", WORK)
def test_a_full_disk_at_any_write_changes_nothing(workspace, work, monkeypatch):
    before, room = stored_work(workspace), 0

    def fsync(_):
        if next(writes) == room:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    while True:
        writes = count()
        try:
            WORK[work](workspace)
            break
        except OSError as error:
            assert describe_error(error) == DISK_FULL
        assert (stored_work(workspace), list((workspace.folder / "scratch").iterdir())) == (
            before,
            [],
        )
        room += 1
    assert room > 0
    assert stored_work(workspace) != before


@pytest.mark.parametrize("work", WORK)
def test_a_death_at_any_write_leaves_the_old_state_or_the_new(
    workspace, work, monkeypatch, tmp_path
):
    """A copy that is taken in the middle of the work is what a killed process would leave."""
    before, copies = stored_work(workspace), []
    with monkeypatch.context() as patch:
        patch.setattr(
            os,
            "fsync",
            lambda _: copies.append(shutil.copytree(workspace.folder, tmp_path / f"{len(copies)}")),
        )
        WORK[work](workspace)
    assert copies
    for left in map(Workspace, copies):
        assert left.damaged_folders() == []
        assert stored_work(left) in (before, stored_work(workspace))


def test_old_drafts_go_when_the_workspace_opens(workspace):
    recent, old = workspace.scratch.new_folder(), workspace.folder / "scratch/1000000000-draft"
    old.mkdir()
    Workspace()
    assert (recent.exists(), old.exists()) == (True, False)


def test_a_rename_waits_for_a_reader_as_windows_demands(workspace, monkeypatch):
    replace, tries = Path.replace, count()

    def held_at_first(path, target):
        if next(tries) < 2:
            raise PermissionError(errno.EACCES, "In use")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", held_at_first)
    WORK["rename"](workspace)
    assert workspace.runs()[0].name == "Renamed"


def test_a_job_whose_end_cannot_be_recorded_is_explained_then_and_later(workspace, monkeypatch):
    job = workspace.jobs.submit(train_request_for(workspace.datasets()[0]))
    workspace.jobs.start_next()

    def full(*_, **__):
        raise WorkspaceError(DISK_FULL)

    supervisor = Supervisor(workspace)
    with monkeypatch.context() as patch:
        patch.setattr(JobQueue, "end", full)
        supervisor.start()
        assert eventually(lambda: supervisor.queue_error) == DISK_FULL
    assert eventually(lambda: workspace.jobs.get(job.id).message) == DISK_FULL
    supervisor.close()


def test_a_page_says_that_the_disk_is_full_and_logs_no_traceback(workspace, monkeypatch, caplog):
    def fsync(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    app = visit("campaign")
    monkeypatch.setattr(os, "fsync", fsync)
    (shown,) = widget(app.button, "Make the list").click().run().error
    assert (shown.value.replace("\\", ""), "Traceback" in caplog.text) == (DISK_FULL, False)


READ_ONLY_VISIT = """
from streamlit.runtime.pages_manager import PagesManager
PagesManager.is_pages_directory_enabled = False
from tests.faults.furnished import PAGES
from tests.ui.pages import headline, visit, widget
for page in PAGES:
    assert headline(app := visit(page))
print(widget(visit("campaign").number_input, "Budget").set_value(5).run().error[0].value)
print(widget(visit("data").button, "Analyse").click().run().error[0].value)
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permission bits")
def test_a_read_only_workspace_can_be_looked_at_and_says_why_it_saves_nothing(workspace):
    before, bound = stored_work(workspace), []
    if os.geteuid() == 0:
        require(
            shutil.which("setpriv"),
            "root ignores permissions, and setpriv is not there to change that",
        )
        bound = ["setpriv", "--bounding-set=-dac_override"]
    subprocess.run(["chmod", "-R", "a-w", workspace.folder], check=True)
    done = subprocess.run(
        [*bound, sys.executable, "-c", READ_ONLY_VISIT], cwd=ROOT, capture_output=True, text=True
    )
    subprocess.run(["chmod", "-R", "u+w", workspace.folder], check=True)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.stdout.count("Nothing was saved") == 2
    assert stored_work(workspace) == before


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permission bits")
def test_other_accounts_stay_out_of_a_folder_that_was_there_before(tmp_path):
    (folder := tmp_path / "shared").mkdir(0o755)
    Workspace(folder)
    assert [(folder / name).stat().st_mode & 0o077 for name in ("datasets", "scratch")] == [0, 0]
