"""Exported files are safe to open in a spreadsheet."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from churnlab.data.files import export


def test_exports_defuse_formulas_and_keep_numbers():
    table = pd.DataFrame({"=head": ["=1+1", "@x", "-5", "007", "Zoë"], "n": [-1.5, 2, 3, 4, 5]})
    read_back = pd.read_csv(io.BytesIO(export.to_csv(table)), dtype=str)
    assert read_back["'=head"].tolist() == ["'=1+1", "'@x", "-5", "007", "Zoë"]
    assert read_back["n"][0] == "-1.5"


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


@pytest.mark.parametrize("line_break", ["\r", "\n", "\r\n"])
def test_a_line_break_in_a_cell_starts_no_row_and_no_formula(line_break):
    note = f"call back{line_break}=1+1"
    table = pd.DataFrame(
        {f"Note{line_break}=2+2": ["a", "b"], "Text": [note, f"{line_break} =1+1"]}
    )
    for part in (table[["Text"]], table.iloc[:, :1]):
        content = export.to_csv(part).decode()
        cells = [cell for (cell,) in csv.reader(io.StringIO(content, newline=""))]
        assert len(cells) == 3
        assert not any(cell.lstrip().startswith("=") for cell in cells)
    assert note in export.to_csv(table).decode()


def test_a_csv_takes_another_separator_and_decimal_mark():
    table = pd.DataFrame({"ID": ["1.5", "a;b"], "Risk": [0.25, None], "Lines": [1200, 2]})
    content = export.to_csv(table, export.CsvDialect(separator=";", decimal=","))
    assert content == b'ID;Risk;Lines\n1.5;0,25;1200\n"a;b";;2\n'


def test_a_workbook_has_formats_room_for_them_and_a_frozen_heading():
    table = pd.DataFrame(
        {
            "ID": ["007", "=1+1"],
            "Probability": [0.4532, 1.0],
            "V": [1234567.5, -np.inf],
            "Year": pd.array([2021, None], "Int64"),
            "Share": [0.0123, 0.5],
        }
    )
    sheet = openpyxl.load_workbook(io.BytesIO(export.to_excel(table))).active
    assert [cell.value for cell in sheet[2]] == ["007", 0.4532, 1234567.5, 2021, 0.0123]
    assert [cell.number_format for cell in sheet[2][1:]] == ["0.0%", "#,##0.00", "0", "#,##0.0000"]
    assert sheet["A3"].data_type == "s"
    assert sheet["C3"].value is None
    assert sheet.column_dimensions["C"].width > len("1,234,567.50")
    assert sheet.freeze_panes == "A2"
    assert sheet.auto_filter.ref == "A1:E3"
