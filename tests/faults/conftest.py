import shutil

import pytest

from churnlab.workspace.store import Workspace
from tests.faults.filled_workspace import fill_workspace
from tests.ui.conftest import fresh_server  # noqa: F401


@pytest.fixture(scope="session")
def furniture(tmp_path_factory):
    fill_workspace(workspace := Workspace(tmp_path_factory.mktemp("furnished")))
    return workspace.folder


@pytest.fixture
def workspace(furniture, home):
    return Workspace(shutil.copytree(furniture, home))
