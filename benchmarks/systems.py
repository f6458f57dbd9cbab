"""Measure the five published systems' test AUC and time, with their defaults, on the fixed splits.

python -m benchmarks.systems DATA_FOLDER [OTHER_CHECKOUT]

With another checkout, it compares the two on Telco. Without one, it measures each system on a file
from its own paper.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.accuracy import Accuracy, measure_accuracy
from benchmarks.checkout import THIS_CHECKOUT, Checkout, with_ratio
from benchmarks.markdown import print_header, print_row
from churnlab.models.published.systems import SYSTEMS

PAPERS_FILES = {
    "pso-composite": "Cell2Cell",
    "aoafs-hdlcp": "BigML",
    "deep-inferrer": "TIC",
    "cvlv": "Santander",
}


def accuracy_of(
    model: str, file_name: str, data: Path, checkout: Checkout = THIS_CHECKOUT
) -> Accuracy:
    """Train and test one model on one of the public tables, in an empty workspace."""
    with tempfile.TemporaryDirectory() as scratch:
        return measure_accuracy(file_name, data, Path(scratch), "--model", model, checkout=checkout)


def compare_on_telco(data: Path, other: Checkout) -> None:
    """Print a row for each system, with the other checkout's AUC and the ratio of their times."""
    print_header(
        "System", "Test AUC", "The other's", "Logistic regression", "Candidates", "Seconds"
    )
    for system in SYSTEMS:
        here = accuracy_of(system, "Telco", data)
        there = accuracy_of(system, "Telco", data, other)
        aucs = [f"{auc:.3f}" for auc in (here.auc, there.auc, here.baseline_auc)]
        print_row(f"`{system}`", *aucs, here.trials, with_ratio(here.seconds, there.seconds))


def measure_on_papers_files(data: Path) -> None:
    """Print a row for each system that has a public file besides Telco."""
    print_header("System", "File", "Test AUC", "Logistic regression", "Candidates", "Seconds")
    for system, file_name in PAPERS_FILES.items():
        result = accuracy_of(system, file_name, data)
        aucs = [f"{auc:.3f}" for auc in (result.auc, result.baseline_auc)]
        print_row(f"`{system}`", file_name, *aucs, result.trials, f"{result.seconds:.0f}")


if __name__ == "__main__":
    if sys.argv[2:]:
        compare_on_telco(Path(sys.argv[1]).resolve(), Checkout(Path(sys.argv[2]).resolve()))
    else:
        measure_on_papers_files(Path(sys.argv[1]).resolve())
