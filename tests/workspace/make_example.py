"""Write the example workspace of the current format, from simulated customers. An existing example is never replaced.

python -m tests.workspace.make_example
"""

import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pandas as pd

from benchmarks import businesses, simulated_instacart
from churnlab.campaigns.filters import CustomerFilter
from churnlab.campaigns.plan import CampaignSettings
from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.data.files.export import to_csv
from churnlab.data.origin import ReadOptions
from churnlab.data.simulated import simulate_customers
from churnlab.jobs.worker import run_job
from churnlab.models.catalogue import MODELS
from churnlab.models.features.selection import SelectionRecipe
from churnlab.neural.network import Network
from churnlab.progress import Progress
from churnlab.research.design import EXPERIMENT_SIZES
from churnlab.research.verdicts import contrast_verdicts
from churnlab.value.assumptions import AmountSource
from churnlab.workflows.campaigns.contact_list import campaign_list, make_campaign
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact
from churnlab.workflows.campaigns.readouts import read_out_campaign
from churnlab.workflows.datasets.storing import open_dataset
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.left_within import add_tenure_snapshots
from churnlab.workflows.scoring.scores import score_table
from churnlab.workflows.scoring.segments import assign_segments
from churnlab.workflows.training import research
from churnlab.workflows.training.runs import run_segmentation, segment_recipe
from churnlab.workspace.records.datasets import SegmentRequest, TrainRequest
from churnlab.workspace.store import FORMAT_VERSION, Workspace
from tests.support import (
    TINY,
    later_customers,
    on_disk,
    plan_for,
    purchase_log,
    score_with_run,
    store_dataset,
    table_of,
    train_run,
    trained_model,
    with_shuffled_column,
)


def build(folder):
    workspace, customers = Workspace(folder / "workspace"), simulate_customers(400)
    customers["Data use in GB"] = customers["Data use in GB"].mask(customers.index % 9 == 0)
    stored = store_dataset(workspace, customers.head(360), "simulated.csv")
    workspace.update_dataset(
        stored.id,
        name="Renamed",
        assumptions=stored.assumptions.replace(margin=0.4, true_rate=0.05),
    )

    def carry_out(request):
        workspace.jobs.submit(request)
        run_job(workspace, job := workspace.jobs.start_next(), Progress())
        return workspace.run(workspace.jobs.get(job.id).run)

    common = {"dataset": stored.id, "roles": stored.roles}
    segments = carry_out(SegmentRequest(**common, largest_k=4))
    run = carry_out(
        TrainRequest(**common, trials=5, segments=segment_recipe(segments, stored.roles))
    )
    customers.tail(60).to_csv(folder / "later.csv", index=False)
    later = table_of(folder / "later.csv")
    for model in run.models:
        score_with_run(workspace, run.id, later, model.key).to_csv(
            folder / f"scores-{model.key}.csv", index=False
        )
    methods = Workspace(folder / "methods")
    again = store_dataset(methods, customers.head(360), "simulated.csv")
    for method in ("csvw", "dbn-hbl", "hfc"):
        request = SegmentRequest(
            dataset=again.id, roles=again.roles, method=method, smallest_k=3, largest_k=3
        )
        found = run_segmentation(
            methods, request.replace(columns=("Contract", "Monthly bill", "Lines")), Progress()
        )
        methods.rename_segment(found.id, 3, 0, "Renamed")
        assigned = assign_segments(
            methods, methods.run(found.id), open_dataset(methods, request), later
        )
        assigned.to_csv(folder / f"assigned-{method}.csv", index=False)
    lean = train_run(
        methods,
        again,
        segments=segment_recipe(found, again.roles),
        selection=SelectionRecipe(subsets=12),
    )
    score_with_run(methods, lean.id, later).to_csv(
        folder / "scores-chosen-columns.csv", index=False
    )
    logs = Workspace(folder / "logs")
    train_run(logs, store_dataset(logs, purchase_log(150), "simulated log.csv", window=60))
    every_kind_of_model(folder, customers.head(200), later)
    a_campaign(folder, customers)
    many_values(folder, customers)
    experiments(folder, customers)
    snapshots(folder)
    orders = {
        path.name: path for path in simulated_instacart.write(folder, customers=5, products=40)
    }
    instacart = store_dataset(logs, orders)
    priced = AmountSource(columns=("Items a month",), price=3)
    logs.update_dataset(instacart.id, assumptions=instacart.assumptions.replace(source=priced))
    for path in orders.values():
        path.unlink()


