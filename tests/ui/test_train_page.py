"""The Train page: the request that its form makes, and where it is refused."""

import pytest

from churnlab.data.schema import Role
from churnlab.workspace.records.jobs import Lane
from tests.support import store_dataset
from tests.ui.pages import visit, widget, without_errors


@pytest.fixture
def stored(workspace, customers):
    """A dataset whose jobs stay in the queue, as the test holds the supervisor's lock."""
    stored = store_dataset(workspace, customers)
    with workspace.jobs.lock(Lane.MODELS):
        yield stored
        workspace.delete_dataset(stored.id)


def test_the_job_has_what_arrives_with_the_click_and_nothing_of_another_model(workspace, stored):
    app = widget(visit("train").selectbox, "Model").set_value("ann").run()
    widget(app.number_input, "Most epochs").set_value(3)
    widget(app.number_input, "Time budget").set_value(40)
    without_errors(widget(app.button, "Train").click().run())
    widget(app.selectbox, "Model").set_value("logistic")
    widget(app.number_input, "Seed").set_value(5)
    without_errors(widget(app.button, "Train").click().run())

    network, regression = [job.request for job in workspace.jobs.active()]
    assert (network.model, network.epochs, network.budget, network.seed) == ("ann", 3, 40, 0)
    assert (regression.model, regression.epochs, regression.seed) == ("logistic", None, 5)


def test_a_refusal_stands_in_the_card_whose_button_was_pressed(workspace, stored):
    columns = [
        column.replace(role=Role.EXCLUDED) if column in stored.roles.features else column
        for column in stored.roles.columns
    ]
    workspace.update_dataset(stored.id, roles=stored.roles.replace(columns=columns))
    app = widget(visit("train").button, "Run").click().run()
    (card,) = [column for column in app.columns if column.error]
    assert card.button[0].label == "Run"
    assert len(app.error) == 1
    without_errors(app.run())
    assert workspace.jobs.active() == []


def test_auto_comes_first_and_each_system_has_its_published_name(workspace, stored):
    app = visit("train")
    labels = [button.label for button in app.button]
    assert labels.index("Train") < labels.index("Run")
    assert widget(app.selectbox, "Model").value == "auto"
    models = " ".join(widget(app.selectbox, "Model").options)
    cards = " ".join(element.value for element in app.markdown)
    for name in ("PSO", "AOAFS-HDLCP", "DBN-HBL", "BOA-DRNN", "CSVW", "CVLV"):
        assert name in models
        assert name in cards
    assert "Particle swarm (PSO)" in widget(app.selectbox, "Tuning").options
