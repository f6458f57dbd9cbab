"""The pso-composite search on Telco, against the plain Keras recipe. Each part runs in a process of its own.

python -m benchmarks.swarm DATA_FOLDER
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

from benchmarks.measure import memory
from benchmarks.segments import FILES
from churnlab.data.dataset import Dataset
from churnlab.data.encoding import TableEncoder
from churnlab.data.files.formats.base import InputFile
from churnlab.data.inference.infer_schema import infer_schema
from churnlab.data.intake import read_upload
from churnlab.data.origin import ReadOptions
from churnlab.evaluation.splits import Split, make_split
from churnlab.models.entry import ModelEntry
from churnlab.models.published.systems import PSO_COMPOSITE
from churnlab.models.training import protocol
from churnlab.models.training.tuning.trials import Trial
from churnlab.progress import Progress
from churnlab.record import Array
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.search.space import Settings

PLAIN_CANDIDATES = 10


class Search(NamedTuple):
    """`seconds` is the whole run's, and `memory` has the process's size after each candidate."""

    seconds: float
    auc: float
    trials: tuple[Trial, ...] = ()
    memory: tuple[int, ...] = ()


class _Watching(Progress):
    sizes: tuple[int, ...] = ()

    def update(self, **changes: Any) -> None:
        super().update(**changes)
        self.sizes += (memory("VmRSS"),) * ("losses" in changes)


def telco(data: Path) -> tuple[Dataset, Split]:
    (name,) = FILES["Telco"]
    table = read_upload([InputFile(name, data / name)], ReadOptions()).table
    dataset = Dataset(table, infer_schema(table))
    return dataset, make_split(dataset.labels, dataset.customer_codes)


def ours(data: Path, entry: ModelEntry, trials: int | None = None) -> Search:
    (dataset, split), progress = telco(data), _Watching()
    plan = protocol.TrainPlan(
        entry, OPTIMIZERS["pso"], budget=np.inf if trials else entry.budget, trials=trials
    )
    training = protocol.train(dataset, split, plan, progress)
    return Search(
        progress.elapsed,
        training.models[0].report.assessment.test["roc_auc"],
        training.trials,
        progress.sizes,
    )


def _matrix(data: Path) -> tuple[Array, Array, Split]:
    dataset, split = telco(data)
    return (
        TableEncoder.fit(dataset.features[split.development]).transform(dataset.features),
        dataset.labels,
        split,
    )


def plain(data: Path, candidates: list[Settings], epochs: int) -> Search:
    """Each candidate is one fit, on the rows of one of our four. The best on the rows left out is tested."""
    from benchmarks.plain_recipe import fitted

    (x, y, split), started, models = _matrix(data), time.perf_counter(), []
    x, learn, check = (
        x[:, :, None],
        split.development & (split.fold != 0),
        split.development & (split.fold == 0),
    )
    for settings in candidates:
        model = fitted(x[learn], y[learn], settings, epochs, 32)
        models.append(
            (
                log_loss(y[check], model(x[check])),
                roc_auc_score(y[split.test], model(x[split.test])),
            )
        )
    return Search(time.perf_counter() - started, min(models)[1])


def keras_epochs(data: Path, settings: Settings) -> list[float]:
    import keras

    from benchmarks.plain_recipe import fitted

    (x, y, split), ends = _matrix(data), [time.perf_counter()]
    steps = int(settings["time_steps"]) or x.shape[1]
    x = np.pad(x, ((0, 0), (0, -x.shape[1] % steps))).reshape(len(x), steps, -1)
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    fitted(
        x[split.development],
        y[split.development],
        settings,
        4,
        int(settings["batch_size"]),
        [clock],
    )
    return list(np.diff(ends))


def our_epochs(data: Path, settings: Settings) -> list[float]:
    import churnlab.neural.training  # noqa: F401 (as for Keras, loading is not timed)

    (x, y, split), ends = _matrix(data), [time.perf_counter()]
    classifier = PSO_COMPOSITE.learner.build(settings | {"steps": 4})
    classifier.fit(
        x[split.development], y[split.development], None, lambda _: ends.append(time.perf_counter())
    )
    return list(np.diff(ends))


def apart(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), _tensorflow_for, (work.__name__,)
    ) as pool:
        return pool.submit(work, *arguments).result()


def _tensorflow_for(work: str) -> None:
    """The plain recipe gets TensorFlow's own thread settings, and so both cores."""
    for name in ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "TF_ENABLE_ONEDNN_OPTS"):
        if work in ("plain", "keras_epochs"):
            del os.environ[name]


def main(data: Path) -> None:
    quick = apart(ours, data, PSO_COMPOSITE)
    # What our candidates ran, of those that were not dropped: to their best epoch, and on until they lost patience.
    patience, most = (
        int(PSO_COMPOSITE.learner.fixed_settings[name]) for name in ("patience", "steps")
    )
    epochs = round(
        np.mean([min(trial.steps + patience, most) for trial in quick.trials if trial.steps])
    )
    slow = apart(
        plain, data, [trial.candidate.settings for trial in quick.trials[:PLAIN_CANDIDATES]], epochs
    )
    assert PSO_COMPOSITE.paper_preset
    layout = {"time_steps": PSO_COMPOSITE.learner.fixed_settings["time_steps"], "steps": epochs}
    swarm = apart(
        ours,
        data,
        replace(
            PSO_COMPOSITE.paper_preset,
            learner=PSO_COMPOSITE.paper_preset.learner.with_fixed_settings(None, **layout),
        ),
    )
    print(
        f"Epochs: {epochs}\n| Search | Candidates | Dropped early | Seconds | A minute | Against plain | Test AUC |"
    )
    for name, run in {"Plain recipe": slow, "Default": quick, "The paper's swarm": swarm}.items():
        count, dropped = (
            len(run.trials) or PLAIN_CANDIDATES,
            sum(trial.dropped for trial in run.trials),
        )
        ratio = count / run.seconds / (PLAIN_CANDIDATES / slow.seconds)
        figures = (
            f"{run.seconds:.0f} | {60 * count / run.seconds:.1f} | {ratio:.0f}× | {run.auc:.3f}"
        )
        print(f"| {name} | {count} | {dropped} | {figures} |", flush=True)

    print("| Steps, batch | First epoch: fit | Ours | Later epochs: fit | Ours | Gain |")
    for steps, batch in ((0, 32), (2, 32), (2, 256)):
        settings = PSO_COMPOSITE.learner.candidate(
            units=75, time_steps=steps, batch_size=batch
        ).settings
        theirs, own = (apart(loop, data, settings) for loop in (keras_epochs, our_epochs))
        later = [np.median(seconds[1:]) for seconds in (theirs, own)]
        figures = f"{theirs[0]:.1f} s | {own[0]:.1f} s | {later[0]:.2f} s | {later[1]:.2f} s | {later[0] / later[1]:.1f}×"
        print(f"| {steps or 'One for each column'}, {batch} | {figures} |", flush=True)

    brief = replace(PSO_COMPOSITE, learner=PSO_COMPOSITE.learner.with_fixed_settings(None, steps=2))
    sizes = np.array(apart(ours, data, brief, 200).memory) / 1e6
    print(
        "Median MB over each 25 candidates:",
        [round(np.median(part)) for part in np.split(sizes, 8)],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
