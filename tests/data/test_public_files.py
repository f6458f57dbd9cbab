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


@pytest.mark.parametrize("name", PUBLIC_CASES)
def test_inspect_gives_the_known_answers(name):
    known = PUBLIC_CASES[name]
    options = [f"--cutoff={RETAIL_CUTOFF}", f"--window={RETAIL_WINDOW}"] * (name == "Online Retail")
    done = CliRunner().invoke(
        main, ["inspect", *map(str, map(real_file, known.files)), *options, "--json"]
    )
    found = json.loads(done.stdout)
    answers = ("rows", "target", "positives", "kind")
    assert [found[key] for key in answers] == [getattr(known, key) for key in answers]
    excluded = [column["name"] for column in found["columns"] if column["role"] == "excluded"]
    assert found["leaks"] == [name for name in excluded if name in known.leaks] == known.leaks
    assert known.left_out in (None, [name for name in excluded if name not in known.leaks])
    assert [words for words in known.says if words not in " ".join(found["notes"])] == []


def test_no_file_is_without_a_known_answer():
    real_file(TELCO)
    present = {path.relative_to(DATA).as_posix() for path in DATA.glob("*/**/*") if path.is_file()}
    assert present == {file for known in PUBLIC_CASES.values() for file in known.files}


def test_telco_total_charges_is_a_number_with_eleven_gaps():
    charges = read_dataset(real_file(TELCO)).features["TotalCharges"]
    assert (charges.dtype, charges.isna().sum()) == (float, 11)


def test_none_is_a_real_offer():
    offer = read_dataset(real_file("telco/telco_churn_data.csv")).features["Offer"]
    assert (offer.hasnans, offer.mode()[0]) == (False, "None")


def test_cell2cell_with_its_holdout():
    holdout = pd.read_csv(real_file(CELL2CELL), nrows=500).assign(Churn="", CustomerID=range(500))
    dataset = read_dataset({"train": real_file(CELL2CELL), "holdout": holdout})
    assert [(dataset.labels == label).sum() for label in (1, -1)] == [14711, 500]
    features = dataset.features.head(51047)
    assert (
        features["AgeHH1"].min(),
        features["HandsetPrice"].dtype,
        features["ServiceArea"].nunique(),
    ) == (
        18,
        float,
        747,
    )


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


def test_instacarts_aisles_are_counted_as_pandas_counts_them():
    paths = {name: real_file(name) for name in (*INSTACART, *CATALOGUE)}
    _, prior, train, products, aisles, _ = map(pd.read_csv, paths.values())
    expected = pd.concat([prior, train]).merge(products).merge(aisles)["aisle"].value_counts()
    found = upload_of(paths).origin.aisles
    assert (found, list(found.values())) == (expected.to_dict(), expected.tolist())


def test_cdnows_churners_are_counted_as_pandas_counts_them():
    for name, header in (("CDNOW", 1), ("CDNOW sample", 0)):
        log = pd.read_csv(
            real_file(PUBLIC_CASES[name].files[0]), sep=r"\s+", header=None, skiprows=header
        )
        # Their last purchase lies in the 180 days before the cut-off.
    assert (
        log.groupby(0)[2 - header].max().between(19970706, 19980101).sum()
        == PUBLIC_CASES[name].positives
    )
