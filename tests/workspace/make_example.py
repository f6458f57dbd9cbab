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

from benchmarks.businesses import simulate_business
from churnlab.explain.reason_choices import ReasonChoices
from churnlab.progress import Progress
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.training.requests import segment_recipe
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.format_version import FORMAT_VERSION
from churnlab.workspace.records.requests import SegmentRequest
from churnlab.workspace.store import Workspace
from tests.support import plan_for, purchase_log, store_dataset, train_run

# The format whose additions `build` writes.
BUILT_FORMAT = 15


def build(folder):
    """Write what format 15 adds: ledgers, RFM groups, and reasons with their actions."""
    workspace = Workspace(folder / "trends")
    stored = store_dataset(workspace, simulate_business(600).invoices(), name="invoices.csv")
    choices = ReasonChoices(changeable={"Last invoice": True})
    choices = choices.with_action("Billing interval", "Monthly", "Offer a year")
    workspace.update_dataset(stored.id, reason_choices=choices)
    model = open_model(workspace, train_run(workspace, stored).id)
    make_campaign(plan_for(model.training_customers))

    shop = store_dataset(workspace, purchase_log(200), name="shop.csv")
    request = SegmentRequest(dataset=shop.id, roles=shop.roles, method="rfm")
    groups = run_segmentation(workspace, request, Progress())
    train_run(workspace, shop, segments=segment_recipe(groups, shop.roles))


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
