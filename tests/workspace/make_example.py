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

from churnlab.data.cleaning.choices import merge_values
from churnlab.data.known.simulated import simulate_customers
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.datasets.storing import set_roles
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.later_files import store_later_file
from churnlab.workflows.scoring.scores import score_table
from churnlab.workspace.format_version import FORMAT_VERSION
from churnlab.workspace.store import Workspace
from tests.data.sources.shop import drawn, shop_orders
from tests.support import csv_bytes, later_customers, plan_for, store_dataset, train_run

# The format whose additions `build` writes.
BUILT_FORMAT = 11


def build(folder):
    """Write what format 11 adds, in a workspace for each of three kinds of file."""
    build_cleaned_table(folder)
    build_log(folder)
    nameless = simulate_customers(100).assign(y=lambda table: table.pop("Churn") == "Yes")
    store_dataset(Workspace(folder / "nameless"), nameless, "simulated.csv", left_within=None)


def build_cleaned_table(folder):
    """Write a model on cleaned values, a later file with its scores, and a campaign's rest."""
    customers = simulate_customers(400).rename(columns={"Simulated customer": "Customer ID"})
    customers.loc[0, "Monthly bill"] = 999999
    customers.loc[:19, "Region"] = "N"
    customers["Call time"] = [f"0:{number % 50:02}:30" for number in customers.index]
    workspace = Workspace(folder / "cleaned")
    stored = store_dataset(workspace, customers, "simulated.csv")
    region = merge_values(stored.roles.column("Region"), ["N"], "North")
    stored = set_roles(workspace, stored, stored.roles.with_column(region))
    model = open_model(workspace, train_run(workspace, stored).id)

    later = later_customers(model, customers.head(300).drop(columns="Churn"))
    score_table(later)[["probability"]].to_csv(folder / "later-scores.csv", index=False)
    store_later_file(later)
    (later_file,) = workspace.later_files.all()
    workspace.later_files.update(later_file, absent_have_left=True)
    make_campaign(plan_for(later, budget=200, rest_days=30))


def build_log(folder):
    """Write a log with the analyst's answers about its statuses, guests and currencies."""
    orders = shop_orders()
    pays_yen = orders["customer_id"] % 5 == 0
    log = orders.assign(
        total=orders["total"].mask(pays_yen, 200 * orders["total"]).round(2),
        currency=np.where(pays_yen, "JPY", "EUR"),
        status=drawn(["valmis", "hylätty"], [0.9, 0.1]),
    )
    answers = {"unpaid": "hylätty", "currency": "EUR,JPY=0.005", "guests": "1001"}
    content = csv_bytes(log, sep=";", decimal=",")
    store_dataset(Workspace(folder / "log"), content, "simulated.csv", **answers)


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
