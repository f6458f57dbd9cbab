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
from churnlab.data.export import to_csv
from churnlab.data.origin import Reading
from churnlab.data.sample import simulate_customers
from churnlab.jobs.worker import work
from churnlab.models.catalogue import MODELS
from churnlab.models.selection import SelectionRecipe
from churnlab.neural.network import Network
from churnlab.progress import Progress
from churnlab.research.design import SIZES
from churnlab.research.verdicts import verdicts
from churnlab.retention.eligibility import Filter
from churnlab.retention.plan import Brief
from churnlab.value.assumptions import ValueSource
from churnlab.workflows import research
from churnlab.workflows.answers import Answers
from churnlab.workflows.campaigns import campaign_list, make_campaign
from churnlab.workflows.customers import open_model
from churnlab.workflows.datasets import open_dataset
from churnlab.workflows.do_not_contact import add_do_not_contact
from churnlab.workflows.left_within import add_by_tenure
from churnlab.workflows.readouts import read_out
from churnlab.workflows.runs import segment, segment_recipe
from churnlab.workflows.scoring import score_table
from churnlab.workflows.segments import assign
from churnlab.workspace.records import SegmentRequest, TrainRequest
from churnlab.workspace.store import FORMAT_VERSION, Workspace
from tests.support import (
    TINY,
    later_of,
    on_disk,
    opened,
    planned,
    purchase_log,
    score,
    shuffled,
    store,
    table_of,
    train,
)


def build(folder):
    workspace, customers = Workspace(folder / "workspace"), simulate_customers(400)
    customers["Data use in GB"] = customers["Data use in GB"].mask(customers.index % 9 == 0)
    stored = store(workspace, customers.head(360), "simulated.csv")
    workspace.update_dataset(
        stored.id, name="Renamed", assumptions=stored.assumptions.replace(margin=0.4, true_rate=0.05)
    )

    def carry_out(request):
        workspace.jobs.submit(request)
        work(workspace, job := workspace.jobs.start_next(), Progress())
        return workspace.run(workspace.jobs.get(job.id).run)

    common = {"dataset": stored.id, "roles": stored.roles}
    segments = carry_out(SegmentRequest(**common, largest_k=4))
    run = carry_out(TrainRequest(**common, trials=5, segments=segment_recipe(segments, stored.roles)))
    customers.tail(60).to_csv(folder / "later.csv", index=False)
    later = table_of(folder / "later.csv")
    for model in run.models:
        score(workspace, run.id, later, model.key).to_csv(folder / f"scores-{model.key}.csv", index=False)
    methods = Workspace(folder / "methods")
    again = store(methods, customers.head(360), "simulated.csv")
    for method in ("csvw", "dbn-hbl", "hfc"):
        request = SegmentRequest(dataset=again.id, roles=again.roles, method=method, smallest_k=3, largest_k=3)
        found = segment(methods, request.replace(columns=("Contract", "Monthly bill", "Lines")), Progress())
        methods.rename_segment(found.id, 3, 0, "Renamed")
        assigned = assign(methods, methods.run(found.id), open_dataset(methods, request), later)
        assigned.to_csv(folder / f"assigned-{method}.csv", index=False)
    lean = train(methods, again, segments=segment_recipe(found, again.roles), selection=SelectionRecipe(subsets=12))
    score(methods, lean.id, later).to_csv(folder / "scores-chosen-columns.csv", index=False)
    logs = Workspace(folder / "logs")
    train(logs, store(logs, purchase_log(150), "simulated log.csv", window=60))
    every_kind_of_model(folder, customers.head(200), later)
    a_campaign(folder, customers)
    many_values(folder, customers)
    experiments(folder, customers)
    snapshots(folder)
    orders = {path.name: path for path in simulated_instacart.write(folder, customers=5, products=40)}
    instacart = store(logs, orders)
    priced = ValueSource(columns=("Items a month",), price=3)
    logs.update_dataset(instacart.id, assumptions=instacart.assumptions.replace(source=priced))
    for path in orders.values():
        path.unlink()


