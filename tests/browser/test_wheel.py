"""The built wheel runs the command line and the dashboard away from the clone."""

import json
import site
import subprocess
import sys
import venv

from tests.browser.dashboard import Tab
from tests.support import ROOT


def test_the_wheel_works_from_another_folder(browser, serve, tmp_path, customers):
    def run(*command, cwd=tmp_path):
        return subprocess.run(
            command, cwd=cwd, check=True, capture_output=True, text=True
        ).stdout.strip()

    run(
        sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist", cwd=ROOT
    )
    builder = venv.EnvBuilder(with_pip=True)
    builder.create(tmp_path / "env")
    python = builder.ensure_directories(tmp_path / "env").env_exe
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        *(tmp_path / "dist").glob("*.whl"),
    )
    # The dependencies are borrowed. The clone is not, as a borrowed folder's own .pth files
    # are not read.
    packages = tmp_path / run(
        python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"
    )
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    assert run(python, "-c", "import churnlab; print(churnlab.__file__)").startswith(str(packages))

    command = builder.ensure_directories(tmp_path / "env").bin_path + "/churnlab"
    customers.to_csv(tmp_path / "c.csv", index=False)
    assert (
        json.loads(run(command, "train", "c.csv", "--trials", "2", "--json"))["metrics"]["roc_auc"]
        > 0.75
    )
    server = serve([command, "app"])
    assert server.addresses() == {"127.0.0.1"}
    tab = Tab(browser, f"{server.url}/segments")
    tab.press("Find segments")
    tab.sees("Your customers fall into 3 segments")
    tab.go("Results")
    tab.sees("test customers whom")
    tab.go("Research")
    tab.sees("We measure")
