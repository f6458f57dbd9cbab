"""Tables with a row for each customer and month."""

import numpy as np
import pytest

from churnlab.data.inference.row_notes import describe_rows
from churnlab.evaluation.splits import make_split
from churnlab.models.valuation.customer_values import value_training_customers
from churnlab.models.valuation.projection import ValueProjector
from tests.support import dataset_of, monthly_rows, store_dataset, train_run

MONTH_SPELLINGS = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%Y-%m",
    "%Y%m",
    "%b %Y",
    "%b-%y",
    "%m/%Y",
    "%B",
    "%m",
    "%m/%y",
    "%y-%b",
    "%YM%m",
    "%b '%y",
]


def split_by_period(dataset):
    return make_split(dataset.labels, dataset.customer_numbers, dataset.period_ranks)


@pytest.mark.parametrize("spelling", MONTH_SPELLINGS)
def test_the_latest_month_is_the_test(spelling):
    frame = monthly_rows()
    dataset = dataset_of(frame.assign(Month=frame["Month"].dt.strftime(spelling)))
    split = split_by_period(dataset)
    assert split.test.tolist() == (frame["Month"] == "2024-12-01").tolist()
    assert split.development.tolist() == (frame["Month"] < "2024-12-01").tolist()
    assert "Month" not in dataset.features
    assert round(dataset.schema.outcome_days / 30) == 1


def test_a_year_with_a_month_or_a_billing_day_can_be_the_period():
    frame = monthly_rows()
    is_latest = frame["Month"] == "2024-12-01"
    across_new_year = frame["Month"] + np.timedelta64(190, "D")
    in_two_columns = frame.assign(Year=across_new_year.dt.year, Month=across_new_year.dt.month)
    billing_days = frame["Month"] + frame["Customer ID"] % 28 * np.timedelta64(1, "D")
    by_billing_day = frame.drop(columns="Month").assign(Billed=billing_days)
    for variant in (in_two_columns, by_billing_day):
        assert split_by_period(dataset_of(variant)).test.tolist() == is_latest.tolist()


def test_an_open_month_is_neither_learned_nor_tested():
    frame = monthly_rows()
    is_december = frame["Month"] == "2024-12-01"
    dataset = dataset_of(frame.assign(Churn=frame["Churn"].mask(is_december, 0)))
    split = split_by_period(dataset)
    assert split.test.tolist() == (frame["Month"] == "2024-11-01").tolist()
    assert split.labelled.tolist() == (~is_december).tolist()
    assert "the latest with both outcomes, “2024-11-01”" in describe_rows(dataset)[0]


@pytest.mark.slow
def test_a_customer_is_not_recognised_from_earlier_months(workspace):
    """Each customer has one random outcome throughout, and a bill of their own to be known by."""
    frame = monthly_rows(1000)
    frame["Churn"] = np.random.default_rng(0).integers(0, 2, 1000)[frame["Customer ID"] - 1000]
    run = train_run(workspace, store_dataset(workspace, frame), "xgboost")
    # The outcome is random, so only a leak could take a model above this limit.
    assert run.models[0].assessment.test["roc_auc"] == pytest.approx(0.5, abs=0.07)

    split = workspace.split(run.request.dataset, run.split)
    has_fold = split.test_folds >= 0
    assert (split.test_folds[has_fold] == split.fold[split.test][has_fold]).all()
    assert split.is_by_time
    assert len(set(zip(split.customer, split.fold, strict=True))) == 1000


def test_value_counts_a_customer_once_by_the_latest_month(workspace):
    frame = monthly_rows().reset_index(drop=True)
    projector = ValueProjector(dataset_of(frame), store_dataset(workspace, frame).assumptions)
    valuation = value_training_customers(projector, np.full(len(frame), 0.1))
    latest_rows = frame.groupby("Customer ID")["Month"].idxmax()
    assert sorted(valuation.value_map.customers.index) == sorted(latest_rows)
    assert valuation.window.length_text == "1 month"
    active = valuation.value_map.active
    bills = frame["Monthly bill"][active.index]
    assert active["value"].to_numpy() == pytest.approx(bills * 8.1924, rel=1e-4)
