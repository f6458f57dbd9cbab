"""What each format from 10 on has added or changed, on the example that shows it."""

import json

import pandas as pd
import pytest

from benchmarks.moving_business import simulate_moving_business
from churnlab.data.files.dialect import upload_dialect
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Role
from churnlab.data.status import Status
from churnlab.progress import Progress
from churnlab.refresh.routine import refresh_project
from churnlab.research.thresholds import threshold_table
from churnlab.workflows.campaigns.effects import effects_for_plan
from churnlab.workflows.datasets.projects import current_datasets
from churnlab.workflows.projects.history import past_forecasts
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.later_files import open_customers
from churnlab.workflows.scoring.scores import read_for_scoring, score_table
from churnlab.workspace.store import Workspace
from churnlab.workspace.uplift_files import read_held_out
from tests.projects.support import save_export
from tests.support import score_with_run, table_of
from tests.workspace.example_checks import assert_same_scores


@pytest.mark.parametrize("version", [8])
@pytest.mark.parametrize(("typed", "months"), [(12.0, None), (6.0, 6.0)])
def test_a_window_that_was_typed_is_kept_and_the_old_default_is_no_answer(example, typed, months):
    (path,) = example.glob("workspace/datasets/*/dataset.json")
    path.write_text(path.read_text().replace('"window_months": 12.0', f'"window_months": {typed}'))
    assert Workspace(example / "workspace").datasets()[0].assumptions.left_within == months


# Format 10: a column's findings as fields


@pytest.mark.parametrize("version", [10])
def test_findings_about_columns_are_stored_as_fields(example):
    (stored,) = Workspace(example / "findings").datasets()
    region = stored.roles.column("Region")
    assert (region.role, region.chosen_by_user) == (Role.EXCLUDED, True)
    bill = stored.roles.column("Monthly bill")
    assert (bill.unreadable_cells, bill.unreadable_example) == (2, "ask")
    assert not bill.chosen_by_user
    leak = stored.roles.column("Why")
    assert leak.leak == "sure"
    assert leak.leak_evidence


@pytest.mark.parametrize("version", [9])
def test_every_record_with_roles_gets_the_findings_that_its_old_reasons_state(example):
    folder = example / "campaigns"
    (dataset_file,) = folder.glob("datasets/*/dataset.json")
    (run_file,) = folder.glob("datasets/*/runs/*/run.json")
    (campaign_file,) = folder.glob("datasets/*/campaigns/*/record.json")
    for path, parent in ((dataset_file, None), (run_file, "request"), (campaign_file, "proposal")):
        record = json.loads(path.read_bytes())
        roles = record[parent]["roles"] if parent else record["roles"]
        roles["columns"][1]["reason"] = "Your choice"
        path.write_text(json.dumps(record))

    workspace = Workspace(folder)
    for roles in (
        workspace.datasets()[0].roles,
        workspace.runs()[0].request.roles,
        workspace.campaigns.all()[0].proposal.roles,
    ):
        assert [column for column in roles.columns if column.chosen_by_user] == [roles.columns[1]]


# Format 11: cleaned values, a log's statuses and currencies, and the rest after a campaign


@pytest.mark.parametrize("version", [11])
def test_cleaned_values_give_the_scores_that_they_gave(example):
    workspace = Workspace(example / "cleaned")
    (run,) = workspace.runs()
    roles = run.request.roles
    assert roles.column("Monthly bill").set_aside_numbers == (999999,)
    assert roles.column("Region").value_choices.merged["n"] == "North"
    assert roles.column("Call time").time_unit == "minutes"

    model = open_model(workspace, run.id)
    expected = pd.read_csv(example / "later-scores.csv")
    assert_same_scores(score_table(open_customers(model, None)), expected)
    # The later file holds the first 300 customers, and the others were said to have left.
    assert set(model.training_customers.statuses[300:]) == {Status.LEFT}
    (campaign,) = workspace.campaigns.all()
    assert campaign.proposal.settings.rest_days == 30


@pytest.mark.parametrize("version", [11])
def test_answers_about_a_log_and_an_open_question_are_kept(example):
    (log,) = Workspace(example / "log").datasets()
    used = log.origin.purchases.used
    assert (used.unpaid, used.guests) == (("hylätty",), ("1001",))
    assert used.currency == {"EUR": 1, "JPY": 0.005}
    assert upload_dialect(log.origin, log.decimal) == (";", ",")
    (nameless,) = Workspace(example / "nameless").datasets()
    assert nameless.roles.outcome.kind_is_assumed


# Format 12: matrices for trees, combinations, two more classifiers, and first models


@pytest.mark.parametrize("version", [12])
def test_trees_on_categories_and_combinations_give_the_scores_that_they_gave(example):
    workspace = Workspace(example / "auto")
    auto, _ = workspace.runs()
    assert workspace.run(auto.replaces).is_first_model
    assert {member.operation for member in auto.models[0].combinations} > {"values"}
    later = table_of(pd.read_csv(example / "later.csv"))
    expected = pd.read_csv(example / "later-scores.csv")
    assert {"extra-trees", "rank-network"} < {name.split("/")[1] for name in expected}
    for name, probability in expected.items():
        run_id, key = name.split("/")
        scores = score_with_run(workspace, run_id, later, key)
        assert scores["probability"].tolist() == pytest.approx(probability.tolist(), abs=1e-6)


# Format 13: an experiment's thresholds, class weights, published clusterers and reductions


