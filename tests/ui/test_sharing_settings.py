"""The settings for sharing: which are accepted, and whom the list admits."""

import random
import re
import time
import tomllib

import pytest
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value

from churnlab.errors import InputError
from churnlab.ui.sharing.loopback import is_loopback
from churnlab.ui.sharing.settings import check_settings
from churnlab.ui.sharing.sign_ins import SignIns
from tests.support import ROOT

SECRET = random.Random(0).randbytes(32).hex()


def settings(allowed=("Kim@Example.com", "@team.example"), **auth):
    complete = {
        "redirect_uri": "https://churn.example/oauth2callback",
        "cookie_secret": SECRET,
        "client_id": "churnlab",
        "client_secret": "from the provider",
        "server_metadata_url": "https://login.example/.well-known/openid-configuration",
    }
    return check_settings({"auth": complete | auth, "sharing": {"allowed": list(allowed)}})


def test_the_list_admits_its_addresses_and_domains_in_any_case():
    admitted = ["kim@example.com", "KIM@EXAMPLE.COM", "anyone@Team.Example"]
    refused = [
        "",
        "@team.example",
        "akim@example.com",
        "kim@example.com.evil.example",
        "eve@evilteam.example",
        "eve@sub.team.example",
        "eve@evil.example@team.example",
        "\N{KELVIN SIGN}im@example.com",
    ]
    assert [email for email in admitted + refused if settings().lists(email)] == admitted


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("cookie_secret", SECRET[:31]),
        ("cookie_secret", "abc" * 20),
        ("cookie_secret", "a-strong-randomly-generated-value-goes-here"),
        ("client_id", 1234567),
        ("redirect_uri", "https://churn.example/elsewhere"),
        ("redirect_uri", "https://churn.example:443/oauth2callback"),
        ("redirect_uri", "https://[broken/oauth2callback"),
        ("server_metadata_url", "http://login.example/metadata"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(key, value):
    with pytest.raises(InputError, match=key) as raised:
        settings(**{key: value})
    assert str(value) not in str(raised.value)


@pytest.mark.parametrize("allowed", [[], ["*"], ["example.com"], ["@"], ["a@b.c, d@e.f"], [1]])
def test_a_bad_list_is_refused(allowed):
    with pytest.raises(InputError, match="allowed"):
        settings(allowed)


def test_the_example_in_the_manual_needs_only_a_secret_of_its_own():
    manual = (ROOT / "docs/sharing.md").read_text()
    example = tomllib.loads(re.search(r"```toml\n(.+?)```", manual, re.DOTALL).group(1))
    with pytest.raises(InputError, match="cookie_secret must be"):
        check_settings(example)
    example["auth"]["cookie_secret"] = SECRET
    assert check_settings(example).lists("ana@example.com")


def test_a_sign_in_lasts_twelve_hours(monkeypatch):
    sign_ins = SignIns()
    claims = '{"email": "kim@example.com", "origin": "https://churn.example"}'
    cookies = {"_streamlit_user": create_signed_value(SECRET, "_streamlit_user", claims).decode()}
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 11.9 * 3600)
    assert sign_ins.find(cookies, settings()).email == "kim@example.com"
    monkeypatch.setattr(time, "time", lambda: now + 12.1 * 3600)
    assert sign_ins.find(cookies, settings()) is None


def test_which_addresses_are_loopback():
    loopback = ["127.0.0.1", "127.200.0.9", "::1", "localhost", "LocalHost"]
    others = [None, "", "0.0.0.0", "::", "192.0.2.1", "localhost.example", "127.0.0.1.example"]
    assert [host for host in loopback + others if is_loopback(host)] == loopback
