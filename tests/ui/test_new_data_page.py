"""The New data page: a later file whose column has changed its unit."""

import pytest

from churnlab.workflows.scoring.later_files import store_later_file
from tests.support import later_customers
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
