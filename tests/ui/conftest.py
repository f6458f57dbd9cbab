"""The fixture that gives every page test a server of its own."""

import pytest
import streamlit as st
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.runtime.pages_manager import PagesManager


@pytest.fixture(autouse=True)
def fresh_server(monkeypatch):
    """Make AppTest quick, and close the cached workspace and its supervisor after the test."""
    # AppTest makes every run a server's first. The browser tests cover that case.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    # Each AppTest would read every installed package's metadata, to find components that no page
    # uses.
    monkeypatch.setattr(
        BidiComponentManager, "discover_and_register_components", lambda *_, **__: None
    )
    yield
    st.cache_resource.clear()
