"""Each published system is started, watched, stopped and read in the browser."""

import pandas as pd
from playwright.sync_api import expect

from churnlab.models.systems import SYSTEMS
from tests.browser.dashboard import Tab
from tests.support import eventually, store

CHARTS = {
    "pso-composite": ["convergence"],
    "aoafs-hdlcp": ["rebuilding"],
    "boa-drnn": ["clusters-hfc", "clusters-dbn-hbl", "refinement"],
    "deep-inferrer": ["clusters-csvw"],
    "cvlv": ["routes"],
}


def test_the_five_systems(browser, serve, workspace, customers):
    store(
        workspace,
        customers.head(400).drop(columns=["Data use in GB", "Lines", "Region", "Payment", "Days since last use"]),
    )
    server = serve()
    tab = Tab(browser, f"{server.url}/train", 1280, 720)
    tab.choose("Model", "Swarm-tuned")
    tab.page.get_by_text("Published settings").click()
    tab.sees("With the published settings this takes about")
    for name, entry in SYSTEMS.items():
        card = tab.page.locator(f".st-key-system-{name}")
        expect(card.get_by_role("img", name=entry.stages[0].title)).to_be_visible()
        card.get_by_role("button", name="baseline" if name == "cvlv" else "Run").first.click()
        if name == "cvlv":
            eventually(
                lambda: [job.request.model for job in workspace.jobs.active()] == ["cvlv", *SYSTEMS["cvlv"].baselines]
            )
            tab.page.get_by_text("5 more are waiting").click()
            tab.press("Cancel them all")
        assert tab.figure("convergence")["traces"][0]["y"]
        assert entry.label in tab.figure("learning-curve")["title"]
        tab.press("Stop")
        eventually(lambda: not workspace.jobs.active())
        run = workspace.runs()[-1]
        assert (run.request.model, run.stopped) == (name, True)
        tab.page.locator(f'a[href*="run={run.id}"]').click()
        tab.sees(f"whom {entry.label} never saw")
        tab.view("Stages")
        assert all(tab.figure(f"stage-{chart}")["traces"][0]["x"] for chart in CHARTS[name])
        tab.sees("Early stopping")
        assert tab.errors() == tab.clipped() == []
        if name == "aoafs-hdlcp":
            tab.view("Chosen columns")
            assert "Each fit kept" in tab.figure("kept-columns")["title"]
        if name == "cvlv":
            table = pd.read_csv(tab.download(tab.page.locator(".st-key-stage-routes-table button").first))
            assert (table["Customers"].sum(), table["Model"].nunique()) == (320, 3)
        tab.go("Train")
    assert not server.has_loaded("tensorflow")
