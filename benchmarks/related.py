"""Time the features of related tables: against peers, and as the events grow. Linux only.

python -m benchmarks.related peers DATA_FOLDER PEERS_PYTHON [PEER...]
python -m benchmarks.related scale

PEERS_PYTHON is the interpreter of an environment that has featuretools and getml.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lightgbm
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.metrics import roc_auc_score

from benchmarks.markdown import print_header, print_row
from benchmarks.measure import run_command
from benchmarks.related_business import simulate_related_business
from churnlab.data.dataset import Dataset
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import SNAPSHOT_DAY
from churnlab.evaluation.splits import split_dataset
from churnlab.workflows.datasets.spec import DatasetSpec

_BILLING_FILES = ("subscriptions.csv", "logins.csv.gz", "tickets.csv.gz", "invoices.csv.gz")
_PEERS = ("featuretools", "getml")


def write_business(folder: Path, customers: int, logins: int) -> list[Path]:
    """Write a simulated business as CSV files, with its subscriptions first."""
    folder.mkdir()
    paths = []
    for name, rows in simulate_related_business(customers, logins).tables.items():
        paths.append(folder / f"{name}.csv")
        table = pa.Table.from_pandas(rows)
        for position, field in enumerate(table.schema):
            if field.name.endswith("_date"):
                table = table.set_column(position, field.name, table[position].cast(pa.date32()))
        pyarrow.csv.write_csv(table, paths[-1])
    return paths


def compare_with_peers(title: str, paths: list[Path], python: str, peers: list[str]) -> None:
    """Print a row for the main table alone, one for churnlab, and one for each peer."""
    started = time.perf_counter()
    _, dataset = DatasetSpec([InputFile.from_path(path) for path in paths], ReadOptions()).read()
    our_seconds = time.perf_counter() - started
    columns = dataset.schema.model_features
    own = dataset.features[[column.name for column in columns if not column.from_events]]
    ours = dataset.features[[column.name for column in columns if column.from_events]]

    def print_result(system: str, features: pd.DataFrame, seconds: float) -> None:
        auc = _test_auc(dataset, pd.concat([own, features], axis=1))
        ratio = f"{seconds / our_seconds:.1f}"
        print_row(title, system, features.shape[1], f"{auc:.4f}", f"{seconds:.1f}", ratio)

    print_row(title, "The subscriptions alone", 0, f"{_test_auc(dataset, own):.4f}", "", "")
    print_result("churnlab", ours, our_seconds)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_for_peers(dataset, paths[1:], folder)
        for peer in peers:
            command = [python, str(Path(__file__).with_name("related_peer.py")), peer]
            printed = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
            features = pd.read_parquet(folder / "features.parquet")
            print_result(peer, features, float(printed.split()[-1]))


def _write_for_peers(dataset: Dataset, event_files: list[Path], folder: Path) -> None:
    """Write churnlab's snapshots, and the events with their types settled and without their IDs."""
    cells = dataset.table.cells
    customers = pd.Index(cells["customer_id"].astype("str").unique())
    snapshots = {
        "customer": customers.get_indexer(cells["customer_id"].astype("str")),
        "day": pd.to_datetime(cells[SNAPSHOT_DAY].astype("str")).astype("datetime64[ns]"),
        "label": dataset.labels,
        "is_development": split_dataset(dataset).development,
    }
    pd.DataFrame(snapshots).to_parquet(folder / "snapshots.parquet")
    for path in event_files:
        rows = pd.read_csv(path)
        (date_column,) = rows.filter(regex="_(date|time)$")
        others = rows.drop(columns=[date_column, *rows.filter(regex="_id$")])
        others = others.astype(dict.fromkeys(others.select_dtypes("str"), "category"))
        others.assign(
            customer=customers.get_indexer(rows["customer_id"]),
            day=pd.to_datetime(rows[date_column]).dt.normalize().astype("datetime64[ns]"),
        ).to_parquet(folder / f"events-{path.name.partition('.')[0]}.parquet")


def _test_auc(dataset: Dataset, features: pd.DataFrame) -> float:
    """Train the one model that every system's features get, and test it."""
    split = split_dataset(dataset)
    features = features.set_axis(range(features.shape[1]), axis="columns")
    model = lightgbm.LGBMClassifier(
        n_estimators=300, learning_rate=0.03, num_leaves=8, min_child_samples=200, verbose=-1
    )
    model.fit(features[split.development], dataset.labels[split.development])
    scores = model.predict(features[split.test], raw_score=True)
    return float(roc_auc_score(dataset.labels[split.test], scores))


def print_scaling(folder: Path) -> None:
    """Train Auto from the command line on 100,000 customers, with 2 and with 20 million logins."""
    print_header("Events", "Seconds to read", "Seconds to a model", "Memory in GB", "Test AUC")
    for logins in (2_000_000, 20_000_000):
        paths = write_business(folder / str(logins), 100_000, logins)
        os.environ["CHURNLAB_HOME"] = str(folder / f"workspace-{logins}")
        reading = run_command("inspect", *map(str, paths))
        training = run_command("train", *map(str, paths))
        events = sum(table["rows"] for table in reading.output["tables"][1:])
        auc = f"{training.output['metrics']['roc_auc']:.3f}"
        seconds = (f"{reading.seconds:.0f}", f"{training.seconds:.0f}")
        print_row(f"{events:,}", *seconds, f"{training.peak_gb:.1f}", auc)


def print_peers(data: Path, python: str, peers: list[str], folder: Path) -> None:
    """Compare with the peers on the simulated billing case, and on a larger simulated business."""
    print_header("Business", "System", "Features", "Test AUC", "Seconds", "Ratio")
    billing = [data.parent / "cases/billing" / name for name in _BILLING_FILES]
    compare_with_peers("Billing", billing, python, peers)
    larger = write_business(folder / "larger", 20_000, 2_000_000)
    compare_with_peers("Larger", larger, python, peers)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1] == "scale":
            print_scaling(Path(scratch))
        else:
            chosen = sys.argv[4:] or list(_PEERS)
            print_peers(Path(sys.argv[2]).resolve(), sys.argv[3], chosen, Path(scratch))
