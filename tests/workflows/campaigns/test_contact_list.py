import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from churnlab.campaigns.filters import CustomerFilter, find_opt_outs
from churnlab.campaigns.plan import CampaignSettings
from churnlab.data.origin import ReadOptions
from churnlab.data.simulated import simulate_customers
from churnlab.errors import InputError, WorkspaceError
from churnlab.workflows.campaigns.audience import build_audience
from churnlab.workflows.campaigns.contact_list import (
    campaign_list,
    lapsed_list,
    make_campaign,
    open_campaign_dataset,
    plan_or_find_campaign,
)
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact
from churnlab.workflows.campaigns.readouts import release_campaign
from churnlab.workflows.scoring import later_files
from churnlab.workflows.scoring.scores import ranked_scores, score_table
from churnlab.workflows.scoring.valuation import value_scored_customers
from tests.support import (
    dataset_of,
    later_customers,
    on_disk,
    plan_for,
    purchase_log,
    real_file,
    trained_model,
    with_shuffled_column,
)

FREE = {"contact_cost": 0, "offer_cost": 0}


def chosen_ids(customers, **brief):
    return set(customers.dataset.ids[plan_for(customers, **FREE | brief).chosen.index])


def lists(workspace, campaign, columns=()):
    source = open_campaign_dataset(workspace, campaign)
    return [
        campaign_list(workspace, campaign, source, columns, controls) for controls in (False, True)
    ]


def block(customers, content):
    with on_disk({"blocked.csv": content}) as files:
        return add_do_not_contact(customers, files, ReadOptions())


def test_a_list_is_disjoint_from_its_controls_and_outlives_its_model(workspace, model, customers):
    audience, brief = (
        build_audience(model.training_customers, model.assumptions),
        CampaignSettings(budget=1000, contact_cost=2, offer_cost=8),
    )
    campaign = make_campaign(plan_or_find_campaign(audience, brief)[0])
    assert plan_or_find_campaign(audience, brief)[1] == campaign
    contacts, controls = lists(workspace, campaign, ["region", "Lines"])
    assert (len(contacts), len(controls), campaign.proposal.forecast.cost) == (100, 25, 1000)
    assert set(contacts["Customer ID"]).isdisjoint(controls["Customer ID"])
    truth = customers.set_index("Customer ID").loc[contacts["Customer ID"]]
    assert (set(truth["Churn"]), list(truth["Lines"])) == ({"No"}, list(contacts["Lines"]))
    p = contacts["Probability"]
    # One who is kept pays for three months, and is then worth what they are worth now.
    if_kept = truth["Monthly bill"].to_numpy() * (1.008 ** -np.arange(1, 4)).sum()
    months = np.arange(1, 34)
    if_kept += truth["Monthly bill"].to_numpy() * (
        (1 - p.to_numpy()[:, None]) ** (months / 3) @ 1.008 ** -(months + 3.0)
    )
    value = (if_kept - contacts["Lifetime revenue"]) / p
    assert list(contacts["Expected profit"]) == pytest.approx(
        list(p * 0.3 * (value - 8) - (1 - p) * 8 - 2), abs=0.3
    )
    assert contacts["Expected profit"].is_monotonic_decreasing
    workspace.delete_run(model.run.id)
    assert lists(workspace, campaign, ["region", "Lines"])[0].equals(contacts)


def test_both_arms_stay_off_later_lists_even_of_another_dataset_until_released(
    workspace, model, customers
):
    waiting = plan_for(model.training_customers, budget=500)
    campaign = make_campaign(plan_for(model.training_customers, budget=4000))
    contacts, controls = (set(arm["Customer ID"]) for arm in lists(workspace, campaign))
    held, stayers = contacts | controls, set(customers.query("Churn == 'No'")["Customer ID"])
    with pytest.raises(InputError, match="in the meantime"):
        make_campaign(waiting)
    recased = customers.rename(columns={"Customer ID": "customer_id"}).assign(
        Lines=customers["Lines"] + 1
    )
    renamed = trained_model(workspace, recased.rename(columns={"customer_id": "Account number"}))
    everywhere = [model.training_customers, later_customers(model, recased.iloc[::-1]), renamed.training_customers]
    assert list(plan_for(model.training_customers).proposal.left_off.values())[1:] == [
        len(controls),
        len(contacts),
    ]
    assert [chosen_ids(scored) for scored in everywhere] == [stayers - held] * 3
    release_campaign(workspace, campaign)
    assert [chosen_ids(scored) for scored in everywhere] == [stayers] * 3
    next(workspace.folder.glob("datasets/*/campaigns/*/record.json")).write_text("{")
    with pytest.raises(WorkspaceError, match="damaged"):
        plan_for(model.training_customers)
    assert [folder.name for folder in workspace.damaged_folders()] == [campaign.id]


