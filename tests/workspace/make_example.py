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
from dataclasses import replace
from pathlib import Path

import pandas as pd

from churnlab.data.known.simulated import simulate_customers
from churnlab.progress import Progress
from churnlab.research.sizes import EXPERIMENT_SIZES
from churnlab.workflows.training import research
from churnlab.workspace.format_version import FORMAT_VERSION
from churnlab.workspace.store import Workspace
from tests.support import TINY, score_with_run, store_dataset, table_of, train_run

# The format whose additions `build` writes.
BUILT_FORMAT = 13


def build(folder):
    """Write what format 13 adds: an experiment on a rare outcome, and a network's new settings."""
    everyone = simulate_customers()
    leavers = everyone.query("Churn == 'Yes'").head(70)
    stayers = everyone.query("Churn == 'No'")
    customers = pd.concat([leavers, stayers.head(730)]).sort_index()
    workspace = Workspace(folder / "experiment")
    stored = store_dataset(workspace, customers, "simulated.csv")
    EXPERIMENT_SIZES["quick"] = replace(TINY, customers=800, contrast_customers=800)
    research.replicate(workspace, research.research_request(stored, "cvlv", False), Progress())

    run = train_run(workspace, stored, "ann-3", preset="paper", epochs=3)
    later = stayers.tail(40).drop(columns="Churn").reset_index(drop=True)
    probability = score_with_run(workspace, run.id, table_of(later))["probability"]
    later.assign(probability=probability).to_csv(folder / "later.csv", index=False)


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
