"""Kill commands while they train, refresh or open an old workspace, and check what is left.

python -m tests.faults.kills [KILLS]

It then refreshes twice at once and, if it may mount a small disk as root may, fills that disk.
"""

import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from multiprocessing import get_context
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

from benchmarks.moving_business import simulate_moving_business
from churnlab.cli.main import main as churnlab
from churnlab.workspace.format_version import FORMAT_VERSION
from churnlab.workspace.store import Workspace
from tests.projects.support import QUICK, contents_of, save_export
from tests.support import ROOT

DEFAULT_KILLS = 200
BUSINESS = simulate_moving_business(3000, shift_month=8)
# A process forked from this server has the libraries loaded, so no kill is spent on imports.
PROCESSES = get_context("forkserver")
PROCESSES.set_forkserver_preload(["churnlab.refresh.routine", "churnlab.cli.commands.train"])


def _run(home, arguments, log, fatal_rename):
    """Run a command in this process, which kills itself before one of its renames."""
    os.environ["CHURNLAB_HOME"] = str(home)
    sys.stdout = sys.stderr = log.open("w", buffering=1)
    renames = itertools.count(1)
    replace = os.replace

    def replace_or_die(source, target):
        # What a refresh renames within its staged copy is no step of its commit.
        if "-refresh" not in str(target) and next(renames) == fatal_rename:
            os.kill(os.getpid(), signal.SIGKILL)
        replace(source, target)

    os.replace = replace_or_die
    churnlab(arguments)


def start(home, line, fatal_rename=None):
    log = Path(tempfile.mkstemp(".log", dir=home.parents[1])[1])
    arguments = line.split() if isinstance(line, str) else line
    process = PROCESSES.Process(target=_run, args=(home, arguments, log, fatal_rename))
    process.start()
    return process, log


def finish(process, log):
    process.join()
    printed = log.read_text()
    assert "Traceback" not in printed and "unexpected" not in printed, printed
    return process.exitcode, printed


def run(home, line):
    """Run a command that must succeed, and return its seconds."""
    started = time.monotonic()
    exit_code, printed = finish(*start(home, line))
    assert exit_code == 0, printed
    return time.monotonic() - started


def finished_work(home):
    """Return the hash of each file of a run, and of each campaign's contacts and controls."""
    return {
        path: digest
        for path, digest in contents_of(home / "datasets").items()
        if "/runs/" in path or ("/campaigns/" in path and path.endswith(".parquet"))
    }


def check_open_offers(workspace):
    members = [
        workspace.campaigns.table(each)["key"] for each in workspace.campaigns.all() if each.is_open
    ]
    assert sum(map(len, members)) == len(set().union(*members))


class Killer:
    """Kills commands, half at a random time and half just before a random rename."""

    def __init__(self):
        self.rng = random.Random(0)
        self.counts = Counter()

    def kill(self, activity, home, line, seconds, renames):
        """Start a command, and try to kill it. Check that no finished work has changed."""
        before = finished_work(home)
        is_timed = self.rng.random() < 0.5
        process, log = start(home, line, None if is_timed else self.rng.randint(1, renames))
        if is_timed:
            process.join(self.rng.uniform(0, seconds))
            process.kill()
        exit_code, printed = finish(process, log)
        assert exit_code in (0, -signal.SIGKILL), printed
        self.counts[activity] += exit_code != 0
        workspace = Workspace(home)
        assert before.items() <= finished_work(home).items()
        assert workspace.damaged_folders() == []
        return workspace


def new_project(folder):
    """Start a project that makes a list each month. Return its workspace's folder."""
    for name in ("exports", "out"):
        (folder / name).mkdir(parents=True)
    home = folder / "workspace"
    run(home, f"train {save_export(folder / 'exports', BUSINESS, 0)} --project Club {QUICK}")
    run(home, f"project Club --out {folder}/out --new-lists --spend 300")
    return home


