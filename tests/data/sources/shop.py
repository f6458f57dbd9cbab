"""A simulated shop whose customers and spend are known, for the tests of a log's lines."""

import numpy as np
import pandas as pd
import pytest

from churnlab.data.files.cells import to_numbers
from churnlab.data.intake import read_upload
from churnlab.data.origin import ReadOptions
from churnlab.errors import AmbiguousInputError
from tests.support import on_disk

CUSTOMERS = 80


def shop_orders(seed=0):
    """Simulate 800 orders of 80 customers over a year."""
    rng = np.random.default_rng(seed)
    count = 800
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.integers(0, 365, count)), "D")
    return pd.DataFrame(
        {
            "order_id": 50_001 + np.arange(count),
            "customer_id": 1001 + rng.permutation(count) % CUSTOMERS,
            "order_date": days,
            "total": rng.uniform(20, 80, count).round(2),
        }
    )


def drawn(values, shares, count=800):
    """Draw a column of these values in these shares."""
    return np.random.default_rng(1).choice(values, count, p=shares)


def read_today(contents, options=None, **settings):
    """Read one frame, or several by name, without the past cut-offs, which take time."""
    with on_disk(contents if isinstance(contents, dict) else {"orders.csv": contents}) as files:
        return read_upload(files, options or ReadOptions(**settings), for_training=False)


def customers_and_spend(table):
    """Return the number of customers in a table of today, and all that they spent."""
    return len(table.cells), round(to_numbers(table.cells["Total spend"], ".").sum(), 2)


def read_totals(contents, **settings):
    """Return the `customers_and_spend` of a log."""
    return customers_and_spend(read_today(contents, **settings).table)


def totals_of(orders):
    """Return what `read_totals` must give if exactly these orders count."""
    return orders["customer_id"].nunique(), round(orders["total"].sum(), 2)


def question_about(contents, **settings):
    """Return the question that reading a log raises."""
    with pytest.raises(AmbiguousInputError) as question:
        read_today(contents, **settings)
    return question.value


def first_answer(contents):
    """Return the setting that the first answer to a log's question gives."""
    question = question_about(contents)
    return {question.setting: next(iter(question.choices))}
