import gc
import os
from dataclasses import replace

# Two test processes already fill two cores, where idle threads of the numeric libraries would only spin.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import pytest

from churnlab.data.simulated import simulate_customers
from churnlab.research.design import EXPERIMENT_SIZES
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.workspace.store import Workspace
from tests.support import TINY, trained_model


def pytest_collection_finish():
    """Spare the garbage collector the libraries' millions of objects, which it would walk again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that start servers or run against a budget take turns in one process. The rest share the other."""
    for item in items:
        if item.nodeid.startswith(("tests/browser", "tests/jobs", "tests/test_accuracy")):
            item.add_marker(pytest.mark.xdist_group("one-at-a-time"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own workspace."""
    monkeypatch.setenv("CHURNLAB_HOME", str(tmp_path / "workspace"))
    return tmp_path / "workspace"


@pytest.fixture
def workspace(home):
    return Workspace()


@pytest.fixture
def model(workspace, customers):
    return trained_model(workspace, customers)


@pytest.fixture
def brief_segments(monkeypatch):
    """The searching segment methods stop early. How well they do is for tests/segments to say."""
    for name, method in SEGMENT_METHODS.items():
        brief = {"epochs": 2, "layers": (16, 8)} if name == "dbn-hbl" else {"trials": 20}
        if brief.keys() <= method.build(2, 0).get_params().keys():
            monkeypatch.setitem(
                SEGMENT_METHODS, name, replace(method, settings={**method.settings, **brief})
            )


@pytest.fixture
def tiny(monkeypatch, brief_segments):
    """A paper's experiment, quick or full, has every kind of step at the least size."""
    monkeypatch.setitem(EXPERIMENT_SIZES, "quick", TINY)
    monkeypatch.setitem(EXPERIMENT_SIZES, "full", replace(TINY, published=True))


@pytest.fixture
def customers():
    """Simulated, and under an ID name that is not recognised as the sample's."""
    return simulate_customers(1200).rename(columns={"Simulated customer": "Customer ID"})
