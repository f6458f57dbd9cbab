"""Take a million simulated customers by 50 columns through the dashboard in Chromium.

python -m benchmarks.million [ROWS]

Each step from the upload to the downloads is timed.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.markdown import print_header, print_row
from benchmarks.pages import LAST_ELEMENT, menu_link
from churnlab.data.known.simulated import simulate_customers
from churnlab.workflows.datasets.left_within import store_left_within
from churnlab.workspace.store import Workspace
from tests.browser.dashboard import Server, Tab, launch
from tests.support import eventually

_TIMEOUT_SECONDS = 900
# A tour starts and ends on the Data page.
_TOUR = ("Segments", "Train", "Results", "Value", "Campaign", "Report", "New data", "Data")


def wide_customers(rows: int, seed: int = 0) -> pd.DataFrame:
    """Simulate the sample's 11 columns, and 39 of noise: amounts, counts, options and a town."""
    rng = np.random.default_rng(seed + 1)
    noise = {}
    for number in range(14):
        amount = rng.lognormal(2 + number % 4, 0.8, rows).round(2)
        blank_share = 0.05 if number % 3 == 0 else 0
        noise[f"Amount {number}"] = np.where(rng.random(rows) < blank_share, np.nan, amount)
    for number in range(10):
        noise[f"Count {number}"] = rng.poisson(1 + 4 * number, rows)
    for number in range(14):
        options = ["Bronze", "Silver", "Gold", "None"][: 2 + number % 3]
        noise[f"Option {number}"] = rng.choice(options, rows)
    noise["Town"] = np.char.add("Town ", (rng.zipf(1.2, rows) % 500).astype(str))
    customers = simulate_customers(rows, seed)
    return customers.rename(columns={"Simulated customer": "Customer ID"}).assign(**noise)


class StepMeter:
    """Measures the steps that a browser tab takes, and prints a row for each."""

    def __init__(self, server: Server, tab: Tab) -> None:
        self._server_process = server.process
        self._tab = tab
        self._peak_bytes = 0
        threading.Thread(target=self._watch_memory, daemon=True).start()

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Print a block's time, the peak memory of server and worker, and what the tab received."""
        self._peak_bytes = 0
        received_before = self._tab.received
        started = time.monotonic()
        yield
        seconds = time.monotonic() - started
        received_mb = (self._tab.received - received_before) / 1e6
        self._tab.settle()
        if errors := self._tab.errors():
            raise RuntimeError(errors)
        print_row(name, f"{seconds:.1f}", f"{self._peak_bytes / 1e9:.1f}", f"{received_mb:.2f}")

    def _watch_memory(self) -> None:
        while True:
            with suppress(psutil.Error):
                processes = [self._server_process, *self._server_process.children()]
                in_use = sum(process.memory_info().rss for process in processes)
                self._peak_bytes = max(self._peak_bytes, in_use)
            time.sleep(0.1)


def act_and_wait(tab: Tab, action: Callable[[], object], selector: str = "body") -> None:
    """Act, and wait until the server has rerun the page and the browser has this element."""
    runs_before = tab.runs_finished
    action()
    while tab.runs_finished == runs_before or not tab.page.locator(selector).count():
        tab.page.wait_for_timeout(30)


def visit(tab: Tab, page_name: str) -> None:
    """Go to a page through the menu, and wait until it is drawn."""
    link = menu_link(tab, page_name)
    act_and_wait(tab, lambda: link.dispatch_event("click"), LAST_ELEMENT.get(page_name, "body"))


def tour(tab: Tab, meter: StepMeter, when: str) -> None:
    """Time every page, and every tab or view on it. `when` ends each step's name."""
    visit(tab, "Data")
    for page_name in _TOUR:
        with meter.step(f"{page_name}, {when}"):
            visit(tab, page_name)
        views = tab.page.get_by_role("radio" if page_name == "Value" else "tab").all()
        # The first view is open already, so it is timed last.
        for view in [*views[1:], *views[:1]]:
            with meter.step(f"{page_name}: {view.inner_text()}, {when}"):
                act_and_wait(tab, view.click)


