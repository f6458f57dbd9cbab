"""Time the pages in Chromium, idle and while a search fills every core, and time the Stop button.

python -m benchmarks.pages CUSTOMERS.csv
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Locator, sync_playwright

from benchmarks.markdown import print_header, print_row
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.workflows.datasets.storing import add_files
from churnlab.workspace.records.requests import SegmentRequest, TrainRequest
from churnlab.workspace.store import Workspace
from tests.browser.dashboard import Server, Tab, launch
from tests.support import eventually

# A selector for the last thing that each page draws.
LAST_ELEMENT = {
    "Data": ".st-key-outcome-rate .gtitle",
    "Segments": ".st-key-silhouette-by-segment .gtitle",
    "Train": "h3:has-text('Earlier jobs')",
    "Results": ".st-key-leaderboard .gtitle",
    "Value": ".st-key-quadrants .gtitle",
    "Campaign": ".st-key-backtest .gtitle",
    "Report": "button:has-text('PowerPoint')",
}
_ROUNDS = 3
_TIMEOUT_SECONDS = 30


def menu_link(tab: Tab, page_name: str) -> Locator:
    """Return a page's link in the menu at the top."""
    links = tab.page.get_by_test_id("stTopNavLink")
    return links.filter(has_text=page_name, visible=True).first


def time_visit(tab: Tab, page_name: str) -> float:
    """Return the seconds from a click in the menu to the finished page."""
    link = menu_link(tab, page_name)
    started = time.monotonic()
    link.dispatch_event("click")
    while not tab.page.locator(LAST_ELEMENT[page_name]).count():
        if time.monotonic() - started > _TIMEOUT_SECONDS:
            raise TimeoutError(f"{page_name} did not appear.")
        time.sleep(0.05)
    seconds = time.monotonic() - started
    tab.settle()
    return seconds


def median_page_seconds(tab: Tab) -> dict[str, float]:
    """Go through all pages a few times, and return each page's median time."""
    times: dict[str, list[float]] = {page_name: [] for page_name in LAST_ELEMENT}
    for _ in range(_ROUNDS):
        for page_name in LAST_ELEMENT:
            times[page_name].append(time_visit(tab, page_name))
    return {page_name: statistics.median(seconds) for page_name, seconds in times.items()}


def main(file: Path, folder: str) -> None:
    """Print a row for each page, and then the time from Stop to the stored run."""
    os.environ["CHURNLAB_HOME"] = f"{folder}/workspace"
    workspace = Workspace()
    jobs = workspace.jobs
    stored = add_files(workspace, [InputFile(file.name, file)], ReadOptions())
    request = TrainRequest(dataset=stored.id, roles=stored.roles, trials=3)
    server = Server(folder)
    try:
        with sync_playwright() as playwright:
            tab = Tab(launch(playwright), server.url)
            jobs.submit(SegmentRequest(dataset=stored.id, roles=stored.roles))
            jobs.submit(request)
            eventually(lambda: not jobs.active())
            idle = median_page_seconds(tab)

            endless_search = jobs.submit(request.replace(trials=100_000))
            eventually(lambda: len(jobs.active()[0].status.losses) >= 2)
            busy = median_page_seconds(tab)

            started = time.monotonic()
            jobs.request_stop(endless_search.id)
            eventually(lambda: not jobs.active())
            stop_seconds = time.monotonic() - started
    finally:
        server.kill()
    print_header("Page", "Idle", "During a search", "Ratio")
    for name in LAST_ELEMENT:
        ratio = busy[name] / idle[name]
        print_row(name, f"{idle[name]:.2f} s", f"{busy[name]:.2f} s", f"{ratio:.1f}")
    print(f"From Stop to the stored run: {stop_seconds:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), scratch)
