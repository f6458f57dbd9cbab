"""Write the example workspace of the current format, from simulated customers.

python -m tests.workspace.make_example

An example holds only what its format adds, because the earlier examples already cover the rest. For
a new format, rewrite `build`, run this once, and add a test of what is new to test_examples.py. An
existing example is never replaced: it stands for the workspaces that users have.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from churnlab.data.inference.role_changes import change_role
from churnlab.data.known.simulated import simulate_customers
from churnlab.data.schema import Role
from churnlab.workflows.datasets.storing import set_roles
from churnlab.workspace.format_version import FORMAT_VERSION
from churnlab.workspace.store import Workspace
from tests.support import store_dataset

# The format whose additions `build` writes.
BUILT_FORMAT = 10


def build(folder):
    """Write a dataset with each finding that format 10 stores as a field of a column."""
    customers = simulate_customers(400)
    bills = customers["Monthly bill"].astype(str)
    customers["Monthly bill"] = bills.mask(customers.index < 2, "ask")
    customers["Why"] = np.where(customers["Churn"] == "Yes", "Price", "")
    workspace = Workspace(folder / "findings")
    stored = store_dataset(workspace, customers, "simulated.csv")
    roles = change_role(workspace.table(stored.id), stored.roles, "Region", Role.EXCLUDED)
    set_roles(workspace, stored, roles)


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
