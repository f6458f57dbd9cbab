"""Whatever is uploaded or typed gives a result or a message for the analyst, and never another kind of error."""

import gzip
import io
import os
import random
import zipfile

import pandas as pd
import pytest

from churnlab.campaigns.filters import find_opt_outs
from churnlab.charts.chart import escape_text
from churnlab.cli.commands.campaign import parse_filters
from churnlab.data.breakdown import value_distribution
from churnlab.data.row_notes import describe_rows
from churnlab.errors import AmbiguousInputError, InputError
from tests.data.forms import rows_of, workbook
from tests.faults.filled_workspace import CUSTOMERS
from tests.support import MARKUP, csv_bytes, monthly_rows, purchase_log, read_dataset

SEEDS = range(int(os.environ.get("CHURNLAB_FUZZ_SEEDS", 2)))
TOKENS = [
    *MARKUP,
    *(
        "",
        " ",
        "NA",
        "-",
        "0",
        "-0",
        "1e400",
        "1e-400",
        "inf",
        "9" * 30,
        "1,2,3",
        "1.2.3",
        "(5)",
        "5-",
        "−5",
        "%",
        "€",
    ),
    *(
        "١٢٣",
        "１２",
        "½",
        "1_000",
        "0x1F",
        "Yes",
        "no",
        "TRUE",
        "Total",
        "\t",
        "a\nb",
        '"',
        "顧客",
        "\u202e",
        "x" * 300,
    ),
    *(
        "2024-02-30",
        "0000-00-00",
        "9999-12-31",
        "0001-01-01",
        "31/31/31",
        "1/2/03",
        "Feb 2024",
        "2024-13",
        "45000",
    ),
    *(
        "20240101",
        "1700000000",
        "2024-01-01T25:61",
        "2024年1月1日",
        "1 mai 24",
        "Mon Jan 1 00:00:00 2024",
        "2024-Q5",
    ),
]
NAMES = [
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


def outcome_of(contents):
    """As an analyst would, it takes the first answer to any question."""
    settings = {}
    for _ in range(6):
        try:
            dataset = read_dataset(contents, **settings)
            describe_rows(dataset), find_opt_outs(dataset), dataset.customers
            for column in dataset.schema.features:
                value_distribution(dataset.features[column.name])
            return "read"
        except AmbiguousInputError as question:
            settings[question.setting] = next(iter(question.choices))
        except InputError:
            break
    return "refused"


def spoiled(table, rng):
    table = table.astype("str").reset_index(drop=True)
    for _ in range(rng.randint(1, 3)):
        name, share, tokens = (
            rng.choice(list(table)),
            rng.choice([0.01, 0.3, 1]),
            rng.sample(TOKENS, rng.randint(1, 3)),
        )
        table[name] = [rng.choice(tokens) if rng.random() < share else cell for cell in table[name]]
    if rng.random() < 0.4:
        table = table.rename(columns={rng.choice(list(table)): rng.choice(NAMES + TOKENS)})
    return table.head(rng.choice([1, 3, 30, 1000, 1000]))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", TABLES)
def test_odd_cells_and_names(kind, seed):
    rng = random.Random(seed)
    assert "read" in {outcome_of(spoiled(TABLES[kind], rng)) for _ in range(15)}


def packed():
    table, archive = TABLES["customers"], io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr(zipfile.ZipInfo("a.csv"), csv_bytes(table))
    forms = {
        "a.xlsx": workbook({"A": rows_of(table)}),
        "a.zip": archive.getvalue(),
        "a.parquet": table.to_parquet(),
    }
    return forms | {"a.csv.gz": gzip.compress(csv_bytes(table), mtime=0)}


@pytest.mark.parametrize("seed", range(10 * len(SEEDS)))
def test_damaged_containers(seed):
    rng, outcomes = random.Random(seed), set()
    for name, content in list(packed().items()) * 10:
        damaged = bytearray(content[: rng.randrange(1, 4 * len(content))])
        for _ in range(rng.randint(1, 3)):
            # The tables of contents lie at the ends.
            place = rng.choice([rng.randrange(len(damaged)), rng.randrange(-200, 60)])
            damaged[place % len(damaged)] = rng.randrange(256)
        outcomes.add(outcome_of({name: bytes(damaged)}))
    assert "refused" in outcomes


@pytest.mark.parametrize("seed", SEEDS)
def test_typed_rules_and_chart_labels(seed):
    rng, understood = random.Random(seed), 0
    for _ in range(300):
        text = "".join(
            rng.choices([*TOKENS, *["=", ">=", "<=", "!=", " "] * 4], k=rng.randint(0, 4))
        )
        label = escape_text(text, rng.randint(8, 60), lines := rng.randint(1, 3))
        assert label.count("<") == label.count("<br>") < lines
        try:
            (one,) = parse_filters([text])
        except InputError:
            continue
        understood += len(one.matches(pd.Series([1.0, None]))) == 2
    assert understood
