"""Compare every segment method on the public files, through `churnlab segment`.

python -m benchmarks.segments DATA_FOLDER
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.markdown import print_header, print_row
from churnlab.data.dataset import Dataset
from churnlab.data.files.input_file import InputFile
from churnlab.data.inference.infer_schema import infer_schema
from churnlab.data.intake import read_upload
from churnlab.data.origin import ReadOptions
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.indices import QUALITY_INDICES
from churnlab.workflows.scoring.segments import open_segment_run
from churnlab.workspace.store import Workspace

# The number of segments at which the methods are compared. It is the csvw paper's for Instacart.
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


def print_method(method: str, files: list[Path]) -> None:
    """Run one method, and print its indices, its smallest segment at any k, and its time."""
    arguments = ["segment", *map(str, files), "--method", method, "--json"]
    started = time.perf_counter()
    result = subprocess.run(
        [sys.executable, "-m", "churnlab", *arguments], check=True, capture_output=True
    )
    seconds = time.perf_counter() - started
    sweep = open_segment_run(Workspace(), json.loads(result.stdout)["run"]).sweep
    smallest_size = min(min(solution.sizes) for solution in sweep.solutions)
    scores = sweep.solution(COMPARED_K).scores
    print_row(
        f"`{method}`",
        *(QUALITY_INDICES[name].format_value(value) for name, value in scores.items()),
        f"{smallest_size / sweep.customer_count:.1%}",
        f"{seconds:.0f}",
    )


def main(data: Path) -> None:
    """Print a group of rows for each public file, with a row for each method."""
    index_labels = [index.label for index in QUALITY_INDICES.values()]
    print_header("Method", *index_labels, "Smallest segment", "Seconds, whole command")
    for name, files in PUBLIC_FILES.items():
        print_row(f"**{name}**")
        for method in SEGMENT_METHODS:
            print_method(method, [data / file for file in files])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["CHURNLAB_HOME"] = home
        main(Path(sys.argv[1]))
