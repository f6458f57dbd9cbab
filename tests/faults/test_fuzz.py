"""Whatever is uploaded or typed gives a result or a message for the analyst, and no other error.

Set CHURNLAB_FUZZ_SEEDS to a larger number to fuzz for longer.
"""

import gzip
import io
import os
import random
import zipfile
from contextlib import suppress

import duckdb
import pandas as pd
import pytest

from churnlab.campaigns.opt_outs import find_opt_outs
from churnlab.cli.campaign_options import parse_filters
from churnlab.data.breakdown import value_distribution
from churnlab.data.inference.row_notes import describe_rows
from churnlab.data.origin import ReadOptions
from churnlab.data.places import fetch_files, parse_place
from churnlab.errors import AmbiguousInputError, InputError
from tests.data.forms import rows_of, workbook
from tests.faults.filled_workspace import CUSTOMERS
from tests.projects.support import save_sqlite
from tests.support import MARKUP, csv_bytes, monthly_rows, purchase_log, read_dataset

SEEDS = range(int(os.environ.get("CHURNLAB_FUZZ_SEEDS", 2)))

BLANKS = ["", " ", "NA", "-"]
EXTREME_NUMBERS = ["0", "-0", "1e400", "1e-400", "inf", "9" * 30]
NEAR_NUMBERS = ["1,2,3", "1.2.3", "(5)", "5-", "−5", "%", "€", "١٢٣", "１２", "½", "1_000", "0x1F"]
WORDS = ["Yes", "no", "TRUE", "Total", "\t", "a\nb", '"', "顧客", "\u202e", "x" * 300]
IMPOSSIBLE_DATES = ["2024-02-30", "0000-00-00", "9999-12-31", "0001-01-01", "31/31/31"]
NEAR_DATES = ["1/2/03", "Feb 2024", "2024-13", "45000", "20240101", "1700000000"]
ODD_TIMES = ["2024-01-01T25:61", "2024年1月1日", "1 mai 24", "Mon Jan 1 00:00:00 2024", "2024-Q5"]
ODD_CELLS = [
    *MARKUP,
    *BLANKS,
    *EXTREME_NUMBERS,
    *NEAR_NUMBERS,
    *WORDS,
    *IMPOSSIBLE_DATES,
    *NEAR_DATES,
    *ODD_TIMES,
]
# Column names to which churnlab gives a meaning.
SPECIAL_NAMES = [
    "Churn",
    "Date",
    "Month",
    "Customer",
    "ID",
    "Amount",
    "Quantity",
    "Opt out",
    "Lapsed",
    "Row",
    "Group",
    "Year",
]
TABLES = {"customers": CUSTOMERS.head(120), "log": purchase_log(60), "months": monthly_rows(40)}
MAX_QUESTIONS = 6


def try_to_read(contents):
    """Return "read" or "refused". As an analyst might, take the first answer to any question."""
    settings = {}
    for _ in range(MAX_QUESTIONS):
        try:
            work_out_the_data_page(read_dataset(contents, **settings))
            return "read"
        except AmbiguousInputError as question:
            settings[question.setting] = next(iter(question.choices))
        except InputError:
            break
    return "refused"


def work_out_the_data_page(dataset):
    describe_rows(dataset)
    find_opt_outs(dataset)
    assert len(dataset.customer_numbers) == dataset.row_count
    for column in dataset.schema.features:
        value_distribution(dataset.features[column.name])


def with_odd_cells(table, rng):
    """Put odd cells into a few columns. Perhaps rename a column, and cut the table short."""
    table = table.astype("str").reset_index(drop=True)
    for _ in range(rng.randint(1, 3)):
        name = rng.choice(list(table))
        share = rng.choice([0.01, 0.3, 1])
        odd = rng.sample(ODD_CELLS, rng.randint(1, 3))
        table[name] = [rng.choice(odd) if rng.random() < share else cell for cell in table[name]]
    if rng.random() < 0.4:
        name = rng.choice(list(table))
        table = table.rename(columns={name: rng.choice(SPECIAL_NAMES + ODD_CELLS)})
    return table.head(rng.choice([1, 3, 30, 1000, 1000]))


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", TABLES)
def test_odd_cells_and_names(kind, seed):
    rng = random.Random(seed)
    assert "read" in {try_to_read(with_odd_cells(TABLES[kind], rng)) for _ in range(15)}


