"""Measure whether Auto keeps its time budget on whole files, and how well it is calibrated.

python -m benchmarks.budgets DATA_FOLDER
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy import train_by_command
from benchmarks.markdown import print_header, print_row
from benchmarks.splits import PUBLIC_TABLES

_BUDGET_SECONDS = (8, 12, 60)


def calibration_error(truth: np.ndarray, probability: np.ndarray) -> float:
    """Return the mean gap between the predicted and observed rate, in ten bins of equal size."""
    bins = np.array_split(np.argsort(probability, kind="stable"), 10)
    gaps = [abs((probability[rows] - truth[rows]).sum()) for rows in bins]
    return float(sum(gaps) / len(truth))


def main(data: Path) -> None:
    """Print a row for each file and budget."""
    print_header("File", "Budget", "Share of it used", "Candidates", "Calibration error")
    for name in ("Telco", "Cell2Cell", "TIC"):
        table = PUBLIC_TABLES[name]
        file = data / table.file
        truth = (pd.read_csv(file, dtype=str)[table.target] == table.positive).to_numpy()
        for budget in _BUDGET_SECONDS:
            with tempfile.TemporaryDirectory() as scratch:
                run = train_by_command(file, table, Path(scratch), "--budget", str(budget))
                # On its own training file, a run gives cross-fitted probabilities.
                error = calibration_error(truth, run.score(file).to_numpy())
            share_used = run.seconds / budget
            print_row(name, f"{budget} s", f"{share_used:.2f}", run.trials, f"{error:.4f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
