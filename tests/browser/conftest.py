import pytest
from playwright.sync_api import sync_playwright

from tests.browser.dashboard import STREAMLIT_RUN, Server, find_chromium, launch
from tests.support import need


@pytest.fixture
def browser():
    need(find_chromium(), "no Chromium on PATH or in CHURNLAB_CHROMIUM")
    with sync_playwright() as playwright:
        yield launch(playwright)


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
