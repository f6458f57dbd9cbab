"""Every page and command says the same beside a model's figures."""

import pytest

from churnlab.data.known.simulated import simulate_customers
from churnlab.workflows.scoring.later_files import store_later_file
from tests.cli.commands import json_output, refusal
from tests.report.test_warnings import with_hidden_leak
from tests.support import later_customers, trained_model, with_shuffled_column
from tests.ui.pages import headline, plain_text, visit, widget, without_errors

pytestmark = pytest.mark.slow


def warning_texts(app):
    return [plain_text(warning).replace("**", "") for warning in app.warning]


def test_no_money_comes_from_a_model_that_failed_until_the_analyst_insists(model, tmp_path):
    noise = with_shuffled_column(simulate_customers(1000, seed=1))
    noise["Customer ID"] = range(1000)
    store_later_file(later_customers(model, noise))
    noise.to_csv(tmp_path / "later.csv", index=False)
    failure = "The model failed on “later.csv”"

    assert warning_texts(visit("results"))[0].startswith(failure)
    for page in ("new_data", "report"):
        assert headline(visit(page)) == failure
    for page, toggle in (("value", "Show"), ("campaign", "Plan with these")):
        app = visit(page)
        assert headline(app) == failure
        assert app.metric.len == 0
        without_errors(widget(app.toggle, toggle).set_value(True).run())
        assert app.metric.len > 0
        assert warning_texts(app)[0].startswith(failure)

    command = f"campaign {model.run.id} {tmp_path / 'later.csv'} --dry-run"
    assert failure in refusal(command)
    (warning,) = json_output(f"{command} --accept-changes")["warnings"]
    assert warning["message"] == warning_texts(app)[0]


def test_an_amount_that_is_set_aside_counts_once_it_is_confirmed(workspace, customers):
    customers.loc[customers.index[customers["Churn"] == "No"][0], "Monthly bill"] = 999_999
    trained_model(workspace, customers)
    app = visit("value")
    assert warning_texts(app)[0].startswith("1 amount in “Monthly bill” is left out")
    without_it = headline(app)
    (confirm,) = [button for button in app.button if "is right" in button.label]
    without_errors(confirm.click().run())
    assert warning_texts(app) == []
    assert headline(app) != without_it


def test_a_near_perfect_auc_has_one_warning_everywhere(workspace, customers, tmp_path):
    frame = with_hidden_leak(customers)
    model = trained_model(workspace, frame)
    store_later_file(later_customers(model, frame.drop(columns="Churn")))
    frame.to_csv(tmp_path / "customers.csv", index=False)

    (message,) = warning_texts(visit("results"))
    assert "“Saldo”" in message
    assert "“Puntos”" in message
    for page in ("value", "campaign", "new_data", "report"):
        assert warning_texts(visit(page)) == [message], page
    for command in (
        f"score {model.run.id} {tmp_path / 'customers.csv'} --out {tmp_path / 'scores.csv'}",
        f"campaign {model.run.id} --dry-run",
        f"report {model.run.id} --out {tmp_path / 'report.html'}",
    ):
        assert [warning["message"] for warning in json_output(command)["warnings"]] == [message]
