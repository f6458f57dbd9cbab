"""Write the example workspace of the current format, from simulated customers.

python -m tests.workspace.make_example

An example holds only what its format adds, because the earlier examples already cover the rest. For
a new format, rewrite `build`, run this once, and add a test of what is new to
test_later_formats.py. An existing example is never replaced: it stands for the workspaces that
users have.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.moving_business import simulate_moving_business
from churnlab import api
from churnlab.progress import Progress
from churnlab.refresh.routine import refresh_project
from churnlab.workflows.projects.settings import set_outputs
from churnlab.workspace.format_version import FORMAT_VERSION
from churnlab.workspace.records.projects import ExportSource
from churnlab.workspace.store import Workspace
from tests.projects.support import save_export

# The format whose additions `build` writes.
BUILT_FORMAT = 17


def build(folder):
    """Write what format 17 adds: a project of two datasets, with its history and its outputs."""
    os.environ["CHURNLAB_HOME"] = str(folder / "project")
    business = simulate_moving_business(1500, shift_month=0)
    api.train(save_export(folder, business, 0), project="Club", model="logistic", trials=1)
    workspace = Workspace()
    dataset_id = workspace.datasets()[0].id
    set_outputs(
        workspace,
        dataset_id,
        new_lists=True,
        report_format="pptx",
        column_names={"probability": "Risk"},
    )
    for month in (0, 4):
        save_export(folder, business, month)
        refresh_project(workspace, dataset_id, Progress())
    project = workspace.projects.of(dataset_id)
    assert len(project.datasets) == 2
    # The example must not hold the path of the computer that made it.
    workspace.projects.update(
        dataset_id, source=ExportSource(places=["."], files=project.source.files)
    )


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
