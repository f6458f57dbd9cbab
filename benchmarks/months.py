"""Time the pages of a simulated project with 24 months stored, against the same with one.

python -m benchmarks.months [CUSTOMERS]

Both projects end with the same export and make a list each month. The one with a single month was
trained a month earlier, and has been refreshed once.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.markdown import print_header, print_row
from benchmarks.moving_business import MovingBusiness, simulate_moving_business
from benchmarks.pages import menu_link
from churnlab import api
from churnlab.workflows.projects.settings import set_outputs
from churnlab.workspace.store import Workspace
from tests.browser.dashboard import Server, Tab, launch
from tests.projects.support import save_export

_DEFAULT_CUSTOMERS = 60_000
_MONTHS = 24
_PAGES = ("Trends", "Results", "Value", "Campaign", "New data", "Report", "Data")
_SERVERS = 3
_VISITS = 4


def build_project(folder: Path, business: MovingBusiness, first_month: int) -> list[float]:
    """Train on one month's export, refresh up to the last, and return each refresh's seconds."""
    folder.mkdir()
    os.environ["CHURNLAB_HOME"] = str(folder / "workspace")
    api.train(
        save_export(folder, business, first_month), project="Club", model="logistic", trials=1
    )
    workspace = Workspace()
    stored = workspace.datasets()[0]
    settings = stored.campaign_settings.replace(budget=3000, rest_days=0)
    workspace.update_dataset(stored.id, campaign_settings=settings)
    set_outputs(workspace, stored.id, new_lists=True)
    seconds = []
    for month in range(first_month + 1, _MONTHS + 1):
        save_export(folder, business, month)
        started = time.monotonic()
        api.refresh("Club")
        seconds.append(time.monotonic() - started)
    return seconds


def time_pages(folder: Path, browser: Browser) -> dict[str, list[float]]:
    """Start a server, and return the seconds of each visit to each page, the first one first."""
    os.environ["CHURNLAB_HOME"] = str(folder / "workspace")
    server = Server(folder)
    times: dict[str, list[float]] = {name: [] for name in _PAGES}
    try:
        tab = Tab(browser, f"{server.url}/research")
        tab.settle()
        for _ in range(_VISITS):
            for name in _PAGES:
                runs_before = tab.runs_finished
                started = time.monotonic()
                menu_link(tab, name).dispatch_event("click")
                while tab.runs_finished == runs_before:
                    tab.page.wait_for_timeout(10)
                times[name].append(time.monotonic() - started)
                tab.settle()
        assert tab.errors() == []
        tab.page.close()
    finally:
        server.kill()
    return times


def main(customers: int, folder: Path) -> None:
    """Print each page's median time in both projects, on a first visit and on later ones."""
    business = simulate_moving_business(customers)
    short, long = folder / "short", folder / "long"
    (short_refresh,) = build_project(short, business, _MONTHS - 1)
    long_refreshes = build_project(long, business, 0)
    with sync_playwright() as playwright:
        browser = launch(playwright)
        rounds = [[time_pages(each, browser) for each in (short, long)] for _ in range(_SERVERS)]

    print_header(
        "Seconds", "First visit, 1 month", "24 months", "Later visits, 1 month", "24 months"
    )
    for name in _PAGES:
        first = [[pair[side][name][0] for pair in rounds] for side in (0, 1)]
        later = [[each for pair in rounds for each in pair[side][name][1:]] for side in (0, 1)]
        print_row(name, *(f"{statistics.median(seconds):.2f}" for seconds in (*first, *later)))
    print(
        f"A refresh takes {short_refresh:.1f} s at first, and {long_refreshes[-1]:.1f} s at last."
    )
    for each in (short, long):
        workspace = Workspace(each / "workspace")
        counts = len(workspace.datasets()), len(workspace.later_files.all())
        size = sum(path.stat().st_size for path in workspace.folder.rglob("*")) / 1e6
        print(f"{each.name}: {counts[0]} datasets, {counts[1]} later files, {size:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else _DEFAULT_CUSTOMERS, Path(scratch))
