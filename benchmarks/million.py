"""A million simulated customers by 50 columns, through the dashboard in Chromium, from upload to export.

python -m benchmarks.million [ROWS]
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
from typing import Any

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.pages import DRAWN
from churnlab.data.simulated import simulate_customers
from churnlab.workflows.scoring.left_within import store_left_within
from churnlab.workspace.store import Workspace
from tests.browser.dashboard import Server, Tab, launch
from tests.support import eventually

_LONG = 900


def wide_customers(rows: int, seed: int = 0) -> pd.DataFrame:
    """The sample's 11 columns, and 39 that say nothing: amounts, counts, options and a town."""
    rng, columns = np.random.default_rng(seed + 1), {}
    for n in range(14):
        amount = rng.lognormal(2 + n % 4, 0.8, rows).round(2)
        columns[f"Amount {n}"] = np.where(rng.random(rows) < 0.05 * (n % 3 == 0), np.nan, amount)
    columns |= {f"Count {n}": rng.poisson(1 + 4 * n, rows) for n in range(10)}
    columns |= {
        f"Option {n}": rng.choice(["Bronze", "Silver", "Gold", "None"][: 2 + n % 3], rows)
        for n in range(14)
    }
    columns["Town"] = np.char.add("Town ", (rng.zipf(1.2, rows) % 500).astype(str))
    return (
        simulate_customers(rows, seed)
        .rename(columns={"Simulated customer": "Customer ID"})
        .assign(**columns)
    )


class Meter:
    """Prints each step's time, the most memory that the server and its worker held together, and what it sent."""

    def __init__(self, server: Any, tab: Any) -> None:
        self._server, self._tab, self._peak = server.process, tab, 0
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        self._peak, received, started = 0, self._tab.received, time.monotonic()
        yield
        seconds, sent = time.monotonic() - started, (self._tab.received - received) / 1e6
        self._tab.settle()
        if errors := self._tab.errors():
            raise RuntimeError(errors)
        print(f"| {name} | {seconds:.1f} | {self._peak / 1e9:.1f} | {sent:.2f} |", flush=True)

    def _watch(self) -> None:
        while True:
            with suppress(psutil.Error):
                family = [self._server, *self._server.children()]
                self._peak = max(self._peak, sum(process.memory_info().rss for process in family))
            time.sleep(0.1)


def answered(tab: Any, act: Callable[[], object], drawn: str = "body") -> None:
    """Until the server has run the page, and the browser has drawn this."""
    finished = tab.runs_finished
    act()
    while tab.runs_finished == finished or not tab.page.locator(drawn).count():
        tab.page.wait_for_timeout(30)


def visit(tab: Any, name: str) -> None:
    link = tab.page.get_by_test_id("stTopNavLink").filter(has_text=name, visible=True).first
    answered(tab, lambda: link.dispatch_event("click"), DRAWN.get(name, "body"))


def tour(tab: Any, meter: Meter, when: str) -> None:
    """Every page, and every tab or view on it."""
    for name in (*list(DRAWN)[1:], "New data", "Data"):
        with meter.step(f"{name}, {when}"):
            visit(tab, name)
        views = tab.page.get_by_role("radio") if name == "Value" else tab.page.get_by_role("tab")
        for view in [*views.all()[1:], *views.all()[:1]]:
            with meter.step(f"{name}: {view.inner_text()}, {when}"):
                answered(tab, view.click)


def journey(tab: Any, meter: Meter, first: Path, later: Path) -> None:
    workspace, page = Workspace(), tab.page
    with meter.step("Upload, to the Data page"):
        tab.upload(first)
        page.locator(DRAWN["Data"]).wait_for()
    with meter.step("Analyse: segments and Auto"):
        tab.press("Analyse")
        eventually(lambda: len(workspace.runs()) == 2 and not workspace.jobs.active(), _LONG)
    store_left_within(workspace, workspace.datasets()[0].id, 3)
    time.sleep(3)
    visit(tab, "Data")
    tour(tab, meter, "first visit")
    visit(tab, "Campaign")
    budget = page.get_by_label("Budget", exact=True)
    budget.fill("2000000")
    with meter.step("Campaign: another budget"):
        answered(tab, lambda: budget.press("Enter"))
    with meter.step("Make the list, with reasons"):
        tab.press("Make the list")
        page.get_by_role("button", name="Download the list").wait_for()
    with meter.step(
        f"Download its {workspace.campaigns.all()[0].proposal.forecast.contacts:,} contacts"
    ):
        tab.download(page.get_by_role("button", name="Download the list"))
    visit(tab, "Value")
    with meter.step("Download all customers, with all columns"):
        tab.download(page.get_by_role("button", name="Download all customers"))
    visit(tab, "New data")
    with meter.step("Upload and score next month's file"):
        tab.upload(later)
        page.locator(".st-key-drift .gtitle").wait_for()
    visit(tab, "Data")
    tour(tab, meter, "with a list and a later file")


def scoring_seconds(run: str, path: Path) -> float:
    command, started = (
        [sys.executable, "-m", "churnlab", "score", run, str(path), "--out", f"{path}.out"],
        time.monotonic(),
    )
    subprocess.run(command, check=True, capture_output=True)
    return time.monotonic() - started


def main(rows: int, folder: Path) -> None:
    os.environ["CHURNLAB_HOME"] = str(folder / "workspace")
    first, later, tenth = (
        folder / f"Simulated {name}.csv" for name in ("customers", "next month", "tenth")
    )
    for path, size, seed in ((first, rows, 0), (later, rows, 10), (tenth, rows // 10, 10)):
        if not path.exists():
            wide_customers(size, seed).to_csv(path, index=False)
    server = Server(folder)
    print("| Step | Seconds | Memory in GB | MB to the browser |\n|---|---|---|---|")
    try:
        with sync_playwright() as playwright:
            tab = Tab(launch(playwright), server.url)
            tab.page.set_default_timeout(_LONG * 1000)
            journey(tab, Meter(server, tab), first, later)
    finally:
        server.kill()
    run = Workspace().runs()[1]
    few, many = (scoring_seconds(run.id, path) for path in (tenth, later))
    print(
        f"churnlab score: {few:.1f} s for {rows // 10:,} rows, {many:.1f} s for {rows:,}: {many / few:.1f} times"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(scratch))
