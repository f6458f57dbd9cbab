"""Each published system is read in the browser, and two are started, watched and stopped there."""

import re

import pandas as pd
from playwright.sync_api import expect

from churnlab.models.published.systems import SYSTEMS
from tests.browser.dashboard import Tab
from tests.support import eventually, store_dataset, train_run

CHARTS = {
    "pso-composite": ["convergence"],
    "aoafs-hdlcp": ["rebuilding"],
    "boa-drnn": ["clusters-hfc", "clusters-dbn-hbl", "refinement"],
    "deep-inferrer": ["clusters-csvw"],
    "cvlv": ["routes"],
}
WATCHED = ("pso-composite", "cvlv")


def watch_and_stop(tab, workspace, card, entry):
    card.get_by_role("button", name="baseline" if entry.name == "cvlv" else "Run").first.click()
    if entry.name == "cvlv":
        eventually(
            lambda: (
                [job.request.model for job in workspace.jobs.active()] == ["cvlv", *entry.baselines]
            )
        )
        tab.page.get_by_text("5 more are waiting").click()
        tab.press("Cancel them all")
    assert tab.figure("convergence")["traces"][0]["y"]
    assert entry.label in tab.figure("learning-curve")["title"]
    tab.press("Stop")
    eventually(lambda: not workspace.jobs.active())
    run = workspace.runs()[-1]
    assert (run.request.model, run.stopped) == (entry.name, True)
    return run


def test_the_five_systems(browser, serve, workspace, customers, brief_segments):
    stored = store_dataset(
        workspace,
        customers.head(400).drop(
            columns=["Data use in GB", "Lines", "Region", "Payment", "Days since last use"]
        ),
    )
    server = serve()
    tab = Tab(browser, f"{server.url}/train", 1280, 720)
    tab.choose("Model", "Swarm-tuned")
    tab.page.get_by_text("Published settings").click()
    tab.sees("With the published settings this takes about")
    for name, entry in SYSTEMS.items():
        card = tab.page.locator(f".st-key-system-{name}")
        expect(card.get_by_role("img", name=entry.stages[0].title)).to_be_visible()
        if name in WATCHED:
            run = watch_and_stop(tab, workspace, card, entry)
            tab.page.locator(f'a[href*="run={run.id}"]').click()
        else:
            train_run(
                workspace,
                stored,
                name,
                epochs=3,
                selection=entry.selection and entry.selection.replace(subsets=15),
            )
            tab.go("Results")
            tab.choose("Model", re.compile(f"^{re.escape(entry.label)}"))
        tab.sees(f"whom {entry.label} never saw")
        tab.view("Stages")
        assert all(tab.figure(f"stage-{chart}")["traces"][0]["x"] for chart in CHARTS[name])
        tab.sees("Early stopping")
        assert tab.errors() == tab.clipped() == []
        if name == "aoafs-hdlcp":
            tab.view("Chosen columns")
            assert "Each fit kept" in tab.figure("kept-columns")["title"]
        if name == "cvlv":
            table = pd.read_csv(
                tab.download(tab.page.locator(".st-key-stage-routes-table button").first)
            )
            assert (table["Customers"].sum(), table["Model"].nunique()) == (320, 3)
        tab.go("Train")
    assert not server.has_loaded("tensorflow")
