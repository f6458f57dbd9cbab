"""Measure the five published systems' test AUC and time, with their defaults, on the fixed splits.

python -m benchmarks.systems DATA_FOLDER

Each is trained on Telco and, if its paper has another public file, on that too.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.accuracy import measure_accuracy
from benchmarks.markdown import print_header, print_row
from churnlab.models.published.systems import SYSTEMS

PAPERS_FILES = {
    "pso-composite": "Cell2Cell",
    "aoafs-hdlcp": "BigML",
    "deep-inferrer": "TIC",
    "cvlv": "Santander",
}


def main(data: Path) -> None:
    """Print a row for each system and file. Each is trained in an empty workspace."""
    print_header("System", "File", "Test AUC", "Logistic regression", "Candidates", "Seconds")
    for system, file_name in [*((name, "Telco") for name in SYSTEMS), *PAPERS_FILES.items()]:
        with tempfile.TemporaryDirectory() as scratch:
            result = measure_accuracy(file_name, data, Path(scratch), "--model", system)
        aucs = [f"{auc:.3f}" for auc in (result.auc, result.baseline_auc)]
        print_row(f"`{system}`", file_name, *aucs, result.trials, f"{result.seconds:.0f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
