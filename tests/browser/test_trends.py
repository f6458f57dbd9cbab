"""Every view of Trends in a real browser, in the narrowest window."""

from pptx import Presentation

from tests.browser.dashboard import wait_for_analysis
from tests.futures import CLUB
from tests.support import real_file


def test_a_director_sees_the_trends_of_a_real_club(dashboard):
    tab, _, workspace = dashboard
    tab.resize(1024, 900)
    tab.upload(real_file(CLUB))
    tab.press("Analyse")
    wait_for_analysis(workspace)
    tab.go("Trends")
    tab.sees("80 of the 6,880 customers at its start")
    charts = {
        "Cohorts": "cohorts",
        "Survival": "survival",
        "Pockets": "pockets",
        "Forecast": "past-forecasts",
    }
    assert tab.figure("churn-by-group")["title"]
    assert tab.errors() == tab.clipped() == []
    for view, chart in charts.items():
        tab.view(view)
        assert tab.figure(chart)["title"]
        assert tab.errors() == tab.clipped() == []
    tab.view("Survival")
    tab.choose("Split by", "Segment")
    tab.sees("by segment")
    deck = Presentation(tab.download(tab.page.get_by_role("button", name="Slides")))
    assert len(deck.slides) >= 8
