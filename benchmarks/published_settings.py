"""Run each system with its published settings to the end, and set its estimate beside its time.

python -m benchmarks.published_settings DATA_FOLDER [SYSTEM...]

Where a whole file is estimated at over an hour, a sample of its rows is used.
"""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.checkout import THIS_CHECKOUT
from benchmarks.markdown import print_header, print_row

_BIGML = "bigml/bigml_59c28831336c6604c800002a.csv"
FILES = {
    "pso-composite": "cell2cell/cell2celltrain.csv",
    "aoafs-hdlcp": _BIGML,
    "boa-drnn": _BIGML,
    "deep-inferrer": _BIGML,
    "cvlv": "santander/santander_sample_5000.csv.gz",
}
_MAX_SECONDS = 3600
_SAMPLE_ROWS = 300


def measure(system: str, file: Path, scratch: Path) -> None:
    """Print the row of one system."""
    options = ["--model", system, "--preset", "paper", "--json"]

    def estimate(table: Path) -> float:
        finished = THIS_CHECKOUT.churnlab(scratch, "train", table, *options, "--estimate")
        return float(json.loads(finished.printed)["expected_seconds"])

    customers = pd.read_csv(file, dtype=str, keep_default_na=False)
    rows = f"{len(customers):,}"
    table = file
    expected = estimate(table)
    if expected > _MAX_SECONDS:
        table = scratch / "sample.csv"
        customers.sample(_SAMPLE_ROWS, random_state=0).to_csv(table, index=False)
        rows = f"{_SAMPLE_ROWS} of {rows}"
        expected = estimate(table)
    finished = THIS_CHECKOUT.churnlab(scratch, "train", table, *options)
    result = json.loads(finished.printed)
    print_row(
        f"`{system}`",
        file.parent.name,
        rows,
        result["trials"],
        f"{result['metrics']['roc_auc']:.3f}",
        f"{expected:.0f}",
        f"{finished.seconds:.0f}",
        f"{expected / finished.seconds:.2f}",
    )


if __name__ == "__main__":
    print_header("System", "File", "Rows", "Candidates", "Test AUC", "Estimate", "Seconds", "Ratio")
    for name in sys.argv[2:] or FILES:
        with tempfile.TemporaryDirectory() as folder:
            measure(name, Path(sys.argv[1]).resolve() / FILES[name], Path(folder))
