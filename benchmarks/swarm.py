"""Time the pso-composite search on Telco, against the same network written plainly in Keras.

python -m benchmarks.swarm DATA_FOLDER

Each part runs in a process of its own, so that none profits from what another has compiled.
"""

import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.markdown import print_header, print_row
from benchmarks.measure import memory_bytes
from benchmarks.segments import read_public_table
from churnlab.data.dataset import Dataset
from churnlab.data.encoding import TableEncoder
from churnlab.evaluation.splits import Split, make_split
from churnlab.models.entry import ModelEntry
from churnlab.models.published.systems import PSO_COMPOSITE
from churnlab.models.training import protocol
from churnlab.models.training.plan import TrainPlan
from churnlab.models.training.tuning.trials import Trial
from churnlab.progress import Progress
from churnlab.record import Array
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.search.space import Settings

PLAIN_CANDIDATES = 10
_TIMED_EPOCHS = 4


class SearchResult(NamedTuple):
    """What one search gave.

    Attributes
    ----------
    seconds : float
        The time of the whole run.
    auc : float
        The test AUC of its best model.
    trials : tuple of Trial
        The candidates. The plain recipe leaves this and the next field empty.
    memory_sizes : tuple of int
        The process's size in bytes after each candidate.
    """

    seconds: float
    auc: float
    trials: tuple[Trial, ...] = ()
    memory_sizes: tuple[int, ...] = ()


class _MemoryWatcher(Progress):
    """A `Progress` that keeps the process's size after each candidate in `sizes`."""

    def __init__(self) -> None:
        super().__init__()
        self.sizes: list[int] = []

    def update(self, **changes: Any) -> None:
        """Change the status, and note the size if the losses are among the changes."""
        super().update(**changes)
        if "losses" in changes:
            self.sizes.append(memory_bytes("VmRSS"))


def _telco(data: Path) -> tuple[Dataset, Split]:
    dataset = read_public_table("Telco", data)
    return dataset, make_split(dataset.labels, dataset.customer_numbers)


def _encoded_telco(data: Path) -> tuple[Array, Array, Split]:
    dataset, split = _telco(data)
    encoder = TableEncoder.fit(dataset.features[split.development])
    return encoder.transform(dataset.features), dataset.labels, split


def churnlab_search(data: Path, entry: ModelEntry, trials: int | None = None) -> SearchResult:
    """Run churnlab's own search, for the entry's budget or else for so many `trials`."""
    dataset, split = _telco(data)
    progress = _MemoryWatcher()
    budget = np.inf if trials else entry.budget
    plan = TrainPlan(entry, OPTIMIZERS["pso"], budget=budget, trials=trials)
    result = protocol.train(dataset, split, plan, progress)
    auc = result.models[0].report.assessment.test["roc_auc"]
    return SearchResult(progress.elapsed, auc, result.trials, tuple(progress.sizes))


def plain_search(data: Path, candidates: list[Settings], epochs: int) -> SearchResult:
    """Fit each candidate once in Keras, on the rows of one of churnlab's four fits.

    The candidate with the lowest loss on the fold that was left out gives the test AUC.
    """
    from benchmarks.plain_recipe import fit_keras_model

    X, y, split = _encoded_telco(data)
    started = time.perf_counter()
    # Each column is one time step.
    X = X[:, :, None]
    training = split.development & (split.fold != 0)
    validation = split.development & (split.fold == 0)
    losses = []
    test_aucs = []
    for settings in candidates:
        model = fit_keras_model(X[training], y[training], settings, epochs, batch_size=32)
        losses.append(log_loss(y[validation], model(X[validation])))
        test_aucs.append(roc_auc_score(y[split.test], model(X[split.test])))
    return SearchResult(time.perf_counter() - started, test_aucs[np.argmin(losses)])


def keras_epoch_seconds(data: Path, settings: Settings) -> list[float]:
    """Return the time of each epoch of Keras's `fit`. The first includes building the model."""
    import keras

    from benchmarks.plain_recipe import fit_keras_model

    X, y, split = _encoded_telco(data)
    times = [time.perf_counter()]
    # The columns are cut into equal steps, and padded with zeros to fit. 0 means a step for each.
    steps = int(settings["time_steps"]) or X.shape[1]
    X = np.pad(X, ((0, 0), (0, -X.shape[1] % steps))).reshape(len(X), steps, -1)
    clock = keras.callbacks.LambdaCallback(
        on_epoch_end=lambda *_: times.append(time.perf_counter())
    )
    rows = split.development
    fit_keras_model(X[rows], y[rows], settings, _TIMED_EPOCHS, int(settings["batch_size"]), [clock])
    return list(np.diff(times))