def test_a_list_without_controls_holds_nobody_and_its_contacts_are_counted(model):
    contacts = make_campaign(
        plan_for(model.training_customers, budget=4000, control_share=0)
    ).proposal.forecast.contacts
    assert plan_for(model.training_customers, control_share=0).proposal.overlap == contacts > 0


def test_who_has_left_or_opted_out_stays_off_when_a_later_file_does_not_say(workspace, customers):
    refused = customers.index % 5 == 0
    frame = customers.assign(**{"Opt-out date": np.where(refused, "2024-05-01", "")})
    model, allowed = (
        trained_model(workspace, frame),
        set(frame[~refused].query("Churn == 'No'")["Customer ID"]),
    )
    respelled = frame.assign(Churn=(frame["Churn"] == "Yes").astype(int))
    renamed = frame.rename(columns={"Churn": "Churned"}).assign(**{"Opt-out date": ""})
    files = [
        renamed,
        frame.drop(columns=["Churn", "Opt-out date"]),
        respelled,
        pd.concat([frame, customers.assign(Churn="No")]),
    ]
    assert [
        chosen_ids(scored)
        for scored in (model.training_customers, *(later_customers(model, file) for file in files))
    ] == [allowed] * 5
    assert (
        len(chosen_ids(model.training_customers, not_opt_outs=["Opt-out date"])) == (frame["Churn"] == "No").sum()
    )
    with pytest.raises(InputError, match="“Churn” holds “Gone”"):
        plan_for(later_customers(model, frame.assign(Churn="Gone")))
    with pytest.raises(InputError, match="lacks “Customer ID”"):
        plan_for(later_customers(model, frame.drop(columns="Customer ID")))


@pytest.mark.parametrize(
    ("name", "cells", "refused"),
    [
        ("OptOutMailings", ["Yes", "No", ""], [True, False, False]),
        ("do_not_call", ["1", "0", "x"], [True, False, True]),
        ("Email opt-in", ["TRUE", "false", ""], [False, True, True]),
        ("Consent withdrawn", ["", "2024-01-05", "no"], [False, True, False]),
        ("Newsletter", ["Subscribed", "Unsubscribed", ""], [False, True, False]),
        ("Not contactable", ["Yes", "No", ""], [True, False, False]),
        ("Uncontactable", ["1", "0", ""], [True, False, False]),
        ("DoNotCall__c", ["true", "false", ""], [True, False, False]),
        ("DNC status", ["Active", "Inactive", ""], [True, False, False]),
        ("Opt out", ["Opted out", "Not opted out", "Opted in"], [True, False, False]),
        (
            "Marketing consent",
            ["Withdrawn 2024-03-01", "2024-03-01", "Pending"],
            [True, False, True],
        ),
        ("Email subscribed", ["Y", "N", "Not subscribed"], [False, True, True]),
        ("Consent", ["Agreed", "Disagreed", "Opt-in pending"], [False, True, True]),
        ("Consent", ["5 May 2024", "Expired 2023-05-01", "OK"], [False, True, False]),
        ("No calls last month", ["1", "0", "1"], None),
        ("Adopt in year", ["1", "0", "1"], None),
    ],
)
def test_columns_that_record_consent(customers, name, cells, refused):
    found = find_opt_outs(dataset_of(customers.head(300).assign(**{name: cells * 100})))
    assert {key: rows[:3].tolist() for key, rows in found.items()} == (
        {name: refused} if refused else {}
    )


@pytest.mark.parametrize(
    "form",
    [
        lambda ids: "\n".join(ids).encode(),
        lambda ids: "\r\n".join(["Do not contact", "", *(f" {one.lower()}" for one in ids)]).encode(
            "utf-16"
        ),
        lambda ids: pd.DataFrame({"Why": "Asked", "Number": ids}),
        lambda ids: pd.DataFrame({"Own": ids[:3], "Partner's": ids[3:]}),
        lambda ids: pd.DataFrame({"Address": [f"{one}@EXAMPLE.org" for one in ids]}),
    ],
)
def test_a_do_not_contact_list_in_any_form_holds_for_lists_already_made(workspace, customers, form):
    ids = [f"{1000 + number}-AB" for number in customers.index]
    frame = customers.assign(**{"Customer ID": ids, "Mail": [f"{one}@example.org" for one in ids]})
    model = trained_model(workspace, frame)
    campaign = make_campaign(plan_for(model.training_customers, budget=3000, control_share=0))
    before = lists(workspace, campaign)[0]["Customer ID"].tolist()
    assert block(model.training_customers, form(before[:6])).matched == 6
    assert lists(workspace, campaign)[0]["Customer ID"].tolist() == before[6:]
    assert set(frame.query("Churn == 'No'")["Customer ID"]) - chosen_ids(model.training_customers) == set(
        before[:6]
    )
    with pytest.raises(InputError, match="names none of these customers"):
        block(model.training_customers, b"Customer ID\nA-1\nA-2\n")


