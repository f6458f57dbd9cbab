from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.scoring.later_files import store_later_file
from tests.support import later_customers, plan_for, trained_model
from tests.ui.pages import headline, sound, visit, widget


def test_a_brief_is_kept_and_one_list_is_made_from_it(workspace, customers):
    model = trained_model(workspace, customers.assign(OptOut=customers.index % 2))
    app = visit("campaign")
    for label, value in (("Budget", 500), ("Cost of a contact", 2), ("Cost of the offer", 8)):
        widget(app.number_input, label).set_value(value).run()
    widget(app.multiselect, "Only customers").select("Region").run()
    widget(app.multiselect, "Region").select("North").run()
    app = sound(widget(visit("campaign").button, "Make the list").click().run())
    assert headline(app).startswith("Contact 50 customers for at most 500")
    assert widget(app.button, "Make the list").disabled
    (campaign,) = workspace.campaigns.all()
    chosen = customers.loc[workspace.campaigns.table(campaign)["row"]]
    assert (set(chosen["Region"]), set(chosen.index % 2)) == ({"North"}, {0})
    assert headline(
        sound(widget(app.number_input, "Cost of the offer").set_value(1e6).run())
    ).startswith("Contact nobody")
    app.session_state["campaign-view"] = "Lists and readouts"
    assert (
        headline(sound(app.run())) == "50 contacts and 12 controls are waiting for their outcomes"
    )
    make_campaign(plan_for(model.training_customers, budget=1000))
    widget(app.run().selectbox, "Campaign").select(campaign.id).run()
    assert headline(
        sound(widget(app.text_input, "Name of").set_value("Spring").run().run())
    ).startswith("50 contacts")


def test_a_list_that_was_never_sent_is_deleted_from_the_next_plan(workspace, model):
    free = headline(visit("campaign"))
    make_campaign(plan_for(model.training_customers, budget=1000))
    app = visit("campaign")
    assert headline(app) != free
    assert headline(sound(widget(app.button, "Delete it, and free").click().run())) == free
    assert workspace.campaigns.all() == []


def test_a_file_in_another_unit_gives_no_scores_or_plan_until_vouched_for(model, customers):
    store_later_file(
        later_customers(
            model, customers.assign(**{"Monthly bill": customers["Monthly bill"] * 100})
        )
    )
    assert visit("campaign").metric.len == 0
    app = visit("new_data")
    assert (app.metric.len, "another unit" in app.warning[0].value) == (0, True)
    app = sound(widget(app.checkbox, "These changes are real").check().run())
    assert widget(app.metric, "New customers").value == "0"
    for view in ("Who moved", "How the model held up"):
        app.session_state["later-view"] = view
        sound(app.run())
    assert headline(visit("campaign")).startswith("Contact ")


def test_a_what_if_moves_one_customers_score(model, customers):
    app = sound(visit("value").segmented_control[0].set_value("Customer").run())
    before = app.metric[0].value
    assert before in headline(app)
    app = sound(widget(app.selectbox, "Contract").select("Two years").run())
    assert float(app.metric[0].value[:-1]) < float(before[:-1]) - 5


def test_the_leaderboard_has_expected_maximum_profit(model):
    assert float(visit("results").dataframe[0].value["Max. gain"][0]) > 0
