"""Each test in this folder starts with its own copy of a filled workspace."""

import shutil

import pytest

from churnlab.workspace.store import Workspace
from tests.faults.filled_workspace import fill_workspace
from tests.ui.conftest import fresh_server  # noqa: F401


@pytest.fixture(scope="session")
def filled_folder(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("filled"))
    fill_workspace(workspace)
    return workspace.folder


@pytest.fixture
def workspace(filled_folder, home):
    return Workspace(shutil.copytree(filled_folder, home))
