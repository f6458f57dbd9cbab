"""Kill the worker or the server at random moments, then use five tabs and the command line at once.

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
from churnlab.workspace.records.datasets import SegmentRequest
from churnlab.workspace.store import Workspace
from tests.browser.dashboard import Server, Tab, launch
from tests.faults.filled_workspace import CUSTOMERS, fill_workspace, stored_work
from tests.support import eventually, train_request_for


class Storm:
    def __init__(self, folder, browser):
        self.folder, self.browser, self.random = folder, browser, random.Random(0)
        fill_workspace(workspace := Workspace())
        self.workspace, self.kept, self.hit = workspace, {}, Counter()
        stored = workspace.datasets()[0]
        segments = SegmentRequest(dataset=stored.id, roles=stored.roles)
        self.start()
        self.work = [
            (one, self.length(one))
            for one in (segments, train_request_for(stored, model="xgboost", trials=12))
        ]

    def begun(self, job):
        jobs = self.workspace.jobs
        eventually(
            lambda: (
                (latest := jobs.get(job.id)).status.seconds_left is not None or not latest.is_active
            )
        )

    def length(self, request):
        """The seconds that an undisturbed job works, so that kills fall within them on a computer of any speed."""
        self.begun(self.workspace.jobs.submit(request))
        start = time.monotonic()
        eventually(lambda: not self.workspace.jobs.active())
        seconds = time.monotonic() - start
        eventually(lambda: not self.workers())
        return seconds

    def start(self):
        self.server = Server(self.folder)
        self.tab = Tab(self.browser, f"{self.server.url}/train")

    def workers(self):
        mine = {"churnlab.jobs.worker", str(self.workspace.folder)}
        return [
            one
            for one in psutil.process_iter(["cmdline"])
            if mine <= set(one.info["cmdline"] or ())
        ]

    def check(self, *tabs):
        """Nothing that was stored is lost or changed, but for the campaign settings in dataset.json."""
        now = {
            path: digest
            for path, digest in stored_work(self.workspace).items()
            if path.name != "dataset.json"
        }
        assert self.kept.items() <= now.items()
        assert Workspace().damaged_folders() == []
        assert "Traceback" not in self.server.log.read_text()
        assert [tab.page.get_by_test_id("stException").count() for tab in tabs] == [0] * len(tabs)
        self.kept = now

    def kill(self, the_server):
        """Three in four fall while the job works or saves, and the rest while it starts."""
        (request, seconds), jobs = self.random.choice(self.work), self.workspace.jobs
        job = jobs.submit(request)
        (worker,) = eventually(self.workers)
        if self.random.random() < 0.75:
            self.begun(job)
        time.sleep(self.random.uniform(0, seconds))
        stage = jobs.get(job.id).status.stage
        with suppress(psutil.NoSuchProcess):
            (self.server if the_server else worker).kill()
        eventually(lambda: not self.workers())
        if the_server:
            self.check()
            self.tab.page.context.close()
            self.start()
        ended = eventually(lambda: not (latest := jobs.get(job.id)).is_active and latest)
        assert ended.state == "finished" or ended.message == (
            INTERRUPTED if the_server else CRASHED
        )
        row = self.tab.page.locator(f".st-key-job-{job.id}")
        row.get_by_text(ended.message or "Finished").wait_for()
        self.check(self.tab)
        self.hit["server" if the_server else "worker", ended.state, stage] += 1

    def crowd(self):
        CUSTOMERS.to_csv(file := self.folder / "customers.csv", index=False)
        run, lists = self.workspace.runs()[0].id, len(self.workspace.campaigns.all())
        tabs = [Tab(self.browser, f"{self.server.url}/campaign") for _ in range(5)]
        commands = [
            ["train", file, "--trials", "3"],
            ["campaign", run, "--spend", "700", "--out", "list.csv"],
        ]
        churnlab = [sys.executable, "-m", "churnlab"]
        started = [
            subprocess.Popen([*churnlab, *one], cwd=self.folder, stderr=subprocess.PIPE)
            for one in commands
        ]
        self.workspace.jobs.submit(train_request_for(self.workspace.datasets()[0], trials=3))
        for budget in ("800", "900", "1000"):
            tabs[0].page.get_by_label("Budget", exact=True).fill(budget)
            tabs[0].page.keyboard.press("Enter")
            tabs[0].settle()
            for tab in tabs:
                tab.page.get_by_role("button", name="Make the list").dispatch_event("click")
            for tab in tabs:
                tab.settle()
                assert [text for text in tab.errors() if "Another list was made" not in text] == []
                tab.go("Results")
                tab.go("Campaign")
        for command in started:
            said = command.communicate()[1].decode()
            assert command.returncode == 0 or "Another list was made" in said, said
        eventually(lambda: not self.workspace.jobs.active() and not self.workers())
        self.check(*tabs)
        held = set()
        for members in map(self.workspace.campaigns.table, self.workspace.campaigns.all()):
            assert held.isdisjoint(members["key"])
            held |= set(members["key"][members["control"]])
        return len(self.workspace.campaigns.all()) - lists


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ["CHURNLAB_HOME"] = str(Path(scratch) / "workspace")
        storm = Storm(Path(scratch), launch(playwright))
        try:
            for turn in range(int(sys.argv[1]) if sys.argv[1:] else 50):
                storm.kill(the_server=turn % 2 == 1)
            for (victim, state, stage), times in sorted(storm.hit.items()):
                print(f"{times:3} × the {victim}, at “{stage}”: {state}", flush=True)
            print(
                f"Five tabs and two commands made {storm.crowd()} lists. All {len(storm.kept)} files are whole."
            )
        finally:
            storm.server.kill()
