"""What several test files share: the public files, simulated data, and short ways to a run."""

import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.settings import CampaignSettings
from churnlab.data.dataset import Dataset
from churnlab.data.files.input_file import InputFile
from churnlab.data.inference.infer_schema import infer_schema
from churnlab.data.intake import read_upload
from churnlab.data.origin import ReadOptions
from churnlab.progress import Progress
from churnlab.research.sizes import ExperimentSize
from churnlab.value.outcome_window import needs_left_within, window_of
from churnlab.workflows.campaigns.audience import build_audience
from churnlab.workflows.campaigns.contact_list import plan_campaign
from churnlab.workflows.datasets.left_within import store_left_within
from churnlab.workflows.datasets.storing import add_files
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.later_files import read_later_customers
from churnlab.workflows.scoring.scores import score_table
from churnlab.workflows.training.runs import run_training
from churnlab.workspace.records.requests import TrainRequest

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("CHURNLAB_TEST_DATA", ROOT.parent / "shared/data")).resolve()

# Public files, relative to DATA.
TELCO = "telco/WA_Fn-UseC_-Telco-Customer-Churn.csv"
REWORKED_TELCO = "telco/telco_churn_data.csv"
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

# Text that a spreadsheet, a browser or Markdown would act on unless it is escaped.
MARKUP = ["=1+1", "<script>alert(1)</script>", "**x**", "$5 and $6", ":red[x]"]
# The smallest experiment that still has every kind of cell.
TINY = ExperimentSize(
    customers=500,
    contrast_customers=400,
    cluster_rows=200,
    trials=2,
    baseline_trials=1,
    auto_trials=2,
    epochs=1,
    subsets=4,
    folds=2,
    seeds=2,
    repeats=2,
    ks=(2, 3),
    shares=(0.5, 1),
    published=False,
)
# The start of a picture, for an upload that is no table.
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + np.random.default_rng(0).bytes(600)


def require(available, reason):
    """Skip the test if something that it needs is not available. In CI, fail instead."""
    if available:
        return
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def eventually(condition, seconds=120):
    """Wait until `condition()` is truthy, and return its value. The limit only catches a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.1)
    return value


# Files


def real_file(name):
    """Return the path of a public file, or skip the test if it is missing."""
    require((DATA / name).exists(), f"the public data is not in {DATA}")
    return DATA / name


def csv_bytes(frame, **options):
    """Return a frame as a CSV file without its index. `options` go to `DataFrame.to_csv`."""
    return frame.to_csv(index=False, **options).encode()


@contextmanager
def on_disk(contents):
    """Yield an `InputFile` for each entry in a mapping from names to bytes, frames or paths."""
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for number, (name, content) in enumerate(contents.items()):
            if isinstance(content, Path):
                path = content
            else:
                path = Path(folder) / str(number)
                path.write_bytes(content if isinstance(content, bytes) else csv_bytes(content))
            files.append(InputFile(name, path))
        yield files


def _by_file_name(contents, name="customers.csv"):
    """Give the contents of a single file a name, so that `on_disk` takes them."""
    return contents if isinstance(contents, dict) else {name: contents}


# Reading, without a workspace


def upload_of(contents, **settings):
    """Read one file's contents, or a mapping as for `on_disk`. `settings` are `ReadOptions`."""
    with on_disk(_by_file_name(contents)) as files:
        return read_upload(files, ReadOptions(**settings))


def table_of(contents, **settings):
    """Return only the table of `upload_of`."""
    return upload_of(contents, **settings).table


def read_dataset(contents, **settings):
    """Return the dataset that these files give. `settings` are `ReadOptions`."""
    upload = upload_of(contents, **settings)
    return Dataset(upload.table, upload.schema or infer_schema(upload.table))


def dataset_of(frame, **options):
    """Return the dataset of a table of customers. `options` go to `infer_schema`."""
    table = table_of(frame)
    return Dataset(table, infer_schema(table, **options))


# Working in a workspace


