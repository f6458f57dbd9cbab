"""Helpers that several test files share."""

import os
import time
from pathlib import Path

import numpy as np
import pytest

from churnlab.data.dataset import Dataset
from churnlab.data.reading import read_table
from churnlab.data.understanding import understand
from churnlab.progress import Progress
from churnlab.workflows import runs
from churnlab.workflows.datasets import add_file
from churnlab.workspace.records import TrainRequest

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("CHURNLAB_TEST_DATA", ROOT.parent / "shared/data")).resolve()
TELCO = "telco/WA_Fn-UseC_-Telco-Customer-Churn.csv"
CELL2CELL = "cell2cell/cell2celltrain.csv"
TIC = "tic/tic_2000_train_data.csv"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + np.random.default_rng(0).bytes(600)


def need(available, reason):
    """Skip on a developer's machine. In CI nothing may skip."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def real_file(name):
    need((DATA / name).exists(), f"the public data is not in {DATA}")
    return DATA / name


def csv_bytes(frame, **options):
    return frame.to_csv(index=False, **options).encode()


def table_of(frame):
    return read_table(csv_bytes(frame), "customers.csv")


def dataset_of(frame, **options):
    table = table_of(frame)
    return Dataset(table, understand(table, **options))


def store(workspace, frame, name="customers.csv"):
    return add_file(workspace, csv_bytes(frame), name)


def request_for(stored, **settings):
    return TrainRequest(dataset=stored.id, roles=stored.roles, **settings)


def train(workspace, stored, model="logistic", trials=1, **settings):
    return runs.train(workspace, request_for(stored, model=model, trials=trials, **settings), Progress())


def shuffled(frame, column="Churn", seed=0):
    return frame.assign(**{column: np.random.default_rng(seed).permutation(frame[column])})


def eventually(condition, seconds=120):
    """Wait for a truthy value. The limit only catches a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.1)
    return value
