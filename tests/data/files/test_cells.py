import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from churnlab.data.files import export
from churnlab.data.files.cells import to_categories, to_numbers
from churnlab.data.files.dates import possible_date_orders, to_days


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["1,234.5", "1,234", "(20)", "7-", "−3", "1e3", "12%"],
            [1234.5, 1234, -20, -7, -3, 1000, 12],
        ),
        (["1.234,5", "1.234", "0,125", "9 €", "1 000"], [1234.5, 1234, 0.125, 9, 1000]),
        (["1", "", "n/a", "inf", "about 3", "1e999"], [1, *[np.nan] * 5]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    np.testing.assert_array_equal(to_numbers(pd.Series(cells), "."), expected)


def test_spellings_of_one_category_merge_and_only_blanks_are_missing():
    values = to_categories(pd.Series(["yes", "Yes", "Yes", "None", "NA", "", "1", "1.0"]))
    assert values.value_counts().to_dict() == {"Yes": 3, "1": 2, "None": 1, "NA": 1}


def test_dates_as_people_write_them():
    spelled = [
        "2024-03-05 23:59:59+02:00",
        "2024/3/5",
        "20240305",
        "5.3.24",
        "05/03/2024 8:15 PM",
        "5 March 2024",
    ]
    spelled += [
        "05-MAR-24",
        "05Mar2024",
        "March 5th, 2024",
        "Tue, 5 Mar 2024",
        "5. März 2024",
        "5 de marzo de 2024",
    ]
    spelled += [
        "Tue Mar 05 10:00:00 UTC 2024",
        "05MAR2024:10:00:00",
        "05-Mar-24 10.00.00.000000 AM",
    ]
    spelled += ["2024年3月5日", "45356", "45356.75", "1709640000", "1709640000000"]
    assert dict(
        zip(spelled, to_days(pa.array(spelled), "day").astype(str), strict=True)
    ) == dict.fromkeys(spelled, "2024-03-05")
    assert np.isnat(
        to_days(pa.array(["", "soon", "31/02/2024", "9999-12-31", "1900-01-01", "12"]), "day")
    ).all()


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


def test_a_csv_written_in_pieces_is_the_same(monkeypatch):
    plan = pd.Series(["=1+1", "Café", None, "=1+1", "a,b", "a,b", "a,b"], dtype="category")
    table = pd.DataFrame({"Plan": plan, "Amount": [-1.5, 2, None, 4, 5, 6, 7]})
    monkeypatch.setattr(export, "_CHUNK_ROWS", 5)
    lines = [
        "Plan,Amount",
        "'=1+1,-1.5",
        "Café,2.0",
        ",",
        "'=1+1,4.0",
        '"a,b",5.0',
        '"a,b",6.0',
        '"a,b",7.0',
        "",
    ]
    assert export.to_csv(table) == "\n".join(lines).encode("utf-8-sig")
