"""`churnlab train` then `churnlab score` as commands, with the AUC worked out here."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.splits import Public, fixed_split


@dataclass(frozen=True)
class Trained:
    """`seconds` are those of the whole command."""

    folder: Path
    run: str
    trials: int
    seconds: float

    @classmethod
    def on(cls, file: Path, about: Public, folder: Path, *options: str) -> Self:
        started, outcome = (
            time.monotonic(),
            ("--target", about.target, "--positive", about.positive),
        )
        result = json.loads(_churnlab(folder, "train", str(file), *outcome, *options, "--json"))
        return cls(folder, result["run"], result["trials"], time.monotonic() - started)

    def scores(self, file: Path, *options: str) -> pd.Series:
        _churnlab(self.folder, "score", self.run, str(file), "--out", "scores.csv", *options)
        return pd.read_csv(self.folder / "scores.csv")["probability"]


@dataclass(frozen=True)
class Measured:
    auc: float
    baseline_auc: float
    trials: int
    seconds: float


def measure_accuracy(name: str, data: Path, folder: Path, *options: str) -> Measured:
    split = fixed_split(name, data)
    truth = split.write(folder)
    trained = Trained.on(folder / "train.csv", split.about, folder, *options)
    own, baseline = (
        trained.scores(folder / "test.csv", *which) for which in ((), ("--model", "logistic"))
    )
    return Measured(
        roc_auc_score(truth, own), roc_auc_score(truth, baseline), trained.trials, trained.seconds
    )


def _churnlab(folder: Path, *arguments: str) -> bytes:
    environment = {**os.environ, "CHURNLAB_HOME": str(folder / "workspace"), "CHURNLAB_CLUSTER": ""}
    command = [sys.executable, "-m", "churnlab", *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment, check=True, capture_output=True
    ).stdout
