"""Instacart's tables, on simulated orders. The real files are tested in test_public_files.py."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import instacart as benchmark
from benchmarks import simulated_instacart
from churnlab.errors import InputError
from tests.data.forms import Form, zipped
from tests.support import csv_bytes, read_dataset

CUSTOMERS = 200


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("instacart")
    return simulated_instacart.write(scratch, customers=CUSTOMERS, products=2000)[0].parent


@pytest.fixture
def tables(folder):
    return {path.stem: pd.read_csv(path) for path in sorted(folder.iterdir())}


def test_the_table_equals_plain_pandas(folder, tables):
    dataset = read_dataset(tables)
    expected = benchmark.with_pandas(folder)
    assert dataset.ids.astype(int).tolist() == expected.index.tolist()
    assert dataset.labels.tolist() == expected.pop("Paused").tolist()
    pd.testing.assert_frame_equal(
        dataset.features, expected.reset_index(drop=True), check_like=True, atol=0.0501
    )
    prefixes = {column.name.split(":")[0] for column in dataset.schema.segment_features}
    assert prefixes == {"Aisle", "Department"}
    assert not any(":" in column.name for column in dataset.schema.model_features)


def test_nothing_else_of_the_last_order_is_used_and_nothing_of_eval_set(tables):
    before = read_dataset(tables)

    orders = tables["orders"]
    is_last = orders["order_number"] == orders.groupby("user_id")["order_number"].transform("max")
    orders.loc[is_last, ["order_dow", "order_hour_of_day", "days_since_prior_order"]] = [0, 3, 30]
    orders.loc[is_last & (orders["user_id"] % 2 == 0), "days_since_prior_order"] = 29
    orders["eval_set"] = np.random.default_rng(0).permutation(orders["eval_set"])
    last_lines = tables["order_products__train"]
    tables["order_products__train"] = last_lines.head(500).assign(product_id=1, reordered=0)
    after = read_dataset(tables)

    # The rows of the past come first, and those of today last.
    pd.testing.assert_frame_equal(before.features.head(CUSTOMERS), after.features.head(CUSTOMERS))
    assert after.labels[:CUSTOMERS].tolist() == [1, 0] * (CUSTOMERS // 2)
    assert not before.features.tail(CUSTOMERS).equals(after.features.tail(CUSTOMERS))


@pytest.mark.slow
def test_the_files_may_have_any_names_order_and_form(tables):
    form = Form(";", "utf-8-sig", "\r\n", decimal=",", titles=True, empty_rows=True)
    members = {
        f"{9 - position}.csv.zip": zipped({"x.csv": form.save(frame)})
        for position, frame in enumerate(tables.values())
    }
    members["sample_submission.csv"] = b"order_id,products\n1,2 3\n"
    members["copy.csv"] = csv_bytes(tables["order_products__train"])
    expected = read_dataset(tables).features
    pd.testing.assert_frame_equal(read_dataset(zipped(members)).features, expected)


def test_a_few_broken_histories_lose_their_outcome(tables):
    orders = tables["orders"]
    is_dropped = orders["user_id"].isin([1, 2]) & (orders["order_number"] == orders["user_id"])
    dataset = read_dataset(orders[~is_dropped])
    assert set(dataset.ids[dataset.labels >= 0].astype(int)) == set(range(3, CUSTOMERS + 1))
    assert any("2 customers with orders missing" in note for note in dataset.table.notes)


def test_a_file_cut_by_order_gets_no_outcome_at_all(tables):
    dataset = read_dataset(tables["orders"].sample(frac=0.8, random_state=0))
    assert (dataset.table.cells["Paused"] == "").all()
    with pytest.raises(InputError, match="histories are incomplete"):
        dataset.schema.required_outcome()


def test_without_the_orders_each_basket_is_a_row(tables):
    names = ("order_products__train", "products", "aisles", "departments")
    dataset = read_dataset({name: tables[name] for name in names})
    basket_sizes = tables["order_products__train"].groupby("order_id").size()
    assert dataset.features["Items"].tolist() == basket_sizes.tolist()
    total_shares = dataset.features.filter(like="Department").sum(axis=1)
    assert total_shares.to_numpy() == pytest.approx(100, abs=1)
