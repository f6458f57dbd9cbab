"""The Value page: the questions that it asks, its settings, and the what-if."""

import re

import pytest

from tests.support import (
    store_dataset,
    train_run,
    trained_model,
)
from tests.ui.pages import headline, visit, widget, without_errors


@pytest.mark.slow
def test_value_asks_for_money_and_keeps_the_answers(workspace, customers):
    train_run(
        workspace, store_dataset(workspace, customers.rename(columns={"Monthly bill": "Fee"}))
    )
    app = visit("value")
    assert headline(app) == "What is a customer worth?"
    widget(app.selectbox, "A customer's value").select("constant")
    widget(app.number_input, "Amount").set_value(50)
    app = without_errors(widget(app.button, "Use this value").click().run())
    assert len(app.metric) == 3
    widget(app.selectbox, "A customer's value").select("column:Fee").run()
    assert not any(field.label.startswith("Amount") for field in app.number_input)
    app = without_errors(widget(app.button, "Use this value").click().run())
    assert len(app.metric) == 4
    widget(app.number_input, "Margin").set_value(25).run()
    widget(app.text_input, "Currency").set_value("€").run()
    widget(app.slider, "High value").set_value(50).run()
    assert re.search(
        r"in the next 3 months; they bring €[\d,]+ of profit a month", headline(visit("value"))
    )
    assert workspace.datasets()[0].assumptions.value_percentile == 50


@pytest.mark.slow
def test_value_asks_once_when_the_leavers_left(workspace, customers):
    train_run(workspace, store_dataset(workspace, customers, left_within=None))
    for page in ("results", "report"):
        visit(page)
    app = visit("value")
    assert headline(app).startswith("When did these customers leave")
    without_errors(widget(app.button, "In the last month").click().run())
    assert "expected to leave in the next month" in headline(visit("value"))
    assert headline(visit("campaign")).startswith("Contact")


@pytest.mark.slow
def test_at_any_time_without_a_tenure_takes_a_monthly_rate(workspace, customers):
    train_run(
        workspace,
        store_dataset(workspace, customers.drop(columns="Months as customer"), left_within=None),
    )
    app = without_errors(widget(visit("value").button, "At any time").click().run())
    assert headline(app) == "How fast do customers leave?"
    app = without_errors(widget(app.number_input, "Or type the share").set_value(2).run())
    assert "expected to leave in the next month" in headline(app)


def test_a_cut_off_at_the_default_is_no_choice(workspace, customers):
    train_run(workspace, store_dataset(workspace, customers))
    app = visit("value")
    default = widget(app.slider, "A high risk").value
    for typed, stored_share in ((40.0, 0.4), (default, None)):
        app = without_errors(widget(app.slider, "A high risk").set_value(typed).run())
        assert workspace.datasets()[0].assumptions.risk_cutoff == stored_share


def test_a_what_if_moves_one_customers_score(model, customers):
    app = without_errors(visit("value").segmented_control[0].set_value("Customer").run())
    before = app.metric[0].value
    assert before in headline(app)
    app = without_errors(widget(app.selectbox, "Contract").select("Two years").run())
    assert float(app.metric[0].value[:-1]) < float(before[:-1]) - 5


@pytest.mark.slow
def test_a_group_opens_on_those_who_may_be_contacted(workspace, customers):
    has_opted_out = customers.index % 4 == 0
    trained_model(workspace, customers.assign(opt_out=has_opted_out))
    app = without_errors(visit("value").button(key="open-0").click().run())
    listed = app.dataframe[0].value["Customer ID"]
    assert set(listed) <= set(customers["Customer ID"][~has_opted_out])
    parts = widget(app.segmented_control, "Show").options
    assert parts[0] == f"May be contacted ({len(listed)})"
    assert parts[1].startswith("Must not be contacted")
