import csv

import numpy as np
import pandas as pd
import pytest

from churnlab.data.cells import to_categories, to_numbers
from churnlab.data.reading import read_table, stack
from churnlab.errors import InputError
from tests.support import PNG, csv_bytes

CLEAN = pd.DataFrame(
    {
        "ID": [f"00{n}" for n in range(40)],
        "City": ["Zürich", "Lyon, Sud", "None", "Köln"] * 10,
        "Spend": np.linspace(-1500.25, 24000.5, 40).round(2),
        "Calls": range(40),
        "Churn": ["Yes", "No"] * 20,
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)

FORMS = {
    "plain": TEXT.encode(),
    "Excel UTF-8": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows code page": TEXT.encode("cp1252"),
    "Unicode text": CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "old Mac line ends": TEXT.replace("\n", "\r").encode(),
    "semicolons and decimal commas": csv_bytes(CLEAN, sep=";", decimal=","),
    "all quoted": csv_bytes(CLEAN, quoting=csv.QUOTE_ALL),
    "currency": csv_bytes(CLEAN.assign(Spend=CLEAN["Spend"].map("${:,.2f}".format))),
    "titles": f"Customer export\nMade by, the CRM\n\n{TEXT}".encode(),
    "units": f"{HEADER}\n,,EUR,count,\n{BODY}".encode(),
    "dashes for units": f"{HEADER}\n,,-,-,\n{BODY}".encode(),
    "totals and a footer": f"{TEXT},,,,\nTotal,,450005,780,\nEnd of report\n".encode(),
    "trailing separators": TEXT.replace("\n", ",\n").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_same_table(form):
    table = read_table(FORMS[form], "file.csv")
    assert list(table.cells) == list(CLEAN)
    for name in ("ID", "City", "Churn"):
        assert table.cells[name].tolist() == CLEAN[name].tolist()
    assert to_numbers(table.cells["Spend"], table.decimal).tolist() == CLEAN["Spend"].tolist()


def test_skipped_rows_are_reported():
    assert read_table(FORMS["plain"], "f").notes == ()
    assert read_table(FORMS["totals and a footer"], "f").notes[0].startswith("2 rows")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (b",,\n,,\n", "no values"),
        (HEADER.encode(), "no customers"),
        (PNG, "picture"),
        (b"one\ntwo\nthree", "only one column"),
        (BODY.encode(), "no column names"),
        (f'{TEXT}9,"open,1,2,No\n'.encode(), "quotation mark"),
        (f"{TEXT}9,Lyon, Sud,1,2,No\n".encode(), "more cells in row 42"),
        (f"{TEXT}{BODY}9,Lyon, Sud,1,2,No\n".encode(), "more cells in row 82"),
        (f"{TEXT}9,Lyon,2,No\n".encode(), "4 cells in row 42"),
        (b"a;b\n1,234;x\n5,678;y\n", "“1,234” in “a”"),
    ],
)
def test_bad_files_name_their_cause(content, cause):
    with pytest.raises(InputError, match=f"“bad.csv” .*{cause}"):
        read_table(content, "bad.csv")


def test_blank_repeated_and_year_names():
    table = read_table(b",a,a,2024,2023\n0,1,2,3,4\n1,5,6,7,8\n", "f")
    assert list(table.cells) == ["Column 1", "a", "a 2", "2024", "2023"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "1,234", "(20)", "7-", "−3", "1e3", "12%"], [1234.5, 1234, -20, -7, -3, 1000, 12]),
        (["1.234,5", "1.234", "0,125", "9 €", "1 000"], [1234.5, 1234, 0.125, 9, 1000]),
        (["1", "", "n/a", "inf", "about 3", "1e999"], [1, *[np.nan] * 5]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    np.testing.assert_array_equal(to_numbers(pd.Series(cells), "."), expected)


def test_spellings_of_one_category_merge_and_only_blanks_are_missing():
    values = to_categories(pd.Series(["yes", "Yes", "Yes", "None", "NA", "", "1", "1.0"]))
    assert values.value_counts().to_dict() == {"Yes": 3, "1": 2, "None": 1, "NA": 1}


def test_files_stack_by_name_and_must_agree():
    first, second = (read_table(csv_bytes(frame), "f") for frame in (CLEAN, CLEAN.iloc[:, ::-1]))
    assert stack([first, second]).cells["ID"].tolist() == CLEAN["ID"].tolist() * 2
    with pytest.raises(InputError, match="“City”"):
        stack([first, read_table(csv_bytes(CLEAN.drop(columns="City")), "f")])
