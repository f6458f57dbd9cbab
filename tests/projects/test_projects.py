"""A newer export joins its project, keeps all that was chosen, and forgets no opt-out."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest

from benchmarks.moving_business import simulate_moving_business
from churnlab import api
from churnlab.campaigns.filters import CustomerFilter
from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.campaigns.settings import CampaignSettings
from churnlab.data.dataset import Dataset
from churnlab.data.inference.role_changes import change_role
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Role
from churnlab.errors import InputError, WorkspaceError
from churnlab.progress import Progress
from churnlab.report.builder import build_report
from churnlab.report.html import to_html
from churnlab.workflows.campaigns.contact_list import campaign_list, make_campaign
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact
from churnlab.workflows.campaigns.readouts import (
    files_stored_since,
    read_out_from_stored_file,
    remove_readout,
)
from churnlab.workflows.datasets import projects
from churnlab.workflows.datasets.storing import reread_dataset, set_roles
from churnlab.workflows.projects import retraining
from churnlab.workflows.projects.history import kept_by_campaigns, past_forecasts, update_history
from churnlab.workflows.scoring import later_files
from churnlab.workflows.scoring.customers import open_model, open_recommended_model
from churnlab.workflows.training.runs import run_request
from churnlab.workflows.trends.dataset_trends import DatasetTrends
from churnlab.workflows.trends.forecasts import forecast_customers
from churnlab.workspace.records.requests import SegmentRequest
from churnlab.workspace.store import Workspace
from tests.cli.commands import json_output, refusal, text_output
from tests.projects.support import QUICK, save_export
from tests.support import on_disk, plan_for, store_dataset, train_run, trained_model

pytestmark = pytest.mark.slow
BUSINESS = simulate_moving_business(5000)


def upload_later(model, frame, **settings):
    """Do what an upload on the New data page does."""
    options = ReadOptions(**settings)
    with on_disk({"later.csv": frame}) as files:
        customers = later_files.read_later_customers(model, files, options)
        return later_files.store_later_upload(customers, files, options)


def train_on_newest(workspace, earlier_id):
    """Do what the button does, and return the new model."""
    earlier = workspace.dataset(earlier_id)
    stored = retraining.add_newest_export(workspace, earlier)
    for request in retraining.requests_as_before(workspace, stored, earlier):
        run_request(workspace, request, Progress())
    return open_recommended_model(workspace, workspace.dataset(stored.id))


def ids_of(plan):
    return set(plan.audience.customers.dataset.ids[plan.chosen.index])


def test_training_on_the_newest_keeps_everything(workspace):
    stored = store_dataset(workspace, BUSINESS.export(0), "club.csv", window=60)
    roles = change_role(workspace.table(stored.id), stored.roles, "channel", Role.EXCLUDED)
    set_roles(workspace, stored, roles)
    settings = CampaignSettings(
        budget=300, filters=[CustomerFilter(column="plan", values=["Basic"])]
    )
    assumptions = stored.assumptions.replace(margin=0.6, currency="CHF")
    stored = workspace.update_dataset(
        stored.id, assumptions=assumptions, campaign_settings=settings
    )
    request = SegmentRequest(dataset=stored.id, roles=roles, columns=("plan", "mrr"), largest_k=4)
    segments = run_request(workspace, request, Progress())
    workspace.update_run(segments.id, k=2)
    workspace.rename_segment(segments.id, 2, 0, "Our own name")
    model = open_model(
        workspace, train_run(workspace, stored, "naive-bayes", seed=7).id, "naive-bayes"
    )
    campaign = make_campaign(plan_for(model.training_customers, budget=300))
    members = set(workspace.campaigns.table(campaign)["key"])
    listed = set(BUSINESS.active(BUSINESS.day(0))["customer_id"][:40])
    with on_disk({"stop.csv": pd.DataFrame({"customer_id": sorted(listed)})}) as files:
        add_do_not_contact(model.training_customers, files, ReadOptions())

    for month in (1, 2):
        upload_later(model, BUSINESS.export(month))
    assert [bool(file.uploads) for file in workspace.later_files.all()] == [False, True]
    trends = DatasetTrends(workspace, stored, model.dataset).up_to_newest_export()
    assert trends.dataset.as_of == BUSINESS.day(2).date()
    assert trends.churn.lost[-1].sum() == len(BUSINESS.leavers(BUSINESS.day(1), 31))
    newer = train_on_newest(workspace, stored.id)

    current = newer.stored_dataset
    assert projects.current_datasets(workspace) == [current]
    assert (current.name, workspace.dataset(stored.id).name) == ("Club", "Club (30 Jun 2023)")
    assert (current.roles.as_of, current.roles.outcome_days) == (BUSINESS.day(2).date(), 60)
    assert current.roles.column("channel").role is Role.EXCLUDED
    assert (current.assumptions, current.campaign_settings) == (assumptions, settings)
    assert (newer.run.request.model, newer.run.request.seed) == ("naive-bayes", 7)
    new_segments = workspace.runs(current.id)[0]
    assert (new_segments.k, list(new_segments.sweep.solution(2).names).count("Our own name")) == (
        2,
        1,
    )

    chosen = ids_of(plan_for(newer.training_customers, contact_cost=0, offer_cost=0))
    active = set(BUSINESS.active(BUSINESS.day(2))["customer_id"])
    assert chosen == active - members - listed - BUSINESS.opted_out(2)

    # The earlier campaign is read out from the newer dataset's files.
    (key,) = files_stored_since(workspace, campaign)
    readout = read_out_from_stored_file(workspace, campaign, key, ReadoutAnswers())
    assert members & set(readout.had_outcome) == members - active

    workspace.delete_dataset(current.id)
    assert [each.name for each in projects.current_datasets(workspace)] == ["Club"]


def test_an_opt_out_in_a_newer_dataset_takes_a_customer_off_an_older_list(workspace, customers):
    model = trained_model(workspace, customers.assign(Unsubscribed="no"))
    campaign = make_campaign(plan_for(model.training_customers, budget=500))
    first_list = campaign_list(workspace, campaign, model.dataset)
    refuser = first_list["Customer ID"].iloc[0]
    marks = np.where(customers["Customer ID"] == refuser, "yes", "no")
    api.train(customers.assign(Unsubscribed=marks), project="Customers", model="logistic", trials=1)
    assert len(workspace.projects.of(model.dataset_id).datasets) == 2
    assert (
        campaign_list(workspace, campaign, model.dataset).to_numpy().tolist()
        == first_list.to_numpy().tolist()[1:]
    )


def test_a_damaged_project_stops_lists_and_damaged_reports_are_made_again(workspace):
    model = trained_model(workspace, BUSINESS.export(0))
    upload_later(model, BUSINESS.export(1))
    upload_later(model, BUSINESS.export(2))
    run_id = train_on_newest(workspace, model.dataset_id).run.id
    chosen = ids_of(plan_for(open_model(workspace, run_id).training_customers))
    kept_reports = list(workspace.folder.glob("datasets/*/reported/*"))
    assert kept_reports
    for path in kept_reports:
        path.write_bytes(path.read_bytes()[:-20])
    assert ids_of(plan_for(open_model(workspace, run_id).training_customers)) == chosen

    (folder,) = workspace.projects.folders()
    (folder / "project.json").write_text("{")
    assert workspace.damaged_folders() == [folder]
    with pytest.raises(WorkspaceError, match="damaged"):
        plan_for(open_model(workspace, run_id).training_customers)


def test_a_separate_upload_is_offered_its_project_and_another_business_is_not(workspace, customers):
    def continued(stored):
        dataset = Dataset(workspace.table(stored.id), stored.roles)
        return projects.project_continued_by(workspace, stored, dataset)

    first = store_dataset(workspace, BUSINESS.export(0), window=60)
    other_ids = BUSINESS.export(1).assign(customer_id=lambda frame: "X" + frame["customer_id"])
    for unrelated in (customers, other_ids):
        assert continued(store_dataset(workspace, unrelated, "other.csv")) is None
    loose = store_dataset(workspace, BUSINESS.export(1), "july.csv")
    assert continued(loose) == first
    assert continued(first) is None
    joined = retraining.move_into_project(workspace, loose.id, first.id)
    assert (joined.name, joined.roles.outcome_days) == (first.name, 60)
    assert not workspace.has_dataset(loose.id)


def test_reading_a_project_in_another_way_keeps_its_source_and_its_opt_outs(
    workspace, club, exports
):
    save_export(exports, club, 1)
    text_output("refresh Club")
    earlier = projects.required_project(workspace, "club")
    stored = reread_dataset(
        workspace, earlier, workspace.uploads(earlier.id), ReadOptions(window=180)
    )
    assert projects.required_project(workspace, "Club") == stored
    model = open_model(workspace, train_run(workspace, stored).id)
    assert not ids_of(plan_for(model.training_customers)) & club.opted_out(1)
    save_export(exports, club, 2)
    result = json_output("refresh Club")
    assert pd.read_csv(result["outputs"][0])["window_days"].unique() == [180]
    projects.delete_project(workspace, stored.id)
    assert workspace.datasets() == workspace.projects.folders() == []


def test_commands_read_with_a_projects_choices(workspace, exports):
    first = save_export(exports, BUSINESS, 0)
    text_output(f"train {first} --project Club --window 60 --exclude plan {QUICK}")
    later = save_export(exports, BUSINESS, 1)
    inspected = json_output(f"inspect {later} --project Club")
    assert (inspected["window_days"], inspected["as_of"]) == (60, "2023-07-31")
    assert {"name": "plan", "role": "excluded", "reason": "Your choice"} in inspected["columns"]
    assert json_output(f"train {later} --project Club --include plan {QUICK}")["window_days"] == 60
    assert projects.required_project(workspace, "Club").roles.column("plan").role is Role.CATEGORY

    # A second project on the very same table leaves the first alone.
    text_output(f"train {first} --project Trial --window 60 {QUICK}")
    assert {each["name"] for each in json_output("project")["projects"]} == {"Club", "Trial"}
    assert "Choose from" in refusal("refresh Nothing")


def test_the_history_of_a_flagged_table_counts_its_next_export(workspace, customers):
    stored = store_dataset(workspace, customers, left_within=1, as_of="2024-01-31")
    model = open_model(workspace, train_run(workspace, stored).id)
    stayers = customers[customers["Churn"] == "No"]
    flags = np.where(np.arange(len(stayers)) < 150, "Yes", "No")
    file = upload_later(model, stayers.assign(Churn=flags).iloc[:-10], as_of="2024-02-29")
    update_history(model)
    first, second = past_forecasts(workspace, stored.id)
    assert (first.customers, second.customers, second.actual) == (
        len(stayers),
        len(stayers) - 160,
        None,
    )
    assert (first.actual.leavers, first.actual.unknown) == (150, 10)

    workspace.later_files.update(file, absent_have_left=True)
    update_history(model)
    again, _ = past_forecasts(workspace, stored.id)
    assert (again.leavers, again.actual.leavers, again.actual.unknown) == (first.leavers, 160, 0)
    later_files.delete_later_file(workspace, file)
    assert [each.actual for each in past_forecasts(workspace, stored.id)] == [None]


def test_an_export_without_outcomes_cannot_be_trained_on_and_changes_nothing(
    workspace, model, customers
):
    upload_later(model, customers.drop(columns="Churn"))
    with pytest.raises(InputError, match="Churn"):
        retraining.add_newest_export(workspace, model.stored_dataset)
    assert len(workspace.datasets()) == 1


def test_after_a_readout_the_report_looks_ahead_from_the_newest_export(workspace):
    stored = store_dataset(workspace, BUSINESS.export(0), "club_2023-06.csv")
    model = open_model(workspace, train_run(workspace, stored).id)
    campaign = make_campaign(plan_for(model.training_customers, contact_cost=0, offer_cost=0))
    members = workspace.campaigns.table(campaign)
    # The simulated campaign keeps all its contacts.
    newer = BUSINESS.export(4)
    is_contact = newer["customer_id"].isin(members["key"][~members["control"]])
    newer["cancel_date"] = newer["cancel_date"].mask(is_contact)
    upload_later(model, newer)
    read_out_from_stored_file(workspace, campaign, "newest", ReadoutAnswers())

    report = build_report(model.training_customers, workspace.campaigns.all()[0])
    assert "from 31 October 2023" in report.findings["Next"]
    assert "projected, not booked: the value kept over 36 months" in report.findings["The plan"]
    assert f"{newer['cancel_date'].isna().sum():,}" in to_html(report).decode()

    update_history(model)
    forecast, _ = past_forecasts(workspace, stored.id)
    (kept,) = kept_by_campaigns(workspace, stored.id).values()
    without_campaign = len(BUSINESS.leavers(BUSINESS.day(0), 90))
    assert forecast.actual.leavers + kept == pytest.approx(without_campaign, rel=0.5)
    assert forecast.actual.leavers < without_campaign / 2
    retrained = train_on_newest(workspace, stored.id)
    assert retrained.stored_dataset.name == "Club"

    # The campaign's success does not count as a miss that widens the next interval.
    _, low, high = forecast_customers(retrained.training_customers).leavers
    remove_readout(workspace, workspace.campaigns.all()[0])
    _, blind_low, blind_high = forecast_customers(retrained.training_customers).leavers
    assert high - low < 0.8 * (blind_high - blind_low)


def test_a_project_keeps_its_name_wherever_joining_is_cut_off(workspace, monkeypatch, tmp_path):
    first = store_dataset(workspace, BUSINESS.export(0), "club.csv")
    workspace.projects.update(first.id)
    newer = store_dataset(workspace, BUSINESS.export(1), "july.csv")
    copies = []

    def take_a_copy(_):
        copies.append(shutil.copytree(workspace.folder, tmp_path / f"copy {len(copies)}"))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", take_a_copy)
        projects.join_project(workspace, newer.id, first.id)
    assert len(copies) >= 3
    for left_behind in map(Workspace, copies):
        found = projects.required_project(left_behind, "Club")
        assert first.id in left_behind.projects.of(found.id).datasets
