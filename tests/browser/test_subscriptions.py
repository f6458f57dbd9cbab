"""A simulated billing export, from upload to a contact list, against its known future."""

import re

import pandas as pd
import pytest

from tests.browser.dashboard import wait_for_analysis
from tests.futures import BILLING
from tests.support import real_file


def test_a_billing_export_from_upload_to_list(dashboard):
    tab, _, workspace = dashboard
    tab.upload(real_file(BILLING / "subscriptions.csv"))
    tab.sees("active customers left in the latest 90 days")
    assert "tested on the latest 90 days" in tab.figure("timeline")["title"]
    assert tab.errors() == tab.clipped() == []
    tab.press("Analyse")
    wait_for_analysis(workspace)
    tab.go("Value")
    tab.sees("of 7,129 customers are expected to leave in the next 90 days")
    leavers, paying = re.findall(r"[\d,]{3,}", tab.page.locator("h2").first.inner_text())[::2]
    assert [int(figure.replace(",", "")) for figure in (leavers, paying)] == pytest.approx(
        [462, 30_280], rel=0.1
    )
    assert tab.errors() == tab.clipped() == []
    tab.go("Campaign")
    tab.press("Make the list")
    contacts = pd.read_csv(tab.download(tab.page.get_by_role("button", name="Download the list")))
    assert set(contacts["Customer ID"]) < set(pd.read_csv(BILLING / "truth.csv")["customer_id"])
    assert set(contacts["Window in days"]) == {90}
