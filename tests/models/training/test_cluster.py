"""Searches on a real Dask scheduler with two worker processes, all on loopback."""

import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest
from click.testing import CliRunner
from distributed import Client, Future

from churnlab.cli.main import main
from churnlab.errors import ClusterError
from churnlab.models.catalogue import MODELS
from churnlab.models.training.cluster import connection, remote_fits
from churnlab.models.training.cluster.connection import connect_to_cluster
from churnlab.models.training.fitting import FoldFitter
from churnlab.progress import Progress
from churnlab.workflows.training.runs import run_request
from tests.models.support import train_frame, trials_without_times
from tests.support import ROOT, eventually, store_dataset, train_request_for

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
AUTO = MODELS["auto"]


@contextmanager
def dask(*arguments):
    command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


class LocalCluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.workers = []
        scheduler_file = folder / "scheduler.json"
        self.scheduler = self.enter_context(
            dask("scheduler", "--port", "0", "--scheduler-file", scheduler_file)
        )
        eventually(lambda: scheduler_file.exists() and scheduler_file.read_text().endswith("}"))
        self.address = json.loads(scheduler_file.read_text())["address"]
        self.client = self.enter_context(Client(self.address, set_as_default=False))

    def start_workers(self, count):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", self.folder]
        self.workers += [
            self.enter_context(dask("worker", self.address, *options))
            for _ in range(len(self.workers), count)
        ]
        eventually(lambda: len(self.client.nthreads()) >= count)


@pytest.fixture(scope="module")
def local_cluster(tmp_path_factory):
    with LocalCluster(tmp_path_factory.mktemp("dask")) as started:
        yield started


class ActAfterTrials(Progress):
    """Does something once, when so many candidates are done."""

    def __init__(self, trials, act):
        super().__init__()
        self.trials = trials
        self.act = act

    def update(self, **changes):
        super().update(**changes)
        if len(changes.get("losses", ())) == self.trials:
            self.act()


@pytest.mark.parametrize(
    "address", ["tcp://192.0.2.1:8786", "cluster.invalid:8786", "ws://cluster.invalid"]
)
def test_another_computer_needs_tls(address, monkeypatch):
    monkeypatch.setattr(
        connection,
        "_call_scheduler",
        lambda *_: pytest.fail("It tried to connect."),
    )
    with pytest.raises(ClusterError, match="needs a tls:// address"), connect_to_cluster(address):
        pass


def search(frame, entry, trials, address=None, progress=None):
    with connect_to_cluster(address) as cluster:
        return train_frame(frame, entry, progress=progress, seed=3, trials=trials, cluster=cluster)


def comparable(training):
    reports = [model.report.replace(seconds=0) for model in training.models]
    scores = [model.predictions["probability"].tolist() for model in training.models]
    return (
        trials_without_times(training),
        training.failures,
        reports,
        scores,
    )


def test_a_cluster_without_workers_or_with_other_libraries(local_cluster, monkeypatch):
    monkeypatch.setattr(connection, "_FIRST_WORKER_SECONDS", 0.2)
    with (
        pytest.raises(ClusterError, match="has no workers"),
        connect_to_cluster(local_cluster.address),
    ):
        pass
    local_cluster.start_workers(2)
    monkeypatch.setattr(connection, "_local_versions", lambda: {"numpy": "0.1"})
    with (
        pytest.raises(ClusterError, match=r"needs numpy 0\.1"),
        connect_to_cluster(local_cluster.address),
    ):
        pass


def test_the_result_is_that_of_one_machine_also_when_a_worker_is_killed(
    local_cluster, customers, monkeypatch
):
    local_cluster.start_workers(2)
    customers = customers.head(600)
    local = comparable(search(customers, AUTO, 13))
    monkeypatch.setattr(FoldFitter, "fit_with_validation", lambda *_: 1 / 0)
    assert comparable(search(customers, AUTO, 13, local_cluster.address)) == local
    fits = local_cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert min(fits.values()) > 4
    sent = local_cluster.client.run_on_scheduler(
        lambda dask_scheduler: {transition[0] for transition in dask_scheduler.transition_log}
    )
    # Each of the three kinds of matrix is sent once for each fold.
    assert sum(key.startswith("_hold_rows") for key in sent) == 3 * 4
    kill_a_worker = ActAfterTrials(6, local_cluster.workers[0].kill)
    assert comparable(search(customers, AUTO, 13, local_cluster.address, kill_a_worker)) == local
    assert local_cluster.workers[0].wait() == -9
    assert len(local_cluster.client.nthreads()) == 1
    eventually(lambda: not any(local_cluster.client.has_what().values()))


