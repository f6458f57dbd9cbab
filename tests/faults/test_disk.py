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
from churnlab.workspace.job_queue import JobQueue
from churnlab.workspace.records.jobs import Lane
from churnlab.workspace.store import Workspace
from tests.faults.filled_workspace import CUSTOMERS, stored_work, training_customers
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

needs_permission_bits = pytest.mark.skipif(os.name == "nt", reason="Windows has no such bits")


def upload(workspace):
    store_dataset(workspace, CUSTOMERS.head(300))


def train(workspace):
    train_run(workspace, workspace.datasets()[0])


def rename(workspace):
    workspace.update_run(workspace.runs()[0].id, name="Renamed")


def make_a_list(workspace):
    make_campaign(plan_for(training_customers(workspace), budget=500))


def block_customers(workspace):
    with on_disk({"more.csv": CUSTOMERS.iloc[-9:, :1]}) as files:
        add_do_not_contact(training_customers(workspace), files, ReadOptions())


def read_out(workspace):
    with on_disk({"outcomes.csv": with_shuffled_column(CUSTOMERS)}) as files:
        read_out_campaign(workspace, workspace.campaigns.all()[0], files, ReadoutAnswers())


every_change = pytest.mark.parametrize(
    "change", [upload, train, rename, make_a_list, block_customers, read_out]
)


def fsync_with_room_for(file_count):
    """Return a stand-in for `os.fsync` that finds the disk full after so many files."""
    written = count()

    def fsync(_):
        if next(written) >= file_count:
            raise OSError(errno.ENOSPC, "No space left on device")

    return fsync


@pytest.mark.slow
@every_change
def test_a_full_disk_at_any_write_changes_nothing(workspace, change, monkeypatch):
    before = stored_work(workspace)
    # The disk fills at the first write, then at the second, and so on until the change fits.
    for room in count():
        monkeypatch.setattr(os, "fsync", fsync_with_room_for(room))
        try:
            change(workspace)
            break
        except OSError as error:
            assert describe_error(error) == DISK_FULL
        assert stored_work(workspace) == before
        assert list((workspace.folder / "scratch").iterdir()) == []
    assert room > 0
    assert stored_work(workspace) != before


@every_change
def test_a_death_at_any_write_leaves_the_old_state_or_the_new(
    workspace, change, monkeypatch, tmp_path
):
    """A copy that is taken in the middle of a change is what a killed process would leave."""
    before = stored_work(workspace)
    copies = []

    def take_a_copy(_):
        copies.append(shutil.copytree(workspace.folder, tmp_path / str(len(copies))))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", take_a_copy)
        change(workspace)
    assert copies
    for left_behind in map(Workspace, copies):
        assert left_behind.damaged_folders() == []
        assert stored_work(left_behind) in (before, stored_work(workspace))


def test_old_drafts_go_when_the_workspace_opens(workspace):
    recent = workspace.scratch.new_folder()
    old = workspace.folder / "scratch/1000000000-draft"
    old.mkdir()
    Workspace()
    assert recent.exists()
    assert not old.exists()


def test_a_rename_waits_for_a_reader_as_windows_demands(workspace, monkeypatch):
    real_replace = Path.replace
    attempts = count()

    def refuse_twice(path, target):
        if next(attempts) < 2:
            raise PermissionError(errno.EACCES, "In use")
        return real_replace(path, target)

    monkeypatch.setattr(Path, "replace", refuse_twice)
    rename(workspace)
    assert workspace.runs()[0].name == "Renamed"


@pytest.mark.slow
def test_a_job_whose_end_cannot_be_recorded_is_explained_then_and_later(workspace, monkeypatch):
    job = workspace.jobs.submit(train_request_for(workspace.datasets()[0]))
    workspace.jobs.start_next(Lane.MODELS)

    def full_disk(*_, **__):
        raise WorkspaceError(DISK_FULL)

    supervisor = Supervisor(workspace)
    with monkeypatch.context() as patch:
        patch.setattr(JobQueue, "end", full_disk)
        supervisor.start()
        assert eventually(lambda: supervisor.queue_error) == DISK_FULL
    assert eventually(lambda: workspace.jobs.get(job.id).message) == DISK_FULL
    supervisor.close()


@pytest.mark.slow
def test_a_page_says_that_the_disk_is_full_and_logs_no_traceback(workspace, monkeypatch, caplog):
    app = visit("campaign")
    monkeypatch.setattr(os, "fsync", fsync_with_room_for(0))
    (error,) = widget(app.button, "Make the list").click().run().error
    assert error.value.replace("\\", "") == DISK_FULL
    assert "Traceback" not in caplog.text


# It opens every page, tries two changes, and prints the error that each of those gives.
READ_ONLY_VISIT = """
from streamlit.runtime.pages_manager import PagesManager
PagesManager.is_pages_directory_enabled = False
from tests.faults.filled_workspace import PAGES
from tests.ui.pages import headline, visit, widget
for page in PAGES:
    assert headline(app := visit(page))
print(widget(visit("campaign").number_input, "Budget").set_value(5).run().error[0].value)
print(widget(visit("data").button, "Analyse").click().run().error[0].value)
"""
# It scores the stored upload, as a file and as a DataFrame, into the file that it is given.
READ_ONLY_SCORING = """
import sys
import pandas as pd
from churnlab import api
from churnlab.workspace.store import Workspace
from tests.cli.commands import text_output
run = next(run for run in Workspace().runs() if run.request.kind == "train")
(upload,) = Workspace().uploads(run.request.dataset)
text_output(f"score {run.id} {upload.path} --out {sys.argv[1]}")
print(len(api.score(run.id, pd.read_csv(upload.path))))
"""


def run_without_write_access(workspace, script, *arguments):
    """Run Python code in a process that cannot write to the workspace."""
    command = [sys.executable, "-c", script, *arguments]
    if os.geteuid() == 0:
        require(shutil.which("setpriv"), "root ignores permissions, and setpriv is not there")
        command = ["setpriv", "--bounding-set=-dac_override", *command]
    subprocess.run(["chmod", "-R", "a-w", workspace.folder], check=True)
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    subprocess.run(["chmod", "-R", "u+w", workspace.folder], check=True)
    assert "Traceback" not in result.stderr, result.stderr
    return result


@pytest.mark.slow
@needs_permission_bits
def test_a_read_only_workspace_scores(workspace, tmp_path):
    (stored,) = workspace.datasets()
    result = run_without_write_access(workspace, READ_ONLY_SCORING, tmp_path / "scores.csv")
    assert int(result.stdout) == stored.rows
    assert len((tmp_path / "scores.csv").read_text().splitlines()) == 1 + stored.rows


@pytest.mark.slow
@needs_permission_bits
def test_a_read_only_workspace_can_be_looked_at_and_says_why_it_saves_nothing(workspace):
    before = stored_work(workspace)
    result = run_without_write_access(workspace, READ_ONLY_VISIT)
    assert result.stdout.count("Nothing was saved") == 2
    assert stored_work(workspace) == before


@needs_permission_bits
def test_other_accounts_stay_out_of_a_folder_that_was_there_before(tmp_path):
    folder = tmp_path / "shared"
    folder.mkdir(0o755)
    Workspace(folder)
    for name in ("datasets", "scratch"):
        assert (folder / name).stat().st_mode & 0o077 == 0
