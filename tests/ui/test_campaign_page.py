"""The Campaign page: planning, making a list, and deleting one."""

import pytest

from churnlab.workflows.campaigns.contact_list import make_campaign
from tests.support import plan_for, trained_model
from tests.ui.pages import headline, visit, widget, without_errors

pytestmark = pytest.mark.slow


def test_campaign_settings_are_kept_and_one_list_is_made_from_them(workspace, customers):
    model = trained_model(workspace, customers.assign(OptOut=customers.index % 2))
    app = visit("campaign")
    for label, value in (("Budget", 500), ("Cost of a contact", 2), ("Cost of the offer", 8)):
        widget(app.number_input, label).set_value(value).run()
    widget(app.multiselect, "Only customers").select("Region").run()
    widget(app.multiselect, "Region").select("North").run()
    app = without_errors(widget(visit("campaign").button, "Make the list").click().run())
    assert headline(app).startswith("Contact 50 customers for at most 500")
    assert widget(app.button, "Make the list").disabled
    (campaign,) = workspace.campaigns.all()
    chosen = customers.loc[workspace.campaigns.table(campaign)["row"]]
    assert set(chosen["Region"]) == {"North"}
    assert set(chosen.index % 2) == {0}

    app = without_errors(widget(app.number_input, "Cost of the offer").set_value(1e6).run())
    assert headline(app).startswith("Contact nobody")
    app.session_state["campaign-view"] = "Lists and readouts"
    app = without_errors(app.run())
    assert headline(app) == "50 contacts and 12 controls are waiting for their outcomes"

    # Renaming the earlier campaign must not make the page jump to the newer one.
    make_campaign(plan_for(model.training_customers, budget=1000))
    widget(app.run().selectbox, "Campaign").select(campaign.id).run()
    app = without_errors(widget(app.text_input, "Name of").set_value("Spring").run().run())
    assert headline(app).startswith("50 contacts")


def test_a_list_that_was_never_sent_is_deleted_from_the_next_plan(workspace, model):
    first_plan = headline(visit("campaign"))
    make_campaign(plan_for(model.training_customers, budget=1000))
    app = visit("campaign")
    assert headline(app) != first_plan
    app = without_errors(widget(app.button, "Delete it, and free").click().run())
    assert headline(app) == first_plan
    assert workspace.campaigns.all() == []


def test_recent_contacts_rest_until_the_rest_is_set_to_nothing(model):
    # The rest of the headline depends on which controls are drawn.
    contacts_and_cost = headline(visit("campaign")).partition(", and expect")[0]
    make_campaign(plan_for(model.training_customers, budget=1000, control_share=0))
    app = visit("campaign")
    assert not headline(app).startswith(contacts_and_cost)
    assert any("rest until" in text.value for text in app.markdown)
    app = without_errors(widget(app.number_input, "Days of rest").set_value(0).run())
    assert headline(app).startswith(contacts_and_cost)


def test_marks_and_actions_are_kept_and_reach_a_list_on_request(workspace, model):
    def run_open(element):
        # AppTest does not keep a folded section open between runs.
        app.session_state["reasons-open"] = True
        return without_errors(element.run())

    app = visit("campaign")
    plan = headline(app)
    run_open(app)
    assert "Region" not in widget(app.multiselect, "What you can change").value
    run_open(widget(app.multiselect, "What you can change").select("Region"))
    run_open(widget(app.text_input, "Action for Contract").set_value("**10%** off"))
    assert model.stored_dataset.reason_choices.changeable == {"Region": True}
    assert headline(app) == plan

    run_open(widget(app.button, "Make the list").click())
    run_open(widget(app.text_input, "Action for Contract").set_value("A free month"))
    (campaign,) = workspace.campaigns.all()
    assert "**10%** off" in set(workspace.campaigns.table(campaign)["action"])
    run_open(widget(app.button, "Update them").click())
    (campaign,) = workspace.campaigns.all()
    assert set(workspace.campaigns.table(campaign)["action"].dropna()) <= {"A free month", ""}
    assert not any(button.label.startswith("Update them") for button in app.button)
