"""Public sets of related tables, against their published structure and a known future."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

from churnlab import api
from churnlab.cli.main import main
from tests.futures import BILLING, RELATED_TABLES, related_files
from tests.support import real_file

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("case", RELATED_TABLES.values(), ids=RELATED_TABLES)
def test_inspect_links_the_tables(case):
    result = CliRunner().invoke(main, ["inspect", *map(str, related_files(case)), "--json"])
    found = json.loads(result.stdout)
    links = {
        "{table}.{column} > {parent}".format(**link): round(link["share"], 2)
        for link in found["links"]
    }
    assert links == case.links
    assert {table["name"]: table["role"] for table in found["tables"]} == case.roles
    assert found["customers"] == case.customers
    for words in case.says:
        assert words in " ".join(found["notes"])


def test_the_billing_tables_rank_the_true_risks_better_and_logins_are_why(workspace):
    truth = pd.read_csv(real_file(BILLING / "truth.csv"), index_col="customer_id")
    names = ["invoices.csv.gz", "logins.csv.gz", "subscriptions.csv", "tickets.csv.gz"]
    correlations = []
    for files in ([BILLING / "subscriptions.csv"], [BILLING / name for name in names]):
        trained = api.train(files, trials=2)
        scores = api.score(trained.run, files).set_index("customer_id").loc[truth.index]
        correlations.append(scores["probability"].corr(truth["leaves_in_90_days"], "spearman"))
        assert scores["probability"].sum() == pytest.approx(462, rel=0.1)
        assert scores["value"].sum() == pytest.approx(19.28e6, rel=0.1)
    assert correlations[1] > correlations[0] + 0.1
    (related,) = [stored.related for stored in workspace.datasets() if stored.related]
    assert [gain.table for gain in related.gains if gain.helps] == ["Logins"]
