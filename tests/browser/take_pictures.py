"""Retake the pictures of docs/guide.md, by following its steps on the simulated sample,
and those of the README on the public Telco file.

Run `python -m tests.browser.take_pictures` after a page's look has changed.
"""

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from churnlab.data.known.simulated import simulate_customers
from churnlab.workspace.store import Workspace
from tests.browser.dashboard import Server, Tab, launch, wait_for_analysis
from tests.support import ROOT, TELCO, real_file

GUIDE_PICTURES = ROOT / "assets/guide"
README_PICTURES = ROOT / "assets/screenshots"
WIDTH = 1360
CUSTOMER_ID = "Simulated customer"
# The simulated quarter after the campaign: an offer keeps this share of those who would have left.
SHARE_KEPT = 0.4
PRICE_RISE = 1.15


def take_picture(tab, name, chart=None, height=900, folder=GUIDE_PICTURES):
    """Save the top `height` pixels of the page, once `chart` has been drawn."""
    tab.resize(WIDTH, height)
    if chart is not None:
        tab.figure(chart)
    tab.page.mouse.move(0, 0)
    tab.page.evaluate("document.querySelector('[data-testid=stMain]').scrollTo(0, 0)")
    tab.settle()
    tab.page.wait_for_timeout(1500)
    assert tab.errors() == tab.clipped() == []
    tab.page.screenshot(path=folder / f"{name}.png")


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


def set_budget(tab, amount):
    budget = tab.page.get_by_label("Budget", exact=True)
    budget.fill(str(amount))
    budget.press("Enter")
    tab.settle()


def make_a_list(tab):
    """Plan a campaign within a budget. Return the IDs of its contacts."""
    tab.go("Campaign")
    set_budget(tab, 10_000)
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


def show_telco(tab, workspace):
    """Analyse Telco, and take the README's pictures."""
    take = partial(take_picture, tab, folder=README_PICTURES)
    tab.upload(real_file(TELCO))
    tab.sees("Recognised as")
    tab.press("Analyse")
    wait_for_analysis(workspace)
    take("segments", "segment-map", height=960)
    tab.go("Train")
    take("train", height=860)
    tab.go("Results")
    tab.view("Confusion matrix")
    take("confusion", "confusion-matrix", height=960)
    tab.go("Value")
    take("value", "quadrants", height=860)
    tab.go("Campaign")
    set_budget(tab, 10_000)
    take("campaign", "profit-curve", height=1100)
    tab.go("Research")
    take("research", height=860)


def main():
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        os.environ["CHURNLAB_HOME"] = str(folder / "workspace")
        server = Server(folder)
        try:
            browser = launch(playwright)
            tab = Tab(browser, server.url, WIDTH)
            show_trends(tab)
            Workspace().delete_dataset(Workspace().datasets()[0].id)
            tab.go("Data")
            probability = analyse_the_sample(tab, Workspace())
            contacts = make_a_list(tab)
            later_file = folder / "simulated-next-quarter.csv"
            simulate_next_quarter(probability, contacts).to_csv(later_file, index=False)
            follow_up(tab, later_file)
            Workspace().delete_dataset(Workspace().datasets()[0].id)
            show_telco(Tab(browser, server.url, WIDTH), Workspace())
        finally:
            server.kill()


if __name__ == "__main__":
    main()
