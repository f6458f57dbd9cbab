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

from churnlab.campaigns.offers import Offer
from churnlab.progress import Progress
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.campaigns.effects import effects_for_plan
from churnlab.workflows.campaigns.uplift import learn_from_campaigns
from churnlab.workspace.format_version import FORMAT_VERSION
from churnlab.workspace.store import Workspace
from tests.support import later_customers, plan_for
from tests.uplift.churners import COSTS, churn_model, run_campaign, simulate_churners

# The format whose additions `build` writes.
BUILT_FORMAT = 16


def build(folder):
    """Write what format 16 adds: offers, amounts in a readout, an uplift run and a plan by it."""
    workspace = Workspace(folder / "uplift")
    model = churn_model(workspace, count=1200)
    earlier = simulate_churners(5000, seed=1)
    offers = [Offer(name="Discount", cost=20), Offer(name="Gift", cost=10)]
    customers = later_customers(model, earlier.traits)
    run_campaign(customers, earlier, compare="Spend", offers=offers, control_share=0.4)
    run = learn_from_campaigns(workspace, model.dataset_id, Progress())
    assert run.found
    make_campaign(plan_for(model.training_customers, uplift=run.id, offers=offers, **COSTS))
    effects = effects_for_plan(run, model.training_customers).effects
    effects.to_csv(folder / "effects.csv", index=False)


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
