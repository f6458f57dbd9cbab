"""The Research page, and the verdicts that the Train page takes from it."""

import pytest

from churnlab.progress import Progress
from churnlab.research.comparison import headline_comparison
from churnlab.research.metrics import format_metric
from churnlab.research.papers import PAPERS
from churnlab.research.verdicts import summarise_reruns
from churnlab.workflows.training import research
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


@pytest.mark.slow
def test_a_users_run_stands_beside_the_shipped_one_and_a_job_is_offered(
    workspace, monkeypatch, tiny
):
    stored = store_dataset(workspace, real_file(TELCO))
    progress = Progress()
    measure_cell = research.measure_cell

    def measure_and_stop(*arguments):
        measurement = measure_cell(*arguments)
        progress.request_stop()
        return measurement

    monkeypatch.setattr(research, "measure_cell", measure_and_stop)
    monkeypatch.setattr("churnlab.jobs.supervisor._LaneThread._take_turn", lambda self: False)
    replication = research.replicate(
        workspace, research.research_request(stored, "pso-composite", False), progress
    )
    app = visit("research")
    auc = replication.experiment.results[0].scores["roc_auc"]
    assert plain_text(widget(app.metric, "Your quick run")) == f"{auc:.3f}"
    assert len(app.get("plotly_chart")) == 2
    assert app.info[0].value.startswith("Your run has 1 of")
    assert len(list(every_tab(app))) == 5
    without_errors(widget(app.button, "Start").click().run())
    assert [job.request for job in workspace.jobs.active()] == [replication.request]


def test_the_train_page_gives_the_shipped_verdicts(workspace, customers):
    store_dataset(workspace, customers)
    page_text = " ".join(plain_text(element) for element in visit("train").markdown)
    for paper in PAPERS:
        replications = research.shipped_replications(paper)
        assert summarise_reruns([rerun.experiment for rerun in replications]) in page_text
