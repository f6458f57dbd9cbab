"""The Data page's controls for single values, and the place of its refusals."""

import numpy as np
import pytest

from churnlab.data.dataset import Dataset
from churnlab.data.known.simulated import simulate_subscriptions
from tests.support import store_dataset, train_run
from tests.ui.pages import plain_text, visit, widget, without_errors


def texts(app):
    return " ".join(plain_text(element) for element in app.markdown)


def features(workspace):
    (stored,) = workspace.datasets()
    return Dataset(workspace.table(stored.id), stored.roles).features


@pytest.mark.slow
def test_values_are_merged_marked_and_confirmed(workspace, customers):
    customers["Sex"] = np.resize(["Male", "Female"] * 4 + ["M", "F"], len(customers))
    customers.loc[7, "Monthly bill"] = 999999
    store_dataset(workspace, customers)
    app = visit("data")
    assert "“F” seems to mean “Female” and “M” seems to mean “Male”" in texts(app)
    assert "999,999 (1 row) is set aside" in texts(app)

    app = without_errors(widget(app.button, "Yes, merge").click().run())
    assert features(workspace)["Sex"].value_counts().to_dict() == {"Male": 600, "Female": 600}
    app = without_errors(widget(app.button, "It is right").click().run())
    assert features(workspace)["Monthly bill"][7] == 999999

    app = widget(app.selectbox, "In the column").select("Region").run()
    widget(app.multiselect, "These values").select("North")
    widget(app.selectbox, "Are read as").select("")
    app = without_errors(widget(app.button, "Apply").click().run())
    assert features(workspace)["Region"].isna().sum() == (customers["Region"] == "North").sum()
    without_errors(widget(app.button, "Undo").click().run())
    assert features(workspace)["Region"].notna().all()


@pytest.mark.slow
def test_a_reading_that_fails_says_so_below_its_form(workspace, customers):
    store_dataset(workspace, customers)
    app = visit("data")
    widget(app.selectbox, "Separator").select("pipe")
    app = widget(app.button, "Read again").click().run()
    (error,) = app.error
    assert "only one column" in plain_text(error)
    form_box = next(box for box in app.expander if box.label.startswith("Read it another way"))
    assert len(form_box.error) == 1


@pytest.mark.slow
def test_a_new_window_says_that_it_made_a_new_dataset(workspace):
    stored = store_dataset(workspace, simulate_subscriptions(500), "billing.csv")
    train_run(workspace, stored)
    app = visit("data")
    widget(app.number_input, "Window in days").set_value(60)
    app = without_errors(widget(app.button, "Work out again").click().run())
    assert "This is a new dataset, “Billing (60-day window)”" in plain_text(app.info[0])
    app = without_errors(widget(app.button, "Go back to").click().run())
    assert widget(app.selectbox, "Dataset").value == stored.id
