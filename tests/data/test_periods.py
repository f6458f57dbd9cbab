"""Tables with a row for each customer and month."""

import numpy as np
import pytest

from churnlab.data.row_notes import describe_rows
from churnlab.evaluation.splits import make_split
from churnlab.workflows.scoring.projection import ValueProjector
from churnlab.workflows.scoring.valuation import value_training_customers
from tests.support import dataset_of, monthly_rows, store_dataset, train_run


def split_of(dataset):
    return make_split(dataset.labels, dataset.customers, dataset.period_ranks)


@pytest.mark.parametrize(
    "spelling",
    [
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
    ],
)
def test_the_latest_month_is_the_test(spelling):
    frame = monthly_rows()
    dataset = dataset_of(frame.assign(Month=frame["Month"].dt.strftime(spelling)))
    split = split_of(dataset)
    assert split.test.tolist() == (frame["Month"] == "2024-12-01").tolist()
    assert split.development.tolist() == (frame["Month"] < "2024-12-01").tolist()
    assert ("Month" not in dataset.features, round(dataset.schema.outcome_days / 30)) == (True, 1)


def test_a_year_and_a_month_and_billing_days():
    frame = monthly_rows()
    shifted = frame["Month"] + np.timedelta64(190, "D")
    apart = frame.assign(Year=shifted.dt.year, Month=shifted.dt.month)
    billed = frame.drop(columns="Month").assign(
        Billed=frame["Month"] + frame["Customer ID"] % 28 * np.timedelta64(1, "D")
    )
    for variant in (apart, billed):
        assert (
            split_of(dataset_of(variant)).test.tolist() == (frame["Month"] == "2024-12-01").tolist()
        )


def test_an_open_month_is_neither_learned_nor_tested():
    frame = monthly_rows()
    december = frame["Month"] == "2024-12-01"
    dataset = dataset_of(frame.assign(Churn=frame["Churn"].mask(december, 0)))
    split = split_of(dataset)
    assert (split.test.tolist(), split.labelled.tolist()) == (
        (frame["Month"] == "2024-11-01").tolist(),
        (~december).tolist(),
    )
    assert "the latest with both outcomes, “2024-11-01”" in describe_rows(dataset)[0]


def test_a_customer_is_not_recognised_from_earlier_months(workspace):
    """Each customer has one random outcome in every month, and a bill of their own that gives them away."""
    frame = monthly_rows(1000)
    frame["Churn"] = np.random.default_rng(0).integers(0, 2, 1000)[frame["Customer ID"] - 1000]
    run = train_run(workspace, store_dataset(workspace, frame), "xgboost")
    assert run.models[0].assessment.test["roc_auc"] == pytest.approx(0.5, abs=0.07)
    split = workspace.split(run.request.dataset, run.split)
    assert (
        split.test_folds[split.test_folds >= 0] == split.fold[split.test][split.test_folds >= 0]
    ).all()
    assert split.is_by_time
    assert len({*zip(split.customer, split.fold, strict=True)}) == 1000


def test_value_counts_a_customer_once_by_the_latest_month(workspace):
    frame = monthly_rows().reset_index(drop=True)
    stored = store_dataset(workspace, frame)
    valuation = value_training_customers(
        ValueProjector(dataset_of(frame), stored.assumptions), np.full(len(frame), 0.1)
    )
    assert sorted(valuation.value_map.customers.index) == sorted(
        frame.groupby("Customer ID")["Month"].idxmax()
    )
    active = valuation.value_map.active
    assert valuation.window.length_text == "1 month"
    assert active["value"].to_numpy() == pytest.approx(
        frame["Monthly bill"][active.index] * 8.1924, rel=1e-4
    )
