"""Dates are read in any spelling, and the order of day and month is never guessed."""

import numpy as np
import pyarrow as pa
import pytest

from churnlab.data.files.dates import possible_date_orders, to_days

FIFTH_OF_MARCH = [
    "2024-03-05 23:59:59+02:00",
    "2024/3/5",
    "20240305",
    "5.3.24",
    "05/03/2024 8:15 PM",
    "5 March 2024",
    "05-MAR-24",
    "05Mar2024",
    "March 5th, 2024",
    "Tue, 5 Mar 2024",
    "5. März 2024",
    "5 de marzo de 2024",
    "Tue Mar 05 10:00:00 UTC 2024",
    "05MAR2024:10:00:00",
    "05-Mar-24 10.00.00.000000 AM",
    "2024年3月5日",
    "45356",
    "45356.75",
    "1709640000",
    "1709640000000",
]


@pytest.mark.parametrize("spelling", FIFTH_OF_MARCH)
def test_a_date_as_people_write_it(spelling):
    assert str(to_days(pa.array([spelling]), "day")[0]) == "2024-03-05"


def test_one_column_may_mix_all_spellings():
    days = to_days(pa.array(FIFTH_OF_MARCH), "day")
    assert days.astype(str).tolist() == ["2024-03-05"] * len(FIFTH_OF_MARCH)


def test_words_impossible_days_and_stand_ins_are_no_dates():
    others = ["", "soon", "31/02/2024", "9999-12-31", "1900-01-01", "12"]
    assert np.isnat(to_days(pa.array(others), "day")).all()


@pytest.mark.parametrize(
    ("spelled", "orders"),
    [
        (["01/02/2024", "13/02/2024"], ["day"]),
        (["01/02/2024", "02/13/2024"], ["month"]),
        (["01/02/2024", "03/04/2024"], ["day", "month"]),
        (["01.02.2024", "03.04.2024"], ["day"]),
        (["24-02-01", "24-03-15", "24-04-28"], ["day", "year"]),
        (["13/02/2024", "02/13/2024"], []),
    ],
)
def test_the_order_of_day_and_month_is_never_guessed(spelled, orders):
    assert possible_date_orders(pa.array(spelled)) == orders
