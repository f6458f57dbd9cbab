"""The example workspace of every format opens whole, and gives the results that it gave.

An example is a zip of workspaces and of the results that its release got from them. Those of
formats 1 to 9 each repeat everything from the formats before. From format 10 on, an example holds
only what its format adds. make_example.py writes a new one.
"""

import json

import pandas as pd
import pytest

from churnlab.data.files.export import to_csv
from churnlab.data.origin import ReadOptions
from churnlab.progress import Progress
from churnlab.refresh.routine import refresh_project
from churnlab.research.verdicts import contrast_verdicts
from churnlab.workflows.campaigns.campaign_files import open_campaign_dataset
from churnlab.workflows.campaigns.contact_list import campaign_list
from churnlab.workflows.campaigns.withdrawals import withdrawn_list
from churnlab.workflows.datasets.projects import current_datasets, required_project
from churnlab.workflows.datasets.storing import open_dataset
from churnlab.workflows.projects.retraining import keep_forecasts
from churnlab.workflows.projects.sources import set_source
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.later_files import open_customers
from churnlab.workflows.scoring.segments import assign_segments
from churnlab.workspace.format_version import FORMAT_VERSION
from churnlab.workspace.records.runs import TrainRun
from churnlab.workspace.store import Workspace
from tests.support import plan_for, score_with_run, store_dataset, table_of, train_run
from tests.trends.support import stored_trends
from tests.workspace.example_checks import assert_same_scores, reread_uploads
from tests.workspace.plain_data import files_that_are_not_plain_data

LAST_CUMULATIVE_FORMAT = 9
every_format = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


def cumulative_formats(since):
    """Run a test on the format that added something, and on the later examples that repeat it."""
    return pytest.mark.parametrize("version", range(since, LAST_CUMULATIVE_FORMAT + 1))


def assert_log_scores_as_stored(workspace, run, model_key):
    scores = score_with_run(workspace, run.id, reread_uploads(workspace, run))
    stored = workspace.predictions(run.id, model_key)["probability"].tail(len(scores)).to_numpy()
    # From format 9, which added `as_of`, a lapsed customer's probability is not the classifier's.
    compared = (scores["status"] == "active").to_numpy() | (run.request.roles.as_of is None)
    expected = pytest.approx(stored[compared].tolist(), abs=1e-6)
    assert scores["probability"][compared].tolist() == expected


def read_whole_run(workspace, run):
    row_count = workspace.dataset(run.request.dataset).rows
    if isinstance(run, TrainRun):
        assert len(workspace.split(run.request.dataset, run.split).fold) == row_count
        for report in run.models:
            assert len(workspace.predictions(run.id, report.key)) == row_count
            assert workspace.ensemble(run.id, report.key).folds
            if report.carry_over:
                assert workspace.hazard_model(run.id)
    else:
        assert len(workspace.sweep_tables(run.id).members) == row_count
        # Formats 1 and 2 have neither quality indices nor segmenters.
        for solution in run.sweep.solutions:
            if solution.indices is not None and not solution.rfm:
                assert len(workspace.segmenter(run.id, solution.k).centres) == solution.k


def read_whole_dataset(workspace, stored):
    assert len(workspace.table(stored.id).cells) == stored.rows
    trends = stored_trends(workspace, stored)
    assert (trends.ledger is not None) == trends.dataset.source.is_dated
    assert all(file.path.exists() for file in workspace.uploads(stored.id))
    assert all(job.request.dataset == stored.id for job in workspace.jobs.recent(stored.id))
    for run in workspace.runs(stored.id):
        read_whole_run(workspace, run)
    for later in workspace.later_files.all(stored.id):
        assert len(workspace.later_table(stored.id, later.id).cells)
    for repository in (workspace.campaigns, workspace.do_not_contact, workspace.uplift_runs):
        for item in repository.all(stored.id):
            assert len(repository.table(item))


# Every format


@pytest.mark.slow
@every_format
def test_every_workspace_in_an_example_opens_whole(example, version):
    markers = list(example.glob("*/workspace.json"))
    assert markers
    for marker in markers:
        assert json.loads(marker.read_text()) == {"format": version}
        workspace = Workspace(marker.parent)
        assert json.loads(marker.read_text()) == {"format": FORMAT_VERSION}
        assert workspace.damaged_folders() == []
        assert workspace.datasets()
        for stored in workspace.datasets():
            read_whole_dataset(workspace, stored)
        # Every dataset is in one project, which its name finds, and whose history can be made.
        currents = current_datasets(workspace)
        members = [
            each for stored in currents for each in workspace.projects.of(stored.id).datasets
        ]
        assert sorted(members) == sorted(stored.id for stored in workspace.datasets())
        for stored in currents:
            assert required_project(workspace, stored.name) == stored
            keep_forecasts(workspace, stored)


