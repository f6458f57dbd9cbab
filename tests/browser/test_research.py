"""The Research page draws every paper, and starts and stops a rerun."""

from churnlab.models.catalogue import MODELS
from churnlab.research.papers import PAPERS
from tests.support import eventually, store_dataset


def test_every_paper_is_drawn_whole_and_a_run_can_be_started_and_stopped(dashboard, customers):
    tab, _, workspace = dashboard
    store_dataset(workspace, customers.drop(columns="Churn"))
    tab.resize(1280, 720)
    tab.go("Research")
    for paper in sorted(PAPERS.values(), key=lambda paper: not paper.needs_outcome):
        tab.choose("Paper", MODELS[paper.system].published_name, typing=True)
        tab.view("Published and measured")
        assert "published" in tab.figure("published-and-measured-0-0")["title"]
        assert (tab.errors(), tab.clipped()) == ([], [])
        tab.view("What each stage adds")
        tab.sees("clearly ahead")
        assert (tab.errors(), tab.clipped()) == ([], [])
    tab.press("Run it on your data")
    tab.press("Start")
    eventually(
        lambda: any(rerun.experiment.results for rerun in workspace.replications.undamaged())
    )
    tab.page.keyboard.press("Escape")
    tab.press("Stop")
    eventually(lambda: not workspace.jobs.active())
    tab.sees("Your quick run stopped after")
    tab.sees("not one of the paper's datasets")
    assert tab.errors() == []
