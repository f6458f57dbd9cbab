"""From a trained model to a contact list: who is on it, who stays off, and what it earns."""

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.eligibility import ExclusionCounts
from churnlab.campaigns.filters import CustomerFilter
from churnlab.campaigns.settings import CampaignSettings
from churnlab.data.known.simulated import simulate_customers
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError, WorkspaceError
from churnlab.workflows.campaigns.audience import build_audience
from churnlab.workflows.campaigns.campaign_files import open_campaign_dataset
from churnlab.workflows.campaigns.contact_list import (
    campaign_list,
    lapsed_list,
    make_campaign,
    plan_or_find_campaign,
)
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact
from churnlab.workflows.campaigns.readouts import release_campaign
from churnlab.workflows.scoring.later_files import delete_later_file, store_later_file
from churnlab.workflows.scoring.scores import score_table
from tests.support import (
    later_customers,
    on_disk,
    plan_for,
    purchase_log,
    real_file,
    trained_model,
    with_shuffled_column,
)

# Where contacts are free, every eligible customer is chosen.
FREE = {"contact_cost": 0, "offer_cost": 0}


def eligible_ids(customers, **settings):
    plan = plan_for(customers, **FREE, **settings)
    return set(customers.dataset.ids[plan.chosen.index])


def stayer_ids(frame):
    return set(frame.query("Churn == 'No'")["Customer ID"])


def download(workspace, campaign, columns=(), controls=False):
    dataset = open_campaign_dataset(workspace, campaign)
    return campaign_list(workspace, campaign, dataset, columns, controls)


def listed_ids(workspace, campaign, controls=False):
    return download(workspace, campaign, controls=controls)["Customer ID"].tolist()


def upload_do_not_contact(customers, content):
    with on_disk({"blocked.csv": content}) as files:
        return add_do_not_contact(customers, files, ReadOptions())


def test_a_list_is_disjoint_from_its_controls_and_outlives_its_model(workspace, model, customers):
    audience = build_audience(model.training_customers, model.assumptions)
    settings = CampaignSettings(budget=1000, contact_cost=2, offer_cost=8)
    plan, _ = plan_or_find_campaign(audience, settings)
    campaign = make_campaign(plan)
    _, found_again = plan_or_find_campaign(audience, settings)
    assert found_again == campaign

    contacts = download(workspace, campaign, ["region", "Lines"])
    controls = download(workspace, campaign, ["region", "Lines"], controls=True)
    assert (len(contacts), len(controls)) == (100, 25)
    assert campaign.proposal.forecast.cost == 1000
    assert set(contacts["Customer ID"]).isdisjoint(controls["Customer ID"])
    truth = customers.set_index("Customer ID").loc[contacts["Customer ID"]]
    assert set(truth["Churn"]) == {"No"}
    assert list(truth["Lines"]) == list(contacts["Lines"])

    # One who is kept pays for three months, and is then worth what they are worth now.
    risk = contacts["Probability"]
    bills = truth["Monthly bill"].to_numpy()
    months = np.arange(1, 34)
    survival = (1 - risk.to_numpy()[:, None]) ** (months / 3)
    if_kept = bills * (1.008 ** -np.arange(1, 4)).sum()
    if_kept += bills * (survival @ 1.008 ** -(months + 3.0))
    worth = (if_kept - contacts["Lifetime revenue"]) / risk
    profit = risk * 0.3 * (worth - 8) - (1 - risk) * 8 - 2
    assert list(contacts["Expected profit"]) == pytest.approx(list(profit), abs=0.3)
    assert contacts["Expected profit"].is_monotonic_decreasing

    workspace.delete_run(model.run.id)
    assert download(workspace, campaign, ["region", "Lines"]).equals(contacts)


@pytest.mark.slow
def test_both_arms_stay_off_later_lists_even_of_another_dataset_until_released(
    workspace, model, customers
):
    outdated_plan = plan_for(model.training_customers, budget=500)
    campaign = make_campaign(plan_for(model.training_customers, budget=4000))
    contacts = set(listed_ids(workspace, campaign))
    controls = set(listed_ids(workspace, campaign, controls=True))
    stayers = stayer_ids(customers)
    with pytest.raises(InputError, match="in the meantime"):
        make_campaign(outdated_plan)

    left_off = plan_for(model.training_customers).proposal.left_off
    assert ExclusionCounts.from_stored(left_off) == ExclusionCounts(
        inactive=len(customers) - len(stayers),
        open_controls=len(controls),
        open_contacts=len(contacts),
    )

    recased = customers.rename(columns={"Customer ID": "customer_id"})
    recased = recased.assign(Lines=customers["Lines"] + 1)
    renamed = recased.rename(columns={"customer_id": "Account number"})
    all_files = [
        model.training_customers,
        later_customers(model, recased.iloc[::-1]),
        trained_model(workspace, renamed).training_customers,
    ]
    for scored in all_files:
        assert eligible_ids(scored) == stayers - contacts - controls
    release_campaign(workspace, campaign)
    for scored in all_files:
        assert eligible_ids(scored) == stayers - contacts
        assert eligible_ids(scored, rest_days=0) == stayers

    next(workspace.folder.glob("datasets/*/campaigns/*/record.json")).write_text("{")
    with pytest.raises(WorkspaceError, match="damaged"):
        plan_for(model.training_customers)
    assert [folder.name for folder in workspace.damaged_folders()] == [campaign.id]


