"""The Research page, and the verdicts that the Train page takes from it."""

import re

import pandas as pd
import pytest

from churnlab.jobs.worker import run_job
from churnlab.progress import Progress
from churnlab.research.comparison import headline_comparison
from churnlab.research.metrics import format_metric
from churnlab.research.papers import PAPERS
from churnlab.research.verdicts import summarise_reruns
from churnlab.workflows.training import research
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.jobs import Lane
from tests.support import TELCO, real_file, store_dataset
from tests.ui.pages import headline, plain_text, visit, widget, without_errors


def every_tab(app):
    """Open each tab in turn, and yield its label and the page."""
    for label in [tab.label for tab in app.tabs]:
        app.session_state["exhibit"] = label
        yield label, without_errors(app.run())


@pytest.mark.slow
@pytest.mark.parametrize("paper", PAPERS)
def test_the_shipped_results_need_no_file(paper):
    app = without_errors(widget(visit("research").selectbox, "Paper").select(paper).run())
    comparison = headline_comparison(research.shipped_replications(paper)[0].experiment)
    measured = format_metric(comparison.metric, comparison.measured)
    assert f"is {comparison.published_text}. We measure {measured} on" in headline(app)
    app = without_errors(widget(app.selectbox, "File").select(PAPERS[paper].files[-1].name).run())
    for label, shown in every_tab(app):
        assert label == "Sources" or shown.table or shown.get("plotly_chart"), label


@pytest.fixture
def idle_queue(monkeypatch):
    monkeypatch.setattr("churnlab.jobs.supervisor._LaneThread._take_turn", lambda self: False)


def page_text(app):
    return " ".join(plain_text(element) for element in [*app.markdown, *app.caption])


def store_copy_of_shipped_run(workspace, stored, auc):
    """Store a finished run of pso-composite on a dataset, in which the system has this AUC."""
    shipped = research.shipped_replications("pso-composite")[0]
    first, *others = shipped.experiment.results
    first = first.replace(scores=first.scores | {"roc_auc": auc})
    replication = shipped.replace(
        id=stored.id[:12],
        dataset=stored.id,
        created=utc_now(),
        request=research.research_request(stored, "pso-composite", True),
        experiment=shipped.experiment.replace(results=[first, *others]),
    )
    workspace.replications.add(replication)


@pytest.mark.slow
def test_a_stopped_run_says_so_and_goes_on_without_a_stale_count(
    workspace, monkeypatch, tiny, idle_queue
):
    stored = store_dataset(workspace, real_file(TELCO))
    progress = Progress()
    measure_cell = research.measure_cell

    def measure_and_stop(*arguments):
        measurement = measure_cell(*arguments)
        progress.request_stop()
        return measurement

    monkeypatch.setattr(research, "measure_cell", measure_and_stop)
    workspace.jobs.submit(research.research_request(stored, "pso-composite", False))
    run_job(workspace, workspace.jobs.start_next(Lane.MODELS), progress)
    (replication,) = workspace.replications.all()
    app = visit("research")
    auc = replication.experiment.results[0].scores["roc_auc"]
    assert plain_text(widget(app.metric, "Your quick run")) == f"{auc:.3f}"
    assert len(app.get("plotly_chart")) == 2
    assert "Your quick run stopped after 1 of its" in page_text(app)
    assert len(list(every_tab(app))) == 5

    without_errors(widget(app.button, "Go on").click().run())
    assert [job.request for job in workspace.jobs.active()] == [replication.request]
    assert "Under way" in page_text(app)
    assert "1 of its" not in page_text(app)


def test_two_files_with_telcos_columns_keep_their_own_runs(workspace):
    telco = pd.read_csv(real_file(TELCO))
    for name, rows, auc in (("North", telco.head(900), 0.611), ("South", telco.tail(900), 0.722)):
        stored = store_dataset(workspace, rows)
        workspace.update_dataset(stored.id, name=name)
        store_copy_of_shipped_run(workspace, stored, auc)
    app = visit("research")
    assert "Your latest run is of Swarm-tuned composite, on South" in page_text(app)
    without_errors(widget(app.button, "Show it").click().run())
    assert "Your run measures 0.722 on South" in headline(app)
    assert widget(app.metric, "Our full run")

    picker = widget(app.selectbox, "File")
    assert "Yours: North" in picker.options
    (north,) = [stored.id for stored in workspace.datasets() if stored.name == "North"]
    without_errors(picker.set_value(north).run())
    assert "Your run measures 0.611 on North" in headline(app)


def test_starting_a_run_moves_the_page_to_it(workspace, customers, idle_queue):
    stored = store_dataset(workspace, customers)
    app = without_errors(widget(visit("research").button, "Start").click().run())
    assert "We measure" in headline(app)
    store_copy_of_shipped_run(workspace, stored, auc=0.611)
    assert "Your run measures 0.611" in headline(without_errors(app.run()))


def test_both_telcos_stand_beside_the_published_figure():
    text = page_text(visit("research"))
    assert re.search(r"\[Telco: 0\.8\d\d against 0\.93, not reached", text)
    assert re.search(r"\[Reworked Telco: 0\.9\d\d against 0\.93, reached", text)
    assert "uncertain which Telco" in text


def test_tic_is_shown_at_each_threshold():
    app = widget(visit("research").selectbox, "Paper").select("csvw-deep-inferrer").run()
    widget(app.selectbox, "Measure").select("recall").run()
    for flagging in ("At the validation threshold", "With class weights"):
        app.session_state["flagging-3"] = flagging
        recalls = without_errors(app.run()).table[0].value["Measured"]
        assert all(float(re.sub(r"[\\%]", "", recall)) > 10 for recall in recalls)


def test_the_rivals_that_are_not_built_are_quoted():
    app = widget(visit("research").selectbox, "Paper").select("aoafs-hdlcp").run()
    rows = app.table[0].value.map(lambda text: text.replace("\\", "")).to_numpy().tolist()
    assert rows[-2:] == [
        ["AIJOA-CPDE", "91.28%", "Table 4, quoted", "Not built", ""],
        ["ISMOTE-OWELM", "90.48%", "Table 4, quoted", "Not built", ""],
    ]


def test_the_train_page_gives_the_shipped_verdicts(workspace, customers):
    store_dataset(workspace, customers)
    text = page_text(visit("train"))
    for paper in PAPERS:
        replications = research.shipped_replications(paper)
        assert summarise_reruns([rerun.experiment for rerun in replications]) in text
