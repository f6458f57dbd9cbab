"""Durations and times of day are numbers with a unit, in every format."""

import io
from datetime import time, timedelta

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from churnlab.data.inference.role_changes import change_role, put_column_back
from churnlab.data.matching import conform_to_dataset
from churnlab.data.schema import Role
from tests.support import read_dataset, table_of

RNG = np.random.default_rng(0)
SECONDS = np.append(RNG.integers(200, 5000, 79), 26 * 3600 + 184)
OTHERS = pd.DataFrame({"Plan": RNG.choice(["A", "B"], 80), "Churn": ["Yes", "No"] * 40})


def as_workbook(values, number_format):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Talk", *OTHERS])
        sheet.write_column(1, 0, values, book.add_format({"num_format": number_format}))
        for position, name in enumerate(OTHERS, start=1):
            sheet.write_column(1, position, OTHERS[name])
    return content.getvalue()


def spelled(pattern):
    parts = [(second // 3600, second // 60 % 60, second % 60) for second in SECONDS]
    return OTHERS.assign(Talk=[pattern.format(*part) for part in parts])


TYPED = OTHERS.assign(Talk=pd.to_timedelta(SECONDS, "s"))
FORMS = {
    "workbook": as_workbook([timedelta(seconds=int(second)) for second in SECONDS], "[h]:mm:ss"),
    "Excel's CSV": spelled("{}:{:02}:{:02}"),
    "pandas' CSV": TYPED,
    "Parquet": TYPED.to_parquet(),
    "ISO": spelled("PT{}H{}M{}S"),
    "letters": spelled("{}h {}m {}s"),
}


@pytest.mark.parametrize("form", FORMS)
def test_durations_are_minutes_in_a_first_file_and_in_a_later_one(form):
    dataset = read_dataset(FORMS[form])
    assert dataset.schema.column("Talk").unit == "minutes"
    assert dataset.features["Talk"].tolist() == pytest.approx(SECONDS / 60)
    first = read_dataset(FORMS["workbook"])
    later = conform_to_dataset(table_of(FORMS[form]), first, first.schema.features)
    assert later.features["Talk"].tolist() == pytest.approx(SECONDS / 60)


@pytest.mark.parametrize(
    ("cells", "unit", "numbers"),
    [
        (["09:15", "14:30", "23:00", ""], "hours", [9.25, 14.5, 23, np.nan]),
        (["12:15 AM", "12:30 PM", "2:45 pm", "n/a"], "hours", [0.25, 12.5, 14.75, np.nan]),
        (["3:30", "45:15", "0:06", "12:00"], "minutes", [3.5, 45.25, 0.1, 12]),
        (["0:00:12", "0:00:45,5", "-0:00:30", "0:01:00"], "seconds", [12, 45.5, -30, 60]),
        (["3 days, 12:00:00", "10 days, 0:00:00", "6:00:00", ""], "days", [3.5, 10, 0.25, np.nan]),
    ],
)
def test_the_unit_suits_the_values(cells, unit, numbers):
    dataset = read_dataset(OTHERS.assign(Talk=np.repeat(cells, 20)))
    assert dataset.schema.column("Talk").unit == unit
    assert dataset.features["Talk"][::20].tolist() == pytest.approx(numbers, nan_ok=True)


def test_a_workbooks_times_of_day_are_hours():
    dataset = read_dataset(as_workbook([time(8 + row % 5, 30) for row in range(80)], "hh:mm"))
    assert dataset.features["Talk"][:2].tolist() == [8.5, 9.5]


@pytest.mark.parametrize("cells", [["16:9", "4:3"], ["5M", "3D"], ["PT", "ES"]])
def test_look_alikes_stay_categories(cells):
    dataset = read_dataset(OTHERS.assign(Kind=np.repeat(cells, 40)))
    assert dataset.schema.column("Kind").role is Role.CATEGORY


def test_a_run_that_learned_days_from_parquet_still_gets_days():
    first = read_dataset(OTHERS.assign(Talk=SECONDS / 86_400))
    later = conform_to_dataset(table_of(FORMS["Parquet"]), first, first.schema.features)
    assert later.features["Talk"].tolist() == pytest.approx(SECONDS / 86_400)


def test_durations_that_were_left_out_come_back_as_numbers():
    dataset = read_dataset(FORMS["workbook"])
    without = change_role(dataset.table, dataset.schema, "Talk", Role.EXCLUDED)
    assert put_column_back(dataset.table, without, "Talk").column("Talk").role is Role.NUMBER


def test_an_id_that_looks_like_a_time_stays_the_id():
    frame = OTHERS.assign(**{"Customer ID": [f"{number}:01" for number in range(80)]})
    assert read_dataset(frame).schema.id_column == "Customer ID"