@pytest.mark.parametrize("version", [9])
def test_an_earlier_experiment_opens_without_reductions(example):
    (replication,) = Workspace(example / "experiments").replications.all()
    experiment = replication.experiment
    assert experiment.results
    assert {line.reductions for line in experiment.lines} == {()}
    assert {result.threshold for result in experiment.results} == {None}


@pytest.mark.parametrize("version", [13])
def test_an_experiment_keeps_its_thresholds_and_reductions(example):
    (replication,) = Workspace(example / "experiment").replications.all()
    experiment = replication.experiment
    system = experiment.measured_lines("scores")[0]
    assert 0 < system.measurement.threshold < 0.5
    assert "a patience of 4, not 15" in system.reductions
    assert all(line.cell.class_weights for line in experiment.measured_lines("weighted"))
    assert len(threshold_table(experiment)) == len(experiment.measured_lines("scores")) > 5
    assert {"check", "addition"} < {contrast.topic for contrast in experiment.contrasts}


@pytest.mark.parametrize("version", [13])
def test_a_network_with_the_new_settings_gives_the_scores_that_it_gave(example):
    workspace = Workspace(example / "experiment")
    (run,) = workspace.runs()
    assert run.models[0].members[0].candidate.settings["first_dropout"] == 0.3
    later = pd.read_csv(example / "later.csv")
    scores = score_with_run(workspace, run.id, table_of(later.drop(columns="probability")))
    assert scores["probability"].tolist() == pytest.approx(later["probability"].tolist(), abs=1e-6)


# Format 14: related tables


@pytest.mark.parametrize("version", [14])
def test_related_tables_give_the_features_and_the_scores_that_they_gave(example):
    workspace = Workspace(example / "related")
    (stored,) = workspace.datasets()
    assert stored.origin.reading.links == ("invoices.customer_id=",)
    assert [gain.table for gain in stored.related.gains if gain.helps] == ["Logins"]
    (run,) = workspace.runs()
    later = read_for_scoring(workspace, run.id, workspace.uploads(stored.id), ReadOptions())
    scores = score_with_run(workspace, run.id, later)["probability"]
    expected = pd.read_csv(example / "later-scores.csv")["probability"]
    assert scores.tolist() == pytest.approx(expected.tolist(), abs=1e-6, nan_ok=True)


# Format 15: ledgers, RFM groups, and reasons with their actions


@pytest.mark.parametrize("version", [15])
def test_ledgers_rfm_groups_and_actions_are_as_they_were_stored(example):
    workspace = Workspace(example / "trends")
    shop, invoices = workspace.datasets()
    assert set(workspace.ledger(invoices.id).cells) == {"Billing interval", "Monthly amount"}
    assert workspace.ledger(shop.id).purchases["spent"].sum() == pytest.approx(
        pd.read_csv(workspace.uploads(shop.id)[0].path)["Amount"].sum(), rel=0.001
    )
    (campaign,) = workspace.campaigns.all()
    assert campaign.reasons.choices == invoices.reason_choices
    assert invoices.reason_choices.actions[0].text == "Offer a year"
    groups, run = workspace.runs(shop.id)
    assert sum(groups.sweep.solution(groups.k).sizes) == shop.origin.counts["customers"]
    later = read_for_scoring(workspace, run.id, workspace.uploads(shop.id), ReadOptions())
    scores = score_with_run(workspace, run.id, later)
    stored = workspace.predictions(run.id, run.models[0].key)["probability"].tail(len(scores))
    is_active = (scores["status"] == "active").to_numpy()
    assert scores["probability"][is_active].tolist() == pytest.approx(
        stored[is_active].tolist(), abs=1e-6
    )


# Format 16: offers, amounts in a readout, an uplift run and a plan by it


@pytest.mark.parametrize("version", [16])
def test_an_uplift_run_gives_the_effects_that_it_gave(example):
    workspace = Workspace(example / "uplift")
    (run,) = workspace.uplift_runs.all()
    tested, planned = workspace.campaigns.all()
    assert run.campaigns == (tested.id,)
    assert list(tested.latest_readout.offers) == run.offer_names == ["Discount", "Gift"]
    assert len(tested.latest_readout.member_amounts) == run.customers
    assert planned.proposal.measured.run == run.id
    assert (
        read_held_out(workspace.uplift_runs, run)
        .of_offer(run.most_varied_offer)
        .fifths()["value"]
        .iloc[0]
        > 0
    )
    customers = open_model(workspace, planned.proposal.run).training_customers
    effects = effects_for_plan(run, customers).effects.to_numpy()
    assert effects == pytest.approx(pd.read_csv(example / "effects.csv").to_numpy(), abs=1e-6)


# Format 17: a project of two datasets, with its history and its outputs


@pytest.mark.slow
@pytest.mark.parametrize("version", [17])
def test_a_project_keeps_its_history_and_is_refreshed(example, monkeypatch):
    workspace = Workspace(example / "project")
    (stored,) = current_datasets(workspace)
    project = workspace.projects.of(stored.id)
    business = simulate_moving_business(1500, shift_month=0)
    first, second = past_forecasts(workspace, stored.id)
    assert first.actual.leavers == len(business.leavers(business.day(0), 90))
    assert (second.actual, len(project.datasets)) == (None, 2)
    assert "Risk" in pd.read_csv(workspace.projects.outputs_folder(project) / "scores.csv")

    monkeypatch.chdir(example)
    save_export(example, business, 7).touch()
    assert refresh_project(workspace, stored.id, Progress()).changed
    assert past_forecasts(workspace, stored.id)[1].actual
