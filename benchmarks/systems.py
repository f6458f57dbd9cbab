"""Measure the five published systems' test AUC, with their defaults and on the fixed splits.

python -m benchmarks.systems DATA_FOLDER
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.accuracy import Accuracy, measure_accuracy
from benchmarks.markdown import print_header, print_row
from churnlab.models.published.systems import SYSTEMS

# Each system is measured on Telco, and on a file from its own paper.
SYSTEMS_BY_FILE = {
    "Telco": tuple(SYSTEMS),
    "Cell2Cell": ("pso-composite",),
    "BigML": ("aoafs-hdlcp",),
    "TIC": ("deep-inferrer",),
    "Santander": ("cvlv",),
}


def accuracy_of(model: str, file_name: str, data: Path) -> Accuracy:
    """Train and test one model on one of the public tables, in an empty workspace."""
    with tempfile.TemporaryDirectory() as scratch:
        return measure_accuracy(file_name, data, Path(scratch), "--model", model)


def main(data: Path) -> None:
    """Print a row for each file and system, with two plain models beside it."""
    print_header(
        "File", "System", "Test AUC", "Logistic regression", "XGBoost", "Candidates", "Seconds"
    )
    for file_name, systems in SYSTEMS_BY_FILE.items():
        xgboost = accuracy_of("xgboost", file_name, data)
        for system in systems:
            result = accuracy_of(system, file_name, data)
            aucs = [f"{auc:.3f}" for auc in (result.auc, result.baseline_auc, xgboost.auc)]
            print_row(file_name, f"`{system}`", *aucs, result.trials, f"{result.seconds:.0f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
