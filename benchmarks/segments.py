"""Compare every segment method on the public files, through `churnlab segment`.

python -m benchmarks.segments DATA_FOLDER [NAME...]
"""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.checkout import THIS_CHECKOUT, format_seconds
from benchmarks.markdown import print_header, print_row
from churnlab.data.dataset import Dataset
from churnlab.data.files.input_file import InputFile
from churnlab.data.inference.infer_schema import infer_schema
from churnlab.data.intake import read_upload
from churnlab.data.origin import ReadOptions
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.indices import QUALITY_INDICES
from churnlab.segments.solutions import SweepSummary
from churnlab.workflows.scoring.segments import open_segment_run
from churnlab.workspace.store import Workspace

# The number of segments at which single stages are compared. It is the csvw paper's for Instacart.
COMPARED_K = 4
_CATALOGUE = [f"instacart/{name}.csv" for name in ("products", "aisles", "departments")]
PUBLIC_FILES = {
    "Telco": ["telco/WA_Fn-UseC_-Telco-Customer-Churn.csv"],
    "TIC": ["tic/tic_2000_train_data.csv"],
    "Cell2Cell": ["cell2cell/cell2celltrain.csv"],
    "Instacart baskets": ["instacart/order_products__train.parquet", *_CATALOGUE],
}


def read_public_table(name: str, data: Path) -> Dataset:
    """Read one of the `PUBLIC_FILES` that is a single table, with its guessed roles."""
    (file,) = PUBLIC_FILES[name]
    table = read_upload([InputFile(file, data / file)], ReadOptions()).table
    return Dataset(table, infer_schema(table))


def run_method(method: str, files: list[Path]) -> tuple[SweepSummary, float]:
    """Run one method in an empty workspace, and return its result and the command's time."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        finished = THIS_CHECKOUT.churnlab(scratch, "segment", *files, "--method", method, "--json")
        run_id = json.loads(finished.printed)["run"]
        return open_segment_run(Workspace(scratch / "workspace"), run_id).sweep, finished.seconds


def _mean_indices(sweep: SweepSummary) -> dict[str, float | None]:
    """Return each index's mean over all numbers of segments, or None where one is missing."""
    scores = pd.DataFrame([solution.scores for solution in sweep.solutions], dtype=float)
    means = scores.drop(columns="seconds").mean(skipna=False)
    return {name: None if pd.isna(mean) else mean for name, mean in means.items()}


def main(data: Path, names: list[str]) -> None:
    """Print a row for each file and method."""
    indices = {name: index for name, index in QUALITY_INDICES.items() if name != "seconds"}
    labels = [index.label for index in indices.values()]
    print_header("Method", *labels, "Smallest segment", "Seconds")
    for name in names or PUBLIC_FILES:
        print_row(f"**{name}**")
        files = [data / file for file in PUBLIC_FILES[name]]
        for method in SEGMENT_METHODS:
            sweep, seconds = run_method(method, files)
            means = _mean_indices(sweep)
            smallest_size = min(min(solution.sizes) for solution in sweep.solutions)
            print_row(
                f"`{method}`",
                *(index.format_value(means[key]) for key, index in indices.items()),
                f"{smallest_size / sweep.customer_count:.1%}",
                format_seconds(seconds),
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
