"""Test AUC of `churnlab train` then `churnlab score`, with defaults, on fixed splits of three public files.

python benchmarks/accuracy.py DATA_FOLDER
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

# The file, its outcome column and the outcome's value. Data rows 3, 7, 11 and so on, counted from 0, are test rows.
EVERY_FOURTH = {
    "Telco": ("telco/WA_Fn-UseC_-Telco-Customer-Churn.csv", "Churn", "Yes"),
    "Cell2Cell": ("cell2cell/cell2celltrain.csv", "Churn", "Yes"),
    "Santander": ("santander/santander_sample_5000.csv.gz", "target", "1"),
}
NAMES = ("Telco", "Cell2Cell", "TIC")


@dataclass(frozen=True)
class Measured:
    auc: float
    baseline_auc: float
    trials: int
    seconds: float


def write_split(name: str, data: Path, folder: Path) -> pd.Series:
    """Write train.csv, and test.csv without its outcomes, which are returned."""
    if name == "TIC":
        train, test = (pd.read_csv(data / f"tic/tic_2000_{part}_data.csv") for part in ("train", "eval"))
        truth = pd.read_csv(data / "tic/tic_2000_target_data.csv")["Target"]
    elif name == "BigML":
        train, test = (pd.read_csv(data / f"bigml/churn-bigml-{part}.csv") for part in (80, 20))
        truth = test.pop("Churn")
    else:
        file, column, positive = EVERY_FOURTH[name]
        table = pd.read_csv(data / file, dtype=str, keep_default_na=False)
        train, test = table[table.index % 4 != 3], table[table.index % 4 == 3]
        truth = test.pop(column) == positive
    train.to_csv(folder / "train.csv", index=False)
    test.to_csv(folder / "test.csv", index=False)
    return truth


def measure(name: str, data: Path, folder: Path, *options: str) -> Measured:
    def churnlab(*arguments: str) -> bytes:
        environment = {**os.environ, "CHURNLAB_HOME": str(folder / "workspace")}
        command = [sys.executable, "-m", "churnlab", *arguments]
        return subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True).stdout

    def auc(*which: str) -> float:
        churnlab("score", result["run"], "test.csv", "--out", "scores.csv", *which)
        return float(roc_auc_score(truth, pd.read_csv(folder / "scores.csv")["probability"]))

    truth, started = write_split(name, data, folder), time.monotonic()
    result = json.loads(churnlab("train", "train.csv", *options, "--json"))
    seconds = time.monotonic() - started
    return Measured(auc(), auc("--model", "logistic"), result["trials"], seconds)


if __name__ == "__main__":
    print("| File | Auto | Logistic regression | Candidates | Share of the 60 s budget |\n|---|---|---|---|---|")
    for name in NAMES:
        with tempfile.TemporaryDirectory() as scratch:
            m = measure(name, Path(sys.argv[1]).resolve(), Path(scratch))
        print(f"| {name} | {m.auc:.3f} | {m.baseline_auc:.3f} | {m.trials} | {m.seconds / 60:.2f} |", flush=True)