def test_what_any_stored_file_says_holds_until_it_is_deleted(workspace, model, customers):
    campaign = make_campaign(plan_for(model.training_customers, budget=3000, control_share=0))
    left, refused, *others = lists(workspace, campaign)[0]["Customer ID"]
    ids, plain = customers["Customer ID"], customers.drop(columns="Churn")
    later_files.store_later_file(
        later_customers(model, plain.assign(Churned=ids == left, OptOut=ids == refused))
    )
    everywhere = [
        model.training_customers,
        later_customers(model, plain),
        later_customers(model, customers.assign(OptOut="No")),
    ]
    assert [chosen_ids(scored) & {left, refused, others[0]} for scored in everywhere] == [
        {others[0]}
    ] * 3
    assert lists(workspace, campaign)[0]["Customer ID"].tolist() == [left, *others]
    later_files.delete_later_file(workspace, *workspace.later_files.all())
    assert chosen_ids(model.training_customers) > {left, refused}


def test_without_ids_the_same_people_are_known_by_their_values(workspace, customers):
    frame = customers.drop(columns="Customer ID")
    scored = later_customers(
        trained_model(workspace, frame), frame.drop(columns="Churn").iloc[::-1]
    )
    assert set(frame["Churn"].to_numpy()[::-1][plan_for(scored, **FREE).chosen.index]) == {"No"}


def test_filters_and_a_model_that_guesses(workspace, model, customers):
    rules = [
        CustomerFilter(column="region", values=["north", "East"]),
        CustomerFilter(column="Lines", low=2, high=3),
    ]
    expected = customers.query("Churn == 'No' and Region in ['North', 'East'] and 2 <= Lines <= 3")
    assert chosen_ids(model.training_customers, filters=rules) == set(expected["Customer ID"])
    urgent = plan_for(
        model.training_customers, **FREE, filters=[CustomerFilter(column="Group", values=["Rescue"])]
    )
    assert len(urgent.chosen) == urgent.audience.valuation.value_map.totals[0].customers
    with pytest.raises(InputError, match="guessing"):
        plan_for(trained_model(workspace, with_shuffled_column(customers)).training_customers)


def test_a_logs_lapsed_customers_are_listed_apart(workspace):
    log = purchase_log()
    model = trained_model(workspace, log, window=60)
    last = log[log["Amount"] > 0].groupby("Customer")["Date"].max()
    silent = set(last.index[last <= log["Date"].max() - pd.Timedelta(days=60)])
    assert set(lapsed_list(plan_for(model.training_customers))["Customer"]) == silent
    assert chosen_ids(model.training_customers) <= set(last.index) - silent


@pytest.mark.parametrize("kind", ["loss", "gain"])
def test_expected_profit_is_what_simulated_customers_bring(workspace, kind):
    column = {
        "Churn": "Churn" if kind == "loss" else "Purchased",
        "Simulated customer": "Customer ID",
    }
    model = trained_model(workspace, simulate_customers(12_000).rename(columns=column), "xgboost")
    today = (
        simulate_customers(60_000, seed=1)
        .rename(columns=column)
        .assign(**{"Customer ID": range(60_000)})
    )
    anyway = today.pop(column["Churn"]).to_numpy() == "Yes"
    plan = plan_for(later_customers(model, today), budget=600_000, contact_cost=5, offer_cost=45)
    contacts, rng = plan.chosen[~plan.chosen["control"]], np.random.default_rng(0)
    would, p = anyway[contacts.index], contacts["probability"].to_numpy()
    if kind == "loss":
        swayed, paid_anyway = would & (rng.random(len(p)) < 0.3), ~would
    else:
        swayed, paid_anyway = (
            ~would & (rng.random(len(p)) < 0.3 * np.minimum(p / (1 - p), 1)),
            would,
        )
    realised = (contacts["worth"][swayed] - 45).sum() - 45 * paid_anyway.sum() - 5 * len(contacts)
    assert (model.outcome.kind, plan.proposal.forecast.profit) == (
        kind,
        pytest.approx(realised, rel=0.07),
    )


def test_dukes_balanced_rows_give_the_true_rate_on_its_others(workspace):
    duke = pd.read_csv(real_file("cell2cell/cell2cell_duke.csv.gz"))
    model = trained_model(workspace, duke.query("calibrat == 1"))
    others = later_customers(model, duke.query("calibrat == 0"))
    assert (model.dataset.outcome_rate, model.assumptions.true_rate) == (0.5, 0.0196)
    assert score_table(others)["probability_at_true_rate"].mean() == pytest.approx(0.0196, rel=0.25)
    assert plan_for(others).proposal.left_off["opted out in “mailflag”"] == len(
        duke.query("~(calibrat == 1 or churn == 1) and mailflag == 1")
    )


