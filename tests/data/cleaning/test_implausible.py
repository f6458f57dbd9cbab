"""Placeholders and typing errors are found, and large customers are not."""

import numpy as np
import pytest

from churnlab.data.cleaning.implausible import find_implausible
from tests.support import WATSON, dataset_of, read_dataset, real_file

FEES = np.random.default_rng(0).uniform(18, 119, 1000).round(2)
PRICES = np.repeat([49.0, 99, 199], 200)
CALLS = np.random.default_rng(0).poisson(2, 500).astype(float)


@pytest.mark.parametrize(
    ("usual", "wrong"),
    [
        (FEES, [999999]),
        (FEES, [999] * 200),
        (FEES, [9999.99, 99999]),
        (FEES, [-1] * 30),
        (FEES, [-999, 9999]),
        (FEES, [-9, -8, -7]),
        (FEES, [707, 2985, 7035, 10565]),
        (FEES, [2985, 654321.5]),
        (FEES, [5000.5]),
        (FEES, [50000, 123456, 7e7]),
        (FEES, [-123456]),
        (FEES - 60, [-999] * 10),
        (PRICES, [-1, 9999]),
        (PRICES, [123456]),
        (CALLS, [999] * 40),
    ],
)
def test_wrong_numbers_are_found(usual, wrong):
    column = np.concatenate([usual, wrong, [np.nan]])
    assert find_implausible(column).numbers.tolist() == sorted(set(wrong))
    distinct, counts = np.unique(column, return_counts=True)
    assert find_implausible(distinct, counts).numbers.tolist() == sorted(set(wrong))


@pytest.mark.parametrize(
    ("usual", "right"),
    [
        (FEES, [250.5, 400]),
        (FEES, [2500, 3000, 4500, 8000]),
        (FEES, [-20, -35.5]),
        (FEES * 20, [999]),
        (PRICES, [999] * 20 + [9999] * 2),
        (PRICES, [5000]),
        (CALLS, [-1] * 50),
        (np.zeros(500), [1, 2, 450]),
        (FEES[:20], [999999]),
        (FEES[:0], []),
    ],
)
def test_numbers_that_may_be_meant_are_left(usual, right):
    assert find_implausible(np.concatenate([usual, right])).numbers.tolist() == []


def test_heavy_tails_are_left_and_a_placeholder_beyond_them_is_not():
    rng = np.random.default_rng(1)
    columns = [rng.lognormal(4, 2, 500).round(2) for _ in range(100)]
    columns += [(10 + 10 * rng.pareto(1.16, 500)).round() for _ in range(100)]
    assert sum(len(find_implausible(column).numbers) > 0 for column in columns) <= 1
    assert find_implausible(np.append(columns[0], 9999999)).numbers.tolist() == [9999999]


def test_a_later_file_is_judged_by_the_first():
    assert find_implausible(np.array([999999.0]), trusted=FEES).numbers.tolist() == [999999]
    with_large_customer = np.append(FEES, 50000)
    assert len(find_implausible(np.array([51000.0]), trusted=with_large_customer).numbers) == 0


def set_aside(frame):
    columns = dataset_of(frame).schema.columns
    return {column.name: column.missing_numbers for column in columns if column.missing_numbers}


def test_another_column_bears_a_large_customer_out(customers):
    customers.loc[[3, 4], "Monthly bill"] = [6200.5, 7100.25]
    assert set_aside(customers) == {"Monthly bill": (6200.5, 7100.25)}
    is_large = customers.index.isin([3, 4])
    assert set_aside(customers.assign(Lines=customers["Lines"].mask(is_large, 80))) == {}
    assert set_aside(customers.assign(Contract=customers["Contract"].mask(is_large, "Firma"))) == {}


def test_one_placeholder_does_not_bear_out_another(customers):
    customers.loc[3, ["Monthly bill", "Lines"]] = [6235, 9999]
    assert set_aside(customers) == {"Monthly bill": (6235,), "Lines": (9999,)}


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [WATSON, "../more-data/subscriptions/ravenstack/ravenstack_subscriptions.csv"]
)
def test_nothing_is_set_aside_in_public_files_with_large_customers(name):
    columns = read_dataset(real_file(name)).schema.columns
    assert any(column.value_findings for column in columns)
    assert not any(column.missing_numbers for column in columns)