def snapshots(folder):
    """Subscriptions, invoices, and a table by tenure, each with the values that it gave."""
    workspace = Workspace(folder / "snapshots")
    business = businesses.simulate_business(500, "renewals")
    table = store_dataset(workspace, business.tenure_table(), left_within=None)
    datasets = [
        store_dataset(workspace, business.export),
        store_dataset(workspace, business.invoices()),
        add_tenure_snapshots(workspace, table, table.roles, ReadOptions(tenure="tenure_months")),
    ]
    for stored in datasets:
        model = open_model(workspace, train_run(workspace, stored).id)
        score_table(model.training_customers).to_csv(
            folder / f"values-{stored.roles.built_from}.csv", index=False
        )


def many_values(folder, customers):
    workspace, towns = (
        Workspace(folder / "rates"),
        customers.assign(Town=[f"Town {n % 17}" for n in customers.index]),
    )
    run = train_run(workspace, store_dataset(workspace, towns.head(360)))
    towns.tail(60).to_csv(folder / "towns.csv", index=False)
    score_with_run(workspace, run.id, table_of(folder / "towns.csv")).to_csv(
        folder / "scores-rates.csv", index=False
    )


def experiments(folder, customers):
    """One that is finished, with every kind of cell, and a job that waits for another."""
    workspace = Workspace(folder / "experiments")
    stored = store_dataset(workspace, customers)
    with mock.patch.dict(EXPERIMENT_SIZES, quick=TINY):
        done = research.replicate(
            workspace, research.research_request(stored, "csvw-deep-inferrer", False), Progress()
        )
    workspace.jobs.submit(research.research_request(stored, "cvlv", True))
    gains = {verdict.contrast.label: verdict.gain for verdict in contrast_verdicts(done.experiment)}
    pd.Series(gains).to_json(folder / "gains.json")


def a_campaign(folder, customers):
    workspace, ids = Workspace(folder / "campaigns"), customers["Simulated customer"]
    model, brief = (
        trained_model(workspace, customers),
        CampaignSettings(budget=4000, filters=[CustomerFilter(column="Lines", high=3)]),
    )
    workspace.update_dataset(model.stored_dataset.id, campaign_settings=brief)
    scored = later_customers(model, customers.drop(columns="Churn").iloc[::-1])
    with on_disk({"blocked.csv": ids.head(40).to_frame()}) as files:
        add_do_not_contact(scored, files, ReadOptions())
    campaign = make_campaign(plan_for(scored, **dict(brief)))
    with on_disk({"outcomes.csv": with_shuffled_column(customers)}) as files:
        read_out_campaign(workspace, campaign, files, ReadoutAnswers())
    (folder / "list.csv").write_bytes(
        to_csv(campaign_list(workspace, campaign, scored.dataset, ["Lines"]))
    )


def every_kind_of_model(folder, customers, later):
    workspace, new = Workspace(folder / "models"), Network.initialise
    stored, log = (
        store_dataset(workspace, customers),
        store_dataset(workspace, purchase_log(150), "simulated log.csv", window=60),
    )
    kinds = {
        (e.learner.estimator, e.learner.fixed_settings.get("architecture")): name
        for name, e in reversed(MODELS.items())
    }
    # Narrow layers keep the example small.
    with mock.patch.object(
        Network, "new", lambda blueprint, layout, units, *rest: new(blueprint, layout, 4, *rest)
    ):
        runs = [train_run(workspace, stored, name, epochs=3) for name in kinds.values()]
        runs.append(train_run(workspace, stored, "sgd", balance="smote"))
        train_run(workspace, log, "cvlv", epochs=3, value=log.assumptions.source)
    scores = {run.id: score_with_run(workspace, run.id, later)["probability"] for run in runs}
    pd.DataFrame(scores).to_csv(folder / "scores-models.csv", index=False)


if __name__ == "__main__":
    target = Path(__file__).parent / "examples" / f"format-{FORMAT_VERSION}"
    if target.with_suffix(".zip").exists():
        sys.exit(f"{target}.zip exists. Raise FORMAT_VERSION instead.")
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch))
        shutil.make_archive(str(target), "zip", scratch)
