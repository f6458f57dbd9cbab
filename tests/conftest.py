import pytest

from churnlab.data.sample import simulate_customers
from churnlab.workspace.store import Workspace


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own workspace."""
    monkeypatch.setenv("CHURNLAB_HOME", str(tmp_path / "workspace"))
    return tmp_path / "workspace"


@pytest.fixture
def workspace(home):
    return Workspace()


@pytest.fixture
def customers():
    """Simulated, and under an ID name that is not recognised as the sample's."""
    return simulate_customers(1200).rename(columns={"Simulated customer": "Customer ID"})