def test_a_list_without_controls_bars_nobody_after_its_rest_and_is_counted(model):
    campaign = make_campaign(plan_for(model.training_customers, budget=4000, control_share=0))
    next_plan = plan_for(model.training_customers, control_share=0, rest_days=0)
    assert next_plan.proposal.overlap == campaign.proposal.forecast.contacts > 0


@pytest.mark.slow
def test_who_has_left_or_opted_out_stays_off_when_a_later_file_does_not_say(workspace, customers):
    has_opted_out = customers.index % 5 == 0
    frame = customers.assign(**{"Opt-out date": np.where(has_opted_out, "2024-05-01", "")})
    model = trained_model(workspace, frame)
    allowed = stayer_ids(frame[~has_opted_out])
    assert eligible_ids(model.training_customers) == allowed

    later_frames = [
        frame.rename(columns={"Churn": "Churned"}).assign(**{"Opt-out date": ""}),
        frame.drop(columns=["Churn", "Opt-out date"]),
        frame.assign(Churn=(frame["Churn"] == "Yes").astype(int)),
        pd.concat([frame, customers.assign(Churn="No")]),
    ]
    for later_frame in later_frames:
        assert eligible_ids(later_customers(model, later_frame)) == allowed

    ignoring_opt_outs = eligible_ids(model.training_customers, not_opt_outs=["Opt-out date"])
    assert ignoring_opt_outs == stayer_ids(frame)
    with pytest.raises(InputError, match="“Churn” holds “Gone”"):
        plan_for(later_customers(model, frame.assign(Churn="Gone")))
    with pytest.raises(InputError, match="lacks “Customer ID”"):
        plan_for(later_customers(model, frame.drop(columns="Customer ID")))


def bare_ids(ids):
    return "\n".join(ids).encode()


def untidy_utf16(ids):
    lines = ["Do not contact", "", *(f" {customer.lower()}" for customer in ids)]
    return "\r\n".join(lines).encode("utf-16")


def under_another_heading(ids):
    return pd.DataFrame({"Why": "Asked", "Number": ids})


def in_two_columns(ids):
    return pd.DataFrame({"Own": ids[:3], "Partner's": ids[3:]})


def as_addresses(ids):
    return pd.DataFrame({"Address": [f"{customer}@EXAMPLE.org" for customer in ids]})


@pytest.mark.slow
@pytest.mark.parametrize(
    "form", [bare_ids, untidy_utf16, under_another_heading, in_two_columns, as_addresses]
)
def test_a_do_not_contact_list_in_any_form_holds_for_lists_already_made(workspace, customers, form):
    ids = [f"{1000 + number}-AB" for number in customers.index]
    addresses = [f"{customer}@example.org" for customer in ids]
    frame = customers.assign(**{"Customer ID": ids, "Mail": addresses})
    scored = trained_model(workspace, frame).training_customers
    campaign = make_campaign(plan_for(scored, budget=3000, control_share=0))
    before = listed_ids(workspace, campaign)

    assert upload_do_not_contact(scored, form(before[:6])).matched == 6
    assert listed_ids(workspace, campaign) == before[6:]
    assert stayer_ids(frame) - eligible_ids(scored, rest_days=0) == set(before[:6])
    with pytest.raises(InputError, match="names none of these customers"):
        upload_do_not_contact(scored, b"Customer ID\nA-1\nA-2\n")


@pytest.mark.slow
def test_what_any_stored_file_says_holds_until_it_is_deleted(workspace, model, customers):
    campaign = make_campaign(plan_for(model.training_customers, budget=3000, control_share=0))
    leaver, opted_out, *others = listed_ids(workspace, campaign)
    ids = customers["Customer ID"]
    without_outcome = customers.drop(columns="Churn")
    export = without_outcome.assign(Churned=ids == leaver, OptOut=ids == opted_out)
    store_later_file(later_customers(model, export))

    all_files = [
        model.training_customers,
        later_customers(model, without_outcome),
        later_customers(model, customers.assign(OptOut="No")),
    ]
    for scored in all_files:
        assert eligible_ids(scored, rest_days=0) & {leaver, opted_out, others[0]} == {others[0]}
    assert listed_ids(workspace, campaign) == others

    (stored_file,) = workspace.later_files.all()
    delete_later_file(workspace, stored_file)
    assert eligible_ids(model.training_customers, rest_days=0) > {leaver, opted_out}


