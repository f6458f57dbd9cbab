"""A real dashboard server, and a browser tab that uses it as an analyst would."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.support import ROOT, eventually

STREAMLIT_RUN = [sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py")]
CHURNLAB_APP = [sys.executable, "-m", "churnlab", "app"]
TIMEOUT_MS = 150_000
expect.set_options(timeout=TIMEOUT_MS)


def find_chromium():
    names = [os.environ.get("CHURNLAB_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium())


def spoilt_chart_text(page):
    """The chart text that runs over its chart's edge, or into other text."""
    return page.evaluate(Path(__file__).with_name("chart_text.js").read_text())


def wait_for_analysis(workspace):
    """Wait until both jobs of the Analyse button have ended, and return their runs."""
    eventually(lambda: len(workspace.runs()) == 2 and not workspace.jobs.active())
    segment_run, train_run = sorted(workspace.runs(), key=lambda run: run.kind)
    return segment_run, train_run


class Server:
    """A dashboard server that is started from `folder`, with the workspace in CHURNLAB_HOME."""

    def __init__(self, folder, command=STREAMLIT_RUN):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = Path(folder) / f"server-{self.port}.log"
        options = [f"--server.port={self.port}", "--server.headless=true"]
        with self.log.open("wb") as log:
            self.process = psutil.Popen(
                [*command, *options], cwd=folder, stdout=log, stderr=subprocess.STDOUT
            )
        eventually(lambda: self.process.poll() is not None or self.addresses())

    def addresses(self):
        assert self.process.poll() is None, self.log.read_text()
        return {
            c.laddr.ip for c in self.process.net_connections() if c.status == psutil.CONN_LISTEN
        }

    def busy_workers(self):
        """The workers that use the processor. Others only wait for a job."""
        busy = []
        for worker in self.process.children():
            with suppress(psutil.NoSuchProcess):
                if worker.cpu_percent(interval=0.3) > 5:
                    busy.append(worker)
        return busy

    def has_loaded(self, library):
        return any(library in mapped.path for mapped in self.process.memory_maps())

    def kill(self):
        if self.process.poll() is None:
            self.process.kill()
            self.process.wait()


class Tab:
    """A browser tab on the dashboard, which records the requests and messages that it makes."""

    def __init__(self, browser, url, width=1440, height=900):
        self.page = browser.new_page(viewport={"width": width, "height": height})
        self.requested = []
        self.sent = []
        self.received = 0
        self.runs_finished = 0
        self.page.set_default_timeout(TIMEOUT_MS)
        self.page.on("request", lambda request: self.requested.append(request.url))
        self.page.on("websocket", self._connected)
        # Shown with a failing test, as a crash in the browser only leaves a blank page.
        self.page.on("pageerror", lambda error: print("Error in the browser:", error.stack))
        self.page.goto(url)
        self.page.locator("h1, h2").first.wait_for()

    def _connected(self, connection):
        self.requested.append(connection.url)
        connection.on("framesent", lambda message: self.sent.append(message))
        connection.on("framereceived", self._received)

    def _received(self, message):
        self.received += len(message)
        # A fragment's timer ends with another status.
        if len(message) < 200 and (parsed := ForwardMsg.FromString(message)).HasField(
            "script_finished"
        ):
            self.runs_finished += parsed.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY

    def messages_sent_in(self, seconds):
        before = len(self.sent)
        self.page.wait_for_timeout(seconds * 1000)
        return len(self.sent) - before

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def settle(self):
        self.page.wait_for_timeout(250)
        self.page.locator('[data-test-script-state="notRunning"]').wait_for()

    def go(self, name):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=name, visible=True).first.click()
        expect(self.page).to_have_title(f"{name} · churnlab")
        self.settle()

    def view(self, name):
        self.page.get_by_role("tab", name=name).click()
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()
        self.settle()

    def choose(self, label, option, typing=False):
        """Pick an option in the select box that has this label."""
        self.pick(self.page.get_by_role("combobox", name=label), option, typing)

    def pick(self, box, option, typing=False):
        """Pick an option in a select box.

        The list closes when the page shifts under it, as it does while it is being drawn, so this
        opens the list again until the click lands.
        """

        def chosen():
            self.settle()
            if typing:
                # The same text again would not open the list.
                box.clear()
                box.fill(option)
            elif box.get_attribute("aria-expanded") != "true":
                box.click()
            with suppress(PlaywrightTimeoutError):
                self.page.get_by_role("option", name=option).first.click(timeout=5000)
                return True

        eventually(chosen)
        self.settle()

    def upload(self, path):
        # The page's first uploader is drawn last.
        self.settle()
        self.page.locator("input[type=file]").first.set_input_files(path)

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def figure(self, key):
        """The traces and layout that Plotly has drawn in the page."""
        return self.page.wait_for_function(
            """key => {
                const plot = document.querySelector(`.st-key-${key} .js-plotly-plot`);
                return plot?.querySelector('.gtitle') && plot._fullData && {
                    title: plot.querySelector('.gtitle').textContent,
                    notes: (plot.layout.annotations || []).map(note => note.text),
                    traces: plot._fullData.map(trace => ({
                        name: trace.name, x: [...trace.x || []], y: [...trace.y || []],
                    })),
                };
            }""",
            arg=key,
        ).json_value()

    def download(self, button):
        with self.page.expect_download() as started:
            button.click()
        return started.value.path()

    def count_clicks(self):
        self.page.evaluate(
            "if (!('clicks' in window)) addEventListener('mousedown', () => clicks++, true);"
            "clicks = 0"
        )

    def errors(self):
        return self.page.locator(
            "[data-testid=stException], [data-testid=stAlertContentError]"
        ).all_inner_texts()

    def clipped(self):
        return spoilt_chart_text(self.page)

    def foreign_requests(self, server):
        own = (f"{server.url}/", f"ws://127.0.0.1:{server.port}/", "data:", f"blob:{server.url}/")
        assert any(url.startswith("ws:") for url in self.requested)
        return [url for url in self.requested if not url.startswith(own)]
