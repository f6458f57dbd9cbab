"""Measure what ten times the rows or columns cost in reading, roles, leaks, copies and storing.

python -m benchmarks.scaling
"""

import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.markdown import print_header, print_row
from benchmarks.measure import in_own_process
from churnlab.data.dataset import Dataset
from churnlab.data.files.input_file import InputFile
from churnlab.data.inference.row_notes import describe_rows
from churnlab.data.known.simulated import simulate_customers
from churnlab.data.origin import ReadOptions
from churnlab.workflows.datasets.storing import add_files
from churnlab.workspace.store import Workspace

_ROUNDS = 3


def upload(path: Path) -> None:
    """Do what an upload does: store the file, open it again, and look for repeated rows."""
    with tempfile.TemporaryDirectory() as home:
        workspace = Workspace(Path(home))
        stored = add_files(workspace, [InputFile(path.name, path)], ReadOptions())
        describe_rows(Dataset(workspace.table(stored.id), stored.roles))


def median_cost(frame: pd.DataFrame, folder: Path) -> tuple[float, float]:
    """Return the seconds that uploading a frame takes, and the megabytes of memory that it adds."""
    path = folder / "customers.csv"
    frame.to_csv(path, index=False)
    costs = [in_own_process(upload, path) for _ in range(_ROUNDS)]
    seconds = statistics.median(cost.seconds for cost in costs)
    added_bytes = statistics.median(cost.peak_bytes - cost.idle_bytes for cost in costs)
    return seconds, added_bytes / 1e6


def print_comparison(title: str, small: pd.DataFrame, large: pd.DataFrame, folder: Path) -> None:
    """Print a row with the cost of both frames, and the ratios."""
    small_seconds, small_mb = median_cost(small, folder)
    large_seconds, large_mb = median_cost(large, folder)
    print_row(
        title,
        f"{small_seconds:.1f} s to {large_seconds:.1f} s",
        f"{large_seconds / small_seconds:.1f}×",
        f"{small_mb:,.0f} MB to {large_mb:,.0f} MB",
        f"{large_mb / small_mb:.1f}×",
    )


def main() -> None:
    """Print a row for a long file and one for a wide file."""
    print_header("Simulated file", "Time", "Ratio", "Memory added", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        short = simulate_customers(100_000)
        long = simulate_customers(1_000_000)
        title = f"100,000 to a million rows of {short.shape[1]} columns"
        print_comparison(title, short, long, folder)

        numbers = np.random.default_rng(0).normal(size=(2000, 3000)).round(2)
        wide = pd.DataFrame(numbers).add_prefix("v").assign(Churn=[0, 1] * 1000)
        print_comparison("300 to 3,000 columns of 2,000 rows", wide.iloc[:, -300:], wide, folder)


if __name__ == "__main__":
    main()