def kill_refreshes(killer, folder, kills):
    home = new_project(folder)
    seconds = 1.5 * run(home, "refresh Club")
    for month in range(1, 25):
        save_export(folder / "exports", BUSINESS, month)
        old_state = contents_of(home, without=["scratch"])
        old_outputs = contents_of(folder / "out")
        old_refresh = Workspace(home).projects.undamaged()[0].last_refresh
        while killer.counts["refreshing"] < kills:
            workspace = killer.kill("refreshing", home, "refresh Club", seconds, renames=8)
            if workspace.projects.undamaged()[0].last_refresh != old_refresh:
                break
            assert contents_of(home, without=["scratch"]) == old_state
            assert old_outputs.items() <= contents_of(folder / "out").items()
        run(home, "refresh Club")
        workspace = Workspace(home)
        check_open_offers(workspace)
        # Each campaign's list has been delivered once, and no draft is left.
        assert len(list((folder / "out").iterdir())) == 2 + len(workspace.campaigns.all())
        if killer.counts["refreshing"] >= kills:
            return
    kill_refreshes(killer, folder.with_name(f"{folder.name}+"), kills)


def kill_training(killer, folder, kills):
    home = new_project(folder)
    run(home, "refresh Club")
    seconds = run(
        home, f"train {save_export(folder / 'exports', BUSINESS, 1)} --project Club {QUICK}"
    )
    for turn in itertools.count():
        month = min(2 + turn // 3, 24)
        line = f"train {save_export(folder / 'exports', BUSINESS, month)} --project Club {QUICK}"
        workspace = killer.kill("training", home, line, seconds, renames=10)
        # Wherever the kill fell, the project still has its name and its campaign.
        run(home, "project Club")
        (project,) = workspace.projects.undamaged()
        assert workspace.dataset(project.current).name == "Club"
        assert workspace.project_campaigns(project.current)
        if killer.counts["training"] >= kills:
            return


def kill_migrations(killer, folder, kills):
    for turn in itertools.count():
        version = 1 + turn % (FORMAT_VERSION - 1)
        example = folder / str(turn)
        shutil.unpack_archive(ROOT / f"tests/workspace/examples/format-{version}.zip", example)
        home = killer.rng.choice(sorted(example.glob("*/workspace.json"))).parent
        shutil.copytree(home, example / "copy")
        line = ["project", Workspace(example / "copy").datasets()[0].name]
        killer.kill("migrating", home, line, seconds=0.1, renames=2)
        run(home, line)
        shutil.rmtree(example)
        if killer.counts["migrating"] >= kills:
            return


def refresh_twice_at_once(folder):
    home = new_project(folder)
    for month in range(1, 4):
        save_export(folder / "exports", BUSINESS, month)
        endings = [finish(*each) for each in [start(home, "refresh Club") for _ in range(2)]]
        assert [exit_code for exit_code, _ in endings] == [0, 0]
        assert sum("Nothing has changed" in printed for _, printed in endings) == 1
    assert len(Workspace(home).campaigns.all()) == 3
    print("Two refreshes at once made one list, in each of three months.")


def refresh_on_a_full_disk(folder):
    """Refresh with ever more room, until there is enough."""
    disk = folder / "disk"
    disk.mkdir(parents=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk]).returncode:
        print("No disk could be mounted, so none was filled.")
        return
    try:
        home = new_project(disk)
        run(home, "refresh Club")
        save_export(disk / "exports", BUSINESS, 4)
        before = contents_of(home, disk / "out", without=["project.json"])
        filler = disk / "filler"
        for refusals, room in enumerate(int(20_000 * (1.3**step - 1)) for step in range(40)):
            filler.write_bytes(b"")
            filler.write_bytes(bytes(max(shutil.disk_usage(disk).free - room, 0)))
            exit_code, printed = finish(*start(home, "refresh Club"))
            if exit_code == 0:
                print(f"A full disk refused {refusals} refreshes, which changed nothing.")
                return
            assert exit_code == 2 and "The disk is full" in printed, printed
            assert contents_of(home, disk / "out", without=["project.json"]) == before
        raise AssertionError("No refresh went through.")
    finally:
        subprocess.run(["umount", disk], check=True)


def main(kills):
    killer = Killer()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        kill_training(killer, folder / "training", kills * 3 // 10)
        kill_migrations(killer, folder / "migrating", kills * 2 // 10)
        kill_refreshes(killer, folder / "refreshing", kills // 2)
        print(f"No finished work was lost or changed by these kills: {dict(killer.counts)}")
        refresh_twice_at_once(folder / "twice")
        refresh_on_a_full_disk(folder / "full")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else DEFAULT_KILLS)
