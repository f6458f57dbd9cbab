"""The list of commands needs none of the numeric libraries, and leads to every command."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from churnlab.cli.main import main
from tests.support import ROOT


def test_help_loads_no_numeric_library():
    command = [sys.executable, "-X", "importtime", "-m", "churnlab", "--help"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert "Tune and test a model" in result.stdout
    assert "click" in result.stderr
    assert "numpy" not in result.stderr


@pytest.mark.slow
def test_a_command_that_fits_nothing_loads_no_library_for_fitting():
    modules = ("inspect", "listing", "readout")
    imports = "; ".join(f"import churnlab.cli.commands.{module}" for module in modules)
    command = [sys.executable, "-X", "importtime", "-c", imports]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert "pandas" in result.stderr
    assert "sklearn" not in result.stderr
    assert "scipy.stats" not in result.stderr


def test_every_listed_command_exists_and_a_mistyped_one_is_refused():
    runner = CliRunner()
    listing = runner.invoke(main, ["--help"]).output.partition("Commands:")[2]
    names = [line.split()[0] for line in listing.splitlines() if line[2:3].strip()]
    assert len(names) == 17
    for name in names:
        assert f"{name} [OPTIONS]" in runner.invoke(main, [name, "--help"]).output
    assert "Did you mean 'train'" in runner.invoke(main, ["trian"]).output
