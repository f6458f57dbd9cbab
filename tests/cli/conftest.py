"""The fixture that every test of the command line needs."""

import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    """Commands read and write files by their bare names, in a folder of the test's own."""
    monkeypatch.chdir(tmp_path)
