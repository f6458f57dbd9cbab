"""The New data page: a column in another unit, and customers who are no longer in the file."""

import pytest

from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.scoring.later_files import store_later_file
from tests.support import later_customers, plan_for
from tests.ui.pages import headline, visit, widget, without_errors

pytestmark = pytest.mark.slow


def test_a_file_in_another_unit_gives_no_scores_or_plan_until_confirmed(model, customers):
    in_cents = customers.assign(**{"Monthly bill": customers["Monthly bill"] * 100})
    store_later_file(later_customers(model, in_cents))
    assert visit("campaign").metric.len == 0
    app = visit("new_data")
    assert app.metric.len == 0
    assert "another unit" in app.warning[0].value
    app = without_errors(widget(app.checkbox, "These changes are real").check().run())
    assert widget(app.metric, "New customers").value == "0"
    for view in ("Who moved", "How the model held up"):
        app.session_state["later-view"] = view
        without_errors(app.run())
    assert headline(visit("campaign")).startswith("Contact ")


def test_that_the_absent_have_left_is_kept_and_takes_them_off_a_list(workspace, model, customers):
    plan = plan_for(model.training_customers, budget=50, contact_cost=1, offer_cost=0)
    members = workspace.campaigns.table(make_campaign(plan))
    absent = members["key"][~members["control"]].head(12)
    stayers = customers[(customers["Churn"] == "No") & ~customers["Customer ID"].isin(absent)]
    store_later_file(later_customers(model, stayers.drop(columns="Churn")))
    app = visit("new_data")
    assert widget(app.metric, "No longer in the file").value == "12"
    without_errors(widget(app.checkbox, "Those who are no longer in the file").check().run())

    app = visit("campaign")
    app.session_state["campaign-view"] = "Lists and readouts"
    app = without_errors(app.run())
    assert headline(app).startswith("38 contacts and 12 controls")
    # The readout does not ask again what became of them.
    (stored_file,) = workspace.later_files.all()
    without_errors(widget(app.pills, "Or use a file").set_value(stored_file.id).run())
    contacts = workspace.campaigns.all()[0].latest_readout.effect.contacts
    assert (contacts.events, contacts.customers) == (12, 50)
