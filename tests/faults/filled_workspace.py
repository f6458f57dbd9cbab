"""A workspace with one of everything that an analyst would hate to lose."""

import hashlib

from churnlab.data.origin import ReadOptions
from churnlab.data.simulated import simulate_customers
from churnlab.progress import Progress
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.datasets import SegmentRequest
from tests.support import later_customers, on_disk, plan_for, train_run, trained_model

CUSTOMERS = simulate_customers(500)
PAGES = ("data", "segments", "train", "results", "value", "campaign", "new_data", "report")


def fill_workspace(workspace):
    model = trained_model(workspace, CUSTOMERS)
    run_segmentation(
        workspace,
        SegmentRequest(dataset=model.dataset_id, roles=model.stored_dataset.roles, largest_k=3),
        Progress(),
    )
    train_run(workspace, model.stored_dataset, "xgboost")
    scored = later_customers(model, CUSTOMERS.drop(columns="Churn").iloc[::-1])
    with on_disk({"blocked.csv": CUSTOMERS.iloc[:20, :1]}) as files:
        add_do_not_contact(scored, files, ReadOptions())
    make_campaign(plan_for(scored, budget=3000))


def stored_work(workspace):
    files = filter(lambda path: path.is_file(), (workspace.folder / "datasets").rglob("*"))
    return {
        path.relative_to(workspace.folder): hashlib.sha256(path.read_bytes()).digest()
        for path in files
    }