def store_dataset(workspace, content, name="customers.csv", left_within=3, **settings):
    """Add files to the workspace, and return the stored dataset.

    A churn flag whose window is not known is said to cover a quarter, unless `left_within` is None.
    """
    with on_disk(_by_file_name(content, name)) as files:
        stored = add_files(workspace, files, ReadOptions(**settings))
    if not (left_within and needs_left_within(stored.roles)):
        return stored
    if window_of(stored.roles, stored.assumptions) is not None:
        return stored
    return store_left_within(workspace, stored.id, left_within)


def train_request_for(stored, **settings):
    """Return a request to train on a stored dataset with its current roles."""
    return TrainRequest(dataset=stored.id, roles=stored.roles, **settings)


def train_run(workspace, stored, model="logistic", trials=1, **settings):
    """Train on a stored dataset, by default in the quickest way, and return the run."""
    request = train_request_for(stored, model=model, trials=trials, **settings)
    return run_training(workspace, request, Progress())


def trained_model(workspace, frame, model="logistic", **settings):
    """Store a file, train on it and open the model. `settings` go to `store_dataset`."""
    stored = store_dataset(workspace, frame, **settings)
    run = train_run(workspace, stored, model)
    return open_model(workspace, run.id)


def score_with_run(workspace, run_id, table, model=None):
    """Score a table with a run's own model, or with the one whose key is `model`."""
    return score_table(open_model(workspace, run_id, model).later_customers(table))


def later_customers(model, frame):
    """Upload a frame as a later file of the model's dataset, and return its customers."""
    with on_disk({"later.csv": frame}) as files:
        return read_later_customers(model, files, ReadOptions())


def plan_for(customers, **settings):
    """Plan a campaign for scored customers. `settings` are `CampaignSettings`."""
    audience = build_audience(customers, customers.model.assumptions)
    return plan_campaign(audience, CampaignSettings(**settings))


# Simulated data


def purchase_log(customers=400, seed=0):
    """Simulate a year of purchases, in which each customer has a pace and may stop for good."""
    rng = np.random.default_rng(seed)
    first_day = rng.integers(0, 200, customers)
    days_between = rng.uniform(5, 40, customers)
    last_day = np.minimum(first_day + rng.exponential(300, customers), 365)
    purchase_counts = 1 + rng.poisson((last_day - first_day) / days_between)
    buyer = np.repeat(np.arange(customers), purchase_counts)
    day_number = rng.uniform(first_day[buyer], last_day[buyer]).astype(int)
    amount = rng.gamma(2, 10 + buyer % 50).round(2)
    is_return = rng.random(len(buyer)) < 0.03
    log = pd.DataFrame(
        {
            "Customer": [f"{number:05}" for number in buyer],
            "Date": pd.Timestamp("2024-01-01") + pd.to_timedelta(day_number, "D"),
            "Amount": np.where(is_return, -amount, amount),
        }
    )
    return log.sort_values("Date", kind="stable", ignore_index=True)


def monthly_rows(customers=600, seed=0):
    """Simulate a row for each customer and month of a year, until the customer leaves."""
    rng = np.random.default_rng(seed)
    customer, month = np.divmod(np.arange(customers * 12), 12)
    complaints = rng.poisson(rng.gamma(1, 1, customers)[customer])
    leaves = rng.random(len(customer)) < 0.02 + 0.03 * complaints
    frame = pd.DataFrame(
        {
            "Customer ID": customer + 1000,
            "Month": pd.to_datetime({"year": 2024, "month": month + 1, "day": 1}),
            "Monthly bill": rng.uniform(20, 90, customers).round(2)[customer],
            "Complaints": complaints,
            "Churn": leaves.astype(int),
        }
    )
    has_not_left_before = frame.groupby("Customer ID")["Churn"].cumsum() == frame["Churn"]
    return frame[has_not_left_before].sample(frac=1, random_state=0)


def with_markup(customers):
    """Put markup into the names and values of the strongest columns, and add negative numbers."""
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


def with_shuffled_column(frame, column="Churn", seed=0):
    """Shuffle one column, so that it has nothing to do with the others."""
    return frame.assign(**{column: np.random.default_rng(seed).permutation(frame[column])})
