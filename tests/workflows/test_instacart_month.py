"""A month of further orders, on simulated customers."""

import pandas as pd
import pytest

from benchmarks import simulated_instacart
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.value.assumptions import AmountSource
from churnlab.workflows.scoring.valuation import value_scored_customers
from tests.support import later_customers, trained_model
from tests.workflows.campaigns.readout_support import counts, readout, started


@pytest.fixture
def orders(tmp_path):
    files = simulated_instacart.write(tmp_path, customers=900, products=200)
    return pd.read_csv(files[0].with_name("orders.csv"))


@pytest.fixture
def model(workspace, orders):
    model = trained_model(workspace, orders)
    priced = model.assumptions.replace(source=AmountSource(columns=("Orders a month",), price=40))
    workspace.update_dataset(model.dataset_id, assumptions=priced)
    return model


def one_more(orders, gap):
    last = orders.sort_values("order_number").groupby("user_id").tail(1)
    return last.assign(
        order_id=last["order_id"] + 10**7,
        order_number=last["order_number"] + 1,
        days_since_prior_order=gap,
    )


def test_a_months_orders_continue_the_first_file(model, orders):
    month = one_more(orders, 7).iloc[::2]
    alone, whole = later_customers(model, month), later_customers(model, pd.concat([orders, month]))
    assert (alone.dataset.rows, list(alone.probability)) == (900, list(whole.probability))
    assert list(later_customers(model, month.astype({"user_id": float})).probability) == list(
        whole.probability
    )
    assert all(
        "not compared" in d.change
        for d in whole.drifts
        if d.column.name in ("Orders", "Days as a customer")
    )
    with pytest.raises(InputError, match="orders missing"):
        later_customers(model, one_more(month, 7))


def test_a_first_month_is_worth_what_was_ordered(model):
    valuation, features = (
        value_scored_customers(model.own, model.assumptions),
        model.dataset.features,
    )
    young = features.iloc[model.dataset.latest_rows].query(
        "`Days as a customer` < 30 and `Days between orders` >= 1"
    )
    monthly = valuation.value_map.customers["worth"][young.index] / 40
    assert len(young)
    assert monthly.tolist() == pytest.approx((young["Orders"] - 1).tolist(), rel=0.02)


def test_a_campaign_is_read_out_by_the_first_order_since(workspace, model, orders):
    campaign, contacts, controls = started(workspace, model)
    month = one_more(orders, 7)
    user = month["user_id"].astype(str)
    month.loc[user.isin(controls[:30]), "days_since_prior_order"] = 30
    month = month[~user.isin(contacts[:5] + controls[30:40])]
    since = pd.concat([month, one_more(month, 30)])
    with pytest.raises(
        AmbiguousInputError, match="15 of the campaign's customers have not ordered since"
    ):
        readout(workspace, campaign, since)
    with pytest.raises(InputError, match="too early"):
        readout(workspace, campaign, since, missing="unknown")
    lines = since[["order_id"]].assign(product_id=1, add_to_cart_order=1, reordered=0)
    for file in (
        since,
        pd.concat([orders, since]),
        {"order_products.csv": lines, "orders.csv": since},
    ):
        found = readout(workspace, campaign, file, missing="yes")
        assert counts(found) == [(5, len(contacts), 0), (40, len(controls), 0)]
    for file in (orders, one_more(month, 7)):
        with pytest.raises(InputError, match="every order since"):
            readout(workspace, campaign, file, missing="yes")
