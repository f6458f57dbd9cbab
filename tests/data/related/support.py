"""Simulated related tables, and short ways to read them."""

from functools import cache

import numpy as np
import pandas as pd

from benchmarks.related_business import AS_OF, simulate_related_business
from churnlab.data.dataset import Dataset
from churnlab.data.inference.infer_schema import infer_schema
from churnlab.data.intake import read_upload
from churnlab.data.origin import ReadOptions
from churnlab.data.related.history import FeatureChoice
from churnlab.models.features.history_selection import choose_history_features
from tests.support import on_disk

LAST_QUARTER = AS_OF - pd.Timedelta(days=91)


def business(customers=1500, logins=40_000, seed=0):
    """The tables of a simulated business, by name. The caller may change them."""
    return {name: rows.copy() for name, rows in _business(customers, logins, seed).items()}


@cache
def _business(customers, logins, seed):
    tables = simulate_related_business(customers, logins, seed).tables
    return {
        name: rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str"))
        for name, rows in tables.items()
    }


def flagged_business(customers=4000, logins=150_000):
    """Those who were customers a quarter ago, with a flag for having left since, and the logins."""
    tables = business(customers, logins)
    rows = tables["subscriptions"]
    rows = rows[(rows["start_date"] <= LAST_QUARTER) & ~(rows["cancel_date"] <= LAST_QUARTER)]
    flagged = rows.drop(columns="cancel_date").assign(
        churn=np.where(rows["cancel_date"].notna(), "Yes", "No")
    )
    logins = tables["logins"]
    return {"customers": flagged, "logins": logins[logins["customer_id"].isin(rows["customer_id"])]}


def as_files(tables):
    return {f"{name}.csv": rows for name, rows in tables.items()}


def keep_all(dataset, joined, candidates):
    """Choose every feature that is on offer."""
    return FeatureChoice(list(candidates(np.arange(dataset.row_count))))


def read(tables, choose=None, **settings):
    """Return the upload of some tables. By default each table of events gives a few features."""
    with on_disk(as_files(tables)) as files:
        return read_upload(files, ReadOptions(**settings), choose=choose)


def read_and_choose(tables, **settings):
    """Return the upload as the product reads it."""
    return read(tables, choose_history_features, **settings)


def dataset_of(upload):
    return Dataset(upload.table, upload.schema or infer_schema(upload.table))


def links_of(related):
    return {
        f"{link.table}.{link.column} > {link.parent}.{link.parent_column}" for link in related.links
    }


def roles_of(related):
    return {table.name: table.role for table in related.tables}


def notes_of(upload):
    return " ".join(upload.table.notes)
