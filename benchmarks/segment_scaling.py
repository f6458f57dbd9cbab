"""Measure what ten times the customers cost each segment method, from the file to the stored run.

python -m benchmarks.segment_scaling [METHOD ...]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.markdown import print_header, print_row
from benchmarks.measure import in_own_process
from benchmarks.million import wide_customers
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.progress import Progress
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.workflows.datasets.storing import add_files
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.requests import SegmentRequest
from churnlab.workspace.store import Workspace

ROW_COUNTS = (10_000, 100_000, 1_000_000)


def segment_file(method: str, path: Path) -> None:
    """Store a file in a new workspace, and find its segments with the default settings."""
    with tempfile.TemporaryDirectory() as home:
        workspace = Workspace(Path(home))
        stored = add_files(workspace, [InputFile(path.name, path)], ReadOptions())
        request = SegmentRequest(dataset=stored.id, roles=stored.roles, method=method)
        run_segmentation(workspace, request, Progress())


def main(methods: list[str]) -> None:
    """Print a row for each method, with its time at each size and its memory at the largest."""
    print_header("Method", *(f"{rows:,} rows" for rows in ROW_COUNTS), "Worst ratio", "Peak memory")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{rows}.csv" for rows in ROW_COUNTS]
        for rows, path in zip(ROW_COUNTS, paths, strict=True):
            wide_customers(rows).to_csv(path, index=False)
        for method in methods:
            costs = [in_own_process(partial(segment_file, method), path) for path in paths]
            seconds = np.array([cost.seconds for cost in costs])
            worst_ratio = (seconds[1:] / seconds[:-1]).max()
            print_row(
                f"`{method}`",
                *(f"{value:.0f} s" for value in seconds),
                f"{worst_ratio:.1f}×",
                f"{costs[-1].peak_bytes / 1e9:.1f} GB",
            )


if __name__ == "__main__":
    main(sys.argv[1:] or list(SEGMENT_METHODS))
