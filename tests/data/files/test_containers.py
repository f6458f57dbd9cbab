"""Workbooks, Parquet files and archives are read, or refused with the cause."""

import gzip
import io
import subprocess
import sys
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from churnlab.data.files import limits
from churnlab.errors import AmbiguousInputError, InputError
from tests.data.forms import rows_of, workbook, zipped
from tests.support import ROOT, csv_bytes, read_dataset, require, table_of, upload_of


def test_the_sheet_of_customers_is_read_and_another_can_be_chosen(customers):
    sheets = {
        "Notes": [["a", "b"], ["c", "d"]],
        "Data": rows_of(customers.head(99)),
        "Old": rows_of(customers),
    }
    sheets["Tickets"] = rows_of(
        customers.drop(columns=["Churn", "Customer ID"]).add_prefix("Ticket ")
    )
    content = workbook(sheets, hidden=["Old"])
    upload = upload_of(content)
    assert upload.origin.files[0].sheet == "Data"
    assert len(upload.table.cells) == 99
    assert "“Notes”, “Old” and “Tickets” went unread" in upload.table.notes[0]
    assert len(table_of(content, sheet="Old").cells) == 1200
    with pytest.raises(AmbiguousInputError, match="no sheet “Typo”"):
        table_of(content, sheet="Typo")


def test_sheets_with_the_same_columns_are_one_question(customers):
    content = workbook({"2023": rows_of(customers.head(70)), "2024": rows_of(customers.tail(80))})
    with pytest.raises(AmbiguousInputError) as asked:
        table_of(content)
    assert [len(table_of(content, sheet=answer).cells) for answer in asked.value.choices] == [
        70,
        80,
        150,
    ]


def test_a_table_away_from_the_corner_with_typed_cells():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(
            [["ID", "Share", "Left"], ["007", 0.1 + 0.2, True], [123456789012, 1e-3, False]]
        ):
            sheet.write_row(4 + number, 2, row)
    expected = {"ID": ["007", "123456789012"], "Share": ["0.3", "0.001"], "Left": ["True", "False"]}
    assert table_of(content.getvalue()).cells.to_dict("list") == expected


def test_numbers_typed_as_text_in_a_workbook():
    as_text = workbook(
        {"a": [["ID", "Minutes", "Fee"], ["x", "2.337", "9,50"], ["y", "950", "12,25"]]}
    )
    as_numbers = workbook(
        {"a": [["ID", "Minutes", "Fee"], ["x", 2.337, "9,50"], ["y", 950, "12,25"]]}
    )
    assert [read_dataset(content).features["Minutes"][0] for content in (as_text, as_numbers)] == [
        2337,
        2.337,
    ]


def test_parquet_keeps_long_ids_and_names_what_it_cannot_read():
    frame = pd.DataFrame(
        {
            "ID": [123456789012.0, np.nan],
            "Plan": pd.Categorical(["a", None]),
            "x": 1,
            "Tags": [[1], []],
        }
    )
    table = table_of(frame.to_parquet())
    assert table.cells.to_dict("list") == {
        "ID": ["123456789012", ""],
        "Plan": ["a", ""],
        "x": ["1", "1"],
    }
    assert "“Tags”" in table.notes[0]


def test_parquets_rarer_types_and_a_pandas_index():
    columns = [
        pa.array([Decimal(0), Decimal("1.1")], pa.decimal128(38, 9)),
        pa.array(np.array([0.5, 2], np.float16)),
        pa.array(pd.to_timedelta([36, 48], "h")),
        pa.array([bytes(16), None], pa.uuid()),
    ]
    content = io.BytesIO()
    parquet.write_table(pa.Table.from_arrays(columns, ["a", "a", "b", "c"]), content)
    expected = {
        "a": ["0", "1.1"],
        "a 2": ["0.5", "2"],
        "b": ["1 days 12:00:00", "2 days 00:00:00"],
        "c": [str(UUID(int=0)), ""],
    }
    assert table_of(content.getvalue()).cells.to_dict("list") == expected
    indexed = pd.DataFrame(
        {"Month": pd.period_range("2024-01", periods=2, freq="M")}, pd.RangeIndex(7, 9, name="ID")
    )
    assert table_of(indexed.to_parquet()).cells.to_dict("list") == {
        "Month": ["2024-01", "2024-02"],
        "ID": ["7", "8"],
    }


