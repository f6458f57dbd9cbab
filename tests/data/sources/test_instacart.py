"""On simulated orders. The real files are in test_public_files.py."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import instacart as benchmark
from benchmarks import simulated_instacart
from churnlab.errors import InputError
from tests.data.forms import Form, zipped
from tests.support import csv_bytes, read_dataset


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return simulated_instacart.write(
        tmp_path_factory.mktemp("instacart"), customers=200, products=2000
    )[0].parent


@pytest.fixture
def tables(folder):
    return {path.stem: pd.read_csv(path) for path in sorted(folder.iterdir())}


def last_orders(orders):
    return orders["order_number"] == orders.groupby("user_id")["order_number"].transform("max")


def test_the_table_equals_plain_pandas(folder, tables):
    dataset, expected = read_dataset(tables), benchmark.with_pandas(folder)
    assert dataset.ids.astype(int).tolist() == expected.index.tolist()
    assert dataset.labels.tolist() == expected.pop("Paused").tolist()
    pd.testing.assert_frame_equal(
        dataset.features, expected.reset_index(drop=True), check_like=True, atol=0.0501
    )
    assert {column.name.split(":")[0] for column in dataset.schema.segment_features} == {
        "Aisle",
        "Department",
    }
    assert not any(":" in column.name for column in dataset.schema.model_features)


def test_nothing_else_of_the_last_order_is_used_and_nothing_of_eval_set(tables):
    before, orders = read_dataset(tables), tables["orders"]
    last = last_orders(orders)
    orders.loc[last, ["order_dow", "order_hour_of_day", "days_since_prior_order"]] = [0, 3, 30]
    orders.loc[last & (orders["user_id"] % 2 == 0), "days_since_prior_order"] = 29
    orders["eval_set"] = np.random.default_rng(0).permutation(orders["eval_set"])
    tables["order_products__train"] = (
        tables["order_products__train"].head(500).assign(product_id=1, reordered=0)
    )
    after = read_dataset(tables)
    pd.testing.assert_frame_equal(before.features.head(200), after.features.head(200))
    assert after.labels[:200].tolist() == [1, 0] * 100
    assert not before.features.tail(200).equals(after.features.tail(200))


def test_any_names_order_and_form(tables):
    form = Form(";", "utf-8-sig", "\r\n", decimal=",", titles=True, empty_rows=True)
    members = {
        f"{9 - n}.csv.zip": zipped({"x.csv": form.save(frame)})
        for n, frame in enumerate(tables.values())
    }
    members["sample_submission.csv"] = b"order_id,products\n1,2 3\n"
    members["copy.csv"] = csv_bytes(tables["order_products__train"])
    pd.testing.assert_frame_equal(
        read_dataset(zipped(members)).features, read_dataset(tables).features
    )


def test_a_few_broken_histories_lose_their_outcome(tables):
    orders = tables["orders"]
    dataset = read_dataset(
        orders[~(orders["user_id"].isin([1, 2]) & (orders["order_number"] == orders["user_id"]))]
    )
    assert set(dataset.ids[dataset.labels >= 0].astype(int)) == set(range(3, 201))
    assert any("2 customers with orders missing" in note for note in dataset.table.notes)


def test_a_file_cut_by_order_gets_no_outcome_at_all(tables):
    dataset = read_dataset(tables["orders"].sample(frac=0.8, random_state=0))
    assert (dataset.table.cells["Paused"] == "").all()
    with pytest.raises(InputError, match="histories are incomplete"):
        dataset.schema.required_outcome()


def test_baskets_without_orders(tables):
    lines = tables["order_products__train"]
    dataset = read_dataset(
        {
            name: tables[name]
            for name in ("order_products__train", "products", "aisles", "departments")
        }
    )
    assert dataset.features["Items"].tolist() == lines.groupby("order_id").size().tolist()
    assert dataset.features.filter(like="Department").sum(axis=1).to_numpy() == pytest.approx(
        100, abs=1
    )
