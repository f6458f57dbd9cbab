import re

import pytest

from churnlab import api
from churnlab.errors import InputError
from churnlab.workflows.scoring.later_files import store_later_file
from tests.support import ROOT, later_customers


def test_the_examples_in_the_docs(workspace, customers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers.to_csv("customers.csv", index=False)
    customers.query("Churn == 'No'").drop(columns="Churn").to_csv("next-month.csv", index=False)
    found = {}
    for example in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL
    ):
        exec(example, found)
    assert 0.7 < found["low"] < found["trained"].metrics["roc_auc"] < found["high"] < 1
    assert (
        found["scores"]["Customer ID"].tolist()
        == customers.query("Churn == 'No'")["Customer ID"].tolist()
    )
    assert (len(found["segmented"]), found["segmented"]["Segment"].nunique()) == (len(customers), 3)
    assert "“Cancelled”" in found["problem"]
    again = api.campaign(
        found["trained"].run, "next-month.csv", spend=2000, contact_cost=2, offer_cost=18
    )
    assert (len(again), again.equals(found["contacts"])) == (100, True)
    assert (len(workspace.datasets()), len(workspace.runs()), len(workspace.campaigns.all())) == (
        1,
        2,
        1,
    )


def test_a_frame_with_its_own_outcome_and_an_index(workspace, customers):
    frame = customers.set_index("Customer ID").assign(
        Gone=lambda table: table.pop("Churn") == "Yes"
    )
    trained = api.train(
        frame, target="Gone", positive=True, exclude="Region", model="logistic", trials=1
    )
    scores = api.score(trained.run, frame.drop(columns=["Gone", "Region"]))
    assert scores["Customer ID"].tolist() == frame.index.tolist()
    assert scores["probability"].mean() == pytest.approx(frame["Gone"].mean(), abs=0.01)
    assert set(api.campaign(trained.run, spend=500, value=900)["Lifetime revenue"]) == {900}
    assert api.campaign(trained.run, offer_cost=1e6, left_within=3).empty
    for wrong in ({"k": 1}, {"method": "guess"}):
        with pytest.raises(InputError):
            api.segment(frame, **wrong)


def test_results_can_be_assigned_to_a_sorted_frame(model, customers):
    some = customers.sort_values("Monthly bill").iloc[::2]
    for found in (api.score(model.run.id, some), api.segment(some, k=2)):
        assert some.assign(same=found["Customer ID"]).eval("same == `Customer ID`").all()


def test_changes_are_accepted_for_one_file_and_only_when_it_has_some(workspace, model, customers):
    in_cents = customers.assign(**{"Monthly bill": customers["Monthly bill"] * 100})
    store_later_file(later_customers(model, in_cents))
    with pytest.raises(InputError, match="another unit"):
        api.score(model.run.id, in_cents)
    api.campaign(model.run.id, in_cents, spend=50_000, accept_changes=True)
    assert len(api.score(model.run.id, in_cents)) == len(customers)
    workspace.campaigns.delete(*workspace.campaigns.all())
    api.campaign(model.run.id, customers.iloc[::-1], spend=500)
    assert [file.accepted for file in workspace.later_files.all()] == [True, False]
