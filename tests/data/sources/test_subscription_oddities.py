"""Subscriptions with misleading names, IDs or tenures, or of which no customer has left."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.businesses import simulate_business
from churnlab.data.inference.infer_schema import infer_schema
from churnlab.data.intake import as_tenure_snapshots
from churnlab.data.origin import ReadOptions
from churnlab.errors import AmbiguousInputError
from tests.support import read_dataset, real_file, upload_of


@pytest.fixture(scope="module")
def export():
    return simulate_business(300).export


def test_columns_named_like_built_ones_stay_the_files_own(export):
    own = np.random.default_rng(0).integers(2, 9, len(export))
    names = ["Subscriptions running", "Days overdue", "Days to next invoice"]
    dataset = read_dataset(export.assign(**dict.fromkeys(names, own)))
    today = dataset.latest_rows
    assert dataset.column_numbers("Subscriptions running 2")[today].tolist() == own.tolist()
    for name in names[1:]:
        assert not dataset.source.changes_with_time(dataset.schema.column(name))


def test_subscriptions_under_the_id_0_are_not_one_customer(export):
    partly_unknown = export.assign(customer_id=export["customer_id"].mask(export.index < 30, "0"))
    assert upload_of(partly_unknown).origin.counts == upload_of(export).origin.counts
    assert upload_of(partly_unknown, guests="").origin.counts["customers"] == len(export) - 29


def test_a_tenure_of_999_is_not_known():
    table = simulate_business(300).tenure_table()
    table.loc[0, "tenure_months"] = 999
    upload = upload_of(table)
    options = ReadOptions(tenure="tenure_months")
    snapshots = as_tenure_snapshots(upload, infer_schema(upload.table), options).table.cells
    assert snapshots["Months since start"][0] == ""


def test_subscriptions_that_end_beside_a_running_one_are_explained(export):
    running = export.assign(cancel_date=pd.NaT)
    upload = upload_of(pd.concat([export.dropna(), running]))
    ended_count = export["cancel_date"].count()
    assert f"{ended_count} subscriptions have ended, but" in upload.schema.no_outcome
    assert not any(note.startswith("Models learn") for note in upload.table.notes)


def test_ravenstack_has_500_accounts_of_which_none_has_left():
    path = real_file("../more-data/subscriptions/ravenstack/ravenstack_subscriptions.csv")
    upload = upload_of(path)
    assert upload.origin.counts["customers"] == upload.origin.counts["active"] == 500
    assert "486 subscriptions have ended" in upload.schema.no_outcome
    assert upload_of(path, customer="subscription_id").origin.counts["left"] == 486


def test_end_dates_that_repeat_are_not_taken_for_returning_customers():
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 700, 800), "D")
    end = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 800), "D"))
    has_left = rng.random(800) < 0.4
    export = pd.DataFrame(
        {
            "asiakas": [f"K{number:05}" for number in range(800)],
            "maksu": rng.uniform(20, 80, 800).round(2),
            "alku": start,
            "loppu": end.where(has_left),
        }
    )
    with pytest.raises(AmbiguousInputError) as question:
        upload_of(export)
    assert question.value.setting == "end_column"
    assert next(iter(question.value.choices)) == "loppu"
