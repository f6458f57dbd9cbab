"""Helpers that several test files share."""

import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.plan import CampaignSettings
from churnlab.data.dataset import Dataset
from churnlab.data.files.formats.base import InputFile
from churnlab.data.inference.infer_schema import infer_schema
from churnlab.data.intake import read_upload
from churnlab.data.origin import ReadOptions
from churnlab.progress import Progress
from churnlab.research.design import ExperimentSize
from churnlab.value.outcome_window import needs_left_within, window_of
from churnlab.workflows.campaigns.audience import build_audience, plan_campaign
from churnlab.workflows.datasets.storing import add_files
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.later_files import read_later_customers
from churnlab.workflows.scoring.left_within import store_left_within
from churnlab.workflows.scoring.scores import score_table
from churnlab.workflows.training import runs
from churnlab.workspace.records.datasets import TrainRequest

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("CHURNLAB_TEST_DATA", ROOT.parent / "shared/data")).resolve()
TELCO = "telco/WA_Fn-UseC_-Telco-Customer-Churn.csv"
CELL2CELL = "cell2cell/cell2celltrain.csv"
TIC = "tic/tic_2000_train_data.csv"
WATSON = "watson/WA_Fn-UseC_-Marketing-Customer-Value-Analysis.csv"
BIGML = "bigml/bigml_59c28831336c6604c800002a.csv"
RETAIL = "online_retail/online_retail.csv.gz"
CATALOGUE = [f"instacart/{name}.csv" for name in ("products", "aisles", "departments")]
INSTACART = [
    f"instacart/64_users/{name}.csv"
    for name in ("orders", "order_products__prior", "order_products__train")
]
MARKUP = ["=1+1", "<script>alert(1)</script>", "**x**", "$5 and $6", ":red[x]"]
TINY = ExperimentSize(500, 400, 200, 2, 1, 2, 1, 4, 2, 2, 2, (2, 3), (0.5, 1), False)
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + np.random.default_rng(0).bytes(600)


def require(available, reason):
    """Skip on a developer's machine. In CI nothing may skip."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def real_file(name):
    require((DATA / name).exists(), f"the public data is not in {DATA}")
    return DATA / name


def csv_bytes(frame, **options):
    return frame.to_csv(index=False, **options).encode()


@contextmanager
def on_disk(contents):
    """Files from a mapping of names to bytes, frames or paths."""
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for number, (name, content) in enumerate(contents.items()):
            path = content if isinstance(content, Path) else Path(folder) / str(number)
            if path is not content:
                path.write_bytes(content if isinstance(content, bytes) else csv_bytes(content))
            files.append(InputFile(name, path))
        yield files


def upload_of(contents, **settings):
    with on_disk(contents if isinstance(contents, dict) else {"customers.csv": contents}) as files:
        return read_upload(files, ReadOptions(**settings))


def read_dataset(contents, **settings):
    """The dataset that these files give."""
    upload = upload_of(contents, **settings)
    return Dataset(upload.table, upload.schema or infer_schema(upload.table))


def table_of(contents, **settings):
    return upload_of(contents, **settings).table


def dataset_of(frame, **options):
    table = table_of(frame)
    return Dataset(table, infer_schema(table, **options))


def store_dataset(workspace, content, name="customers.csv", left_within=3, **settings):
    """A flag whose period is not known is said to cover a quarter, unless `left_within` is None."""
    with on_disk(content if isinstance(content, dict) else {name: content}) as files:
        stored = add_files(workspace, files, ReadOptions(**settings))
    if (
        left_within
        and needs_left_within(stored.roles)
        and window_of(stored.roles, stored.assumptions) is None
    ):
        return store_left_within(workspace, stored.id, left_within)
    return stored


def purchase_log(customers=400, seed=0):
    """A simulated year of purchases, in which each customer has a pace and may stop for good."""
    rng = np.random.default_rng(seed)
    start, pace = rng.integers(0, 200, customers), rng.uniform(5, 40, customers)
    stop = np.minimum(start + rng.exponential(300, customers), 365)
    who = np.repeat(np.arange(customers), 1 + rng.poisson((stop - start) / pace))
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        rng.uniform(start[who], stop[who]).astype(int), "D"
    )
    amount = rng.gamma(2, 10 + who % 50).round(2) * np.where(rng.random(len(who)) < 0.03, -1, 1)
    log = pd.DataFrame({"Customer": [f"{n:05}" for n in who], "Date": day, "Amount": amount})
    return log.sort_values("Date", kind="stable", ignore_index=True)


def with_markup(customers):
    """Markup in the names and values of the strongest columns, and negative numbers in another."""
    formula, script, bold, dollars, red = MARKUP
    changed = customers.replace(
        {"Monthly": formula, "One year": script, "Two years": "{=1+1}", "Invoice": dollars}
    )
    changed["Customer ID"] = ["<r>&</r>", *(f"={number}+1" for number in range(1, len(changed)))]
    names = {
        "Contract": formula,
        "Support calls": script,
        "Payment": bold,
        "Days since last use": red,
        "Lines": dollars,
    }
    return changed.rename(columns=names).assign(Balance=-(np.arange(len(changed)) % 50) - 1000.5)


def monthly_rows(customers=600, seed=0):
    """A simulated row for each customer and month of a year, until the customer leaves."""
    rng = np.random.default_rng(seed)
    who, month = np.divmod(np.arange(customers * 12), 12)
    complaints = rng.poisson(rng.gamma(1, 1, customers)[who])
    leaves = rng.random(len(who)) < 0.02 + 0.03 * complaints
    frame = pd.DataFrame(
        {
            "Customer ID": who + 1000,
            "Month": pd.to_datetime({"year": 2024, "month": month + 1, "day": 1}),
            "Monthly bill": rng.uniform(20, 90, customers).round(2)[who],
            "Complaints": complaints,
            "Churn": leaves.astype(int),
        }
    )
    return frame[frame.groupby("Customer ID")["Churn"].cumsum() == frame["Churn"]].sample(
        frac=1, random_state=0
    )


def train_request_for(stored, **settings):
    return TrainRequest(dataset=stored.id, roles=stored.roles, **settings)


def train_run(workspace, stored, model="logistic", trials=1, **settings):
    return runs.run_training(
        workspace, train_request_for(stored, model=model, trials=trials, **settings), Progress()
    )


def score_with_run(workspace, run_id, table, model=None):
    return score_table(open_model(workspace, run_id, model).later_customers(table))


def trained_model(workspace, frame, model="logistic", **settings):
    return open_model(
        workspace, train_run(workspace, store_dataset(workspace, frame, **settings), model).id
    )


def later_customers(model, frame):
    with on_disk({"later.csv": frame}) as files:
        return read_later_customers(model, files, ReadOptions())


def plan_for(customers, **brief):
    return plan_campaign(
        build_audience(customers, customers.model.assumptions), CampaignSettings(**brief)
    )


def with_shuffled_column(frame, column="Churn", seed=0):
    return frame.assign(**{column: np.random.default_rng(seed).permutation(frame[column])})


def eventually(condition, seconds=120):
    """Wait for a truthy value. The limit only catches a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.1)
    return value
