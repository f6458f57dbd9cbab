"""Searches on a real Dask scheduler with two worker processes, all on loopback."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest
from click.testing import CliRunner
from distributed import Client

from churnlab.cli.main import main
from churnlab.errors import ClusterError
from churnlab.evaluation.splits import make_split
from churnlab.models.catalogue import MODELS
from churnlab.models.training.cluster import connection
from churnlab.models.training.cluster import remote_fits as sharing
from churnlab.models.training.cluster.connection import connect_to_cluster
from churnlab.models.training.fitting import Method
from churnlab.models.training.protocol import TrainPlan, train
from churnlab.progress import Progress
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.workflows.training.runs import run_request
from tests.support import ROOT, dataset_of, eventually, store_dataset, train_request_for

pytestmark = pytest.mark.xdist_group("cluster")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# Without the network, which a test of its own covers.
AUTO = replace(MODELS["auto"], portfolio=MODELS["auto"].portfolio[:-1])


@contextmanager
def dask(*arguments):
    command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


class Farm(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers, about = folder, [], folder / "scheduler.json"
        self.scheduler = self.enter_context(
            dask("scheduler", "--port", "0", "--scheduler-file", about)
        )
        eventually(lambda: about.exists() and about.read_text().endswith("}"))
        self.address = json.loads(about.read_text())["address"]
        self.client = self.enter_context(Client(self.address, set_as_default=False))

    def staff(self, count):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", self.folder]
        self.workers += [
            self.enter_context(dask("worker", self.address, *options))
            for _ in range(len(self.workers), count)
        ]
        eventually(lambda: len(self.client.nthreads()) >= count)


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    with Farm(tmp_path_factory.mktemp("dask")) as started:
        yield started


class After(Progress):
    """Does something once, when so many candidates are done."""

    def __init__(self, trials, act):
        super().__init__()
        self.trials, self.act = trials, act

    def update(self, **changes):
        super().update(**changes)
        if len(changes.get("losses", ())) == self.trials:
            self.act()


@pytest.mark.parametrize(
    "address", ["tcp://192.0.2.1:8786", "cluster.invalid:8786", "ws://cluster.invalid"]
)
def test_another_computer_needs_tls(address, monkeypatch):
    monkeypatch.setattr(
        "churnlab.models.training.cluster.connection._answer",
        lambda *_: pytest.fail("It tried to connect."),
    )
    with pytest.raises(ClusterError, match="needs a tls:// address"), connect_to_cluster(address):
        pass


def search(frame, entry, trials, address=None, progress=None):
    dataset = dataset_of(frame)
    with connect_to_cluster(address) as cluster:
        plan = TrainPlan(entry, OPTIMIZERS["pso"], seed=3, trials=trials, cluster=cluster)
        return train(
            dataset, make_split(dataset.labels, dataset.customers), plan, progress or Progress()
        )


def result(training):
    reports = [model.report.replace(seconds=0) for model in training.models]
    scores = [model.predictions["probability"].tolist() for model in training.models]
    return (
        [trial.replace(seconds=0) for trial in training.trials],
        training.failures,
        reports,
        scores,
    )


def test_a_cluster_without_workers_or_with_other_libraries(farm, monkeypatch):
    monkeypatch.setattr(connection, "_FIRST_WORKER", 0.2)
    with pytest.raises(ClusterError, match="has no workers"), connect_to_cluster(farm.address):
        pass
    farm.staff(2)
    monkeypatch.setattr(connection, "_own_versions", lambda: {"numpy": "0.1"})
    with pytest.raises(ClusterError, match=r"needs numpy 0\.1"), connect_to_cluster(farm.address):
        pass


def test_the_result_is_that_of_one_machine_also_when_a_worker_is_killed(
    farm, customers, monkeypatch
):
    farm.staff(2)
    customers = customers.head(600)
    here = result(search(customers, AUTO, 13))
    monkeypatch.setattr(Method, "validate", lambda *_: 1 / 0)
    assert result(search(customers, AUTO, 13, farm.address)) == here
    fits = farm.client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert min(fits.values()) > 4
    sent = farm.client.run_on_scheduler(
        lambda dask_scheduler: {one[0] for one in dask_scheduler.transition_log}
    )
    assert sum(key.startswith("_rows") for key in sent) == 4
    assert result(search(customers, AUTO, 13, farm.address, After(6, farm.workers[0].kill))) == here
    assert (farm.workers[0].wait(), len(farm.client.nthreads())) == (-9, 1)
    eventually(lambda: not any(farm.client.has_what().values()))


def test_networks_are_dropped_as_on_one_machine(farm, customers):
    farm.staff(1)
    here = search(customers, MODELS["ann"], 4)
    assert {trial.dropped for trial in here.trials} == {True, False}
    assert result(search(customers, MODELS["ann"], 4, farm.address)) == result(here)


def test_the_setting_and_the_option_choose_the_cluster(
    farm, customers, workspace, monkeypatch, tmp_path
):
    farm.staff(1)
    monkeypatch.setattr(Method, "validate", lambda *_: 1 / 0)
    request = train_request_for(store_dataset(workspace, customers), trials=1)
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", farm.address)
    with pytest.raises(ZeroDivisionError):
        run_request(workspace, request, Progress())
    customers.to_csv(path := tmp_path / "customers.csv", index=False)
    assert (
        CliRunner()
        .invoke(main, ["train", str(path), "--trials", "1", "--cluster", farm.address])
        .exit_code
        == 0
    )
    monkeypatch.setenv("CHURNLAB_CLUSTER", farm.address)
    assert len(run_request(workspace, request, Progress()).trials) == 1


@pytest.mark.parametrize("trouble", [signal.SIGSTOP, signal.SIGKILL], ids=["frozen", "dead"])
def test_a_lost_scheduler_ends_the_search_with_its_best(farm, customers, monkeypatch, trouble):
    def lose():
        monkeypatch.setattr(sharing, "_SILENCE", 2)
        farm.scheduler.send_signal(trouble)

    farm.staff(1)
    try:
        training = search(customers, AUTO, 30, farm.address, After(2, lose))
    finally:
        farm.scheduler.send_signal(signal.SIGCONT)
    assert 2 <= len(training.trials) < 30
    assert ["has lost its scheduler" in failure.message for failure in training.failures] == [True]
    assert training.models[0].report.assessment.beats_chance


@pytest.mark.parametrize(
    ("protocol", "listens", "says"),
    [
        ("tcp", False, "cannot be reached"),
        ("tcp", True, "(no answer)"),
        ("tls", False, "needs a key"),
    ],
)
def test_an_unreachable_scheduler_is_named_before_anything_is_read(
    protocol, listens, says, tmp_path, monkeypatch
):
    monkeypatch.setattr(connection, "_CONNECTING", 0.5)
    (path := tmp_path / "empty.csv").touch()
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listens:
            own.listen()
        done = CliRunner().invoke(
            main,
            ["train", str(path), "--cluster", f"{protocol}://127.0.0.1:{own.getsockname()[1]}"],
        )
    assert (done.exit_code, done.stderr.count("\n")) == (2, 1)
    assert says in done.stderr
