"""The Trends page on each kind of source."""

import pytest

from benchmarks.businesses import simulate_business
from tests.support import MARKUP, monthly_rows, purchase_log, store_dataset, train_run
from tests.trends.planted import table_with_pocket
from tests.ui.pages import headline, plain_text, visit, widget, without_errors

pytestmark = pytest.mark.slow
ALL_VIEWS = ["Over time", "Cohorts", "Survival", "Pockets", "Forecast"]
SOURCES = {
    "subscriptions": (lambda: simulate_business(1500).export, ALL_VIEWS),
    "invoices": (lambda: simulate_business(1500).invoices(), ALL_VIEWS),
    "purchases": (purchase_log, ["Over time", "Cohorts", "Pockets", "Forecast"]),
    "monthly rows": (monthly_rows, ["Over time", "Pockets", "Forecast"]),
    "tenure": (lambda: simulate_business(1500).tenure_table(), ["Pockets", "Survival", "Forecast"]),
}


def view(name, **address):
    return visit("trends", **{"trends-view": name}, **address)


@pytest.mark.parametrize("source", SOURCES)
def test_each_source_gets_the_views_that_it_supports(workspace, source):
    make_frame, views = SOURCES[source]
    stored = store_dataset(workspace, make_frame())
    assert [tab.label for tab in visit("trends").tabs] == views
    assert headline(view("Forecast")) == "No model has been trained yet"
    train_run(workspace, stored)
    for name in views:
        app = view(name)
        assert app.get("plotly_chart") or headline(app).startswith("No pocket")


def test_a_handful_of_subscriptions_shows_no_error(workspace):
    store_dataset(workspace, simulate_business(12).export)
    assert "too little history" in headline(view("Over time"))
    for name in ALL_VIEWS:
        assert headline(view(name))


def test_a_pocket_lists_its_customers_and_becomes_the_filter(workspace):
    table = table_with_pocket(0).replace({"Fibre": MARKUP[2]})
    stored = store_dataset(workspace, table)
    app = visit("trends")
    assert MARKUP[2] in headline(app).replace("\u2060", "")
    assert "start date" in plain_text(app.info[0])
    without_errors(widget(app.toggle, "List the customers").set_value(True).run())
    assert set(app.dataframe[0].value["Contract"]) == {"Monthly"}
    without_errors(widget(app.button, "Make it the campaign").click().run())
    assert len(workspace.dataset(stored.id).campaign_settings.filters) == 3


def test_survival_is_split_by_the_column_in_the_address(workspace):
    store_dataset(workspace, simulate_business(1500).export)
    table = view("Survival", by="plan").dataframe[0].value
    assert table["Group"].tolist() == ["Basic", "Plus", "Team"]
