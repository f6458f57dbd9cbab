"""What ten times the rows of a customer file cost: reading, roles, leaks, copies and storing.

python -m benchmarks.scaling
"""

import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import in_own_process
from churnlab.data.dataset import Dataset
from churnlab.data.files.formats.base import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.data.row_notes import describe_rows
from churnlab.data.simulated import simulate_customers
from churnlab.workflows.datasets.storing import add_files
from churnlab.workspace.store import Workspace


def take_in(path: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        workspace = Workspace(Path(home))
        stored = add_files(workspace, [InputFile(path.name, path)], ReadOptions())
        describe_rows(Dataset(workspace.table(stored.id), stored.roles))


def compare(title: str, frames: list[pd.DataFrame], folder: Path) -> None:
    seconds, added = [], []
    for frame in frames:
        frame.to_csv(path := folder / "customers.csv", index=False)
        costs = [in_own_process(take_in, path) for _ in range(3)]
        seconds.append(statistics.median(cost.seconds for cost in costs))
        added.append(statistics.median(cost.peak_bytes - cost.idle_bytes for cost in costs) / 1e6)
    time = f"{seconds[0]:.1f} s to {seconds[1]:.1f} s | {seconds[1] / seconds[0]:.1f}×"
    print(
        f"| {title} | {time} | {added[0]:,.0f} MB to {added[1]:,.0f} MB | {added[1] / added[0]:.1f}× |",
        flush=True,
    )


def main() -> None:
    print("| Simulated file | Time | Ratio | Memory added | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        long = [simulate_customers(rows) for rows in (100_000, 1_000_000)]
        compare(f"100,000 to a million rows of {long[0].shape[1]} columns", long, Path(folder))
        numbers = np.random.default_rng(0).normal(size=(2000, 3000)).round(2)
        wide = pd.DataFrame(numbers).add_prefix("v").assign(Churn=[0, 1] * 1000)
        compare("300 to 3,000 columns of 2,000 rows", [wide.iloc[:, -300:], wide], Path(folder))


if __name__ == "__main__":
    main()
