"""The commands campaign, readout and report, from a contact list to its measured effect."""

from pathlib import Path

import pandas as pd
import pytest

from tests.cli.commands import json_output, refusal, text_output
from tests.support import trained_model


@pytest.mark.slow
def test_from_a_list_to_its_readout_and_report(model, customers):
    command = (
        f"campaign {model.run.id} --spend 2000 --contact-cost 1 --offer-cost 9 "
        "--where 'Lines<=3' --column Lines"
    )
    plan = json_output(f"{command} --out list.csv --controls-out controls.xlsx")
    campaign_id = plan["campaign"]
    contacts = pd.read_csv("list.csv")
    controls = pd.read_excel("controls.xlsx", engine="openpyxl")
    assert plan["contacts"] == len(contacts) == 200
    assert plan["controls"] == len(controls) == 50
    assert plan["cost"] == 2000
    assert plan["expected_profit"] == pytest.approx(contacts["Expected profit"].sum(), abs=1)
    assert contacts["Lines"].max() == 3

    # The same command gives the same campaign again.
    assert campaign_id in text_output(f"{command} --out again.csv")
    assert Path("again.csv").read_bytes() == Path("list.csv").read_bytes()

    # 5% of the contacts and 40% of the controls leave, and are absent from the later file.
    leavers = [*contacts["Customer ID"][:10], *controls["Customer ID"][:20]]
    stayers = customers[~customers["Customer ID"].isin(leavers)]
    stayers.assign(Churn="No").to_csv("later.csv", index=False)
    assert "--missing yes" in refusal(f"readout later.csv --campaign {campaign_id}")
    readout = json_output(f"readout later.csv --campaign {campaign_id} --missing yes")
    assert readout["effect"]["value"] == pytest.approx(0.05 - 0.4)
    assert readout["verdict"] == "it worked"
    assert json_output("runs")["campaigns"][0]["released"]

    assert json_output(f"report {model.run.id} --out report.html")["campaign"] == campaign_id
    report = Path("report.html").read_text(encoding="utf-8")
    assert "It worked: the campaign kept about 70 customers" in report


@pytest.mark.slow
def test_a_changed_unit_stops_scores_and_lists_until_it_is_accepted(workspace, model, customers):
    in_cents = customers.assign(**{"Monthly bill": customers["Monthly bill"] * 100})
    in_cents.to_csv("cents.csv", index=False)
    for command in ("score", "campaign"):
        message = refusal(f"{command} {model.run.id} cents.csv --out out.csv")
        assert "“Monthly bill” seems to be in another unit" in message
    assert workspace.later_files.all() == []
    assert not Path("out.csv").exists()

    scored = json_output(f"score {model.run.id} cents.csv --out out.csv --accept-changes")
    assert [drift["column"] for drift in scored["drift"]] == ["Monthly bill"]


def test_mistakes_are_named_and_store_nothing(workspace, model):
    campaign = f"campaign {model.run.id}"
    report = f"report {model.run.id}"
    for line, cause in [
        (f"{campaign} --out nowhere/list.csv", "no folder"),
        (f"{campaign} --out a.csv --controls-out a.csv", "same name"),
        (f"{campaign} --out a.csv --spend nan", "give a number"),
        (f"{campaign} --out a.csv --acceptance 30", "not in the range"),
        (f"{campaign} --out a.csv --where Lines>2", "is no rule"),
        (f"{campaign} --out a.csv --where 'Region>=2'", "does not hold numbers"),
        (f"{campaign} --out a.csv --where Region=Nroth", "never holds “Nroth”"),
        (f"{campaign} --out a.csv --column Nope", "no column “Nope”"),
        (f"{campaign} --out a.csv --value Lines", "--period"),
        (f"{campaign} --out a.csv --lapsed-out b.csv", "Only a purchase log"),
        (f"{report} --out a.pdf", ".html or .pptx"),
        (f"{report} --out a.html --campaign 1", "no campaign"),
    ]:
        assert cause in refusal(line), line

    # Neither a dry run nor a list of nobody stores a campaign.
    assert json_output(f"{campaign} --dry-run")["contacts"] > 0
    nobody = json_output(f"{campaign} --out nobody.csv --value 5 --offer-cost 10 --column Lines")
    assert nobody["contacts"] == len(pd.read_csv("nobody.csv")) == 0
    assert workspace.campaigns.all() == []
    assert not Path("a.csv").exists()


def test_a_report_has_the_value_that_its_campaign_was_given(workspace, customers):
    without_amounts = customers.rename(columns={"Monthly bill": "Balance"})
    run = trained_model(workspace, without_amounts).run.id
    plan = json_output(f"campaign {run} --value 500 --out list.csv")
    json_output(f"report {run} --out report.html")
    report = Path("report.html").read_text(encoding="utf-8")
    assert f"Contact {plan['contacts']} customers" in report


@pytest.mark.slow
def test_money_waits_until_a_nameless_outcome_is_called_a_loss_or_a_gain(customers):
    frame = customers.assign(y=lambda table: (table.pop("Churn") == "Yes").astype(int))
    frame.to_csv("customers.csv", index=False)
    run = json_output("train customers.csv --model logistic --trials 1")["run"]
    command = f"campaign {run} --value 900 --dry-run"
    assert "--kind gain" in refusal(command)
    assert "leave" not in text_output(f"{command} --kind gain")
    assert "leave" not in text_output(command)


@pytest.mark.slow
def test_a_list_carries_the_actions_that_are_typed(workspace, model):
    command = f"campaign {model.run.id} --spend 1000 --column Contract --out list.xlsx"
    assert "“Monthly”" in refusal(f"{command} --action 'Contract=Weekly: Call'")
    assert "no column “Price”" in refusal(f"{command} --changeable Price")
    assert workspace.campaigns.all() == []

    for text in ("=A year: 10% off", "A free month"):
        output = text_output(f"{command} --changeable contract --action 'Contract=Monthly: {text}'")
        contacts = pd.read_excel("list.xlsx", engine="openpyxl")
        with_action = contacts.dropna(subset="Action")
        assert set(with_action["Action"]) == {text}
        assert set(with_action["Contract"]) == {"Monthly"}
        assert f"an action for {len(with_action)} of {len(contacts)} contacts" in output
    assert len(workspace.campaigns.all()) == 1
