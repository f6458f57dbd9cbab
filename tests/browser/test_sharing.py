"""A shared dashboard gives its data to those on the list, and to nobody else."""

import json
import random
import socket
import time
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from churnlab.data.known.simulated import simulate_customers
from churnlab.workspace.store import Workspace
from tests.browser.dashboard import CHURNLAB_APP, Server, Tab
from tests.browser.oidc_provider import CLIENT_ID, CLIENT_SECRET, running_provider

COOKIE_SECRET = random.Random(0).randbytes(32).hex()
COOKIE = "_streamlit_user"
ALLOWED = ["Ana@example.com", "ben@example.com", "@team.example"]
ROUTES = [
    "/",
    "/results",
    "/index.html",
    "/media/anything.csv",
    "/_stcore/health",
    "/_stcore/metrics",
    "/_stcore/host-config",
    "/_stcore/agent/mcp",
    "/app/static/anything",
    "/auth/login/anything",
    "/oauth2callback/%2e%2e/media/anything.csv",
]


def write_secrets(home, provider_url, allowed=ALLOWED, url="http://127.0.0.1:{port}"):
    (home / ".streamlit").mkdir(parents=True, exist_ok=True)
    (home / ".streamlit/secrets.toml").write_text(f"""
        [auth]
        redirect_uri = "{url}/oauth2callback"
        cookie_secret = "{COOKIE_SECRET}"
        client_id = "{CLIENT_ID}"
        client_secret = "{CLIENT_SECRET}"
        server_metadata_url = "{provider_url}/.well-known/openid-configuration"
        [sharing]
        allowed = {json.dumps(allowed)}
    """)


@pytest.fixture(scope="module")
def provider_url():
    with running_provider() as url:
        yield url


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("shared")


@pytest.fixture(scope="module")
def running_server(folder, provider_url):
    write_secrets(folder / "home", provider_url)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder / "home"))
        patch.setenv("CHURNLAB_HOME", str(folder / "workspace"))
        server = Server(folder, CHURNLAB_APP)
    yield server
    server.kill()


@pytest.fixture
def server(running_server, folder, provider_url):
    """A server on loopback, which requires sign-in because the home folder has a list."""
    yield running_server
    write_secrets(folder / "home", provider_url)
    log = running_server.log.read_text()
    assert [text for text in ("Traceback", COOKIE_SECRET, CLIENT_SECRET) if text in log] == []


@pytest.fixture(scope="module")
def analyst(chromium, running_server, folder):
    """Ana's tab on the Trends page, after she has signed in and uploaded a file."""
    simulate_customers(1200).to_csv(folder / "customers.csv", index=False)
    tab = sign_in(chromium, running_server, "ana@EXAMPLE.com", email_verified=True)
    tab.page.locator("input[type=file]").wait_for(state="attached")
    tab.upload(folder / "customers.csv")
    tab.sees("of 1,200 customers")
    tab.go("Trends")
    return tab


def download_pockets(tab):
    """Download the table on the Trends page, and return its address and content."""
    with tab.page.expect_download() as started:
        tab.page.get_by_test_id("stDownloadButton").locator("button").last.click()
    return started.value.url, started.value.path().read_bytes()


def sign_in(browser, server, email, **claims):
    tab = Tab(browser, server.url)
    tab.page.get_by_role("link", name="Sign in").click()
    tab.page.get_by_label("Claims").fill(json.dumps({"email": email, **claims}))
    tab.page.get_by_role("button", name="Authorize").click()
    tab.page.wait_for_url(lambda url: url.startswith(server.url))
    return tab


def cookie_of(tab):
    return next(item["value"] for item in tab.page.context.cookies() if item["name"] == COOKIE)


def cookie_for(email, origin, secret=COOKIE_SECRET):
    claims = {"email": email, "origin": origin, "is_logged_in": True}
    return create_signed_value(secret, COOKIE, json.dumps(claims)).decode()


def get(url, cookie=""):
    return httpx.get(url, headers={"Cookie": f"{COOKIE}={cookie}"}, timeout=60)


def opens_websocket(server, cookie, origin=None):
    url = f"ws://127.0.0.1:{server.port}/_stcore/stream"
    headers = {"Cookie": f"{COOKIE}={cookie}"}
    try:
        with connect(url, origin=origin or server.url, additional_headers=headers):
            return True
    except InvalidStatus:
        return False


def check_gets_nothing(tab, server, analyst, status, heading):
    """Check that a page, Ana's download and her upload's address all lead to a refusal."""
    download_url, content = download_pockets(analyst)
    for url in (f"{server.url}/trends", download_url):
        assert tab.page.goto(url).status == status
        expect(tab.page.locator("h1")).to_have_text(heading)
    # The refusal is not just that the download has expired.
    assert get(download_url, cookie_of(analyst)).content == content
    upload_url = next(url for url in analyst.requested if "upload_file" in url)
    assert tab.page.request.put(upload_url, data="a,b").status == status


def test_someone_on_the_list_uploads_sees_and_downloads(analyst, server, folder):
    tab = analyst
    download_url, content = download_pockets(tab)
    assert len(Workspace(folder / "workspace").datasets()) == 1
    assert content.startswith(b"Pocket,Churn rate")
    assert get(download_url, cookie_of(tab)).headers["cache-control"] == "no-store"
    assert "ana@EXAMPLE.com" in tab.page.get_by_test_id("stMain").inner_text().replace("\u2060", "")
    assert tab.errors() == []
    assert opens_websocket(server, cookie_of(tab))
    assert not opens_websocket(server, cookie_of(tab), origin="http://127.0.0.1:1")


