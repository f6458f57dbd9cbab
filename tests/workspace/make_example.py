"""Write the example workspace of the current format, from simulated customers.

python -m tests.workspace.make_example

An example holds only what its format adds, because the earlier examples already cover the rest. For
a new format, rewrite `build`, run this once, and add a test of what is new to
test_later_formats.py. An existing example is never replaced: it stands for the workspaces that
users have.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd

from churnlab.progress import Progress
from churnlab.workflows.training.runs import run_training
from churnlab.workspace.format_version import FORMAT_VERSION
from churnlab.workspace.store import Workspace
from tests.models.support import customers_with_combinations
from tests.support import score_with_run, store_dataset, table_of, train_request_for, train_run

# The format whose additions `build` writes.
BUILT_FORMAT = 12


def build(folder):
    """Write what format 12 adds: a first model, combinations, and the new kinds of classifier."""
    customers = customers_with_combinations(1200)
    workspace = Workspace(folder / "auto")
    stored = store_dataset(workspace, customers, "simulated.csv")
    request = train_request_for(stored, trials=6)
    runs = [run_training(workspace, request, Progress(), with_first_model=True)]
    runs.append(train_run(workspace, stored, "extra-trees"))

    later = customers_with_combinations(60, seed=1).drop(columns="Churn")
    later = later.assign(**{"Customer ID": "New " + later["Customer ID"]})
    later.to_csv(folder / "later.csv", index=False)
    scores = {
        f"{run.id}/{report.key}": score_with_run(workspace, run.id, table_of(later), report.key)[
            "probability"
        ]
        for run in runs
        for report in run.models
    }
    pd.DataFrame(scores).to_csv(folder / "later-scores.csv", index=False)


def main():
    archive = Path(__file__).parent / "examples" / f"format-{FORMAT_VERSION}.zip"
    if archive.exists():
        sys.exit(f"{archive} exists. Raise FORMAT_VERSION instead.")
    if BUILT_FORMAT != FORMAT_VERSION:
        sys.exit(f"Make `build` write what format {FORMAT_VERSION} adds, and raise BUILT_FORMAT.")
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch))
        shutil.make_archive(str(archive.with_suffix("")), "zip", scratch)


if __name__ == "__main__":
    main()
