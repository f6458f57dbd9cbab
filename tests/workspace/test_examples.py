"""The example workspace of every format version opens whole, and its models give the scores that they gave."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from churnlab.data.files.export import to_csv
from churnlab.data.origin import ReadOptions
from churnlab.research.verdicts import contrast_verdicts
from churnlab.workflows.campaigns.contact_list import campaign_list, open_campaign_dataset
from churnlab.workflows.datasets.storing import open_dataset
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.later_files import open_customers
from churnlab.workflows.scoring.scores import read_for_scoring
from churnlab.workflows.scoring.segments import assign_segments
from churnlab.workspace.store import FORMAT_VERSION, Workspace
from tests.support import plan_for, score_with_run, store_dataset, table_of, train_run

EXAMPLES = Path(__file__).parent / "examples"


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def example(request, tmp_path):
    shutil.unpack_archive(EXAMPLES / f"format-{request.param}.zip", tmp_path)
    return Workspace(tmp_path / "workspace")


def assert_same_scores(scores, expected):
    """A later release may add columns, such as the value."""
    pd.testing.assert_frame_equal(scores[expected.columns], expected, atol=1e-6)


def assert_scores_as_stored(workspace, run, key, today):
    """From format 9, a lapsed customer's probability is not the classifier's."""
    scores = score_with_run(workspace, run.id, today)
    stored = workspace.predictions(run.id, key)["probability"].tail(len(scores)).to_numpy()
    compared = (scores["status"] == "active").to_numpy() | (run.request.roles.as_of is None)
    assert scores["probability"][compared].tolist() == pytest.approx(
        stored[compared].tolist(), abs=1e-6
    )


def test_everything_opens(example):
    (stored,), (segments, run) = example.datasets(), example.runs()
    assert (stored.name, stored.assumptions.margin, len(example.table(stored.id).cells)) == (
        "Renamed",
        0.4,
        360,
    )
    sizes = (
        example.sweep_tables(segments.id)
        .members[f"segment_{segments.k}"]
        .value_counts()
        .sort_index()
    )
    assert sizes.tolist() == [
        profile.size for profile in segments.sweep.solution(segments.k).profiles
    ]
    assert [len(example.predictions(run.id, model.key)) for model in run.models] == [360] * 5
    assert [(job.state, job.run) for job in example.jobs.recent(stored.id)] == [
        ("finished", r.id) for r in (run, segments)
    ]
    assert example.damaged_folders() == []
    assert train_run(example, stored).split == run.split


def test_the_format_is_marked_and_an_old_table_is_known_again(example):
    assert json.loads((example.folder / "workspace.json").read_text()) == {"format": FORMAT_VERSION}
    (stored,) = example.datasets()
    again = store_dataset(example, example.table(stored.id).cells)
    assert again.replace(origin=stored.origin) == stored
    assert table_of(example.uploads(stored.id)[0].path).cells.equals(example.table(stored.id).cells)


@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
def test_logs_open_and_can_be_read_again(version, tmp_path):
    shutil.unpack_archive(EXAMPLES / f"format-{version}.zip", tmp_path)
    logs = Workspace(tmp_path / "logs")
    (instacart, log), (run,) = logs.datasets(), logs.runs()
    assert (
        instacart.assumptions.source.price,
        log.origin.purchases.used.window,
        logs.damaged_folders(),
    ) == (3, 60, [])
    today = read_for_scoring(logs, run.id, logs.uploads(log.id), ReadOptions())
    assert_scores_as_stored(logs, run, "logistic", today)


@pytest.mark.parametrize("version", range(3, FORMAT_VERSION + 1))
def test_every_kind_of_segmenter_assigns_as_it_did(version, tmp_path):
    shutil.unpack_archive(EXAMPLES / f"format-{version}.zip", tmp_path)
    methods, later = Workspace(tmp_path / "methods"), table_of(tmp_path / "later.csv")
    *found, lean = methods.runs()
    assert ([run.request.method for run in found], len(lean.selections)) == (
        ["csvw", "dbn-hbl", "hfc"],
        4,
    )
    for run in found:
        expected = pd.read_csv(tmp_path / f"assigned-{run.request.method}.csv")
        assigned = assign_segments(methods, run, open_dataset(methods, run.request), later)
        pd.testing.assert_frame_equal(assigned, expected, atol=2e-4)
    expected = pd.read_csv(tmp_path / "scores-chosen-columns.csv")
    assert_same_scores(score_with_run(methods, lean.id, later), expected)


@pytest.mark.parametrize("version", range(4, FORMAT_VERSION + 1))
def test_every_kind_of_model_scores_as_it_did(version, tmp_path):
    shutil.unpack_archive(EXAMPLES / f"format-{version}.zip", tmp_path)
    models, later = Workspace(tmp_path / "models"), table_of(tmp_path / "later.csv")
    (*runs, on_log), expected = models.runs(), pd.read_csv(tmp_path / "scores-models.csv")
    assert (len(runs), on_log.models[0].findings.orders, models.damaged_folders()) == (
        expected.shape[1],
        8,
        [],
    )
    for run in runs:
        assert score_with_run(models, run.id, later)["probability"].tolist() == pytest.approx(
            list(expected[run.id]), abs=1e-6
        )
    today = read_for_scoring(
        models, on_log.id, models.uploads(on_log.request.dataset), ReadOptions()
    )
    assert_scores_as_stored(models, on_log, "cvlv", today)


@pytest.mark.parametrize("version", range(5, FORMAT_VERSION + 1))
def test_a_campaign_gives_its_list_and_still_holds_its_controls(version, tmp_path):
    shutil.unpack_archive(EXAMPLES / f"format-{version}.zip", tmp_path)
    workspace = Workspace(tmp_path / "campaigns")
    (campaign,), (stored,) = workspace.campaigns.all(), workspace.datasets()
    listed = campaign_list(
        workspace, campaign, open_campaign_dataset(workspace, campaign), ["Lines"]
    )
    assert to_csv(listed) == (tmp_path / "list.csv").read_bytes()
    assert (
        campaign.latest_readout.effect.verdict,
        stored.campaign_settings,
        workspace.damaged_folders(),
    ) == (
        "too early to tell",
        campaign.proposal.settings,
        [],
    )
    again = plan_for(open_customers(open_model(workspace, campaign.proposal.run), None))
    assert again.proposal.left_off["on a do-not-contact list"] > 0
    assert again.audience.customers.dataset.ids[again.chosen.index].min() > "SIM-000040"
    assert again.chosen.index.intersection(
        workspace.campaigns.table(campaign).query("control")["row"]
    ).empty


@pytest.mark.parametrize("version", range(6, FORMAT_VERSION + 1))
def test_outcome_rates_score_as_they_did(version, tmp_path):
    shutil.unpack_archive(EXAMPLES / f"format-{version}.zip", tmp_path)
    workspace, expected = Workspace(tmp_path / "rates"), pd.read_csv(tmp_path / "scores-rates.csv")
    (run,) = workspace.runs()
    assert [
        code.name for code in workspace.ensemble(run.id, "logistic").folds[0].pipeline.rates
    ] == ["Town"]
    assert_same_scores(
        score_with_run(workspace, run.id, table_of(tmp_path / "towns.csv")), expected
    )


@pytest.mark.parametrize("version", range(7, FORMAT_VERSION + 1))
def test_an_experiment_gives_the_verdicts_that_it_gave(version, tmp_path):
    shutil.unpack_archive(EXAMPLES / f"format-{version}.zip", tmp_path)
    workspace, expected = (
        Workspace(tmp_path / "experiments"),
        json.loads((tmp_path / "gains.json").read_text()),
    )
    (done,), (waiting,) = workspace.replications.all(), workspace.jobs.active()
    assert (done.stopped, waiting.request.paper, workspace.damaged_folders(), len(expected)) == (
        False,
        "cvlv",
        [],
        9,
    )
    assert {
        one.contrast.label: one.gain for one in contrast_verdicts(done.experiment)
    } == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("version", range(8, FORMAT_VERSION + 1))
def test_checksums_still_find_a_changed_file(version, tmp_path):
    shutil.unpack_archive(EXAMPLES / f"format-{version}.zip", tmp_path)
    trees = next((tmp_path / "models").rglob("trees.cbm"))
    trees.write_bytes(trees.read_bytes()[::-1])
    assert Workspace(tmp_path / "models").damaged_folders() == [trees.parents[2]]


@pytest.mark.parametrize("version", range(9, FORMAT_VERSION + 1))
def test_hazard_models_give_the_values_that_they_gave(version, tmp_path):
    shutil.unpack_archive(EXAMPLES / f"format-{version}.zip", tmp_path)
    workspace = Workspace(tmp_path / "snapshots")
    assert [run.request.roles.built_from for run in workspace.runs()] == [
        "subscriptions",
        "invoices",
        "tenure",
    ]
    for run in workspace.runs():
        expected = pd.read_csv(tmp_path / f"values-{run.request.roles.built_from}.csv")
        today = read_for_scoring(
            workspace, run.id, workspace.uploads(run.request.dataset), ReadOptions()
        )
        assert expected["value"].sum() > 0
        assert_same_scores(score_with_run(workspace, run.id, today), expected)


@pytest.mark.parametrize(("typed", "months"), [(12.0, None), (6.0, 6.0)])
def test_a_window_that_was_typed_is_kept_and_the_old_default_is_no_answer(typed, months, tmp_path):
    shutil.unpack_archive(EXAMPLES / "format-8.zip", tmp_path)
    (path,) = tmp_path.glob("workspace/datasets/*/dataset.json")
    path.write_text(path.read_text().replace('"window_months": 12.0', f'"window_months": {typed}'))
    assert Workspace(tmp_path / "workspace").datasets()[0].assumptions.left_within == months


@pytest.mark.parametrize("version", range(2, 9))
def test_an_old_log_gets_an_expected_spend(version, tmp_path):
    shutil.unpack_archive(EXAMPLES / f"format-{version}.zip", tmp_path)
    logs = Workspace(tmp_path / "logs")
    made = plan_for(open_model(logs, logs.runs()[0].id).training_customers)
    assert (made.audience.valuation.basis, made.proposal.window_days, made.proposal.as_of.year) == (
        "spend",
        60,
        2024,
    )
    assert made.audience.valuation.map.customers["value"].min() > 0


def test_models_score_as_they_did(example, tmp_path):
    run, later = example.runs()[1], table_of(tmp_path / "later.csv")
    for model in run.models:
        expected = pd.read_csv(tmp_path / f"scores-{model.key}.csv")
        assert_same_scores(score_with_run(example, run.id, later, model.key), expected)


def test_the_format_holds_no_pickle_and_no_class_name(example):
    files = [path for path in example.folder.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} <= {
        ".json",
        ".parquet",
        ".npz",
        ".ubj",
        ".txt",
        ".sqlite",
        ".lock",
        "",
    }
    assert not any(
        "churnlab." in json.dumps(json.loads(p.read_bytes())) for p in files if p.suffix == ".json"
    )
