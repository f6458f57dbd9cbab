"""Retake the pictures of docs/guide.md, by following its steps on the simulated sample.

Run `python -m tests.browser.take_pictures` after a page's look has changed.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from churnlab.data.known.simulated import simulate_customers
from churnlab.workspace.store import Workspace
from tests.browser.dashboard import Server, Tab, launch, wait_for_analysis
from tests.support import ROOT

PICTURES = ROOT / "assets/guide"
WIDTH = 1360
CUSTOMER_ID = "Simulated customer"
# The simulated quarter after the campaign: an offer keeps this share of those who would have left.
SHARE_KEPT = 0.4
PRICE_RISE = 1.15


def take_picture(tab, name, chart=None, height=900):
    """Save the top `height` pixels of the page, once `chart` has been drawn."""
    tab.resize(WIDTH, height)
    if chart is not None:
        tab.figure(chart)
    tab.page.mouse.move(0, 0)
    tab.page.evaluate("document.querySelector('[data-testid=stMain]').scrollTo(0, 0)")
    tab.settle()
    tab.page.wait_for_timeout(1500)
    assert tab.errors() == tab.clipped() == []
    tab.page.screenshot(path=PICTURES / f"{name}.png")


def analyse_the_sample(tab, workspace):
    """Go from the empty dashboard to the money at risk. Return each customer's probability."""
    tab.press("Try the simulated sample")
    take_picture(tab, "data", "distribution", height=1060)
    tab.press("Analyse")
    wait_for_analysis(workspace)
    take_picture(tab, "segments", "segment-map", height=1000)
    tab.go("Results")
    take_picture(tab, "results", "leaderboard", height=950)
    tab.go("Value")
    take_picture(tab, "value", "quadrants")
    customers = pd.read_csv(
        tab.download(tab.page.get_by_role("button", name="Download all customers"))
    )
    tab.page.get_by_role("radio", name="Customer").click()
    take_picture(tab, "customer", "customer-reasons", height=740)
    return customers.set_index(CUSTOMER_ID)["Probability"]


def make_a_list(tab):
    """Plan a campaign within a budget. Return the IDs of its contacts."""
    tab.go("Campaign")
    budget = tab.page.get_by_label("Budget", exact=True)
    budget.fill("10000")
    budget.press("Enter")
    tab.settle()
    take_picture(tab, "campaign", "profit-curve", height=1100)
    tab.press("Make the list")
    contacts = pd.read_csv(tab.download(tab.page.get_by_role("button", name="Download the list")))
    return contacts[CUSTOMER_ID]


def simulate_next_quarter(probability, contacts):
    """The remaining customers a quarter later, after the campaign and a rise in prices."""
    customers = simulate_customers().query("Churn == 'No'").copy()
    risk = customers[CUSTOMER_ID].map(probability)
    risk[customers[CUSTOMER_ID].isin(contacts)] *= 1 - SHARE_KEPT
    has_left = np.random.default_rng(0).random(len(customers)) < risk
    customers["Churn"] = np.where(has_left, "Yes", "No")
    customers["Monthly bill"] = (customers["Monthly bill"] * PRICE_RISE).round(2)
    return customers


def follow_up(tab, later_file):
    """Score the later file, read the campaign out from it, and open the report."""
    tab.go("New data")
    tab.upload(later_file)
    take_picture(tab, "new-data", "drift", height=1040)
    tab.go("Campaign")
    tab.view("Lists and readouts")
    tab.page.get_by_role("radio", name=later_file.name).click()
    take_picture(tab, "readout", "readout", height=740)
    tab.go("Report")
    tab.sees("Both files open with this summary")
    take_picture(tab, "report")


def show_trends(tab):
    """Open the simulated subscriptions, and their trends."""
    tab.press("Try one with dates")
    tab.sees("active customers left in the latest")
    tab.go("Trends")
    take_picture(tab, "trends", "churn-by-group", height=960)


def main():
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        os.environ["CHURNLAB_HOME"] = str(folder / "workspace")
        server = Server(folder)
        try:
            tab = Tab(launch(playwright), server.url, WIDTH)
            show_trends(tab)
            Workspace().delete_dataset(Workspace().datasets()[0].id)
            tab.go("Data")
            probability = analyse_the_sample(tab, Workspace())
            contacts = make_a_list(tab)
            later_file = folder / "simulated-next-quarter.csv"
            simulate_next_quarter(probability, contacts).to_csv(later_file, index=False)
            follow_up(tab, later_file)
        finally:
            server.kill()


if __name__ == "__main__":
    main()
