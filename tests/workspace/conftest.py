"""The example workspace of each format."""

import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent / "examples"


@pytest.fixture
def example(version, tmp_path):
    """The folder into which the example of the test's `version` is unpacked."""
    folder = tmp_path / "example"
    shutil.unpack_archive(EXAMPLES / f"format-{version}.zip", folder)
    return folder
