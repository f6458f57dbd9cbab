"""Time every view of Trends in Chromium, with a million simulated customers.

python -m benchmarks.trend_speed [CUSTOMERS]

The first visit to a view works everything out. Before it, the Data page has opened the dataset, as
it does after an upload. Plain pandas, counting only churn by month, is timed in the same run.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.businesses import simulate_business
from benchmarks.markdown import print_header, print_row
from benchmarks.pages import menu_link
from churnlab import api
from tests.browser.dashboard import Server, Tab, launch
from tests.trends.support import counted_months

# The key of the last chart that each view draws, for each kind of file.
VIEWS = {
    "subscriptions": {
        "Over time": "churn-by-group",
        "Cohorts": "cohorts",
        "Survival": "survival",
        "Pockets": "pockets",
        "Forecast": "past-forecasts",
    },
    "purchases": {
        "Over time": "sales-by-month",
        "Cohorts": "spend-by-cohort",
        "Pockets": "pockets",
        "Forecast": "past-forecasts",
    },
    "table": {"Pockets": "pockets", "Survival": "survival", "Forecast": "revenue-ahead"},
}


def simulate_shop(customers: int) -> pd.DataFrame:
    """Simulate two years of purchases. Each customer has a pace, and may stop for good."""
    rng = np.random.default_rng(0)
    first_day = rng.integers(0, 730, customers)
    last_day = np.minimum(first_day + rng.exponential(300, customers), 730)
    counts = 1 + rng.poisson((last_day - first_day) / rng.uniform(15, 120, customers))
    buyer = np.repeat(np.arange(customers), counts)
    days = pd.to_timedelta(rng.uniform(first_day[buyer], last_day[buyer]).astype(int), "D")
    amounts = rng.gamma(2, 20, len(buyer)).round(2)
    return pd.DataFrame(
        {"customer_id": buyer + 1, "date": pd.Timestamp("2024-01-01") + days, "amount": amounts}
    )


def seconds_until_drawn(tab: Tab, click: Callable[[], object], selector: str) -> float:
    """Return the seconds from a click until something that matches the selector is on the page."""
    started = time.monotonic()
    click()
    while not tab.page.locator(selector).count():
        if time.monotonic() - started > 60:
            raise TimeoutError(f"{selector} did not appear.")
        time.sleep(0.02)
    seconds = time.monotonic() - started
    tab.settle()
    return seconds


def time_views(tab: Tab, views: dict[str, str]) -> dict[str, float]:
    """Open Trends from the menu and go through its views."""
    seconds = {}
    for position, (view, chart) in enumerate(views.items()):
        target = tab.page.get_by_role("tab", name=view) if position else menu_link(tab, "Trends")
        click = partial(target.dispatch_event, "click") if not position else target.click
        seconds[view] = seconds_until_drawn(tab, click, f".st-key-{chart} .gtitle")
        if view == "Survival":
            tab.page.get_by_role("combobox", name="Split by").click()
            option = tab.page.get_by_role("option", name="By: Channel")
            seconds["Survival, split"] = seconds_until_drawn(
                tab, option.click, "[data-testid=stDataFrame]"
            )
            tab.choose("Split by", "All customers")
    return seconds


def main(customers: int, folder: Path) -> None:
    """Print the seconds of each view's first and second visit, for each kind of file."""
    business = simulate_business(customers)
    export = business.export
    started = time.monotonic()
    months = pd.period_range(export["start_date"].min(), export["start_date"].max(), freq="M")
    counted_months(export["start_date"], export["cancel_date"], months)
    print(f"Plain pandas counts the months in {time.monotonic() - started:.2f} s.")

    files = {
        "subscriptions": export,
        "purchases": simulate_shop(customers),
        "table": business.tenure_table(),
    }
    print_header("File", "View", "First visit", "Again")
    for kind, frame in files.items():
        os.environ["CHURNLAB_HOME"] = str(folder / kind)
        api.train(frame, trials=1, left_within=12 if kind == "table" else None)
        server = Server(folder)
        try:
            with sync_playwright() as playwright:
                tab = Tab(launch(playwright), server.url)
                tab.figure("outcome-rate")
                # The Data page starts the workers, which would otherwise still be loading.
                while server.busy_workers():
                    time.sleep(0.5)
                first = time_views(tab, VIEWS[kind])
                tab.go("Train")
                again = time_views(tab, VIEWS[kind])
        finally:
            server.kill()
        for view, seconds in first.items():
            print_row(kind.capitalize(), view, f"{seconds:.2f} s", f"{again[view]:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(scratch))