def test_a_test_sheet_and_a_second_workbook(customers):
    test = customers.iloc[200:260].drop(columns="Churn").rename(columns=str.upper)
    files = {
        "a": workbook({"train": rows_of(customers.head(200)), "test": rows_of(test)}),
        "b": workbook({"x": rows_of(customers.tail(70))}),
    }
    with pytest.raises(AmbiguousInputError, match="“train” and “test”"):
        read_dataset(files)
    assert [read_dataset(files, sheet=sheet).row_count for sheet in ("train", "*")] == [270, 330]


def test_a_contest_archive(customers):
    train = customers.head(900)
    test = customers.tail(300)
    members = {
        "../../train.csv.zip": zipped({"train.csv": csv_bytes(train)}),
        "test.csv.gz": gzip.compress(csv_bytes(test.drop(columns="Churn"))),
        "sample_submission.csv": csv_bytes(test[["Customer ID"]].assign(Churn="No")),
        "README.txt": b"Customer export, May 2024\nQuestions, extension 12",
        "_SUCCESS": b"",
    }
    dataset = read_dataset(zipped(members))
    assert dataset.row_count == 1200
    assert (dataset.labels == -1).sum() == 300
    assert "“README.txt”, “_SUCCESS” and “sample_submission.csv”" in dataset.table.notes[0]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda frame: zipped({"a.csv": csv_bytes(frame)})[:-40], "damaged"),
        (lambda frame: gzip.compress(csv_bytes(frame), mtime=0)[:900], "cut short"),
        (lambda frame: workbook({"a": rows_of(frame)})[:900], "damaged"),
        (lambda frame: frame.to_parquet()[:900], "Parquet file that is damaged"),
        (lambda frame: workbook({"a": []}), "is empty"),
        (lambda frame: zipped({"folder/": b""}), "is empty"),
        (
            lambda frame: zipped({"[Content_Types].xml": b"<a/>", "word/document.xml": b"<a/>"}),
            "kind of document",
        ),
        (lambda frame: b"\xd0\xcf\x11\xe0" + bytes(600), "not a workbook"),
        (
            lambda frame: gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"a,b")))),
            "within archives",
        ),
        (lambda frame: zipped({f"{n}.csv": b"a,b" for n in range(201)}), "more than 200 files"),
    ],
)
def test_a_broken_container_names_its_cause(customers, spoil, cause):
    with pytest.raises(InputError, match=cause):
        table_of(spoil(customers.head(200)))


def test_an_archive_that_understates_its_size_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**23)
    # The size that a gzip file states is that of its last part.
    with pytest.raises(InputError, match="past 8 MB"):
        table_of(gzip.compress(bytes(2**20)) * 9 + gzip.compress(b"a"))


@pytest.mark.slow
def test_thousands_of_columns_are_read():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 5, (80, 2000))).add_prefix("v")
    assert read_dataset(frame.assign(Churn=[0, 1] * 40)).features.shape == (80, 2000)


@pytest.mark.slow
def test_refusals_hold_under_a_memory_cap():
    require(sys.platform == "linux", "the memory cap is a Linux one")
    command = [sys.executable, "-m", "benchmarks.refusals"]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    rows = [line for line in process.stdout.splitlines() if line.startswith("|")][2:]
    assert process.returncode == 0, process.stdout + process.stderr
    assert len(rows) == 6, process.stdout + process.stderr
    assert all("| refused |" in row for row in rows)
