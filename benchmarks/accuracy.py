"""Run `churnlab train` and `churnlab score` as commands, and work out the AUC with scikit-learn."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.splits import PublicTable, fixed_split


@dataclass(frozen=True)
class CommandRun:
    """A run that `churnlab train` has stored.

    Attributes
    ----------
    folder : Path
        The folder in which the command ran. It holds the workspace.
    run : str
        The run's ID.
    trials : int
        The number of candidates that were tried.
    seconds : float
        The time of the whole command.
    """

    folder: Path
    run: str
    trials: int
    seconds: float

    def score(self, file: Path, *options: str) -> pd.Series:
        """Run `churnlab score` on a file, and return each row's probability."""
        _churnlab(self.folder, "score", self.run, str(file), "--out", "scores.csv", *options)
        return pd.read_csv(self.folder / "scores.csv")["probability"]


@dataclass(frozen=True)
class Accuracy:
    """A model's result on a fixed split.

    Attributes
    ----------
    auc, baseline_auc : float
        The test AUC of the model, and of the logistic regression in the same run.
    trials : int
        The number of candidates that were tried.
    seconds : float
        The time of the whole training command.
    """

    auc: float
    baseline_auc: float
    trials: int
    seconds: float


def train_by_command(file: Path, table: PublicTable, folder: Path, *options: str) -> CommandRun:
    """Run `churnlab train` in `folder`, on a file with this table's outcome."""
    outcome = ("--target", table.target, "--positive", table.positive)
    started = time.monotonic()
    result = json.loads(_churnlab(folder, "train", str(file), *outcome, *options, "--json"))
    return CommandRun(folder, result["run"], result["trials"], time.monotonic() - started)


def measure_accuracy(name: str, data: Path, folder: Path, *options: str) -> Accuracy:
    """Train on a public table's fixed training rows, and score its test rows.

    `data` is the folder of public data, `folder` an empty one to work in, and `options` go to
    `churnlab train`.
    """
    split = fixed_split(name, data)
    truth = split.write(folder)
    run = train_by_command(folder / "train.csv", split.table, folder, *options)
    auc = roc_auc_score(truth, run.score(folder / "test.csv"))
    baseline_auc = roc_auc_score(truth, run.score(folder / "test.csv", "--model", "logistic"))
    return Accuracy(auc, baseline_auc, run.trials, run.seconds)


def _churnlab(folder: Path, *arguments: str) -> bytes:
    """Run a command with a workspace of its own and no cluster, and return what it printed."""
    environment = {**os.environ, "CHURNLAB_HOME": str(folder / "workspace"), "CHURNLAB_CLUSTER": ""}
    command = [sys.executable, "-m", "churnlab", *arguments]
    result = subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return result.stdout
