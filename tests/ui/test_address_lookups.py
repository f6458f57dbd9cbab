"""A foreign web page that tries to connect does not make the server contact the internet."""

import importlib

from streamlit import net_util
from streamlit.testing.v1 import AppTest
from streamlit.web.server.server_util import is_url_from_allowed_origins

from tests.support import ROOT


def test_a_foreign_page_is_refused_without_a_lookup(workspace, monkeypatch):
    # Earlier tests in this process may have turned the lookups off already.
    importlib.reload(net_util)
    requested = []
    monkeypatch.setattr(net_util, "_make_blocking_http_get", lambda url, **_: requested.append(url))
    monkeypatch.setattr(net_util, "_internal_ip", "127.0.0.1")
    AppTest.from_file(ROOT / "app.py", default_timeout=60).run()
    assert not is_url_from_allowed_origins("https://elsewhere.example")
    assert requested == []
