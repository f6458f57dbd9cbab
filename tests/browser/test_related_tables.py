"""Related tables in the browser: their diagram, a correction, the question, and what they add."""

import pytest

from tests.browser.dashboard import wait_for_analysis
from tests.data.related.support import flagged_business
from tests.futures import RELATED_TABLES, related_files
from tests.support import MARKUP, eventually


def diagram(tab):
    """The texts of the boxes and of the arrows, once they are drawn."""
    picture = tab.page.get_by_test_id("stGraphVizChart")
    picture.locator(".node").first.wait_for()
    return picture.locator(".node").all_text_contents(), picture.locator(
        ".edge"
    ).all_text_contents()


@pytest.mark.parametrize("case", RELATED_TABLES.values(), ids=RELATED_TABLES)
def test_public_tables_are_drawn_with_their_links(dashboard, case):
    tab, server, workspace = dashboard
    tab.upload(related_files(case))
    boxes, arrows = diagram(tab)
    (stored,) = workspace.datasets()
    found = {f"{link.table}.{link.column} > {link.parent}" for link in stored.related.links}
    assert found == set(case.links)
    assert (len(boxes), len(arrows)) == (len(case.roles), len(case.links))
    tab.settle()
    assert tab.errors() == tab.foreign_requests(server) == []


def test_a_flagged_table_from_its_question_to_what_its_tables_add(dashboard, tmp_path):
    tab, _, workspace = dashboard
    tables = flagged_business()
    key = f"{MARKUP[1]} \\N & id"
    tables["logins"] = tables["logins"].rename(columns={"customer_id": key})
    tables["pings"] = tables["logins"][[key, "login_time"]].iloc[::50]
    for name, rows in tables.items():
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    tab.upload([tmp_path / f"{name}.csv" for name in tables])
    assert "\\N & id" in diagram(tab)[1][0]
    tab.press("31 March 2025: they left in the last quarter")
    tab.sees("Events count up to 31 March 2025.")

    # Scrolling to a box would close its list.
    tab.resize(1440, 2000)
    tab.settle()
    tab.page.get_by_text("Correct a link or a date", exact=True).click()
    second_link = tab.page.locator("[class*=st-key-link-to-] input").nth(1)
    tab.pick(second_link, "Nothing", typing=True)
    tab.press("Link again")
    tab.sees("“Pings” does not lead to a customer: not used.")
    eventually(lambda: len(diagram(tab)[1]) == 1)

    tab.press("Analyse")
    wait_for_analysis(workspace)
    tab.go("Results")
    tab.view("Tables")
    assert tab.figure("table-gains")["title"] == "The forecast gains from “Logins”"
    assert tab.errors() == tab.clipped() == []
