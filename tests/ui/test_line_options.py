"""The Data page's controls for a log's statuses and currencies."""

import numpy as np
import pytest

from churnlab.data.files.cells import to_numbers
from tests.data.sources.shop import drawn, shop_orders
from tests.support import store_dataset
from tests.ui.pages import visit, widget, without_errors


@pytest.mark.slow
def test_a_status_is_unticked_and_a_rate_is_typed(workspace):
    orders = shop_orders()
    log = orders.assign(
        status=drawn(["paid", "shipped", "failed"], [0.6, 0.3, 0.1]),
        currency=np.where(orders["customer_id"] % 5 == 0, "GBP", "EUR"),
    )
    store_dataset(workspace, log, currency="EUR")

    def stored_spend():
        (stored,) = workspace.datasets()
        cells = workspace.table(stored.id).cells
        return to_numbers(cells["Total spend"][cells["Churned"] == ""], ".").sum()

    app = visit("data")
    assert not widget(app.checkbox, "failed").value
    widget(app.checkbox, "shipped").uncheck()
    without_errors(widget(app.button, "Count again").click().run())
    paid = log.query("status == 'paid'").groupby("currency")["total"].sum()
    assert stored_spend() == pytest.approx(paid["EUR"])

    widget(app.number_input, "1 GBP in EUR").set_value(2)
    without_errors(widget(app.button, "Convert again").click().run())
    assert stored_spend() == pytest.approx(paid["EUR"] + 2 * paid["GBP"])
