"""Time the Analyse button in Chromium, in this checkout and in another.

python -m benchmarks.analyse DATA_FOLDER OTHER_CHECKOUT [Telco] [Cell2Cell] [Million]

The clock starts at the click, which comes five seconds after the Data page is drawn. The tab waits
on Segments, where the button leads, and then on Results. Chromium shares the cores with the work,
and draws without a graphics card, so each result has two times: until it is stored, and drawn.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from playwright.sync_api import Browser, sync_playwright

from benchmarks.checkout import THIS_CHECKOUT, Checkout, with_ratio
from benchmarks.markdown import print_header, print_row
from benchmarks.million import wide_customers
from benchmarks.pages import LAST_ELEMENT, menu_link
from benchmarks.splits import PUBLIC_TABLES
from tests.browser.dashboard import Server, Tab, launch

_READING_SECONDS = 5
_TIMEOUT_SECONDS = 600
_STEPS = ("Segments", "A first model", "The final model")


class Wait(NamedTuple):
    """The seconds from the click until a result is `stored`, and until it is `drawn`."""

    stored: float
    drawn: float


def seconds_to_results(checkout: Checkout, file: Path, browser: Browser) -> dict[str, Wait]:
    """Upload a file into an empty workspace, press Analyse, and time each of the steps."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        command = [checkout.python, "-m", "streamlit", "run", str(checkout.folder / "app.py")]
        with mock.patch.dict(os.environ, checkout.environment(scratch)):
            server = Server(scratch, command)
        try:
            tab = Tab(browser, server.url)
            tab.page.set_default_timeout(_TIMEOUT_SECONDS * 1000)
            tab.upload(file)
            tab.page.locator(LAST_ELEMENT["Data"]).wait_for()
            time.sleep(_READING_SECONDS)
            seconds = _watch(tab, scratch / "workspace")
            tab.page.close()
            return seconds
        finally:
            server.kill()


def _watch(tab: Tab, workspace: Path) -> dict[str, Wait]:
    """Press Analyse, and follow the results as they come."""
    page = tab.page
    button = page.get_by_role("button", name="Analyse")
    button.hover()
    started = time.time()
    button.click()
    page.locator(LAST_ELEMENT["Segments"]).wait_for()
    drawn = [time.time()]
    menu_link(tab, "Results").dispatch_event("click")
    page.locator(LAST_ELEMENT["Results"]).wait_for()
    drawn.append(time.time())
    page.get_by_text("This is a first model").wait_for(state="hidden")
    page.locator('[data-test-script-state="notRunning"]').wait_for()
    drawn.append(time.time())

    # Opening the other checkout's workspace through `Workspace` would raise its format.
    stored: dict[str, list[float]] = {"segment": [], "train": []}
    for record in workspace.glob("datasets/*/runs/*/run.json"):
        stored[json.loads(record.read_bytes())["kind"]].append(record.stat().st_mtime)
    moments = (*stored["segment"], min(stored["train"]), max(stored["train"]))
    return {
        step: Wait(stored_at - started, drawn_at - started)
        for step, stored_at, drawn_at in zip(_STEPS, moments, drawn, strict=True)
    }


def main(data: Path, other: Checkout, names: list[str], scratch: Path) -> None:
    """Print a row for each file and step."""
    print_header("File", "Result", "Seconds until it is stored (ratio)", "And drawn (ratio)")
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for name in names or ["Telco", "Cell2Cell", "Million"]:
            if name == "Million":
                file = scratch / "Simulated customers.csv"
                wide_customers(1_000_000).to_csv(file, index=False)
            else:
                file = data / PUBLIC_TABLES[name].file
            here = seconds_to_results(THIS_CHECKOUT, file, browser)
            there = seconds_to_results(other, file, browser)
            for step in _STEPS:
                print_row(name, step, *map(with_ratio, here[step], there[step]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        other_checkout = Checkout(Path(sys.argv[2]).resolve())
        main(Path(sys.argv[1]).resolve(), other_checkout, sys.argv[3:], Path(temporary))