def test_new_outcomes_show_how_the_model_held_up(model, customers):
    fresh = simulate_customers(1500, seed=1).assign(**{"Customer ID": range(1500)})
    scored = later_customers(model, fresh)
    found, low = (
        later_files.later_performance(scored),
        model.report.assessment.intervals["roc_auc"][0],
    )
    assert found.auc == pytest.approx(roc_auc_score(fresh["Churn"], scored.probability))
    assert (
        later_files.later_performance(later_customers(model, with_shuffled_column(fresh))).interval[
            1
        ]
        < low
        < found.interval[1]
    )
    assert (
        found.repeated_share,
        later_files.later_performance(later_customers(model, customers.iloc[::-1])).repeated_share,
    ) == (0, 1)
    assert (
        later_files.later_performance(later_customers(model, fresh.drop(columns="Churn"))) is None
    )


def test_a_real_population_is_held_against_the_true_rate_and_absence_can_be_the_outcome(
    workspace, model, customers
):
    workspace.update_dataset(
        model.dataset_id, assumptions=model.assumptions.replace(true_rate=0.03)
    )
    fresh = simulate_customers(3000, seed=1).assign(**{"Customer ID": range(3000)})
    real = fresh[(fresh["Churn"] == "No") | (fresh.index % 10 == 0)]
    for frame in (fresh, real):
        rows = later_files.later_performance(later_customers(model, frame)).scores
        assert rows.probability.mean() == pytest.approx(rows.labels.mean(), rel=0.3)
    assert ranked_scores(later_customers(model, real))["Probability"].mean() == pytest.approx(
        0.03, rel=0.3
    )
    stayers = (
        customers.assign(score=model.training_customers.probability).query("Churn == 'No'").sort_values("score")
    )
    export = later_customers(model, stayers.iloc[:-40].drop(columns=["Churn", "score"]))
    assert (
        later_files.later_performance_by_absence(export).auc,
        later_files.missing_from_later_file(export).sum(),
    ) == (1, 40)
    # The chart of a column sets like against like.
    contract = next(drift for drift in export.drifts if drift.column.name == "Contract")
    assert set(contract.compared_rows[0]) == set(stayers.index)


def test_outcomes_in_a_file_of_their_own_may_have_any_heading(model, customers):
    files = {
        "a.csv": customers.drop(columns="Churn"),
        "b.csv": customers[["Churn"]].set_axis(["Result"], axis=1),
    }
    with on_disk(files) as both:
        assert (
            later_files.read_later_customers(model, both, ReadOptions()).labels
            == model.dataset.labels
        ).all()


def test_only_customers_who_changed_move_between_groups(workspace, model, customers):
    before = value_scored_customers(model.training_customers, model.assumptions)
    calm = before.value_map.active.query("group == 1").index[:7]
    changed = customers.copy()
    changed.loc[calm, ["Support calls", "Days since last use", "Contract"]] = [9, 60, "Monthly"]
    scored = later_customers(
        model,
        pd.concat([changed.iloc[::-1], customers.head(3).assign(**{"Customer ID": list("abc")})]),
    )
    found = later_files.group_moves(
        scored, before, value_scored_customers(scored, model.assumptions)
    )
    movers = later_files.moved_customer_list(scored, found)
    assert set(movers["Customer ID"]) == set(customers["Customer ID"][calm])
    assert (
        set(movers["Group before"]),
        set(movers["Group now"]),
        (found["before"] == "New").sum(),
    ) == (
        {"Nurture"},
        {"Rescue"},
        3,
    )
    make_campaign(plan_for(scored, budget=500))
    with pytest.raises(InputError, match="was drawn from this file"):
        later_files.delete_later_file(workspace, *workspace.later_files.all())


@pytest.mark.parametrize("column", ["Opt out", "Churn"])
def test_what_one_spelling_of_an_address_says_holds_for_the_other(workspace, customers, column):
    frame = customers.assign(
        **{"Customer ID": [f"user{n}@example.com" for n in customers.index], "Opt out": "No"}
    )
    frame.loc[:199, column] = "Yes"
    frame.loc[200:399, ["Customer ID", "Churn"]] = [
        [f"User{n}@example.com", "No"] for n in range(200)
    ]
    frame.loc[1100:, "Opt out"] = "Yes"
    chosen = plan_for(trained_model(workspace, frame).training_customers, **FREE).chosen
    assert chosen.index.min() >= 400