def upload_and_analyse(tab: Tab, meter: StepMeter, file: Path) -> None:
    """Time the upload and the Analyse button, and say that the customers left within a quarter."""
    workspace = Workspace()
    with meter.step("Upload, to the Data page"):
        tab.upload(file)
        tab.page.locator(LAST_ELEMENT["Data"]).wait_for()
    with meter.step("Analyse: segments and Auto"):
        tab.press("Analyse")
        eventually(
            lambda: len(workspace.runs()) == 2 and not workspace.jobs.active(), _TIMEOUT_SECONDS
        )
    store_left_within(workspace, workspace.datasets()[0].id, 3)
    # Give the page time to see that the jobs have ended.
    time.sleep(3)


def make_and_download_lists(tab: Tab, meter: StepMeter) -> None:
    """Time a campaign from its budget to its list, and the download of all customers."""
    page = tab.page
    visit(tab, "Campaign")
    budget = page.get_by_label("Budget", exact=True)
    budget.fill("2000000")
    with meter.step("Campaign: another budget"):
        act_and_wait(tab, lambda: budget.press("Enter"))
    with meter.step("Make the list, with reasons"):
        tab.press("Make the list")
        page.get_by_role("button", name="Download the list").wait_for()
    contacts = Workspace().campaigns.all()[0].proposal.forecast.contacts
    with meter.step(f"Download its {contacts:,} contacts"):
        tab.download(page.get_by_role("button", name="Download the list"))
    visit(tab, "Value")
    with meter.step("Download all customers, with all columns"):
        tab.download(page.get_by_role("button", name="Download all customers"))


def score_later_file(tab: Tab, meter: StepMeter, file: Path) -> None:
    """Time the upload of next month's file, until its drift is shown."""
    visit(tab, "New data")
    with meter.step("Upload and score next month's file"):
        tab.upload(file)
        tab.page.locator(".st-key-drift .gtitle").wait_for()


def scoring_seconds(run_id: str, file: Path) -> float:
    """Time `churnlab score` on a file."""
    command = [sys.executable, "-m", "churnlab", "score", run_id, str(file), "--out", f"{file}.out"]
    started = time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    return time.monotonic() - started


def _simulated_file(folder: Path, name: str, rows: int, seed: int) -> Path:
    path = folder / f"Simulated {name}.csv"
    if not path.exists():
        wide_customers(rows, seed).to_csv(path, index=False)
    return path


def main(rows: int, folder: Path) -> None:
    """Print a row for each step in the dashboard, and then how `churnlab score` scales."""
    os.environ["CHURNLAB_HOME"] = str(folder / "workspace")
    first_file = _simulated_file(folder, "customers", rows, seed=0)
    later_file = _simulated_file(folder, "next month", rows, seed=10)
    small_file = _simulated_file(folder, "tenth", rows // 10, seed=10)
    server = Server(folder)
    print_header("Step", "Seconds", "Memory in GB", "MB to the browser")
    try:
        with sync_playwright() as playwright:
            tab = Tab(launch(playwright), server.url)
            tab.page.set_default_timeout(_TIMEOUT_SECONDS * 1000)
            meter = StepMeter(server, tab)
            upload_and_analyse(tab, meter, first_file)
            tour(tab, meter, "first visit")
            make_and_download_lists(tab, meter)
            score_later_file(tab, meter, later_file)
            tour(tab, meter, "with a list and a later file")
    finally:
        server.kill()

    (model_run,) = (run for run in Workspace().runs() if run.kind == "train")
    small_seconds = scoring_seconds(model_run.id, small_file)
    large_seconds = scoring_seconds(model_run.id, later_file)
    print(
        f"churnlab score: {small_seconds:.1f} s for {rows // 10:,} rows, "
        f"{large_seconds:.1f} s for {rows:,}: {large_seconds / small_seconds:.1f} times"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(scratch))
