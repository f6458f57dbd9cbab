"""The Data page: the sample, the choice of outcome, leaks, and taking a file out."""

import numpy as np
import pytest

from churnlab.text import upper_first
from tests.data.inference.tables import simulate_members
from tests.support import (
    store_dataset,
    trained_model,
)
from tests.ui.pages import headline, plain_text, visit, widget, without_errors


def test_the_sample_needs_no_file(workspace):
    app = without_errors(widget(visit("data").button, "Try the simulated sample").click().run())
    assert "of 5,000 customers have left" in headline(app)
    assert workspace.datasets()[0].name == "Simulated sample"
    assert headline(visit("segments")) == "No segments yet"
    assert headline(visit("value")) == "No model has been trained yet"


def test_an_unknown_outcome_is_asked_for_step_by_step(workspace, customers):
    left = customers.pop("Churn") == "Yes"
    store_dataset(workspace, customers.assign(State=np.where(left, "Closed", "Open")))
    assert headline(visit("train")) == "Choose the outcome first"
    app = without_errors(widget(visit("data").selectbox, "Outcome column").select("State").run())
    assert workspace.datasets()[0].roles.outcome is None
    app = without_errors(widget(app.selectbox, "Value that marks").select("Closed").run())
    app = without_errors(widget(app.selectbox, "For the business").select("loss").run())
    assert headline(app) == f"{left.sum()} of 1,200 customers have left"


@pytest.mark.slow
def test_leaks_can_be_put_back_and_doubts_answered(workspace, customers):
    left = customers["Churn"] == "Yes"
    store_dataset(
        workspace,
        customers.assign(Why=np.where(left, "Price", ""), Upsold=~left & (customers.index < 150)),
    )
    app = without_errors(widget(visit("data").button, "No, leave it out").click().run())
    why, upsold = workspace.datasets()[0].roles.columns[-2:]
    assert why.leak == "sure"
    assert upsold.leak == "sure"
    without_errors(widget(app.button, "Put back").click().run())
    why, upsold = workspace.datasets()[0].roles.columns[-2:]
    assert why.role == "category"
    assert upsold.role == "excluded"


def test_findings_about_columns_are_shown_with_their_evidence(workspace, customers):
    left = customers["Churn"] == "Yes"
    visits = np.where(customers.index < 5, "12*", (customers.index % 97).astype(str))
    store_dataset(workspace, customers.assign(Why=np.where(left, "Price", ""), Visits=visits))
    why = workspace.datasets()[0].roles.column("Why")
    texts = [plain_text(element) for element in visit("data").markdown]
    assert any("In “Visits”: 5 cells such as “12*” read as empty." in text for text in texts)
    assert f"**Why**. {upper_first(why.leak_evidence)}." in texts


@pytest.mark.slow
def test_a_stale_page_neither_undoes_a_change_nor_acts_on_another_dataset(workspace, customers):
    stored = store_dataset(
        workspace, customers.assign(Why=np.where(customers["Churn"] == "Yes", "Price", ""))
    )
    stale_page = visit("data")
    widget(visit("data").selectbox, "For the business").select("gain").run()
    without_errors(widget(stale_page.button, "Put back").click().run())
    assert workspace.datasets()[0].roles.outcome.kind == "gain"
    workspace.delete_dataset(stored.id)
    other = store_dataset(workspace, customers.head(500))
    widget(stale_page.button, "Analyse").click().run()
    assert workspace.jobs.recent(other.id) == []


def test_a_file_can_be_taken_out(workspace, customers):
    store_dataset(workspace, {"a.csv": customers, "b.csv": customers})
    without_errors(widget(visit("data").button, "Take out b").click().run())
    assert [stored.rows for stored in workspace.datasets()] == [1200]


def test_more_values_can_mark_the_outcome(workspace, customers):
    left = customers.pop("Churn") == "Yes"
    store_dataset(
        workspace,
        customers.assign(
            Status=np.where(left, np.where(left.index % 2, "Cancelled", "Expired"), "Active")
        ),
    )
    app = without_errors(
        widget(visit("data").selectbox, "Value that marks").select("Cancelled").run()
    )
    app = without_errors(widget(app.multiselect, "Other values").select("Expired").run())
    assert headline(app) == f"{left.sum()} of 1,200 customers have left"


@pytest.mark.slow
def test_the_outcome_and_its_kind_take_one_click_each(workspace):
    members, left = simulate_members()
    store_dataset(workspace, members.assign(odszedl=np.where(left, "tak", "nie")))
    app = visit("data")
    first_answer = next(button for button in app.button if "likely" in str(button.key))
    app = without_errors(first_answer.click().run())
    assert headline(app) == f"{left.sum()} of 800 customers have had the outcome"
    assert "churn" not in " ".join(figure.label for figure in app.metric).lower()
    app = without_errors(widget(app.button, "A loss").click().run())
    assert headline(app) == f"{left.sum()} of 800 customers have left"
    assert not any(button.label.startswith("A loss") for button in app.button)


@pytest.mark.slow
def test_value_asks_for_the_kind_before_it_shows_money(workspace, customers):
    trained_model(workspace, customers.rename(columns={"Churn": "y"}), left_within=None)
    app = visit("value")
    assert headline(app) == "Is “Yes” in “y” a loss or a gain?"
    app = without_errors(widget(app.button, "A gain").click().run())
    assert "to win" in headline(app)


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "role"), [("Yes, keep", "category"), ("No, leave", "excluded")])
def test_a_suspected_column_is_asked_about_once(workspace, answer, role):
    members, left = simulate_members()
    term = np.array(["mensal", "trimestral", "anual", "anual"])[members.index % 4]
    stored = store_dataset(workspace, members.assign(umowa=term, churned=left | (term == "mensal")))
    assert stored.roles.column("umowa").role == "category"
    app = without_errors(widget(visit("data").button, answer).click().run())
    assert workspace.datasets()[0].roles.column("umowa").role == role
    assert not any(button.label.startswith(answer) for button in app.button)
