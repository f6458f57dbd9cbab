"""Kill the worker or the server at random moments, then use five tabs and two commands at once.

python -m tests.faults.storm [KILLS]
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from churnlab.jobs.supervisor import CRASHED, INTERRUPTED
from churnlab.workspace.records.requests import SegmentRequest
from churnlab.workspace.store import Workspace
from tests.browser.dashboard import Server, Tab, launch
from tests.faults.filled_workspace import (
    CUSTOMERS,
    check_that_no_list_has_earlier_controls,
    fill_workspace,
    stored_work,
)
from tests.support import eventually, train_request_for

DEFAULT_KILLS = 50
# The one refusal that is in order when several lists are made at once.
ANOTHER_LIST = "Another list was made"


class Storm:
    """A real server on a filled workspace, with a browser tab that shows its jobs.

    Attributes
    ----------
    kept_files : dict
        The hash of each stored file at the latest check. None of them may change later.
    kills : Counter
        How often each victim was killed, by the state in which its job ended and by its stage.
    """

    def __init__(self, folder, browser):
        self.folder = folder
        self.browser = browser
        self.rng = random.Random(0)
        self.workspace = Workspace()
        self.kept_files = {}
        self.kills = Counter()
        fill_workspace(self.workspace)
        self.start_server()
        stored = self.workspace.datasets()[0]
        requests = [
            SegmentRequest(dataset=stored.id, roles=stored.roles),
            train_request_for(stored, model="xgboost", trials=12),
        ]
        self.timed_requests = [(request, self.time_job(request)) for request in requests]

    def start_server(self):
        self.server = Server(self.folder)
        self.tab = Tab(self.browser, f"{self.server.url}/train")

    def workers(self):
        """Return this workspace's workers. After a server's death, they are nobody's children."""
        arguments = {"churnlab.jobs.worker", str(self.workspace.folder)}
        processes = psutil.process_iter(["cmdline"])
        return [process for process in processes if arguments <= set(process.info["cmdline"] or ())]

    def wait_until_working(self, job):
        """Wait until the job's worker has got past its imports."""

        def is_working_or_ended():
            latest = self.workspace.jobs.get(job.id)
            return latest.status.seconds_left is not None or not latest.is_active

        eventually(is_working_or_ended)

    def time_job(self, request):
        """Time an undisturbed job, so that kills fall within it on a computer of any speed."""
        self.wait_until_working(self.workspace.jobs.submit(request))
        started = time.monotonic()
        eventually(lambda: not self.workspace.jobs.active())
        seconds = time.monotonic() - started
        eventually(lambda: not self.workers())
        return seconds

    def check_nothing_is_lost(self, *tabs):
        """Check the stored files, the server's log and these tabs."""
        # dataset.json may change, because it holds the campaign settings.
        files = {
            path: digest
            for path, digest in stored_work(self.workspace).items()
            if path.name != "dataset.json"
        }
        assert self.kept_files.items() <= files.items()
        assert Workspace().damaged_folders() == []
        assert "Traceback" not in self.server.log.read_text()
        for tab in tabs:
            assert tab.page.get_by_test_id("stException").count() == 0
        self.kept_files = files

    def kill(self, victim):
        """Start a job, kill the "server" or the "worker", and check what the analyst then sees."""
        jobs = self.workspace.jobs
        request, seconds = self.rng.choice(self.timed_requests)
        job = jobs.submit(request)
        (worker,) = eventually(self.workers)
        # Three kills in four fall while the job works or saves, and the rest while it starts.
        if self.rng.random() < 0.75:
            self.wait_until_working(job)
        time.sleep(self.rng.uniform(0, seconds))
        stage = jobs.get(job.id).status.stage
        process = self.server if victim == "server" else worker
        with suppress(psutil.NoSuchProcess):
            process.kill()
        eventually(lambda: not self.workers())
        if victim == "server":
            self.check_nothing_is_lost()
            self.tab.page.context.close()
            self.start_server()

        eventually(lambda: not jobs.get(job.id).is_active)
        ended = jobs.get(job.id)
        expected_message = INTERRUPTED if victim == "server" else CRASHED
        assert ended.state == "finished" or ended.message == expected_message
        row = self.tab.page.locator(f".st-key-job-{job.id}")
        row.get_by_text(ended.message or "Finished").wait_for()
        self.check_nothing_is_lost(self.tab)
        self.kills[victim, ended.state, stage] += 1

    def crowd(self):
        """Make lists in five tabs, beside two commands and a job. Return how many were made."""
        lists_before = len(self.workspace.campaigns.all())
        tabs = [Tab(self.browser, f"{self.server.url}/campaign") for _ in range(5)]
        commands = self.start_commands()
        self.workspace.jobs.submit(train_request_for(self.workspace.datasets()[0], trials=3))
        for budget in ("800", "900", "1000"):
            make_a_list_in_every_tab(tabs, budget)
        for command in commands:
            _, stderr = command.communicate()
            assert command.returncode == 0 or ANOTHER_LIST in stderr.decode(), stderr.decode()
        eventually(lambda: not self.workspace.jobs.active() and not self.workers())
        self.check_nothing_is_lost(*tabs)
        check_that_no_list_has_earlier_controls(self.workspace)
        return len(self.workspace.campaigns.all()) - lists_before

    def start_commands(self):
        file = self.folder / "customers.csv"
        CUSTOMERS.to_csv(file, index=False)
        run_id = self.workspace.runs()[0].id
        churnlab = [sys.executable, "-m", "churnlab"]
        commands = [
            [*churnlab, "train", file, "--trials", "3"],
            [*churnlab, "campaign", run_id, "--spend", "700", "--out", "list.csv"],
        ]
        return [
            subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE)
            for command in commands
        ]


def make_a_list_in_every_tab(tabs, budget):
    """Set the budget in the first tab, and press "Make the list" in all of them at once."""
    tabs[0].page.get_by_label("Budget", exact=True).fill(budget)
    tabs[0].page.keyboard.press("Enter")
    tabs[0].settle()
    for tab in tabs:
        tab.page.get_by_role("button", name="Make the list").dispatch_event("click")
    for tab in tabs:
        tab.settle()
        assert [error for error in tab.errors() if ANOTHER_LIST not in error] == []
        tab.go("Results")
        tab.go("Campaign")


def main(kill_count):
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ["CHURNLAB_HOME"] = str(Path(scratch) / "workspace")
        storm = Storm(Path(scratch), launch(playwright))
        try:
            for turn in range(kill_count):
                storm.kill("server" if turn % 2 else "worker")
            for (victim, state, stage), times in sorted(storm.kills.items()):
                print(f"{times:3} × the {victim}, at “{stage}”: {state}", flush=True)
            list_count = storm.crowd()
            print(
                f"Five tabs and two commands made {list_count} lists. "
                f"All {len(storm.kept_files)} files are whole."
            )
        finally:
            storm.server.kill()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else DEFAULT_KILLS)
