"""What the customers of public and simulated files are worth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from churnlab.errors import InputError
from churnlab.models.valuation.customer_values import value_training_customers
from churnlab.models.valuation.projection import ValueProjector
from churnlab.value.assumptions import AmountSource
from churnlab.workflows.datasets.money_defaults import default_assumptions
from churnlab.workflows.scoring.valuation import value_scored_customers
from tests.support import (
    CELL2CELL,
    TELCO,
    TIC,
    dataset_of,
    later_customers,
    plan_for,
    real_file,
    store_dataset,
    trained_model,
)


def valuation_of(workspace, name):
    """The valuation of a public file, which must reach quadrants and a list without a question."""
    model = trained_model(workspace, real_file(name), left_within=None)
    plan = plan_for(model.training_customers)
    assert plan.proposal.forecast.contacts > 100
    assert all(group.customers for group in plan.audience.valuation.value_map.totals)
    return plan.audience.valuation


def test_telco(workspace):
    valuation = valuation_of(workspace, TELCO)
    active = valuation.value_map.active
    months = np.arange(1, 37)
    staying = (1 - active["probability"].to_numpy()[:, None]) ** (months / 3)
    charges = pd.read_csv(real_file(TELCO))["MonthlyCharges"][active.index].to_numpy()
    assert active["value"].to_numpy() == pytest.approx(
        charges * (staying @ 1.008 ** -months.astype(float))
    )
    assert len(active) == 7043 - 1869
    assert valuation.window.length_text == "3 months"
    assert valuation.default_costs == pytest.approx(
        np.median(charges) * np.array([0.02, 0.2]), abs=0.006
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Telco_customer_churn.xlsx", "telco_churn_data.csv"])
def test_the_other_telcos_need_no_question(workspace, name):
    assert valuation_of(workspace, f"telco/{name}").window.length_text == "3 months"


def test_instacart_needs_only_a_price_and_a_pause_costs_a_month(workspace):
    model = trained_model(workspace, real_file("instacart/3105_users/orders.csv"), left_within=None)
    priced = model.assumptions.replace(source=AmountSource(columns=("Orders a month",), price=50))
    plan = plan_for(replace(model, assumptions_override=priced).training_customers)
    assert plan.proposal.window_days == 30
    assert plan.proposal.forecast.contacts > 10
    assert plan.chosen["value"].to_numpy() == pytest.approx(
        31.1723 * plan.chosen["worth"], rel=1e-5
    )


@pytest.mark.slow
def test_cell2cell_uses_its_true_rate(workspace):
    valuation = valuation_of(workspace, CELL2CELL)
    assert valuation.file_rate == pytest.approx(14711 / 51047)
    assert valuation.window.length_text == "1 month"
    assert valuation.value_map.risk_cutoffs == (0.0196,)
    assert valuation.value_map.active["probability"].mean() == pytest.approx(0.0196, rel=0.05)


@pytest.mark.slow
def test_tic_sums_its_premium_bands(workspace):
    # The first customer has a car premium in band 6 and a fire premium in band 5.
    assert valuation_of(workspace, TIC).value_map.customers["value"][0] == pytest.approx(
        (2999.5 + 749.5) * 31.1723 / 12, rel=1e-5
    )


@pytest.mark.parametrize(("written", "sign"), [("{} €", "€"), ("CHF {}", "CHF"), ("{}", "")])
def test_the_currency_is_the_one_in_the_cells(workspace, customers, written, sign):
    billed = customers.assign(**{"Monthly bill": customers["Monthly bill"].map(written.format)})
    assert store_dataset(workspace, billed).assumptions.currency == sign


def test_a_later_file_has_its_own_count_of_empty_amounts(model, customers):
    active = customers.index[customers["Churn"] == "No"]
    bills = customers["Monthly bill"].mask(customers.index.isin(active[:7]))
    later = later_customers(model, customers.assign(**{"Monthly bill": bills}))
    assert value_scored_customers(model.training_customers, model.assumptions).without_amount == 0
    assert value_scored_customers(later, model.assumptions).without_amount == 7


def test_no_money_is_invented(customers):
    dataset = dataset_of(customers.rename(columns={"Monthly bill": "Balance"}))
    projector = ValueProjector(dataset, default_assumptions(dataset.schema))
    with pytest.raises(InputError, match="what a customer is worth"):
        value_training_customers(projector, np.full(dataset.row_count, 0.2))


def test_a_repeated_customer_counts_once(customers):
    dataset = dataset_of(pd.concat([customers, customers.head(5)]))
    valuation = value_training_customers(
        ValueProjector(dataset, default_assumptions(dataset.schema).replace(left_within=1)),
        np.linspace(0.01, 0.9, dataset.row_count),
    )
    assert len(valuation.value_map.customers) == len(customers)
    assert valuation.repeated_rows == 5
