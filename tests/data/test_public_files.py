"""The public files are read as their publishers, or pandas, say that they should be."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

from churnlab.cli.main import main
from tests.public_files import PUBLIC_CASES, RETAIL_CUTOFF, RETAIL_WINDOW
from tests.support import (
    CATALOGUE,
    CELL2CELL,
    DATA,
    INSTACART,
    TELCO,
    TIC,
    read_dataset,
    real_file,
    upload_of,
)


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLIC_CASES)
def test_inspect_gives_the_known_answers(name):
    case = PUBLIC_CASES[name]
    arguments = ["inspect", *(str(real_file(file)) for file in case.files), "--json"]
    if name == "Online Retail":
        arguments += [f"--cutoff={RETAIL_CUTOFF}", f"--window={RETAIL_WINDOW}"]
    report = json.loads(CliRunner().invoke(main, arguments).stdout)

    for key in ("rows", "target", "positives", "kind"):
        assert report[key] == getattr(case, key), key
    excluded = [column["name"] for column in report["columns"] if column["role"] == "excluded"]
    assert report["leaks"] == case.leaks
    assert [column for column in excluded if column in case.leaks] == case.leaks
    if case.left_out is not None:
        assert [column for column in excluded if column not in case.leaks] == case.left_out
    for words in case.says:
        assert words in " ".join(report["notes"])


def test_every_file_with_a_known_answer_is_there():
    real_file(TELCO)
    named = [file for case in PUBLIC_CASES.values() for file in case.files]
    assert [file for file in named if not (DATA / file).is_file()] == []


def test_telco_total_charges_is_a_number_with_eleven_gaps():
    charges = read_dataset(real_file(TELCO)).features["TotalCharges"]
    assert charges.dtype == float
    assert charges.isna().sum() == 11


def test_none_is_a_real_offer():
    offer = read_dataset(real_file("telco/telco_churn_data.csv")).features["Offer"]
    assert not offer.hasnans
    assert offer.mode()[0] == "None"


@pytest.mark.slow
def test_cell2cell_with_its_holdout():
    holdout = pd.read_csv(real_file(CELL2CELL), nrows=500).assign(Churn="", CustomerID=range(500))
    dataset = read_dataset({"train": real_file(CELL2CELL), "holdout": holdout})
    assert [(dataset.labels == label).sum() for label in (1, -1)] == [14711, 500]
    features = dataset.features.head(51047)
    assert features["AgeHH1"].min() == 18
    assert features["HandsetPrice"].dtype == float
    assert features["ServiceArea"].nunique() == 747


@pytest.mark.slow
def test_tic_is_the_same_with_and_without_a_header_and_has_readable_names():
    dataset = read_dataset(real_file(TIC))
    pd.testing.assert_frame_equal(
        read_dataset(real_file("tic/ticdata2000.txt")).table.cells, dataset.table.cells
    )
    assert dataset.schema.column("PPERSAUT").label == "Car premium"
    assert dataset.features["MOSHOOFD"][0] == "Families with grown-ups"


def test_bigmls_phone_number_is_the_id():
    assert (
        read_dataset(real_file(PUBLIC_CASES["BigML"].files[0])).schema.id_column == "phone number"
    )


@pytest.mark.slow
def test_instacarts_aisles_are_counted_as_pandas_counts_them():
    paths = {name: real_file(name) for name in (*INSTACART, *CATALOGUE)}
    _, prior, train, products, aisles, _ = map(pd.read_csv, paths.values())
    expected = pd.concat([prior, train]).merge(products).merge(aisles)["aisle"].value_counts()
    counts = upload_of(paths).origin.aisles
    assert counts == expected.to_dict()
    assert list(counts.values()) == expected.tolist()


@pytest.mark.parametrize(
    ("name", "header_rows", "date_column"), [("CDNOW", 1, 1), ("CDNOW sample", 0, 2)]
)
def test_cdnows_churners_are_counted_as_pandas_counts_them(name, header_rows, date_column):
    case = PUBLIC_CASES[name]
    log = pd.read_csv(real_file(case.files[0]), sep=r"\s+", header=None, skiprows=header_rows)
    last_purchase = log.groupby(0)[date_column].max()
    # A churner's last purchase lies in the 180 days before the cut-off.
    assert last_purchase.between(19970706, 19980101).sum() == case.positives
