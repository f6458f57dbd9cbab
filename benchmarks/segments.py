"""Every segment method on the public files, through `churnlab segment`.

python -m benchmarks.segments DATA_FOLDER
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.indices import QUALITY_INDICES
from churnlab.workflows.scoring.segments import open_segment_run
from churnlab.workspace.store import Workspace

# The number at which the methods are set side by side: the csvw paper's for Instacart.
K = 4
_CATALOGUE = [f"instacart/{name}.csv" for name in ("products", "aisles", "departments")]
FILES = {
    "Telco": ["telco/WA_Fn-UseC_-Telco-Customer-Churn.csv"],
    "TIC": ["tic/tic_2000_train_data.csv"],
    "Cell2Cell": ["cell2cell/cell2celltrain.csv"],
    "Instacart baskets": ["instacart/order_products__train.parquet", *_CATALOGUE],
}


def row(method: str, files: list[Path]) -> list[str]:
    started = time.perf_counter()
    command = [
        sys.executable,
        "-m",
        "churnlab",
        "segment",
        *map(str, files),
        "--method",
        method,
        "--json",
    ]
    printed = subprocess.run(command, check=True, capture_output=True).stdout
    seconds, sweep = (
        time.perf_counter() - started,
        open_segment_run(Workspace(), json.loads(printed)["run"]).sweep,
    )
    smallest = min(min(solution.sizes) for solution in sweep.solutions) / sweep.customer_count
    scores = [
        QUALITY_INDICES[name].format_value(value)
        for name, value in sweep.solution(K).scores.items()
    ]
    return [f"`{method}`", *scores, f"{smallest:.1%}", f"{seconds:.0f}"]


def main(data: Path) -> None:
    heads = [
        "Method",
        *(index.label for index in QUALITY_INDICES.values()),
        "Smallest segment",
        "Seconds, whole command",
    ]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for name, files in FILES.items():
        print(f"| **{name}** |")
        for method in SEGMENT_METHODS:
            print(f"| {' | '.join(row(method, [data / file for file in files]))} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["CHURNLAB_HOME"] = home
        main(Path(sys.argv[1]))
