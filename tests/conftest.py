"""Fixtures and settings that every test may use."""

import gc
import os
from dataclasses import replace

# Two test processes already fill two cores, so more threads in the numeric libraries would only
# spin. This has to be set before those libraries are imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import pytest

from churnlab.data.known.simulated import simulate_customers
from churnlab.jobs.supervisor import Supervisor
from churnlab.research.sizes import EXPERIMENT_SIZES
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.workspace.store import Workspace
from tests.support import TINY, trained_model

_ONE_AT_A_TIME = ("tests/browser", "tests/jobs", "tests/test_accuracy")


def pytest_collection_finish():
    """Keep the garbage collector from walking the libraries' millions of objects repeatedly."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark all browser tests as slow, and put the tests that need a quiet machine in one process.

    Those are the tests that start servers or run against a time budget.
    """
    for item in items:
        if item.nodeid.startswith("tests/browser"):
            item.add_marker(pytest.mark.slow)
        if item.nodeid.startswith(_ONE_AT_A_TIME):
            item.add_marker(pytest.mark.xdist_group("one-at-a-time"))
        if item.nodeid.startswith("tests/databases"):
            # One process then starts the servers for all of them.
            item.add_marker(pytest.mark.xdist_group("databases"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The folder of the test's workspace, so that no test touches the user's own."""
    monkeypatch.setenv("CHURNLAB_HOME", str(tmp_path / "workspace"))
    return tmp_path / "workspace"


@pytest.fixture(autouse=True)
def cold_workers(monkeypatch):
    """Keep pages from starting workers for jobs that most tests never ask for."""
    monkeypatch.setattr(Supervisor, "warm_up", lambda *arguments: None)


@pytest.fixture
def workspace(home):
    """An empty workspace."""
    return Workspace()


@pytest.fixture
def customers():
    """Simulated customers, whose ID is renamed so that they are not taken for the sample."""
    return simulate_customers(1200).rename(columns={"Simulated customer": "Customer ID"})


@pytest.fixture
def model(workspace, customers):
    """A logistic regression that was trained on `customers` and opened for scoring."""
    return trained_model(workspace, customers)


@pytest.fixture
def brief_segments(monkeypatch):
    """Make the segment methods that search stop early. tests/segments checks how well they do."""
    for name, method in SEGMENT_METHODS.items():
        quick = {"epochs": 2, "layers": (16, 8)} if name == "dbn-hbl" else {"trials": 20}
        parameters = method.build(2, 0).get_params()
        if all(setting in parameters for setting in quick):
            quick_method = replace(method, settings={**method.settings, **quick})
            monkeypatch.setitem(SEGMENT_METHODS, name, quick_method)


@pytest.fixture
def tiny(monkeypatch, brief_segments):
    """Shrink a paper's experiment, quick or full, to the least size that has every kind of cell."""
    monkeypatch.setitem(EXPERIMENT_SIZES, "quick", TINY)
    monkeypatch.setitem(EXPERIMENT_SIZES, "full", replace(TINY, published=True))
