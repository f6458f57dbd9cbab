"""Whether Auto keeps its budget on whole files, and how well its cross-fitted probabilities are calibrated.

python -m benchmarks.budgets DATA_FOLDER
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy import Trained
from benchmarks.splits import FILES


def calibration_error(truth: np.ndarray, probability: np.ndarray) -> float:
    """The mean gap between predicted and observed rate, in ten bins of equal count."""
    bins = np.array_split(np.argsort(probability, kind="stable"), 10)
    return float(sum(abs((probability[rows] - truth[rows]).sum()) for rows in bins) / len(truth))


def main(data: Path) -> None:
    print(f"| File | Budget | Share of it used | Candidates | Calibration error |\n{'|---' * 5}|")
    for name in ("Telco", "Cell2Cell", "TIC"):
        about = FILES[name]
        truth = (
            pd.read_csv(data / about.file, dtype=str)[about.target] == about.positive
        ).to_numpy()
        for budget in (10, 30, 120):
            with tempfile.TemporaryDirectory() as scratch:
                trained = Trained.on(
                    data / about.file, about, Path(scratch), "--budget", str(budget)
                )
                error = calibration_error(truth, trained.scores(data / about.file).to_numpy())
            print(
                f"| {name} | {budget} s | {trained.seconds / budget:.2f} | {trained.trials} | {error:.4f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
