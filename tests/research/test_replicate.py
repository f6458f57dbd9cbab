import json

import pytest
from click.testing import CliRunner

from churnlab.cli.main import main
from churnlab.data.intake import group_files_by_dataset
from churnlab.data.origin import ReadOptions
from churnlab.errors import WorkspaceError
from churnlab.jobs.worker import run_job
from churnlab.progress import Progress
from churnlab.research.paper import identify_public_file
from churnlab.workflows.training import research
from tests.support import (
    BIGML,
    CATALOGUE,
    INSTACART,
    TELCO,
    TIC,
    WATSON,
    on_disk,
    real_file,
    store_dataset,
)

pytestmark = pytest.mark.usefixtures("tiny")


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words])


def as_json(*words):
    result = run(*words, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("paper", "file", "model", "metric", "published"),
    [
        ("pso-composite", TELCO, "pso-composite", "roc_auc", (0.93, "Table 10")),
        ("aoafs-hdlcp", BIGML, "aoafs-hdlcp", "balanced_accuracy", (0.9465, "Table 3")),
        ("dbn-hbl-boa-drnn", WATSON, "boa-drnn", "accuracy", (0.9798, "Table 3")),
        ("csvw-deep-inferrer", TIC, "deep-inferrer", "accuracy", (0.965, "Table 3")),
        ("cvlv", TELCO, "rnn-2", "accuracy", (0.9, "Figure 1")),
    ],
)
def test_every_experiment_runs(paper, file, model, metric, published, workspace):
    # Only this paper's published settings are quick enough.
    command = ["replicate", paper, real_file(file), *["--full"] * (paper == "cvlv")]
    found = as_json(*command)
    assert (found["finished"], found["files"][0]["failures"]) == (True, [])
    row = next(row for row in found["rows"] if (row["model"], row["metric"]) == (model, metric))
    assert (row["published"], row["source"], row["sound"]) == (*published, True)
    assert row["interval"][0] <= row["measured"] <= row["interval"][1]
    assert {"logistic", "xgboost", "auto"} <= {
        row["model"] for row in found["rows"] if row["exhibit"] == "scores"
    }
    assert {(row["exhibit"], row["published"]) for row in found["rows"] if not row["sound"]} == {
        ("misleading", None)
    }
    (kept,) = workspace.replications.all()
    assert len(found["stages"]) == len(kept.experiment.contrasts) > 4
    again = as_json(*command, "--cell", row["cell"])
    assert again["measured"] == again["stored"] == kept.experiment.results[row["cell"]].scores
    # Nothing of it can be acted on.
    assert (
        workspace.runs(),
        run("score", kept.id, real_file(file), "--out", "x.csv").exit_code,
    ) == ([], 2)


def test_a_stopped_job_goes_on_where_it_was_and_ends_as_an_unbroken_one(
    workspace, customers, monkeypatch
):
    request = research.research_request(
        store_dataset(workspace, customers.drop(columns="Churn")), "csvw-deep-inferrer", False
    )
    measure, measured, progress = research.measure_cell, [], Progress()

    def stopping_at_the_fourth(cell, *rest):
        measured.append(cell)
        if len(measured) == 4:
            progress.request_stop()
        return measure(cell, *rest)

    def job(progress):
        workspace.jobs.submit(request)
        run_job(workspace, started := workspace.jobs.start_next(), progress)
        return workspace.jobs.get(started.id).state, *workspace.replications.all()

    monkeypatch.setattr(research, "measure_cell", stopping_at_the_fourth)
    state, partial = job(progress)
    assert (state, len(partial.experiment.results)) == ("stopped", 3)
    state, resumed = job(Progress())
    assert (state, measured[4:]) == ("finished", list(resumed.experiment.cells[3:]))
    workspace.replications.delete(resumed)
    _, unbroken = job(Progress())
    assert [one.scores for one in unbroken.experiment.results] == [
        one.scores for one in resumed.experiment.results
    ]


def test_a_damaged_experiment_is_named_and_not_overwritten(workspace, customers):
    request, stopped = (
        research.research_request(store_dataset(workspace, customers), "cvlv", False),
        Progress(),
    )
    stopped.request_stop()
    research.replicate(workspace, request, stopped)
    (folder,) = workspace.replications.folders()
    (folder / "record.json").write_text("{")
    with pytest.raises(WorkspaceError, match="is damaged"):
        research.replicate(workspace, request, stopped)
    assert (workspace.damaged_folders(), (folder / "record.json").read_text()) == ([folder], "{")


def test_files_are_grouped_into_the_papers_datasets():
    groups = [
        [*INSTACART, *CATALOGUE],
        ["tic/ticeval2000.txt", "tic/tictgts2000.txt"],
        [TELCO],
        [BIGML],
    ]
    order = [*INSTACART, *groups[1], TELCO, *CATALOGUE, BIGML]
    with on_disk({name: real_file(name) for name in order}) as files:
        assert [
            [file.name for file in group]
            for group in group_files_by_dataset(files, ReadOptions(), identify_public_file)
        ] == groups


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["cvlv", "open.csv"], "No outcome is chosen"),
        (["nobody", "c.csv"], "pso-composite"),
        (["cvlv", "c.csv", "--out", "c.csv"], "overwrite"),
        (["cvlv", "c.csv", "--cell", "0"], "Run it first"),
        (["cvlv", "c.csv", "--cell", "0", "--out", "x.json"], "one of the two"),
    ],
)
def test_mistakes(words, cause, customers, tmp_path, monkeypatch, workspace):
    monkeypatch.chdir(tmp_path)
    customers.to_csv("c.csv", index=False)
    customers.drop(columns="Churn").to_csv("open.csv", index=False)
    result = run("replicate", *words)
    assert (result.exit_code, cause in result.stderr, workspace.replications.all()) == (2, True, [])
