import pytest
import streamlit as st
from streamlit.runtime.pages_manager import PagesManager


@pytest.fixture(autouse=True)
def fresh_server(monkeypatch):
    # AppTest makes every run a server's first. The browser tests cover that case.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    yield
    st.cache_resource.clear()
