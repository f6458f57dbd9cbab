import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from churnlab.cli.main import main
from tests.support import trained_model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    return CliRunner().invoke(main, shlex.split(line))


def as_json(line):
    result = run(f"{line} --json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_from_a_list_to_its_readout_and_report(model, customers):
    line = f"campaign {model.run.id} --spend 2000 --contact-cost 1 --offer-cost 9 --where 'Lines<=3' --column Lines"
    made = as_json(f"{line} --out list.csv --controls-out held.xlsx")
    contacts, controls = pd.read_csv("list.csv"), pd.read_excel("held.xlsx", engine="openpyxl")
    assert (
        (made["contacts"], made["controls"], made["cost"])
        == (len(contacts), len(controls), 2000)
        == (200, 50, 2000)
    )
    assert made["expected_profit"] == pytest.approx(contacts["Expected profit"].sum(), abs=1)
    assert contacts["Lines"].max() == 3
    assert made["campaign"] in run(f"{line} --out again.csv").stdout
    assert Path("again.csv").read_bytes() == Path("list.csv").read_bytes()

    left = customers["Customer ID"].isin(
        [*contacts["Customer ID"][:10], *controls["Customer ID"][:20]]
    )
    customers[~left].assign(Churn="No").to_csv("later.csv", index=False)
    asked = run(f"readout later.csv --campaign {made['campaign']}")
    assert (asked.exit_code, "--missing yes" in asked.stderr) == (2, True)
    found = as_json(f"readout later.csv --campaign {made['campaign']} --missing yes")
    assert (found["effect"]["value"], found["verdict"]) == (pytest.approx(0.05 - 0.4), "it worked")
    assert as_json("runs")["campaigns"][0]["released"]
    assert as_json(f"report {model.run.id} --out report.html")["campaign"] == made["campaign"]
    assert "It worked: the campaign kept about 70 customers" in Path("report.html").read_text(
        encoding="utf-8"
    )


def test_a_changed_unit_stops_scores_and_lists_until_it_is_accepted(workspace, model, customers):
    customers.assign(**{"Monthly bill": customers["Monthly bill"] * 100}).to_csv(
        "cents.csv", index=False
    )
    for command in ("score", "campaign"):
        refused = run(f"{command} {model.run.id} cents.csv --out out.csv")
        assert (
            refused.exit_code,
            "“Monthly bill” seems to be in another unit" in refused.stderr,
        ) == (2, True)
    assert (workspace.later_files.all(), Path("out.csv").exists()) == ([], False)
    drift = as_json(f"score {model.run.id} cents.csv --out out.csv --accept-changes")["drift"]
    assert [one["column"] for one in drift] == ["Monthly bill"]


def test_mistakes_are_named_and_store_nothing(workspace, model):
    start = f"campaign {model.run.id} --out"
    for line, cause in [
        (f"{start} nowhere/list.csv", "no folder"),
        (f"{start} a.csv --controls-out a.csv", "same name"),
        (f"{start} a.csv --spend nan", "give a number"),
        (f"{start} a.csv --acceptance 30", "not in the range"),
        (f"{start} a.csv --where Lines>2", "is no rule"),
        (f"{start} a.csv --where 'Region>=2'", "does not hold numbers"),
        (f"{start} a.csv --where Region=Nroth", "never holds “Nroth”"),
        (f"{start} a.csv --column Nope", "no column “Nope”"),
        (f"{start} a.csv --value Lines", "--period"),
        (f"{start} a.csv --lapsed-out b.csv", "Only a purchase log"),
        (f"report {model.run.id} --out a.pdf", ".html or .pptx"),
        (f"report {model.run.id} --out a.html --campaign 1", "no campaign"),
    ]:
        result = run(line)
        assert (result.exit_code, cause in result.stderr) == (2, True), (line, result.stderr)
    assert as_json(f"campaign {model.run.id} --dry-run")["contacts"] > 0
    assert (
        as_json(f"{start} nobody.csv --value 5 --offer-cost 10 --column Lines")["contacts"]
        == len(pd.read_csv("nobody.csv"))
        == 0
    )
    assert (workspace.campaigns.all(), Path("a.csv").exists()) == ([], False)


def test_a_report_has_the_value_that_its_campaign_was_given(workspace, customers):
    run = trained_model(workspace, customers.rename(columns={"Monthly bill": "Balance"})).run.id
    made = as_json(f"campaign {run} --value 500 --out list.csv")
    as_json(f"report {run} --out report.html")
    assert f"Contact {made['contacts']} customers" in Path("report.html").read_text(
        encoding="utf-8"
    )
