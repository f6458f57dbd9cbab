"""Run `churnlab train` and `churnlab score` as commands, and work out the AUC with scikit-learn."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.checkout import THIS_CHECKOUT
from benchmarks.splits import PublicTable, fixed_split


@dataclass(frozen=True)
class CommandRun:
    """A run that `churnlab train` has stored.

    Attributes
    ----------
    folder : Path
        The folder in which the command ran, which holds the workspace.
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
        THIS_CHECKOUT.churnlab(
            self.folder, "score", self.run, file, "--out", "scores.csv", *options
        )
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
    finished = THIS_CHECKOUT.churnlab(folder, "train", file, *outcome, *options, "--json")
    result = json.loads(finished.printed)
    return CommandRun(folder, result["run"], result["trials"], finished.seconds)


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