def test_a_stranger_gets_nothing(browser, server, analyst):
    tab = Tab(browser, server.url)
    check_gets_nothing(tab, server, analyst, 401, "Sign in to continue")
    assert {route: get(server.url + route).status_code for route in ROUTES} == dict.fromkeys(
        ROUTES, 401
    )
    assert not opens_websocket(server, "")


def test_someone_not_on_the_list_gets_nothing_and_can_try_again(browser, server, analyst):
    tab = sign_in(browser, server, "<b>eve</b>@example.com")
    tab.sees("You are signed in as <b>eve</b>@example.com")
    check_gets_nothing(tab, server, analyst, 403, "You are not on the list")
    assert not opens_websocket(server, cookie_of(tab))
    tab.page.get_by_role("link", name="try another account").click()
    tab.sees("Sign in to continue")


@pytest.mark.parametrize("verified", [False, "false"], ids=["boolean", "text"])
def test_an_unverified_address_gets_nothing(verified, browser, server, analyst):
    tab = sign_in(browser, server, "ana@example.com", email_verified=verified)
    check_gets_nothing(tab, server, analyst, 403, "Your e-mail address is not verified")


def test_signing_out_ends_other_tabs_and_copies_of_the_cookie(browser, server, analyst):
    tab = sign_in(browser, server, "cy@team.example")
    tab.sees("of 1,200 customers")
    cookie = cookie_of(tab)
    other_tab = Tab(browser, server.url)
    other_tab.page.context.add_cookies([{"name": COOKIE, "value": cookie, "url": server.url}])
    other_tab.page.reload()
    other_tab.sees("of 1,200 customers")

    tab.page.get_by_role("button", name="Sign out").click()
    tab.sees("Sign in to continue")
    other_tab.sees("Sign in to continue")
    for signed_out in (tab, other_tab):
        check_gets_nothing(signed_out, server, analyst, 401, "Sign in to continue")
    assert not opens_websocket(server, cookie)


def test_someone_taken_off_the_list_loses_an_open_tab(
    browser, server, analyst, folder, provider_url
):
    tab = sign_in(browser, server, "ben@example.com")
    tab.sees("of 1,200 customers")
    write_secrets(folder / "home", provider_url, allowed=["ana@example.com"])
    tab.sees("You are not on the list")
    check_gets_nothing(tab, server, analyst, 403, "You are not on the list")


def test_forged_and_stale_cookies_are_refused(server, monkeypatch):
    genuine = cookie_for("ana@example.com", server.url)
    assert get(server.url, genuine).status_code == 200
    cookies = [
        cookie_for("ana@example.com", server.url, secret="xxx"),
        cookie_for("ana@example.com", "https://another.example"),
        genuine.rpartition(".")[0],
        json.dumps({"email": "ana@example.com"}),
    ]
    before_the_start = server.process.create_time() - 10
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: before_the_start)
        cookies.append(cookie_for("ana@example.com", server.url))
    assert [get(server.url, cookie).status_code for cookie in cookies] == [401] * 5


def test_broken_or_deleted_settings_close_the_dashboard(server, folder):
    cookie = cookie_for("ana@example.com", server.url)
    secrets = folder / "home/.streamlit/secrets.toml"
    text = secrets.read_text()
    secrets.write_text(text.replace(COOKIE_SECRET, "xxx"))
    forged = cookie_for("ana@example.com", server.url, secret="xxx")
    assert get(server.url, forged).status_code == 503
    assert not opens_websocket(server, forged)
    assert "cookie_secret must be" in server.log.read_text()
    secrets.write_text(text + "[unclosed")
    assert get(server.url, cookie).status_code == 503
    secrets.write_text(text)
    assert get(server.url, cookie).status_code == 200
    secrets.unlink()
    assert get(server.url, cookie).status_code == 503


def test_beyond_loopback_behind_https_with_a_provider_that_is_down(serve, tmp_path, monkeypatch):
    origin = "https://churn.example"
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        provider_url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        write_secrets(tmp_path / "home", provider_url, url=f"{origin}/lab")
        server = serve([*CHURNLAB_APP, "--address", "0.0.0.0", "--server.baseUrlPath=lab"])
        assert server.addresses() == {"0.0.0.0"}
        refusal = get(f"{server.url}/lab/")
        assert refusal.status_code == 401
        assert f'href="{origin}/lab/auth/sign-in"' in refusal.text
        login = urlsplit(get(f"{server.url}/lab/auth/sign-in").headers["location"])
        assert "provider does not answer" in get(f"{server.url}{login.path}?{login.query}").text
    cookie = cookie_for("ana@example.com", origin)
    assert "; Secure" in get(f"{server.url}/lab/_stcore/health", cookie).headers["set-cookie"]
    # The host is the proxy's target here, and not the origin's.
    url = f"ws://127.0.0.1:{server.port}/lab/_stcore/stream"
    connect(url, origin=origin, additional_headers={"Cookie": f"{COOKIE}={cookie}"}).close()
    assert f"shared at {origin}/lab/" in server.log.read_text()
