import numpy as np
import pandas as pd
import pytest

from churnlab.data.dataset import Dataset
from churnlab.errors import InputError
from churnlab.workflows.lists import customer_list
from churnlab.workflows.money_defaults import default_assumptions
from churnlab.workflows.valuation import value_customers, value_scored
from tests.support import CELL2CELL, TELCO, TIC, dataset_of, later_of, real_file, store, train


def valued(workspace, name):
    stored = store(workspace, real_file(name), name)
    probability = workspace.predictions(train(workspace, stored).id, "logistic")["probability"].to_numpy()
    return value_customers(Dataset(workspace.table(stored.id), stored.roles), probability, stored.assumptions)


def test_telco(workspace):
    valuation = valued(workspace, TELCO)
    expected = pd.read_csv(real_file(TELCO))["MonthlyCharges"] * 27.057
    assert valuation.map.customers["value"].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-4)
    assert len(valuation.map.remaining) == 7043 - 1869


def test_cell2cell_uses_its_true_rate(workspace):
    valuation = valued(workspace, CELL2CELL)
    assert valuation.file_rate == pytest.approx(14711 / 51047)
    assert valuation.retention.monthly == pytest.approx(1 - 0.0196)
    assert valuation.map.risk_cutoffs == (0.0196,)
    assert valuation.map.remaining["probability"].mean() == pytest.approx(0.0196, rel=0.05)


def test_tic_sums_its_premium_bands(workspace):
    # The first customer has a car premium in band 6 and a fire premium in band 5.
    assert valued(workspace, TIC).map.customers["value"][0] == pytest.approx((2999.5 + 749.5) * 31.1723 / 12, rel=1e-5)


@pytest.mark.parametrize(("written", "sign"), [("{} €", "€"), ("CHF {}", "CHF"), ("{}", "")])
def test_the_currency_is_the_one_in_the_cells(workspace, customers, written, sign):
    billed = customers.assign(**{"Monthly bill": customers["Monthly bill"].map(written.format)})
    assert store(workspace, billed).assumptions.currency == sign


def test_a_later_file_has_its_own_count_of_empty_amounts(model, customers):
    later = later_of(model, customers.assign(**{"Monthly bill": customers["Monthly bill"].mask(customers.index < 7)}))
    assert [value_scored(one, model.assumptions).without_amount for one in (model.own, later)] == [0, 7]


def test_no_money_is_invented(customers):
    dataset = dataset_of(customers.rename(columns={"Monthly bill": "Balance"}))
    with pytest.raises(InputError, match="what a customer is worth"):
        value_customers(dataset, np.full(dataset.rows, 0.2), default_assumptions(dataset.schema))


def test_a_repeated_customer_counts_once_and_lists_keep_their_rows(customers):
    dataset = dataset_of(pd.concat([customers, customers.head(5)]).rename(columns={"Region": "Status"}))
    valuation = value_customers(dataset, np.linspace(0.01, 0.9, dataset.rows), default_assumptions(dataset.schema))
    assert (len(valuation.map.customers), valuation.repeated_rows) == (len(customers), 5)
    listed = customer_list(dataset, valuation, dataset.schema.outcome.words, valuation.map.remaining.index)
    assert listed.columns.is_unique
    assert listed["Revenue at risk"].is_monotonic_decreasing
    assert set(listed["Customer ID"]) == set(customers["Customer ID"][customers["Churn"] == "No"])
    bills = listed["Monthly bill"].astype(float).to_numpy()
    assert listed["Lifetime revenue"].to_numpy() == pytest.approx(bills * valuation.multiple, abs=0.01)
