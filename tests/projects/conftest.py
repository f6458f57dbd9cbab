"""A project that reads a folder of a simulated business's exports."""

import pytest

from benchmarks.moving_business import simulate_moving_business
from tests.cli.commands import text_output
from tests.projects.support import QUICK, save_export


@pytest.fixture
def exports(tmp_path):
    (tmp_path / "exports").mkdir()
    return tmp_path / "exports"


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def club(exports, out):
    """A simulated business, whose first export has started the project "Club"."""
    business = simulate_moving_business(2000)
    text_output(f"train {save_export(exports, business, 0)} --project Club {QUICK}")
    text_output(f"project Club --out {out}")
    return business
