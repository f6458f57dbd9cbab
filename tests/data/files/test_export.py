"""Exported files are safe to open in a spreadsheet."""

import io

import pandas as pd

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
