"""Time every feature on simulated files, in this checkout and in another.

python -m benchmarks.features OTHER_CHECKOUT [Small] [Tall] [Wide]

Each cell has this checkout's seconds, and in brackets their ratio to the other's. Commands are
timed whole. Pages and Python's functions are timed by `features_in_process`. The column "Full"
is the small file's, in a workspace with 150 runs and 40 campaigns.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.checkout import THIS_CHECKOUT, Checkout, with_ratio
from benchmarks.markdown import print_header, print_row
from benchmarks.million import wide_customers
from churnlab.data.known.simulated import simulate_customers

_FULL_RUNS = 150
_FULL_CAMPAIGNS = 40
# The seconds of each feature, by its name in the table.
Times = dict[str, float]


def simulated_files(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the customers to train on, and a later file to score."""
    if name == "Tall":
        return wide_customers(100_000, seed=20), wide_customers(100_000, seed=21)
    rows = 5000 if name == "Small" else 2000
    first, later = (
        simulate_customers(rows, seed).rename(columns={"Simulated customer": "Customer ID"})
        for seed in (20, 21)
    )
    if name == "Small":
        return first, later
    amounts = np.random.default_rng(0).lognormal(size=(rows, 1500 - first.shape[1])).round(2)
    noise = pd.DataFrame(amounts).add_prefix("Amount ")
    return first.join(noise), later.join(noise).head(10)


def time_commands(checkout: Checkout, scratch: Path) -> tuple[Times, str]:
    """Go through the commands as an analyst would. Return their times, and the model's run."""
    times = {}

    def timed(label: str, *arguments: object) -> Any:
        finished = checkout.churnlab(scratch, *arguments, "--json")
        times[f"`churnlab {label}`"] = finished.seconds
        return json.loads(finished.printed)

    times["`churnlab --help`"] = checkout.churnlab(scratch, "--help").seconds
    asks_window = b"--left-within" in checkout.churnlab(scratch, "train", "--help").printed
    window = ["--left-within", 3] if asks_window else []
    timed("inspect", "inspect", "first.csv")
    segments = timed("segment", "segment", "first.csv")["run"]
    timed("assign", "assign", segments, "later.csv", "--out", "segments.csv")
    run = timed("train", "train", "first.csv", *window)["run"]
    timed("score", "score", run, "later.csv", "--out", "scores.csv")
    campaign = timed("campaign", "campaign", run, "--spend", 5000, "--out", "list.csv")["campaign"]
    timed("readout", "readout", "outcomes.csv", "--campaign", campaign)
    timed("report", "report", run, "--out", "report.pptx")
    timed("runs", "runs")
    return times, run


def time_in_process(checkout: Checkout, scratch: Path, run: str) -> Times:
    """Time the pages and Python's functions, in a new process and on a copy of the workspace."""
    script = Path(__file__).with_name("features_in_process.py")
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(scratch, Path(folder) / "copy")
        printed = checkout.run_python(copy, script, checkout.folder / "app.py", run).printed
    return dict(json.loads(printed))


def fill_workspace(workspace: Path, run: str) -> None:
    """Copy a run and a campaign under new IDs and names, until the workspace is full."""
    (run_folder,) = workspace.glob(f"datasets/*/runs/{run}")
    (campaign_folder,) = workspace.glob("datasets/*/campaigns/*")
    copies = (
        (run_folder, "run.json", _FULL_RUNS),
        (campaign_folder, "record.json", _FULL_CAMPAIGNS),
    )
    for folder, record_name, count in copies:
        record = json.loads((folder / record_name).read_bytes())
        for number in range(1, count):
            copy = shutil.copytree(folder, folder.with_name(f"{number:0{len(folder.name)}}"))
            changed = record | {"id": copy.name, "name": f"{record['name']} {number}"}
            (copy / record_name).write_text(json.dumps(changed))


def measure(checkout: Checkout, name: str) -> Iterator[tuple[str, Times]]:
    """Yield the name and the times of each of the table's columns that one file gives."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        first, later = simulated_files(name)
        first.to_csv(scratch / "first.csv", index=False)
        later.drop(columns="Churn").to_csv(scratch / "later.csv", index=False)
        outcomes = first[["Customer ID"]].assign(Churn=first["Churn"].to_numpy()[::-1])
        outcomes.to_csv(scratch / "outcomes.csv", index=False)
        times, run = time_commands(checkout, scratch)
        times |= time_in_process(checkout, scratch, run)
        if name != "Wide":
            experiment = checkout.churnlab(scratch, "replicate", "cvlv", "first.csv")
            times["`churnlab replicate cvlv`"] = experiment.seconds
        yield name, times
        if name == "Small":
            fill_workspace(scratch / "workspace", run)
            score = checkout.churnlab(scratch, "score", run, "later.csv", "--out", "scores.csv")
            times = {
                "`churnlab score`": score.seconds,
                "`churnlab runs`": checkout.churnlab(scratch, "runs").seconds,
            }
            yield "Full", times | time_in_process(checkout, scratch, run)


def main(other: Checkout, names: list[str]) -> None:
    """Print a row for each feature, with a column for each kind of input."""
    here: dict[str, Times] = {}
    there: dict[str, Times] = {}
    for name in names or ["Small", "Tall", "Wide"]:
        here.update(measure(THIS_CHECKOUT, name))
        there.update(measure(other, name))
    print_header("Feature", *here)
    for feature in next(iter(here.values())):
        cells = [
            with_ratio(times[feature], there[column][feature]) if feature in times else "–"
            for column, times in here.items()
        ]
        print_row(feature, *cells)


if __name__ == "__main__":
    main(Checkout(Path(sys.argv[1]).resolve()), sys.argv[2:])
