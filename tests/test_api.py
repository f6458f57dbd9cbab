"""The Python API does what docs/python.md says, for files and for DataFrames."""

import inspect
import re
from functools import partial

import pandas as pd
import pytest

from churnlab import api
from churnlab.data.known.simulated import simulate_subscriptions
from churnlab.errors import AmbiguousInputError, ChurnlabWarning, InputError
from churnlab.workflows.scoring.later_files import store_later_file
from tests.support import ROOT, later_customers, purchase_log, table_of, with_shuffled_column


@pytest.mark.slow
def test_the_examples_in_the_docs(workspace, customers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stayers = customers.query("Churn == 'No'")
    customers.to_csv("customers.csv", index=False)
    customers.iloc[100:].to_csv("club.csv", index=False)
    stayers.drop(columns="Churn").to_csv("next-month.csv", index=False)
    arms = ["Control", "Offer"] * (len(customers) // 2)
    customers.assign(Arm=arms).to_csv("test.csv", index=False)
    page = (ROOT / "docs/python.md").read_text("utf-8")
    variables = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, variables)

    trained = variables["trained"]
    # The outcome is drawn at random, so only a leak could take the interval up to 1.
    assert 0.7 < variables["low"] < trained.metrics["roc_auc"] < variables["high"] < 1
    assert variables["scores"]["Customer ID"].tolist() == stayers["Customer ID"].tolist()
    assert len(variables["segmented"]) == len(customers)
    assert variables["segmented"]["Segment"].nunique() == 3
    assert "“Cancelled”" in variables["problem"]
    again = api.campaign(trained.run, "next-month.csv", spend=2000, contact_cost=2, offer_cost=18)
    assert len(again) == 100
    assert again.equals(variables["contacts"])
    assert not variables["learned"].found
    assert len(variables["effects"]) == len(stayers)
    assert len(workspace.datasets()) == 3
    assert len(workspace.runs()) == 3
    assert len(workspace.campaigns.all()) == 1


@pytest.mark.slow
def test_a_frame_gives_the_dataset_and_the_scores_of_its_file(workspace, customers, tmp_path):
    number = customers.index.to_series()
    frame = customers.astype({"Contract": "category", "Lines": "Int64"}).assign(
        Paperless=(number % 3 == 0).astype("boolean").mask(number % 50 == 0),
        Joined=pd.Timestamp("2024-01-01") + pd.to_timedelta(number % 400, "D"),
        Coupon=[[None, 5, "none", 2.5][n % 4] for n in number],
    )
    frame[2024] = (number % 7).astype(float)
    frame.to_csv(tmp_path / "customers.csv", index=False)

    from_frame = api.train(frame, model="logistic", trials=1)
    from_file = api.train(tmp_path / "customers.csv", model="logistic", trials=1)
    assert len(workspace.datasets()) == 1
    assert from_frame.metrics == from_file.metrics
    pd.testing.assert_frame_equal(
        api.score(from_frame.run, frame), api.score(from_file.run, tmp_path / "customers.csv")
    )


@pytest.mark.slow
@pytest.mark.parametrize("simulate", [purchase_log, partial(simulate_subscriptions, 600)])
def test_a_frame_with_dates_is_the_dataset_of_its_file(workspace, tmp_path, simulate):
    frame = simulate()
    frame.to_csv(tmp_path / "export.csv", index=False)
    from_frame = api.train(frame, model="logistic", trials=1)
    from_file = api.train(tmp_path / "export.csv", model="logistic", trials=1)
    (stored,) = workspace.datasets()
    assert from_frame.metrics == from_file.metrics
    assert from_frame.as_of == from_file.as_of
    # The frame's file is kept, so that the dataset can be read again.
    assert table_of(workspace.uploads(stored.id)[0].path).cells.shape[0] == stored.rows


@pytest.mark.parametrize("function", [api.train, api.score, api.segment, api.campaign])
def test_every_parameter_is_documented(function):
    documented = re.findall(r"^(\w[\w, ]*) : ", inspect.getdoc(function), re.MULTILINE)
    assert ", ".join(documented) == ", ".join(inspect.signature(function).parameters)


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
    with pytest.raises(AmbiguousInputError, match="a loss or a gain"):
        api.campaign(trained.run, spend=500, value=900)
    contacts = api.campaign(trained.run, spend=500, value=900, kind="loss")
    assert set(contacts["Lifetime revenue"]) == {900}
    assert api.campaign(trained.run, offer_cost=1e6, left_within=3).empty
    for wrong in ({"k": 1}, {"method": "guess"}):
        with pytest.raises(InputError):
            api.segment(frame, **wrong)


def test_results_can_be_assigned_to_a_sorted_frame(model, customers):
    sorted_frame = customers.sort_values("Monthly bill").iloc[::2]
    for result in (api.score(model.run.id, sorted_frame), api.segment(sorted_frame, k=2)):
        assert sorted_frame.assign(same=result["Customer ID"]).eval("same == `Customer ID`").all()


@pytest.mark.slow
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


def test_a_question_about_a_file_is_answered_with_read(customers, tmp_path):
    path = tmp_path / "ambiguous.csv"
    amounts = [f"{number % 9 + 1},{number % 1000:03}" for number in customers.index]
    customers[["Customer ID", "Lines"]].assign(Spend=amounts).to_csv(path, sep=";", index=False)
    with pytest.raises(AmbiguousInputError) as asked:
        api.segment(path, k=2)
    assert list(asked.value.choices) == ["point", "comma"]
    segmented = api.segment(path, k=2, read={asked.value.setting: "comma"})
    assert len(segmented) == len(customers)
    for wrong in ({"decimals": "comma"}, {"decimal": ","}):
        with pytest.raises(InputError, match="decimal"):
            api.segment(path, read=wrong)


def test_a_doubtful_result_comes_with_a_python_warning(customers):
    noise = with_shuffled_column(customers)
    with pytest.warns(ChurnlabWarning, match="guessing"):
        trained = api.train(noise, model="logistic", trials=1)
    with pytest.warns(ChurnlabWarning, match="guessing") as caught:
        api.score(trained.run, noise)
    assert caught.pop(ChurnlabWarning).filename == __file__