@every_format
def test_an_example_holds_no_pickle_and_no_class_name(example):
    folders = [marker.parent for marker in example.glob("*/workspace.json")]
    assert folders
    for folder in folders:
        assert files_that_are_not_plain_data(folder) == {}


# Format 1: a table, its segments, a model and their jobs


@pytest.mark.slow
@cumulative_formats(since=1)
def test_the_first_workspace_has_what_was_stored(example):
    workspace = Workspace(example / "workspace")
    (stored,) = workspace.datasets()
    segments, run = workspace.runs()
    assert (stored.name, stored.assumptions.margin) == ("Renamed", 0.4)
    assert len(workspace.table(stored.id).cells) == 360
    members = workspace.sweep_tables(segments.id).members[f"segment_{segments.k}"]
    profiles = segments.sweep.solution(segments.k).profiles
    assert members.value_counts().sort_index().tolist() == [profile.size for profile in profiles]
    assert [len(workspace.predictions(run.id, model.key)) for model in run.models] == [360] * 5
    jobs = [(job.state, job.run) for job in workspace.jobs.recent(stored.id)]
    assert jobs == [("finished", run.id), ("finished", segments.id)]
    assert train_run(workspace, stored).split == run.split


@pytest.mark.slow
@cumulative_formats(since=1)
def test_the_first_workspace_is_refreshed_as_a_project(example):
    workspace = Workspace(example / "workspace")
    (stored,) = workspace.datasets()
    set_source(workspace, stored, [example / "later.csv"], ReadOptions())
    result = refresh_project(workspace, stored.id, Progress(), accept_changes=True)
    assert len(pd.read_csv(result.outputs[0])) == len(pd.read_csv(example / "later.csv"))
    assert required_project(workspace, "Renamed").assumptions.margin == 0.4


@cumulative_formats(since=1)
def test_an_old_table_is_known_again(example):
    workspace = Workspace(example / "workspace")
    (stored,) = workspace.datasets()
    cells = workspace.table(stored.id).cells
    again = store_dataset(workspace, cells)
    assert again.replace(origin=stored.origin) == stored
    assert table_of(workspace.uploads(stored.id)[0].path).cells.equals(cells)


@pytest.mark.slow
@cumulative_formats(since=1)
def test_models_score_as_they_did(example):
    workspace = Workspace(example / "workspace")
    run = workspace.runs()[1]
    later = table_of(example / "later.csv")
    for model in run.models:
        expected = pd.read_csv(example / f"scores-{model.key}.csv")
        assert_same_scores(score_with_run(workspace, run.id, later, model.key), expected)


# Format 2: purchase logs, and the uploaded files


@pytest.mark.slow
@cumulative_formats(since=2)
def test_logs_open_and_can_be_read_again(example):
    workspace = Workspace(example / "logs")
    instacart, log = workspace.datasets()
    (run,) = workspace.runs()
    assert instacart.assumptions.source.price == 3
    assert log.origin.purchases.used.window == 60
    assert run.request.dataset == log.id
    assert_log_scores_as_stored(workspace, run, "logistic")


@pytest.mark.parametrize("version", range(2, 9))
def test_a_log_from_before_format_9_gets_an_expected_spend(example):
    workspace = Workspace(example / "logs")
    plan = plan_for(open_model(workspace, workspace.runs()[0].id).training_customers)
    valuation = plan.audience.valuation
    assert valuation.basis == "spend"
    assert (plan.proposal.window_days, plan.proposal.as_of.year) == (60, 2024)
    assert valuation.value_map.customers["value"].min() > 0


# Format 3: segmenters, and chosen columns


@pytest.mark.slow
@cumulative_formats(since=3)
def test_every_kind_of_segmenter_assigns_as_it_did(example):
    workspace = Workspace(example / "methods")
    later = table_of(example / "later.csv")
    *segment_runs, on_chosen_columns = workspace.runs()
    assert [run.request.method for run in segment_runs] == ["csvw", "dbn-hbl", "hfc"]
    assert len(on_chosen_columns.selections) == 4
    for run in segment_runs:
        expected = pd.read_csv(example / f"assigned-{run.request.method}.csv")
        assigned = assign_segments(workspace, run, open_dataset(workspace, run.request), later)
        pd.testing.assert_frame_equal(assigned, expected, atol=2e-4)
    expected = pd.read_csv(example / "scores-chosen-columns.csv")
    assert_same_scores(score_with_run(workspace, on_chosen_columns.id, later), expected)


