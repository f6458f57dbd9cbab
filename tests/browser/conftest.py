"""Fixtures that start Chromium and dashboard servers."""

import pytest
from playwright.sync_api import sync_playwright

from churnlab.workspace.store import Workspace
from tests.browser.dashboard import STREAMLIT_RUN, Server, Tab, find_chromium, launch
from tests.support import eventually, require


@pytest.fixture(scope="module")
def chromium():
    require(find_chromium(), "no Chromium on PATH or in CHURNLAB_CHROMIUM")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def browser(chromium):
    earlier = list(chromium.contexts)
    yield chromium
    for context in set(chromium.contexts) - set(earlier):
        context.close()


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(command=STREAMLIT_RUN):
        servers.append(Server(tmp_path, command))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
        assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="module")
def opened_dashboard(chromium, tmp_path_factory):
    """A server and a tab that one file's tests share, as starting them takes about 15 seconds."""
    folder = tmp_path_factory.mktemp("dashboard")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHURNLAB_HOME", str(folder / "workspace"))
        server = Server(folder)
        workspace = Workspace()
    yield Tab(chromium, server.url), server, workspace
    server.kill()


@pytest.fixture
def dashboard(opened_dashboard):
    """A tab on the Data page, with its server and its empty workspace."""
    tab, server, workspace = opened_dashboard
    yield opened_dashboard
    for dataset in workspace.datasets():
        workspace.delete_dataset(dataset.id)
    eventually(lambda: not server.busy_workers())
    tab.resize(1440, 900)
    tab.go("Train")
    tab.go("Data")
    assert "Traceback" not in server.log.read_text()
