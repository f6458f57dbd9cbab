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

from churnlab.data.origin import ReadOptions
from churnlab.workflows.scoring.scores import read_for_scoring
from churnlab.workspace.format_version import FORMAT_VERSION
from churnlab.workspace.store import Workspace
from tests.data.related.support import as_files, business
from tests.support import score_with_run, store_dataset, train_run

# The format whose additions `build` writes.
BUILT_FORMAT = 14


def build(folder):
    """Write what format 14 adds: related tables, with corrections, features and their gains."""
    tables = business(500, 9000)
    tables["plans"] = pd.DataFrame({"plan": ["Basic", "Plus", "Team"], "support": [0, 1, 2]})
    workspace = Workspace(folder / "related")
    stored = store_dataset(workspace, as_files(tables), links="invoices.customer_id=")
    run = train_run(workspace, stored)
    later = read_for_scoring(workspace, run.id, workspace.uploads(stored.id), ReadOptions())
    scores = score_with_run(workspace, run.id, later)
    scores[["customer_id", "probability"]].to_csv(folder / "later-scores.csv", index=False)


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
