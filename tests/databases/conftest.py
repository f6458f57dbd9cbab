"""Fixtures that start database servers."""

import pytest

from tests.databases.servers import PASSWORD, find_program, postgres_server
from tests.support import require


@pytest.fixture(scope="session")
def started_postgres():
    require(find_program("initdb"), "PostgreSQL's server is not installed")
    with postgres_server() as server:
        yield server


@pytest.fixture
def postgres(started_postgres, monkeypatch):
    """An empty PostgreSQL database, whose password is in the environment."""
    started_postgres.empty()
    monkeypatch.setenv("CHURNLAB_PASSWORD", PASSWORD)
    return started_postgres
