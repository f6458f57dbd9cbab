"""How long pages take to appear in Chromium, idle and while a search fills every core, and how long Stop takes.

python -m benchmarks.pages CUSTOMERS.csv
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from churnlab.data.files.formats.base import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.workflows.datasets.storing import add_files
from churnlab.workspace.records.datasets import SegmentRequest, TrainRequest
from churnlab.workspace.store import Workspace
from tests.browser.dashboard import Server, Tab, launch
from tests.support import eventually

# The last thing that each page draws.
DRAWN = {
    "Data": ".st-key-outcome-rate .gtitle",
    "Segments": ".st-key-silhouette-by-segment .gtitle",
    "Train": "h3:has-text('Earlier jobs')",
    "Results": ".st-key-leaderboard .gtitle",
    "Value": ".st-key-money-by-group .gtitle",
    "Campaign": ".st-key-backtest .gtitle",
    "Report": "button:has-text('PowerPoint')",
}


def page_seconds(tab: Any, rounds: int = 3) -> dict[str, float]:
    """The median time from a click in the menu to the finished page."""
    seconds: dict[str, list[float]] = {name: [] for name in DRAWN}
    for name in [*DRAWN] * rounds:
        link = tab.page.get_by_test_id("stTopNavLink").filter(has_text=name, visible=True).first
        started = time.monotonic()
        link.dispatch_event("click")
        while not tab.page.locator(DRAWN[name]).count():
            if time.monotonic() - started > 30:
                raise TimeoutError(f"{name} did not appear.")
            time.sleep(0.05)
        seconds[name].append(time.monotonic() - started)
        tab.settle()
    return {name: statistics.median(values) for name, values in seconds.items()}


def main(file: Path, folder: str) -> None:
    os.environ["CHURNLAB_HOME"] = f"{folder}/workspace"
    workspace, server = Workspace(), Server(folder)
    stored = add_files(workspace, [InputFile(file.name, file)], ReadOptions())
    request = TrainRequest(dataset=stored.id, roles=stored.roles, trials=3)
    try:
        with sync_playwright() as playwright:
            tab = Tab(launch(playwright), server.url)
            workspace.jobs.submit(SegmentRequest(dataset=stored.id, roles=stored.roles))
            workspace.jobs.submit(request)
            eventually(lambda: not workspace.jobs.active())
            idle = page_seconds(tab)
            job = workspace.jobs.submit(request.replace(trials=100_000))
            eventually(lambda: len(workspace.jobs.active()[0].status.losses) >= 2)
            busy, started = page_seconds(tab), time.monotonic()
            workspace.jobs.request_stop(job.id)
            eventually(lambda: not workspace.jobs.active())
            stopping = time.monotonic() - started
    finally:
        server.kill()
    print("| Page | Idle | During a search | Ratio |\n|---|---|---|---|")
    for name in DRAWN:
        print(
            f"| {name} | {idle[name]:.2f} s | {busy[name]:.2f} s | {busy[name] / idle[name]:.1f} |"
        )
    print(f"From Stop to the stored run: {stopping:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), scratch)
