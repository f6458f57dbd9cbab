"""An analyst who does not wait for the page loses no click, and downloads what she has typed."""

import pandas as pd
from playwright.sync_api import expect
from pptx import Presentation

from churnlab.progress import Progress
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.requests import SegmentRequest
from tests.support import eventually, store_dataset, train_run

# Streamlit gets the clicks one by one, long before it has drawn the page for the first.
CLICK_IN_TURN = """async (elements) => {
    for (const element of elements) {
        element.click();
        await new Promise(resolve => setTimeout(resolve, 5));
    }
}"""

# What was typed reaches the server at once, and all else long after the page is drawn again.
DELAY_ALL_BUT = """(typed) => {
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (message) {
        const delay = new TextDecoder().decode(message).includes(typed) ? 0 : 1500;
        setTimeout(() => send.call(this, message), delay);
    };
}"""


def click_quickly(tab, *locators):
    tab.page.evaluate(CLICK_IN_TURN, [locator.element_handle() for locator in locators])


def button(tab, name):
    return tab.page.get_by_role("button", name=name).first


def link_to(tab, page):
    return tab.page.get_by_test_id("stTopNavLink").filter(has_text=page, visible=True).first


def test_a_download_has_the_name_that_was_typed_just_before(dashboard, customers):
    tab, _, workspace = dashboard
    stored = store_dataset(workspace, customers)
    request = SegmentRequest(dataset=stored.id, roles=stored.roles, largest_k=2)
    run_segmentation(workspace, request, Progress())
    tab.go("Segments")

    def type_and_download(name, label, arrives_late=False):
        tab.settle()
        tab.press("Rename segments")
        if arrives_late:
            tab.page.evaluate(DELAY_ALL_BUT, name)
        tab.page.get_by_label("Segment A", exact=True).fill(name)
        return tab.download(button(tab, label))

    listed = pd.read_csv(type_and_download("Newcomers", "Download each customer's segment"))
    assert "A · Newcomers" in set(listed["Segment"])
    slides = Presentation(str(type_and_download("Regulars", "Slides", arrives_late=True))).slides
    parts = " ".join(slide.part.blob.decode() for slide in slides)
    assert "Regulars" in parts
    assert "Newcomers" not in parts
    # The next tests share this tab, and must not be delayed.
    tab.page.reload()


def test_buttons_start_their_jobs_although_another_page_follows_at_once(dashboard, customers):
    tab, _, workspace = dashboard
    stored = store_dataset(workspace, customers)
    for page, label, job_count in (("Train", "Train", 1), ("Data", "Analyse", 2)):
        tab.go(page)
        click_quickly(tab, button(tab, label), link_to(tab, "Report"))
        expect(tab.page).to_have_title("Report · churnlab")
        eventually(lambda count=job_count: len(workspace.jobs.recent(stored.id)) == count)
        workspace.jobs.delete_for_dataset(stored.id)


def test_a_budget_that_is_marked_invalid_starts_nothing(dashboard, customers):
    tab, _, workspace = dashboard
    store_dataset(workspace, customers)
    tab.go("Train")
    budget = tab.page.get_by_label("Time budget in seconds", exact=True)
    budget.fill("5")
    tab.press("Train")
    expect(budget).to_be_focused(timeout=10_000)
    budget.fill("20")
    tab.press("Train")
    eventually(workspace.jobs.active)
    assert [job.request.budget for job in workspace.jobs.active()] == [20]


def test_a_reload_keeps_model_and_tab_and_a_double_click_deletes_once(dashboard, customers):
    tab, _, workspace = dashboard
    stored = store_dataset(workspace, customers)
    kept = train_run(workspace, stored)
    deleted = train_run(workspace, stored, "naive-bayes")
    workspace.update_run(deleted.id, name="Mrs Weber's")
    tab.go("Results")
    tab.choose("Model", "Mrs Weber's")
    tab.view("All metrics")
    assert "Weber" not in tab.page.url
    tab.page.reload()
    tab.sees("whom Mrs Weber")
    expect(tab.page.get_by_role("tab", selected=True)).to_have_text("All metrics", timeout=10_000)
    tab.go("Train")
    tab.go("Results")
    expect(tab.page.get_by_role("tab", selected=True)).to_have_text("Leaderboard", timeout=30_000)

    tab.press("Rename or delete")
    tab.page.get_by_text("goes, for good").click()
    delete = button(tab, "Delete this run")
    expect(delete).to_be_enabled()
    tab.settle()
    click_quickly(tab, delete, delete)
    tab.sees("whom Logistic regression never saw")
    assert tab.errors() == []
    assert workspace.runs() == [kept]
