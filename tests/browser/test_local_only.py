"""A dashboard without sign-in gives no data to other computers, and says how to mend that."""

import shutil
import socket
import subprocess
import sys

import httpx
import psutil
import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from tests.browser.dashboard import CHURNLAB_APP, STREAMLIT_RUN
from tests.support import ROOT, eventually, store_dataset

DATA = "of 1,200 customers"
REFUSAL = "This dashboard shows no data"
# Streamlit's greeting would otherwise ask a service on the internet for this computer's address.
NO_LOOKUP = "--browser.serverAddress=localhost"
ANY_HOST = "--server.allowedHosts=*"


@pytest.fixture(autouse=True)
def no_secrets(tmp_path, monkeypatch):
    """Keep the user's own secrets file from the servers."""
    monkeypatch.setenv("STREAMLIT_SECRETS_FILES", str(tmp_path / "secrets.toml"))


def visit(server, page="", host="127.0.0.1", address="127.0.0.1", **headers):
    """Ask for a page over the websocket, and return the text of all that the server sends."""
    request = BackMsg()
    request.rerun_script.page_name = page
    text = ""
    with socket.create_connection((address, server.port)) as connection:
        url = f"ws://{host}:{server.port}/_stcore/stream"
        with connect(url, sock=connection, additional_headers=headers, max_size=None) as websocket:
            websocket.send(request.SerializeToString())
            while True:
                message = ForwardMsg.FromString(websocket.recv(timeout=120))
                text += str(message).replace("\\", "")
                has_finished = message.HasField("script_finished")
                if has_finished and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                    return text


def own_network_address():
    """One of this computer's addresses that is not loopback."""
    for entries in psutil.net_if_addrs().values():
        for entry in entries:
            if entry.family == socket.AF_INET and not entry.address.startswith("127."):
                return entry.address
    return pytest.skip("this computer has only loopback addresses")


def is_refused(text):
    return REFUSAL in text and "churnlab app" in text and DATA not in text


def test_streamlit_run_on_every_address_shows_no_data(browser, serve, workspace, customers):
    store_dataset(workspace, customers)
    server = serve([*STREAMLIT_RUN, "--server.address=0.0.0.0", NO_LOOKUP])
    # A server's first visit to a page's own address skips app.py at first.
    page = browser.new_page()
    frames = []

    def record(websocket):
        websocket.on("framereceived", lambda frame: frames.append(frame))

    page.on("websocket", record)
    page.goto(f"{server.url}/trends")
    expect(page.get_by_role("heading")).to_have_text(REFUSAL)
    expect(page.get_by_text("Then start it with churnlab app")).to_be_visible()
    assert b"customers" not in b"".join(frames)

    # Even the tab's own session cannot upload.
    session = next(
        message.new_session.initialize.session_id
        for message in map(ForwardMsg.FromString, frames)
        if message.HasField("new_session")
    )
    with httpx.Client(base_url=server.url) as client:
        token = client.get("/_stcore/health").cookies["_streamlit_xsrf"]
        response = client.put(
            f"/_stcore/upload_file/{session}/1",
            files={"file": ("a.csv", b"a,b")},
            headers={"X-Xsrftoken": token},
        )
    assert response.status_code == 413


def test_an_address_in_a_variable_shows_no_data(serve, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_ADDRESS", "0.0.0.0")
    server = serve([*STREAMLIT_RUN, NO_LOOKUP])
    assert server.addresses() == {"0.0.0.0"}
    assert is_refused(visit(server, "data"))


def test_an_empty_address_in_the_config_file_shows_no_data(serve, tmp_path):
    shutil.copy(ROOT / "app.py", tmp_path)
    shutil.copytree(ROOT / "pages", tmp_path / "pages")
    original = (ROOT / ".streamlit/config.toml").read_text()
    config = tmp_path / ".streamlit/config.toml"
    config.parent.mkdir()
    config.write_text(original.replace('address = "127.0.0.1"', 'address = ""'))
    server = serve([sys.executable, "-m", "streamlit", "run", "app.py", NO_LOOKUP])
    assert server.addresses() == {"0.0.0.0"}
    assert is_refused(visit(server, "data"))

    # Mending the file without a restart leaves the server listening on every address.
    config.write_text(original)
    eventually(lambda: REFUSAL not in visit(server))
    assert is_refused(visit(server, address=own_network_address()))


def test_on_loopback_a_proxy_or_a_list_ends_the_open_access(serve, workspace, customers, tmp_path):
    store_dataset(workspace, customers)
    server = serve([*STREAMLIT_RUN, ANY_HOST])
    for host in ("127.0.0.1", "127.0.0.9", "localhost", "[::1]"):
        assert DATA in visit(server, host=host)
    assert is_refused(visit(server, host="churn.example"))
    for header in ("X-Forwarded-For", "X-Forwarded-Proto", "Forwarded", "X-Real-IP", "Via"):
        assert is_refused(visit(server, **{header: "127.0.0.1"}))

    (tmp_path / "secrets.toml").write_text('[auth]\nclient_id = "of another project"')
    assert DATA in visit(server)
    for secrets in ('[sharing]\nallowed = ["ana@example.com"]', "[sharing"):
        (tmp_path / "secrets.toml").write_text(secrets)
        assert is_refused(visit(server))


@pytest.mark.parametrize(
    "options", [["--address", "0.0.0.0"], ["--server.address="]], ids=["own flag", "Streamlit's"]
)
def test_churnlab_app_says_what_is_missing(options, tmp_path):
    command = [*CHURNLAB_APP, "--headless", NO_LOOKUP, *options]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert result.returncode == 2
    assert result.stderr.startswith("Error: A shared dashboard needs a sign-in")
    assert "[auth] lacks redirect_uri" in result.stderr
    assert "[sharing] lacks the list" in result.stderr