def containers():
    """Return the table of customers in each binary format, by file name."""
    table = TABLES["customers"]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr(zipfile.ZipInfo("a.csv"), csv_bytes(table))
    return {
        "a.xlsx": workbook({"A": rows_of(table)}),
        "a.zip": archive.getvalue(),
        "a.parquet": table.to_parquet(),
        "a.csv.gz": gzip.compress(csv_bytes(table), mtime=0),
    }


def with_damage(content, rng):
    """Overwrite a few bytes, after cutting the content short one time in four."""
    damaged = bytearray(content[: rng.randrange(1, 4 * len(content))])
    for _ in range(rng.randint(1, 3)):
        anywhere = rng.randrange(len(damaged))
        # The tables of contents lie at the ends.
        near_an_end = rng.randrange(-200, 60)
        position = rng.choice([anywhere, near_an_end])
        damaged[position % len(damaged)] = rng.randrange(256)
    return bytes(damaged)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10 * len(SEEDS)))
def test_damaged_containers(seed):
    rng = random.Random(seed)
    files = list(containers().items()) * 10
    assert "refused" in {try_to_read({name: with_damage(content, rng)}) for name, content in files}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_odd_and_damaged_databases(seed, tmp_path):
    rng = random.Random(seed)
    results = set()
    for number in range(12):
        names = rng.sample([*ODD_CELLS[-12:], *MARKUP, "a.b", "a/b", '"'], 2)
        tables = {name: with_odd_cells(rng.choice(list(TABLES.values())), rng) for name in names}
        tables = {
            name: table.loc[:, ~table.columns.str.lower().duplicated()]
            for name, table in tables.items()
        }
        path = tmp_path / str(number)
        if number % 2:
            save_sqlite(path, {"t": TABLES["customers"]})
            with suppress(ValueError):
                save_sqlite(path, tables, "DROP TABLE t")
        else:
            with duckdb.connect(path) as db:
                db.from_df(next(iter(tables.values()))).create("t")
        content = path.read_bytes()
        results.add(try_to_read({"a.db": content}))
        results.update(try_to_read({"a.db": with_damage(content, rng)}) for _ in range(2))
    assert results == {"read", "refused"}


@pytest.mark.parametrize("seed", SEEDS)
def test_typed_queries_and_urls(seed, tmp_path):
    rng = random.Random(seed)
    path = save_sqlite(tmp_path / "a.db", {"t": TABLES["customers"]})
    content = path.read_bytes()
    words = [
        "SELECT",
        "*",
        "FROM t",
        "DELETE",
        ";",
        "--",
        "/*",
        "*/",
        "'",
        "(",
        "\0",
        "?",
        ":a",
        "%s",
    ]
    url_parts = ["host", ":", "5432", "/", "?", "a=b", "@", "[", "%", " "]
    read_count = 0
    for _ in range(200):
        query = "SELECT * FROM t " + " ".join(rng.choices(words + ODD_CELLS, k=rng.randint(0, 3)))
        with suppress(InputError):
            read_count += len(fetch_files([path], ReadOptions(query=query), tmp_path))
        url = "postgresql://ann:hunter2@" + "".join(rng.choices(url_parts, k=rng.randint(0, 6)))
        try:
            shown = str(parse_place(url))
        except InputError as error:
            shown = str(error)
        assert "hunter2" not in shown
    assert read_count
    assert path.read_bytes() == content


@pytest.mark.parametrize("seed", SEEDS)
def test_typed_filters(seed):
    rng = random.Random(seed)
    pieces = ODD_CELLS + ["=", ">=", "<=", "!=", " "] * 4
    understood = 0
    for _ in range(300):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 4)))
        try:
            (customer_filter,) = parse_filters([text])
        except InputError:
            continue
        assert len(customer_filter.matches(pd.Series([1.0, None]))) == 2
        understood += 1
    assert understood