# Format 4: networks and the published systems


@pytest.mark.slow
@cumulative_formats(since=4)
def test_every_kind_of_model_scores_as_it_did(example):
    workspace = Workspace(example / "models")
    later = table_of(example / "later.csv")
    *runs, on_log = workspace.runs()
    expected = pd.read_csv(example / "scores-models.csv")
    assert len(runs) == expected.shape[1]
    for run in runs:
        probability = score_with_run(workspace, run.id, later)["probability"]
        assert probability.tolist() == pytest.approx(list(expected[run.id]), abs=1e-6)
    assert on_log.models[0].findings.orders == 8
    assert_log_scores_as_stored(workspace, on_log, "cvlv")


# Format 5: campaigns, later files and do-not-contact lists


@pytest.mark.slow
@cumulative_formats(since=5)
def test_a_campaign_gives_its_list_and_still_holds_its_controls(example):
    workspace = Workspace(example / "campaigns")
    (campaign,) = workspace.campaigns.all()
    (stored,) = workspace.datasets()
    dataset = open_campaign_dataset(workspace, campaign)
    contacts = campaign_list(workspace, campaign, dataset, ["Lines"])
    # The list is the one that was stored, without the contacts who had left by its readout.
    leavers = {customer.encode() for customer in campaign.latest_readout.had_outcome}
    lines = (example / "list.csv").read_bytes().splitlines()
    kept = [line for line in lines if line.partition(b",")[0] not in leavers]
    assert to_csv(contacts).splitlines() == kept
    assert len(withdrawn_list(workspace, campaign, dataset)) == len(lines) - len(kept)
    assert campaign.latest_readout.effect.verdict == "too early to tell"
    assert stored.campaign_settings == campaign.proposal.settings

    customers = open_customers(open_model(workspace, campaign.proposal.run), None)
    next_plan = plan_for(customers)
    assert next_plan.proposal.left_off["on a do-not-contact list"] > 0
    assert customers.dataset.ids[next_plan.chosen.index].min() > "SIM-000040"
    control_rows = workspace.campaigns.table(campaign).query("control")["row"]
    assert next_plan.chosen.index.intersection(control_rows).empty


# Format 6: target encoders


@pytest.mark.slow
@cumulative_formats(since=6)
def test_target_encoders_score_as_they_did(example):
    workspace = Workspace(example / "rates")
    (run,) = workspace.runs()
    pipeline = workspace.ensemble(run.id, "logistic").folds[0].pipeline
    assert [encoder.name for encoder in pipeline.rates] == ["Town"]
    scores = score_with_run(workspace, run.id, table_of(example / "towns.csv"))
    assert_same_scores(scores, pd.read_csv(example / "scores-rates.csv"))


# Format 7: experiments


@cumulative_formats(since=7)
def test_an_experiment_gives_the_verdicts_that_it_gave(example):
    workspace = Workspace(example / "experiments")
    (replication,) = workspace.replications.all()
    (waiting_job,) = workspace.jobs.active()
    assert not replication.stopped
    assert waiting_job.request.paper == "cvlv"
    expected = json.loads((example / "gains.json").read_text())
    assert len(expected) == 9
    verdicts = contrast_verdicts(replication.experiment)
    gains = {verdict.contrast.label: verdict.gain for verdict in verdicts}
    assert gains == pytest.approx(expected, abs=1e-8)


# Format 8: checksums


@cumulative_formats(since=8)
def test_checksums_still_find_a_changed_file(example):
    trees = next((example / "models").rglob("trees.cbm"))
    trees.write_bytes(trees.read_bytes()[::-1])
    assert Workspace(example / "models").damaged_folders() == [trees.parents[2]]


# Format 9: snapshots with their hazard models, and `left_within`


@pytest.mark.slow
@cumulative_formats(since=9)
def test_hazard_models_give_the_values_that_they_gave(example):
    workspace = Workspace(example / "snapshots")
    runs = workspace.runs()
    assert [run.request.roles.built_from for run in runs] == ["subscriptions", "invoices", "tenure"]
    for run in runs:
        expected = pd.read_csv(example / f"values-{run.request.roles.built_from}.csv")
        assert expected["value"].sum() > 0
        scores = score_with_run(workspace, run.id, reread_uploads(workspace, run))
        assert_same_scores(scores, expected)
