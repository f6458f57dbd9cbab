"""Whole experiments at a tiny size, through the `replicate` command and the worker."""

import json

import pytest
from click.testing import CliRunner

from churnlab.cli.main import main
from churnlab.data.intake import group_files_by_dataset
from churnlab.data.origin import ReadOptions
from churnlab.errors import WorkspaceError
from churnlab.jobs.worker import run_job
from churnlab.progress import Progress
from churnlab.research.cells import Measurement
from churnlab.research.metrics import RESEARCH_METRICS
from churnlab.research.public_files import identify_public_file
from churnlab.research.runner import measure_cell
from churnlab.workflows.training import research
from churnlab.workspace.records.jobs import Lane
from tests.support import (
    BIGML,
    CATALOGUE,
    INSTACART,
    REWORKED_TELCO,
    TELCO,
    TIC,
    WATSON,
    on_disk,
    real_file,
    store_dataset,
)

pytestmark = pytest.mark.usefixtures("tiny")


def run_command(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def json_output(*arguments):
    result = run_command(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("paper", "file", "model", "metric", "published", "source"),
    [
        ("pso-composite", REWORKED_TELCO, "pso-composite", "roc_auc", 0.93, "Table 10"),
        ("aoafs-hdlcp", BIGML, "aoafs-hdlcp", "balanced_accuracy", 0.9465, "Table 3"),
        ("dbn-hbl-boa-drnn", WATSON, "boa-drnn", "accuracy", 0.9798, "Table 3"),
        ("csvw-deep-inferrer", TIC, "deep-inferrer", "accuracy", 0.965, "Table 3"),
        ("cvlv", TELCO, "rnn-2", "accuracy", 0.9, "Figure 1"),
    ],
)
def test_every_experiment_runs(paper, file, model, metric, published, source, workspace):
    command = ["replicate", paper, real_file(file)]
    if paper == "cvlv":
        # Only this paper's published settings are quick enough.
        command.append("--full")
    output = json_output(*command)
    assert output["finished"] is True
    assert output["files"][0]["failures"] == []

    rows = output["rows"]
    headline = next(row for row in rows if row["model"] == model and row["metric"] == metric)
    assert headline["published"] == published
    assert headline["source"] == source
    assert headline["sound"] is True
    low, high = headline["interval"]
    assert low <= headline["measured"] <= high
    scored_models = {row["model"] for row in rows if row["exhibit"] == "scores"}
    assert {"logistic", "xgboost", "auto"} <= scored_models
    unsound = {(row["exhibit"], row["published"]) for row in rows if not row["sound"]}
    assert unsound == {("misleading", None)}

    rivals = {
        (row["label"], row["published"]) for row in output["quoted_only"] if row["metric"] == metric
    }
    expected_rivals = {("AIJOA-CPDE", 0.9128), ("ISMOTE-OWELM", 0.9048)} if file == BIGML else set()
    assert rivals == expected_rivals

    (replication,) = workspace.replications.all()
    experiment = replication.experiment
    assert len(output["stages"]) == len(experiment.contrasts) > 4
    rerun = json_output(*command, "--cell", headline["cell"])
    assert rerun["measured"] == rerun["stored"] == experiment.results[headline["cell"]].scores

    # An experiment leaves no model that could score customers.
    assert workspace.runs() == []
    assert run_command("score", replication.id, real_file(file), "--out", "x.csv").exit_code == 2


@pytest.mark.slow
def test_a_stopped_job_goes_on_where_it_was_and_ends_as_an_unbroken_one(
    workspace, customers, monkeypatch
):
    stored = store_dataset(workspace, customers.drop(columns="Churn"))
    request = research.research_request(stored, "csvw-deep-inferrer", False)
    first_progress = Progress()
    started_cells = []

    def stop_at_the_fourth_cell(cell, *arguments):
        started_cells.append(cell)
        if len(started_cells) == 4:
            first_progress.request_stop()
        return measure_cell(cell, *arguments)

    def run_as_job(progress):
        workspace.jobs.submit(request)
        job = workspace.jobs.start_next(Lane.MODELS)
        run_job(workspace, job, progress)
        (replication,) = workspace.replications.all()
        return workspace.jobs.get(job.id).state, replication

    def all_scores(replication):
        return [result.scores for result in replication.experiment.results]

    monkeypatch.setattr(research, "measure_cell", stop_at_the_fourth_cell)
    state, partial = run_as_job(first_progress)
    assert state == "stopped"
    assert len(partial.experiment.results) == 3

    state, resumed = run_as_job(Progress())
    assert state == "finished"
    assert started_cells[4:] == list(resumed.experiment.cells[3:])

    workspace.replications.delete(resumed)
    _, unbroken = run_as_job(Progress())
    assert all_scores(unbroken) == all_scores(resumed)


def test_only_new_and_changed_cells_are_measured_again(workspace, customers, tmp_path, monkeypatch):
    measured_cells = []

    def note_the_cell(cell, *_):
        measured_cells.append(cell)
        return Measurement(scores=dict.fromkeys(RESEARCH_METRICS, len(measured_cells)))

    def replicate(file, *options):
        for replication in workspace.replications.all():
            workspace.replications.delete(replication)
        measured_cells.clear()
        json_output("replicate", "cvlv", file, *options)
        return workspace.replications.all()[0].experiment

    monkeypatch.setattr(research, "measure_cell", note_the_cell)
    monkeypatch.chdir(tmp_path)
    customers.to_csv("c.csv", index=False)
    customers.head(900).to_csv("other.csv", index=False)
    first = replicate("c.csv", "--out", "first.json")

    # An older release wrote the file, and one result lacks the score that its contrast needs.
    (stored,) = json.loads((tmp_path / "first.json").read_text())
    stored["versions"]["churnlab"] = "0.7.0"
    lacking = first.contrasts[0].pairs[0][0]
    del stored["experiment"]["results"][lacking]["scores"]["profit"]
    (tmp_path / "first.json").write_text(json.dumps([stored]))
    second = replicate("c.csv", "--reuse", "first.json", "--again", "auto")
    expected = [
        cell for cell in first.cells if cell.model == "auto" or cell == first.cells[lacking]
    ]
    assert measured_cells == expected
    for cell, before, after in zip(first.cells, first.results, second.results, strict=True):
        if cell in measured_cells:
            assert after.release is None
        else:
            assert after == before.replace(release="0.7.0")

    for other_input in (["other.csv"], ["c.csv", "--exclude", "Lines"]):
        experiment = replicate(*other_input, "--reuse", "first.json")
        assert measured_cells == list(experiment.cells)


def test_a_damaged_experiment_is_named_and_not_overwritten(workspace, customers):
    request = research.research_request(store_dataset(workspace, customers), "cvlv", False)
    stopped = Progress()
    stopped.request_stop()
    research.replicate(workspace, request, stopped)
    (folder,) = workspace.replications.folders()
    (folder / "record.json").write_text("{")
    with pytest.raises(WorkspaceError, match="is damaged"):
        research.replicate(workspace, request, stopped)
    assert workspace.damaged_folders() == [folder]
    assert (folder / "record.json").read_text() == "{"


def test_files_are_grouped_into_the_papers_datasets():
    tic_files = ["tic/ticeval2000.txt", "tic/tictgts2000.txt"]
    upload_order = [*INSTACART, *tic_files, TELCO, *CATALOGUE, BIGML]
    with on_disk({name: real_file(name) for name in upload_order}) as files:
        groups = group_files_by_dataset(files, ReadOptions(), identify_public_file)
        names = [[file.name for file in group] for group in groups]
    assert names == [[*INSTACART, *CATALOGUE], tic_files, [TELCO], [BIGML]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cvlv", "open.csv"], "No outcome is chosen"),
        (["nobody", "c.csv"], "pso-composite"),
        (["cvlv", "c.csv", "--out", "c.csv"], "overwrite"),
        (["cvlv", "c.csv", "--cell", "0"], "Run it first"),
        (["cvlv", "c.csv", "--cell", "0", "--out", "x.json"], "one of the two"),
        (["cvlv", "c.csv", "--again", "auto"], "Give --reuse too"),
        (["cvlv", "c.csv", "--reuse", "c.csv"], "does not hold results"),
        (["cvlv", "c.csv", "--reuse", "c.csv", "--cell", "0"], "Give one"),
    ],
)
def test_a_mistake_is_explained_and_stores_nothing(
    arguments, message, customers, tmp_path, monkeypatch, workspace
):
    monkeypatch.chdir(tmp_path)
    customers.to_csv("c.csv", index=False)
    customers.drop(columns="Churn").to_csv("open.csv", index=False)
    result = run_command("replicate", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert workspace.replications.all() == []
