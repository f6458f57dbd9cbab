"""How the benchmarks that use Chromium reach a page, and tell that it has been drawn."""

from playwright.sync_api import Locator

from tests.browser.dashboard import Tab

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


def menu_link(tab: Tab, page_name: str) -> Locator:
    """Return a page's link in the menu at the top."""
    links = tab.page.get_by_test_id("stTopNavLink")
    return links.filter(has_text=page_name, visible=True).first
