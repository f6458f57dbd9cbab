"""Background jobs outlive their tab, can be stopped, and survive a killed worker or server."""

import psutil
from playwright.sync_api import expect

from tests.browser.dashboard import Tab
from tests.support import eventually, store_dataset, train_request_for, train_run


def wait_for_search(workspace):
    return eventually(
        lambda: [job for job in workspace.jobs.active() if len(job.status.losses) >= 2]
    )[0]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_job_outlives_its_tab_and_stops_with_its_best_model(browser, serve, workspace, customers):
    store_dataset(workspace, customers)
    server = serve()
    # The server's first visitor comes straight to a page.
    first = Tab(browser, f"{server.url}/train")
    first.choose("Model", "Neural network")
    first.page.get_by_label("Time budget in seconds", exact=True).fill("3000")
    first.page.get_by_text("Expert settings").click()
    first.page.get_by_label("Candidates to try", exact=True).fill("1000")
    first.page.get_by_role("button", name="Train").click()
    job = wait_for_search(workspace)
    first.go("Data")
    first.sees("Neural network: see the progress")
    # Analyse leaves this page from the server's side, and a timer's tick at that moment would
    # blank the window.
    assert first.messages_sent_in(2.5) == 0
    first.go("Segments")
    first.sees("Neural network: up to")
    assert eventually(lambda: first.messages_sent_in(1))
    first.page.reload()
    first.sees("Neural network: up to")
    first.page.close()

    second = Tab(browser, f"{server.url}/train")
    second.sees("Running")
    assert len(second.figure("convergence")["traces"][0]["y"]) >= 2
    assert "Neural network" in second.figure("learning-curve")["title"]
    assert [active.id for active in workspace.jobs.active()] == [job.id]
    second.press("Stop")
    second.sees("The best result so far was kept")
    eventually(lambda: not server.busy_workers())
    second.page.get_by_role("link", name="Open").click()
    second.sees("whom Neural network never saw")
    assert not server.has_loaded("tensorflow")


def test_a_killed_worker_and_a_killed_server(browser, serve, workspace, customers):
    stored = store_dataset(workspace, customers)
    finished = train_run(workspace, stored)
    endless = train_request_for(stored, model="xgboost", optimizer="random", trials=100_000)
    server = serve()
    tab = Tab(browser, f"{server.url}/train")

    workspace.jobs.submit(endless)
    wait_for_search(workspace)
    for worker in server.process.children():
        worker.kill()
    tab.sees("Failed")

    workspace.jobs.submit(endless)
    wait_for_search(workspace)
    assert eventually(server.busy_workers)
    workers = server.process.children(recursive=True)
    server.process.kill()
    eventually(lambda: all(map(has_ended, workers)))
    tab = Tab(browser, f"{serve().url}/train")
    tab.sees("Interrupted")
    expect(tab.page.get_by_text("Running")).to_have_count(0)
    tab.go("Results")
    tab.sees("whom Logistic regression never saw")
    assert workspace.runs() == [finished]
