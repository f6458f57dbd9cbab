import pytest

from churnlab.progress import Progress
from churnlab.research.comparison import headline_comparison as lead_of
from churnlab.research.metrics import format_metric
from churnlab.research.papers import PAPERS
from churnlab.research.verdicts import summarise_reruns
from churnlab.workflows.training import research
from tests.support import TELCO, real_file, store_dataset
from tests.ui.pages import headline, sound, visit, widget


def every_tab(app):
    for label in [tab.label for tab in app.tabs]:
        app.session_state["exhibit"] = label
        yield label, sound(app.run())


@pytest.mark.parametrize("paper", PAPERS)
def test_the_shipped_results_need_no_file(paper):
    app = sound(widget(visit("research").selectbox, "Paper").select(paper).run())
    lead = lead_of(research.shipped_replications(paper)[0].experiment)
    assert (
        f"is {lead.published_text}. We measure {format_metric(lead.metric, lead.measured)} on"
        in headline(app)
    )
    app = sound(widget(app.selectbox, "File").select(PAPERS[paper].files[-1].name).run())
    for label, shown in every_tab(app):
        assert label == "Sources" or shown.table or shown.get("plotly_chart"), label


def test_a_users_run_stands_beside_the_shipped_one_and_a_job_is_offered(
    workspace, monkeypatch, tiny
):
    stored, progress, measure = (
        store_dataset(workspace, real_file(TELCO)),
        Progress(),
        research.measure_cell,
    )

    def only_the_first(*arguments):
        found = measure(*arguments)
        progress.request_stop()
        return found

    monkeypatch.setattr(research, "measure_cell", only_the_first)
    monkeypatch.setattr("churnlab.jobs.supervisor.Supervisor._take_turn", lambda self: None)
    own = research.replicate(
        workspace, research.research_request(stored, "pso-composite", False), progress
    )
    app = visit("research")
    assert (
        widget(app.metric, "Your quick run").value.replace("\\", "")
        == f"{own.experiment.results[0].scores['roc_auc']:.3f}"
    )
    assert (len(app.get("plotly_chart")), app.info[0].value.startswith("Your run has 1 of")) == (
        2,
        True,
    )
    assert len(list(every_tab(app))) == 5
    sound(widget(app.button, "Start").click().run())
    assert [job.request for job in workspace.jobs.active()] == [own.request]


def test_the_train_page_gives_the_shipped_verdicts(workspace, customers):
    store_dataset(workspace, customers)
    said = " ".join(text.value for text in visit("train").markdown).replace("\\", "")
    assert all(
        summarise_reruns([one.experiment for one in research.shipped_replications(paper)]) in said
        for paper in PAPERS
    )
