"""A workspace with one of everything that an analyst would hate to lose."""

import hashlib

from churnlab.data.known.simulated import simulate_customers
from churnlab.data.origin import ReadOptions
from churnlab.progress import Progress
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.requests import SegmentRequest
from tests.support import later_customers, on_disk, plan_for, train_run, trained_model

CUSTOMERS = simulate_customers(500)
PAGES = ("data", "segments", "train", "results", "value", "campaign", "new_data", "report")


def fill_workspace(workspace):
    """Store a dataset, three runs, a later file, a do-not-contact list and a campaign.

    The runs are, in this order, a logistic regression, segments and XGBoost.
    """
    model = trained_model(workspace, CUSTOMERS)
    stored = model.stored_dataset
    request = SegmentRequest(dataset=stored.id, roles=stored.roles, largest_k=3)
    run_segmentation(workspace, request, Progress())
    train_run(workspace, stored, "xgboost")
    scored = later_customers(model, CUSTOMERS.drop(columns="Churn").iloc[::-1])
    with on_disk({"blocked.csv": CUSTOMERS.iloc[:20, :1]}) as files:
        add_do_not_contact(scored, files, ReadOptions())
    make_campaign(plan_for(scored, budget=3000))


def training_customers(workspace):
    """Return the dataset's own customers, as the first run's model scores them."""
    return open_model(workspace, workspace.runs()[0].id).training_customers


def stored_work(workspace):
    """Return the hash of every file that belongs to a dataset, by its path in the workspace.

    The files in "reported" are left out, as they only save time.
    """
    return {
        path.relative_to(workspace.folder): hashlib.sha256(path.read_bytes()).digest()
        for path in (workspace.folder / "datasets").rglob("*")
        if path.is_file() and path.parent.name != "reported"
    }


def check_that_no_list_has_earlier_controls(workspace):
    """Assert that no campaign takes an earlier campaign's control. Return all the controls."""
    controls = set()
    for campaign in workspace.campaigns.all():
        members = workspace.campaigns.table(campaign)
        assert controls.isdisjoint(members["key"])
        controls |= set(members["key"][members["control"]])
    return controls
