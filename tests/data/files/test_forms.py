"""However a table was saved, it is read as the table that it was."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from churnlab.data.files.dates import possible_date_orders, to_days
from churnlab.data.schema import Role
from tests.data.forms import HABITS, Form
from tests.support import TELCO, read_dataset, real_file

pytestmark = pytest.mark.slow

ONE_HABIT = [
    Form(**{name: option})
    for name, options in HABITS.items()
    for option in options[1:]
    if name != "date"
]
GERMAN = Form(
    ";",
    "cp1252",
    "\r\n",
    decimal=",",
    thousands="other mark",
    sign="{} €",
    titles=True,
    totals="Summe",
)
NAMES = [
    "Umsatz (€)",
    "a.b.c",
    "[x]",
    "Größe",
    "Âge",
    "50% off",
    "Plan, new",
    'say "hi"',
    "select *",
    "Счёт",
    "顧客",
]
WORDS = [
    "None",
    "NA",
    "Zürich",
    "Lyon, Sud",
    "a;b",
    'the "best"',
    "l'été",
    "=1+1",
    "x|y",
    "Köln",
    "two\nlines",
]


def describe_form(form):
    return ", ".join(
        f"{name}={value!r}" for name, value in vars(form).items() if value != getattr(Form, name)
    )


@pytest.fixture(scope="module")
def telco():
    """The first rows of Telco: as a typed frame, and as the dataset that the clean file gives."""
    first_rows = b"".join(real_file(TELCO).read_bytes().splitlines(keepends=True)[:1501])
    return pd.read_csv(real_file(TELCO), na_values=[" "], nrows=1500), read_dataset(first_rows)


def assert_same(dataset, clean, names=None):
    assert [column.role for column in dataset.schema.columns] == [
        column.role for column in clean.schema.columns
    ]
    assert dataset.ids.tolist() == clean.ids.tolist()
    assert (dataset.labels == clean.labels).all()
    pd.testing.assert_frame_equal(
        dataset.features, clean.features.set_axis(names or clean.features.columns, axis=1)
    )


@pytest.mark.parametrize("form", [*ONE_HABIT, GERMAN], ids=describe_form)
def test_telco_in_any_form_is_the_same_dataset(telco, form):
    frame, clean = telco
    assert_same(read_dataset(form.save(frame)), clean)


def test_telco_with_repeated_blank_and_odd_names(telco):
    frame, clean = telco
    odd = [*NAMES, "", "Twice", "Twice"]
    names = ["customerID", *odd, *frame.columns[len(odd) + 1 :]]
    expected = [*NAMES, "Column 13", "Twice", "Twice 2", *clean.features.columns[len(odd) :]]
    assert_same(read_dataset(Form().save(frame.set_axis(names, axis=1))), clean, expected)


@pytest.mark.parametrize("spelling", HABITS["date"])
def test_telco_with_a_date_in_any_spelling(telco, spelling):
    frame, clean = telco
    dataset = read_dataset(
        Form(date=spelling).save(
            frame.assign(X=pd.Timestamp("2024-06-30") - pd.to_timedelta(frame.index, "D"))
        )
    )
    assert dataset.features["X"].tolist() == frame.index.tolist()
    pd.testing.assert_frame_equal(dataset.features.drop(columns="X"), clean.features)


def random_table(rng, form):
    """Return a table of random columns, with only the names and words that `form` can save."""
    rows = int(rng.integers(30, 200))
    names = rng.permutation(NAMES[:-2] if form.encoding == "cp1252" else NAMES).tolist()
    # With old Mac line ends, the csv module writes a line feed without quotation marks.
    words = WORDS[:-1] if form.line_end == "\r" else WORDS
    columns = {
        "amount": lambda: pd.Series(rng.normal(500, 3000, rows).round(2)),
        "gappy": lambda: pd.Series(rng.gamma(1, 50, rows).round(2)).mask(rng.random(rows) < 0.2),
        "count": lambda: pd.Series(rng.integers(0, 9, rows)),
        "word": lambda: pd.Series(rng.choice(words, rows)),
        "day": lambda: pd.Series(
            pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, rows), "D")
        ),
    }
    kinds = ["amount", "word", *rng.choice(list(columns), rng.integers(1, 6))]
    chosen = {
        name: columns[kind]() for name, kind in zip(names, rng.permutation(kinds), strict=False)
    }
    return pd.DataFrame(
        {"Customer ID": [f"{n:06}" for n in rng.choice(99_999, rows, replace=False)], **chosen}
    )


@pytest.mark.parametrize("seed", range(30))
def test_a_random_table_in_a_random_form_is_read_back(seed):
    rng = np.random.default_rng(seed)
    form = Form.random(rng)
    frame = random_table(rng, form)
    dataset = form.read_back(frame)
    assert list(dataset.table.cells) == list(frame), describe_form(form)
    assert dataset.ids.tolist() == frame.pop("Customer ID").tolist(), describe_form(form)
    for name, values in frame.items():
        if values.dtype.kind == "M":
            text = pa.array(dataset.table.cells[name].tolist())
            assert dataset.schema.column(name).role is Role.DATE
            assert [
                (to_days(text, order) == values).all() for order in possible_date_orders(text)
            ] == [True]
        else:
            np.testing.assert_array_equal(
                dataset.features[name].to_numpy(), values.to_numpy(), describe_form(form)
            )
