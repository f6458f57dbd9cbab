"""A DataFrame is read as the same table as the CSV file that pandas would save it as."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from churnlab.data.files.formats.dataframe import write_dataframe
from churnlab.errors import InputError
from tests.support import table_of

ROWS = 6
DAYS = pd.date_range("2024-01-30", periods=ROWS)
GAP = np.arange(ROWS) == 1

COLUMNS = {
    "floats": [1.0, np.nan, 0.1 + 0.2, 1e-5, 1e16, -0.0],
    "infinite floats": [np.inf, -np.inf, 1.234, 123456789012.0, 2.5, 3.0],
    "float32": np.array([0.1, 1, 2.5, 1e-7, 3e9, np.nan], np.float32),
    "float16": np.array([0.1, 1, 2.5, 3, 4, np.nan], np.float16),
    "int8": np.arange(ROWS, dtype=np.int8) - 3,
    "uint64": np.arange(ROWS, dtype=np.uint64) + 2**63,
    "booleans": [True, False] * 3,
    "nullable integers": pd.array([1, None, 3, 4, 5, 2**60], "Int64"),
    "nullable floats": pd.array([1, None, 3.5, 4, 5, 6], "Float64"),
    "nullable booleans": pd.array([True, None, False, True, True, False], "boolean"),
    "strings": pd.array([" a ", None, "", 'say "hi", twice', "two\nlines", '="007"'], "str"),
    "python strings": pd.array(["a", None, "NA", "None", "Zürich", "顧客"], "string[python]"),
    "mixed objects": pd.Series([1, None, "a", 2.5, True, pd.NaT], dtype=object),
    "rarer objects": pd.Series(
        [Decimal("1.10"), dt.date(2024, 3, 5), DAYS[0], [1, 2], b"ab", 10**30], dtype=object
    ),
    "empty objects": pd.Series([None] * ROWS, dtype=object),
    "categories": pd.Categorical(["b", None, "a", "a", "b", "b"], ["unused", "a", "b"]),
    "categories of integers": pd.Categorical([1, None, 2, 2, 1, 1]),
    "categories of floats": pd.Categorical([1.0, None, 2.5, 2.5, 1.0, 1.0]),
    "categories of dates": pd.Categorical(DAYS.where(~GAP)),
    "categories without any": pd.Categorical([None] * ROWS),
    "intervals": pd.cut([1, 2, 3, 4, 5, 99], [0, 3, 6]),
    "dates": DAYS.where(~GAP),
    "dates with times": DAYS + pd.to_timedelta(np.arange(ROWS) * 1500, "ms"),
    "dates in a zone": DAYS.tz_localize("Europe/Paris").where(~GAP),
    "durations in days": pd.to_timedelta([1, None, 3, 4, 5, 6], "D"),
    "durations in hours": pd.to_timedelta([1, None, 30, 4, 5, 6], "h"),
    "periods": DAYS.to_period("M").where(~GAP),
    "sparse": pd.arrays.SparseArray([0, 0, 1.5, np.nan, 0, 0], fill_value=0),
    "arrow integers": pd.array([1, None, 3, 4, 5, 6], pd.ArrowDtype(pa.int32())),
    "arrow floats": pd.array([1, None, 3.5, 4, 5, 6], pd.ArrowDtype(pa.float64())),
    "arrow booleans": pd.array([True, None] * 3, pd.ArrowDtype(pa.bool_())),
    "arrow strings": pd.array(["a", None] * 3, pd.ArrowDtype(pa.string())),
    "arrow dates": pd.array([dt.date(2024, 3, 5), None] * 3, pd.ArrowDtype(pa.date32())),
    "arrow timestamps": pd.array(DAYS.where(~GAP), pd.ArrowDtype(pa.timestamp("us"))),
}


@pytest.fixture
def frame():
    ids = [f"C{number}" for number in range(ROWS)]
    return pd.DataFrame({"ID": ids, "Plan": ["a", "b"] * 3, "Fee": np.arange(ROWS) + 0.5})


def read_frame(frame, folder):
    return table_of(write_dataframe(frame, folder).path, rows="customers")


def assert_same_as_csv(frame, folder):
    csv = frame.to_csv(index=any(frame.index.names)).encode()
    expected = table_of(csv, rows="customers", decimal="point")
    table = read_frame(frame, folder)
    pd.testing.assert_frame_equal(table.cells, expected.cells)
    assert table.decimal == expected.decimal
    return table, expected


@pytest.mark.parametrize("kind", COLUMNS)
def test_every_type_of_column_has_the_cells_of_its_csv_file(frame, tmp_path, kind):
    assert_same_as_csv(frame.assign(Value=COLUMNS[kind]), tmp_path)


@pytest.mark.parametrize(
    "names",
    [
        ["ID", 2023, 2024],
        ["ID", "Plan", "Plan"],
        ["ID", None, "Fee"],
        [" Customer  ID ", "a.b", "two\nlines"],
        ["ID", ("a", 1), True],
        pd.MultiIndex.from_tuples([("Who", "ID"), ("Use", "Plan"), ("Use", "Fee")]),
        pd.MultiIndex.from_tuples([("ID", ""), ("Plan", "first"), ("Fee", "sum")]),
    ],
    ids=["numbers", "repeated", "blank", "odd text", "other objects", "groups", "aggregates"],
)
def test_names_that_are_not_distinct_strings(frame, tmp_path, names):
    assert_same_as_csv(frame.set_axis(names, axis=1), tmp_path)


@pytest.mark.parametrize(
    ("index", "added"),
    [
        (pd.Index(list("uvwxyz")), []),
        (pd.Index([5, 5, 3, 3, 1, 0]), []),
        (pd.RangeIndex(7, 7 + ROWS, name="Number"), ["Number"]),
        (pd.Index(list("uvwxyz"), name="ID"), ["ID"]),
        (DAYS.rename("Seen"), ["Seen"]),
        (
            pd.MultiIndex.from_arrays([list("uuvvww"), list("xyxyxy")], names=["Shop", None]),
            ["Shop", "Column 2"],
        ),
    ],
)
def test_only_a_named_index_is_read(frame, tmp_path, index, added):
    table, _ = assert_same_as_csv(frame.set_axis(index), tmp_path)
    assert list(table.cells)[:-3] == added


def test_units_totals_and_empty_rows_are_skipped_as_in_a_file(frame, tmp_path):
    units = pd.DataFrame({"Fee": ["EUR"]})
    footer = pd.DataFrame({"ID": [None, "Total"], "Fee": [None, frame["Fee"].sum()]})
    export = pd.concat([units, frame, footer])[list(frame)]
    table, expected = assert_same_as_csv(export, tmp_path)
    assert table.cells["ID"].tolist() == frame["ID"].tolist()
    assert table.notes == expected.notes
    assert table.notes[0].startswith("2 rows")


def test_numbered_columns_are_names_however_much_they_look_like_values(tmp_path):
    codes = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (40, 3)))
    table = read_frame(codes, tmp_path)
    assert list(table.cells) == ["0", "1", "2"]
    assert table.cells.astype(int).to_numpy().tolist() == codes.to_numpy().tolist()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda frame: frame[[]], "is empty"),
        (lambda frame: frame.head(0), "no customers"),
        (lambda frame: frame[["ID"]], "only one column"),
    ],
)
def test_a_frame_without_a_table_names_its_cause(frame, tmp_path, spoil, cause):
    with pytest.raises(InputError, match=cause):
        read_frame(spoil(frame), tmp_path)
