"""Scoring Instacart's customers, and reading a campaign out, from a month of simulated orders."""

import pandas as pd
import pytest

from benchmarks import simulated_instacart
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.value.assumptions import AmountSource
from churnlab.workflows.scoring.valuation import value_scored_customers
from tests.support import later_customers, trained_model
from tests.workflows.campaigns.readout_support import arm_counts, read_out_from, start_campaign

PRICE_OF_AN_ORDER = 40


@pytest.fixture
def orders(tmp_path):
    files = simulated_instacart.write(tmp_path, customers=900, products=200)
    return pd.read_csv(files[0].with_name("orders.csv"))


@pytest.fixture
def model(workspace, orders):
    model = trained_model(workspace, orders)
    source = AmountSource(columns=("Orders a month",), price=PRICE_OF_AN_ORDER)
    workspace.update_dataset(model.dataset_id, assumptions=model.assumptions.replace(source=source))
    return model


def next_orders(orders, gap):
    """Return one further order of each customer, so many days after their last."""
    last = orders.sort_values("order_number").groupby("user_id").tail(1)
    return last.assign(
        order_id=last["order_id"] + 10**7,
        order_number=last["order_number"] + 1,
        days_since_prior_order=gap,
    )


@pytest.mark.slow
def test_a_months_orders_continue_the_first_file(model, orders):
    month = next_orders(orders, gap=7).iloc[::2]
    from_month = later_customers(model, month)
    from_float_ids = later_customers(model, month.astype({"user_id": float}))
    from_all_orders = later_customers(model, pd.concat([orders, month]))
    assert from_month.dataset.row_count == 900
    assert list(from_month.probability) == list(from_all_orders.probability)
    assert list(from_float_ids.probability) == list(from_all_orders.probability)

    descriptions = {drift.column.name: drift.description for drift in from_all_orders.drifts}
    assert "not compared" in descriptions["Orders"]
    assert "not compared" in descriptions["Days as a customer"]
    with pytest.raises(InputError, match="orders missing"):
        later_customers(model, next_orders(month, gap=7))


def test_a_first_month_is_worth_what_was_ordered(model):
    valuation = value_scored_customers(model.training_customers, model.assumptions)
    today = model.dataset.features.iloc[model.dataset.latest_rows]
    newcomers = today.query("`Days as a customer` < 30 and `Days between orders` >= 1")
    orders_a_month = valuation.value_map.customers["worth"][newcomers.index] / PRICE_OF_AN_ORDER
    assert len(newcomers)
    assert orders_a_month.tolist() == pytest.approx((newcomers["Orders"] - 1).tolist(), rel=0.02)


@pytest.mark.slow
def test_a_campaign_is_read_out_by_the_first_order_since(workspace, model, orders):
    campaign, contacts, controls = start_campaign(workspace, model)
    # Thirty controls order late. Five contacts and ten more controls do not order at all.
    month = next_orders(orders, gap=7)
    ids = month["user_id"].astype(str)
    month.loc[ids.isin(controls[:30]), "days_since_prior_order"] = 30
    month = month[~ids.isin(contacts[:5] + controls[30:40])]
    new_orders = pd.concat([month, next_orders(month, gap=30)])

    question = "15 of the campaign's customers have not ordered since"
    with pytest.raises(AmbiguousInputError, match=question):
        read_out_from(workspace, campaign, new_orders)
    with pytest.raises(InputError, match="too early"):
        read_out_from(workspace, campaign, new_orders, missing="unknown")

    lines = new_orders[["order_id"]].assign(product_id=1, add_to_cart_order=1, reordered=0)
    with_lines = {"order_products.csv": lines, "orders.csv": new_orders}
    for files in (new_orders, pd.concat([orders, new_orders]), with_lines):
        result = read_out_from(workspace, campaign, files, missing="yes")
        assert arm_counts(result) == [(5, len(contacts), 0), (40, len(controls), 0)]

    without_the_first_since = next_orders(month, gap=7)
    for files in (orders, without_the_first_since):
        with pytest.raises(InputError, match="every order since"):
            read_out_from(workspace, campaign, files, missing="yes")