def snapshots(folder):
    """Subscriptions, invoices, and a table by tenure, each with the values that it gave."""
    workspace = Workspace(folder / "snapshots")
    business = businesses.simulate(500, "renewals")
    table = store(workspace, business.tenure_table(), left_within=None)
    datasets = [
        store(workspace, business.export),
        store(workspace, business.invoices()),
        add_by_tenure(workspace, table, table.roles, Reading(tenure="tenure_months")),
    ]
    for stored in datasets:
        model = open_model(workspace, train(workspace, stored).id)
        score_table(model.own).to_csv(folder / f"values-{stored.roles.built_from}.csv", index=False)


def many_values(folder, customers):
    workspace, towns = Workspace(folder / "rates"), customers.assign(Town=[f"Town {n % 17}" for n in customers.index])
    run = train(workspace, store(workspace, towns.head(360)))
    towns.tail(60).to_csv(folder / "towns.csv", index=False)
    score(workspace, run.id, table_of(folder / "towns.csv")).to_csv(folder / "scores-rates.csv", index=False)


def experiments(folder, customers):
    """One that is finished, with every kind of cell, and a job that waits for another."""
    workspace = Workspace(folder / "experiments")
    stored = store(workspace, customers)
    with mock.patch.dict(SIZES, quick=TINY):
        done = research.replicate(workspace, research.request_for(stored, "csvw-deep-inferrer", False), Progress())
    workspace.jobs.submit(research.request_for(stored, "cvlv", True))
    gains = {verdict.contrast.label: verdict.gain for verdict in verdicts(done.experiment)}
    pd.Series(gains).to_json(folder / "gains.json")


def a_campaign(folder, customers):
    workspace, ids = Workspace(folder / "campaigns"), customers["Simulated customer"]
    model, brief = opened(workspace, customers), Brief(budget=4000, filters=[Filter(column="Lines", high=3)])
    workspace.update_dataset(model.stored.id, brief=brief)
    scored = later_of(model, customers.drop(columns="Churn").iloc[::-1])
    with on_disk({"blocked.csv": ids.head(40).to_frame()}) as files:
        add_do_not_contact(scored, files, Reading())
    campaign = make_campaign(planned(scored, **dict(brief)))
    with on_disk({"outcomes.csv": shuffled(customers)}) as files:
        read_out(workspace, campaign, files, Answers())
    (folder / "list.csv").write_bytes(to_csv(campaign_list(workspace, campaign, scored.dataset, ["Lines"])))


def every_kind_of_model(folder, customers, later):
    workspace, new = Workspace(folder / "models"), Network.new
    stored, log = store(workspace, customers), store(workspace, purchase_log(150), "simulated log.csv", window=60)
    kinds = {(e.tuned.estimator, e.tuned.fixed.get("architecture")): name for name, e in reversed(MODELS.items())}
    # Narrow layers keep the example small.
    with mock.patch.object(Network, "new", lambda blueprint, layout, units, *rest: new(blueprint, layout, 4, *rest)):
        runs = [train(workspace, stored, name, epochs=3) for name in kinds.values()]
        runs.append(train(workspace, stored, "sgd", balance="smote"))
        train(workspace, log, "cvlv", epochs=3, value=log.assumptions.source)
    scores = {run.id: score(workspace, run.id, later)["probability"] for run in runs}
    pd.DataFrame(scores).to_csv(folder / "scores-models.csv", index=False)


if __name__ == "__main__":
    target = Path(__file__).parent / "examples" / f"format-{FORMAT_VERSION}"
    if target.with_suffix(".zip").exists():
        sys.exit(f"{target}.zip exists. Raise FORMAT_VERSION instead.")
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch))
        shutil.make_archive(str(target), "zip", scratch)