def test_a_slow_fetch_is_not_taken_for_a_lost_cluster(local_cluster, customers, monkeypatch):
    """Fetching is slow when a worker dies just after it has finished a fit."""
    fetch = Future.result
    delays = [6]

    def fetch_slowly_once(future, *args, **kwargs):
        if future.key.startswith("_fit_on_worker") and delays:
            time.sleep(delays.pop())
        return fetch(future, *args, **kwargs)

    local_cluster.start_workers(1)
    monkeypatch.setattr(Future, "result", fetch_slowly_once)
    monkeypatch.setattr(remote_fits, "_MAX_SILENCE_SECONDS", 4)
    training = search(customers, MODELS["logistic"], 2, local_cluster.address)
    assert delays == []
    assert len(training.trials) == 2
    assert not training.failures


def test_networks_are_pruned_as_on_one_machine(local_cluster, customers):
    local_cluster.start_workers(1)
    local = search(customers, MODELS["ann"], 4)
    assert {trial.was_pruned for trial in local.trials} == {True, False}
    remote = search(customers, MODELS["ann"], 4, local_cluster.address)
    assert comparable(remote) == comparable(local)


def test_the_setting_and_the_option_choose_the_cluster(
    local_cluster, customers, workspace, monkeypatch, tmp_path
):
    local_cluster.start_workers(1)
    monkeypatch.setattr(FoldFitter, "fit_with_validation", lambda *_: 1 / 0)
    request = train_request_for(store_dataset(workspace, customers), trials=1)
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", local_cluster.address)
    with pytest.raises(ZeroDivisionError):
        run_request(workspace, request, Progress())
    path = tmp_path / "customers.csv"
    customers.to_csv(path, index=False)
    arguments = ["train", str(path), "--trials", "1", "--cluster", local_cluster.address]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    monkeypatch.setenv("CHURNLAB_CLUSTER", local_cluster.address)
    assert len(run_request(workspace, request, Progress()).trials) == 1


@pytest.mark.parametrize("trouble", [signal.SIGSTOP, signal.SIGKILL], ids=["frozen", "dead"])
def test_a_lost_scheduler_ends_the_search_with_its_best(
    local_cluster, customers, monkeypatch, trouble
):
    def lose():
        monkeypatch.setattr(remote_fits, "_MAX_SILENCE_SECONDS", 2)
        local_cluster.scheduler.send_signal(trouble)

    local_cluster.start_workers(1)
    try:
        training = search(customers, AUTO, 30, local_cluster.address, ActAfterTrials(2, lose))
    finally:
        local_cluster.scheduler.send_signal(signal.SIGCONT)
    assert 2 <= len(training.trials) < 30
    assert ["has lost its scheduler" in failure.message for failure in training.failures] == [True]
    assert training.models[0].report.assessment.beats_chance


@pytest.mark.parametrize(
    ("protocol", "listens", "message"),
    [
        ("tcp", False, "cannot be reached"),
        ("tcp", True, "(no answer)"),
        ("tls", False, "needs a key"),
    ],
)
def test_an_unreachable_scheduler_is_named_before_anything_is_read(
    protocol, listens, message, tmp_path, monkeypatch
):
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 0.5)
    path = tmp_path / "empty.csv"
    path.touch()
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listens:
            server.listen()
        result = CliRunner().invoke(
            main,
            ["train", str(path), "--cluster", f"{protocol}://127.0.0.1:{server.getsockname()[1]}"],
        )
    assert result.exit_code == 2
    assert result.stderr.count("\n") == 1
    assert message in result.stderr
