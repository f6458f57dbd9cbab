"""A list carries the analyst's actions, keeps them, and takes new ones only on request."""

from io import BytesIO

import pandas as pd
import pytest

from churnlab import api
from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.data.files.export import to_csv
from churnlab.data.origin import ReadOptions
from churnlab.errors import ChurnlabWarning, InputError
from churnlab.explain.reason_choices import ReasonChoices
from churnlab.report.builder import build_report
from churnlab.workflows.campaigns.contact_list import campaign_list, make_campaign
from churnlab.workflows.campaigns.list_reasons import replace_reasons
from churnlab.workflows.campaigns.readouts import read_out_campaign
from churnlab.workflows.datasets.storing import reread_dataset
from tests.support import on_disk, plan_for, purchase_log, store_dataset, with_shuffled_column

pytestmark = pytest.mark.slow

OFFER = ReasonChoices().with_action("Support calls", "high", "=Call <b>now</b>")


def test_a_list_keeps_its_actions_until_they_are_replaced(workspace, model, customers):
    workspace.update_dataset(model.dataset_id, reason_choices=OFFER)
    campaign = make_campaign(plan_for(model.training_customers, budget=1000))
    members = workspace.campaigns.table(campaign)
    workspace.update_dataset(model.dataset_id, reason_choices=ReasonChoices())

    contacts = campaign_list(workspace, campaign, model.dataset, ["Support calls"])
    has_action = contacts["Action"] != ""
    assert has_action[contacts["Support calls"].astype(int) >= 4].all()
    assert not has_action[contacts["Support calls"].astype(int) == 0].any()
    written = pd.read_csv(BytesIO(to_csv(contacts)))
    assert set(written["Action"].dropna()) == {"'=Call <b>now</b>"}
    assert "Action" not in campaign_list(workspace, campaign, model.dataset, controls=True)
    finding = build_report(model.training_customers, campaign).findings["The list"]
    assert f"an action for {has_action.sum()} of {len(contacts)} contacts" in finding

    campaign = replace_reasons(campaign, model.training_customers, ReasonChoices())
    assert "Action" not in campaign_list(workspace, campaign, model.dataset)
    unchanged = slice("control", "segment")
    assert workspace.campaigns.table(campaign).loc[:, unchanged].equals(members.loc[:, unchanged])

    with on_disk({"later.csv": with_shuffled_column(customers)}) as files:
        read_out_campaign(workspace, campaign, files, ReadoutAnswers())
    with pytest.raises(InputError, match="has been read out"):
        replace_reasons(workspace.campaigns.get(campaign.id), model.training_customers, OFFER)


def test_choices_from_python_change_only_reasons_and_actions(workspace, model):
    first = api.campaign(model.run.id, spend=1000)
    with pytest.warns(ChurnlabWarning, match="No contact has the reason “Region: any value”"):
        second = api.campaign(
            model.run.id,
            spend=1000,
            changeable="Months as customer",
            actions={"contract=monthly": "Offer a year", "Region": "Visit"},
        )
    assert len(workspace.campaigns.all()) == 1
    assert second.loc[:, :"Segment"].equals(first.loc[:, :"Segment"])
    assert set(second["Action"]) <= {"Offer a year", ""}
    assert (second["Action"] == "Offer a year").any()
    assert not second["Reason 1"].equals(first["Reason 1"])
    assert model.stored_dataset.reason_choices == ReasonChoices()
    with pytest.warns(ChurnlabWarning):
        assert api.campaign(model.run.id, spend=1000).equals(second)

    nobody = api.campaign(model.run.id, spend=0, actions={"Contract": "Call"})
    assert nobody.empty
    assert list(nobody) == list(second)


def test_scores_have_reasons_for_active_customers_on_request(workspace, model, customers):
    workspace.update_dataset(model.dataset_id, reason_choices=OFFER)
    assert "reason_1" not in api.score(model.run.id, customers)
    scores = api.score(model.run.id, customers, reasons=True)
    has_left = customers["Churn"] == "Yes"
    assert set(scores["reason_1"][has_left]) == {""}
    calls_often = customers["Support calls"] >= 4
    assert set(scores["action"][calls_often & ~has_left]) == {"=Call <b>now</b>"}


def test_a_newer_export_and_another_reading_take_the_choices_over(workspace, customers):
    first = store_dataset(workspace, customers)
    workspace.update_dataset(first.id, reason_choices=OFFER)
    newer = customers.head(900).rename(columns={"Support calls": "support_calls"})
    choices = store_dataset(workspace, newer).reason_choices
    assert choices.action_for("support_calls", "high") == "=Call <b>now</b>"

    log = store_dataset(workspace, purchase_log(), window=60)
    win_back = ReasonChoices().with_action("Days since last purchase", None, "Send a voucher")
    log = workspace.update_dataset(log.id, reason_choices=win_back)
    reread = reread_dataset(workspace, log, workspace.uploads(log.id), ReadOptions(window=90))
    assert reread.id != log.id
    assert reread.reason_choices == win_back