def churnlab_epoch_seconds(data: Path, settings: Settings) -> list[float]:
    """Return the time of each epoch of churnlab's own training loop."""
    import churnlab.neural.training  # noqa: F401 (as for Keras, loading is not timed)

    X, y, split = _encoded_telco(data)
    times = [time.perf_counter()]
    classifier = PSO_COMPOSITE.learner.build(settings | {"steps": _TIMED_EPOCHS})
    rows = split.development
    classifier.fit(X[rows], y[rows], None, lambda _: times.append(time.perf_counter()))
    return list(np.diff(times))


def in_new_process(work: Callable[..., Any], *arguments: Any, plain_keras: bool = False) -> Any:
    """Return `work(*arguments)` from a new process, which for `plain_keras` may use all cores."""
    initializer = _restore_tensorflow_defaults if plain_keras else None
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer) as pool:
        return pool.submit(work, *arguments).result()


def _restore_tensorflow_defaults() -> None:
    """Undo churnlab's settings for TensorFlow's threads, which importing it has made."""
    for name in ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "TF_ENABLE_ONEDNN_OPTS"):
        del os.environ[name]


def _with_fixed_settings(entry: ModelEntry, **settings: Any) -> ModelEntry:
    return replace(entry, learner=entry.learner.with_fixed_settings(None, **settings))


def _mean_epochs(trials: tuple[Trial, ...]) -> int:
    """Return how long unpruned candidates ran: to their best epoch, and on for their patience."""
    fixed = PSO_COMPOSITE.learner.fixed_settings
    patience = int(fixed["patience"])
    max_epochs = int(fixed["steps"])
    epochs = [min(trial.steps + patience, max_epochs) for trial in trials if trial.steps]
    return round(np.mean(epochs))


def print_searches(data: Path) -> None:
    """Compare the default search, and the paper's swarm, with the plain recipe at equal epochs."""
    default = in_new_process(churnlab_search, data, PSO_COMPOSITE)
    epochs = _mean_epochs(default.trials)
    candidates = [trial.candidate.settings for trial in default.trials[:PLAIN_CANDIDATES]]
    plain = in_new_process(plain_search, data, candidates, epochs, plain_keras=True)
    assert PSO_COMPOSITE.paper_preset
    paper_entry = _with_fixed_settings(
        PSO_COMPOSITE.paper_preset,
        time_steps=PSO_COMPOSITE.learner.fixed_settings["time_steps"],
        steps=epochs,
    )
    paper_swarm = in_new_process(churnlab_search, data, paper_entry)

    print(f"Epochs: {epochs}")
    print_header(
        "Search", "Candidates", "Dropped early", "Seconds", "A minute", "Against plain", "Test AUC"
    )
    plain_per_minute = 60 * PLAIN_CANDIDATES / plain.seconds
    searches = {"Plain recipe": plain, "Default": default, "The paper's swarm": paper_swarm}
    for title, search in searches.items():
        candidate_count = len(search.trials) or PLAIN_CANDIDATES
        per_minute = 60 * candidate_count / search.seconds
        print_row(
            title,
            candidate_count,
            sum(trial.was_pruned for trial in search.trials),
            f"{search.seconds:.0f}",
            f"{per_minute:.1f}",
            f"{per_minute / plain_per_minute:.0f}×",
            f"{search.auc:.3f}",
        )


def print_epoch_times(data: Path) -> None:
    """Compare the time of one epoch in both training loops."""
    print_header("Steps, batch", "First epoch: fit", "Ours", "Later epochs: fit", "Ours", "Gain")
    for steps, batch_size in ((0, 32), (2, 32), (2, 256)):
        learner = PSO_COMPOSITE.learner
        settings = learner.candidate(units=75, time_steps=steps, batch_size=batch_size).settings
        keras_seconds = in_new_process(keras_epoch_seconds, data, settings, plain_keras=True)
        our_seconds = in_new_process(churnlab_epoch_seconds, data, settings)
        keras_later = np.median(keras_seconds[1:])
        our_later = np.median(our_seconds[1:])
        print_row(
            f"{steps or 'One for each column'}, {batch_size}",
            f"{keras_seconds[0]:.1f} s",
            f"{our_seconds[0]:.1f} s",
            f"{keras_later:.2f} s",
            f"{our_later:.2f} s",
            f"{keras_later / our_later:.1f}×",
        )


def print_memory(data: Path) -> None:
    """Show whether the process grows over a search of 200 short candidates."""
    entry = _with_fixed_settings(PSO_COMPOSITE, steps=2)
    megabytes = np.array(in_new_process(churnlab_search, data, entry, 200).memory_sizes) / 1e6
    medians = [round(np.median(part)) for part in np.split(megabytes, 8)]
    print("Median MB over each 25 candidates:", medians)


def main(data: Path) -> None:
    """Print all three comparisons."""
    print_searches(data)
    print()
    print_epoch_times(data)
    print_memory(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