def test_without_ids_the_same_people_are_known_by_their_values(workspace, customers):
    frame = customers.drop(columns="Customer ID")
    backwards = frame.iloc[::-1]
    scored = later_customers(trained_model(workspace, frame), backwards.drop(columns="Churn"))
    chosen_rows = plan_for(scored, **FREE).chosen.index
    assert set(backwards["Churn"].to_numpy()[chosen_rows]) == {"No"}


def test_filters_on_the_files_columns_and_on_the_value_group(model, customers):
    filters = [
        CustomerFilter(column="region", values=["north", "East"]),
        CustomerFilter(column="Lines", low=2, high=3),
    ]
    expected = stayer_ids(customers.query("Region in ['North', 'East'] and 2 <= Lines <= 3"))
    assert eligible_ids(model.training_customers, filters=filters) == expected

    rescue_only = CustomerFilter(column="Group", values=["Rescue"])
    plan = plan_for(model.training_customers, **FREE, filters=[rescue_only])
    assert len(plan.chosen) == plan.audience.valuation.value_map.totals[0].customers


def test_a_model_that_guesses_makes_no_list(workspace, customers):
    model = trained_model(workspace, with_shuffled_column(customers))
    with pytest.raises(InputError, match="guessing"):
        plan_for(model.training_customers)


@pytest.mark.slow
def test_a_logs_lapsed_customers_are_listed_apart(workspace):
    log = purchase_log()
    scored = trained_model(workspace, log, window=60).training_customers
    last_purchase = log[log["Amount"] > 0].groupby("Customer")["Date"].max()
    silent = set(last_purchase.index[last_purchase <= log["Date"].max() - pd.Timedelta(days=60)])
    assert set(lapsed_list(plan_for(scored))["Customer"]) == silent
    assert eligible_ids(scored) <= set(last_purchase.index) - silent


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "outcome"), [("loss", "Churn"), ("gain", "Purchased")])
def test_expected_profit_is_what_simulated_customers_bring(workspace, kind, outcome):
    names = {"Churn": outcome, "Simulated customer": "Customer ID"}
    model = trained_model(workspace, simulate_customers(12_000).rename(columns=names), "xgboost")
    assert model.outcome.kind == kind
    today = simulate_customers(60_000, seed=1).rename(columns=names)
    today["Customer ID"] = range(60_000)
    outcome_if_left_alone = today.pop(outcome).to_numpy() == "Yes"

    plan = plan_for(later_customers(model, today), budget=600_000, contact_cost=5, offer_cost=45)
    contacts = plan.chosen[~plan.chosen["control"]]
    would_anyway = outcome_if_left_alone[contacts.index]
    draws = np.random.default_rng(0).random(len(contacts))
    if kind == "loss":
        swayed = would_anyway & (draws < 0.3)
        needless_offers = ~would_anyway
    else:
        probability = contacts["probability"].to_numpy()
        odds = probability / (1 - probability)
        swayed = ~would_anyway & (draws < 0.3 * np.minimum(odds, 1))
        needless_offers = would_anyway
    gains = (contacts["worth"][swayed] - 45).sum()
    realised = gains - 45 * needless_offers.sum() - 5 * len(contacts)
    assert plan.proposal.forecast.profit == pytest.approx(realised, rel=0.07)


@pytest.mark.slow
def test_dukes_balanced_rows_give_the_true_rate_on_its_others(workspace):
    duke = pd.read_csv(real_file("cell2cell/cell2cell_duke.csv.gz"))
    model = trained_model(workspace, duke.query("calibrat == 1"))
    others = later_customers(model, duke.query("calibrat == 0"))
    assert model.dataset.outcome_rate == 0.5
    assert model.assumptions.true_rate == 0.0196
    assert score_table(others)["probability_at_true_rate"].mean() == pytest.approx(0.0196, rel=0.25)
    opted_out = duke.query("~(calibrat == 1 or churn == 1) and mailflag == 1")
    assert plan_for(others).proposal.left_off["opted out in “mailflag”"] == len(opted_out)


@pytest.mark.parametrize("column", ["Opt out", "Churn"])
def test_what_one_spelling_of_an_address_says_holds_for_the_other(workspace, customers, column):
    addresses = [f"user{n}@example.com" for n in customers.index]
    frame = customers.assign(**{"Customer ID": addresses, "Opt out": "No"})
    frame.loc[:199, column] = "Yes"
    frame.loc[200:399, "Customer ID"] = [f"User{n}@example.com" for n in range(200)]
    frame.loc[200:399, "Churn"] = "No"
    frame.loc[1100:, "Opt out"] = "Yes"
    chosen = plan_for(trained_model(workspace, frame).training_customers, **FREE).chosen
    assert chosen.index.min() >= 400
