"""Time every feature on simulated files: by command, on its page and from Python.

python -m benchmarks.features [INPUT...]

Commands are timed whole. Pages and Python's functions are timed by `features_in_process`. The last
row is the yardstick from the same run: a script that imports pandas and reads the first export.
The column "Full" is the small file's, in a workspace with 150 runs and 40 campaigns.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.checkout import THIS_CHECKOUT, format_seconds
from benchmarks.feature_inputs import INPUTS, Exports, randomised_test
from benchmarks.markdown import print_header, print_row

_FULL_RUNS = 150
_FULL_CAMPAIGNS = 40
_YARDSTICK = "pandas reads the first export"
_READ_WITH_PANDAS = "import sys, pandas; [pandas.read_csv(path) for path in sys.argv[1:]]"
# The seconds of each feature, by its name in the table.
Times = dict[str, float]


def save_exports(exports: Exports, scratch: Path) -> None:
    """Write the exports into the folders "first" and "later", and a test as large as the first."""
    for folder, tables in {"first": exports.first, "later": exports.later}.items():
        (scratch / folder).mkdir()
        for name, table in tables.items():
            table.to_csv(scratch / folder / f"{name}.csv", index=False)
    rows = len(next(iter(exports.first.values())))
    randomised_test(rows).to_csv(scratch / "test.csv", index=False)


def time_commands(exports: Exports, scratch: Path) -> tuple[Times, str]:
    """Go through the commands as an analyst would. Return their times, and the model's run."""
    times = {}

    def timed(command: str, *arguments: object) -> Any:
        finished = THIS_CHECKOUT.churnlab(scratch, command, *arguments, "--json")
        times[f"`churnlab {command}`"] = finished.seconds
        return json.loads(finished.printed)

    first = sorted(scratch.glob("first/*"))
    later = sorted(scratch.glob("later/*"))
    times["`churnlab --help`"] = THIS_CHECKOUT.churnlab(scratch, "--help").seconds
    timed("inspect", *first)
    timed("trends", *first)
    run = timed("train", *first, *exports.options, "--project", "Firm")["run"]
    segments = timed("segment", *first)["run"]
    timed("assign", segments, *later, "--out", "segments.csv")
    timed("forecast", run)
    campaign = timed("campaign", run, "--spend", 5000, "--out", "list.csv")["campaign"]
    timed("report", run, "--out", "report.pptx")
    timed("runs")
    # The pages are timed on a copy of the workspace as it is now, before next month's files come.
    shutil.copytree(scratch / "workspace", scratch / "before")
    timed("score", run, *later, "--out", "scores.csv")
    timed("readout", *later, "--campaign", campaign)
    timed("uplift", "test.csv")
    THIS_CHECKOUT.churnlab(scratch, "project", "Firm", "--source", scratch / "later")
    timed("refresh", "Firm", "--accept-changes")
    shutil.rmtree(scratch / "workspace")
    (scratch / "before").rename(scratch / "workspace")
    return times, run


def time_in_process(scratch: Path, run: str) -> Times:
    """Time the pages and Python's functions, in a new process and on a copy of the workspace."""
    script = Path(__file__).with_name("features_in_process.py")
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(scratch, Path(folder) / "copy")
        app = THIS_CHECKOUT.folder / "app.py"
        return dict(json.loads(THIS_CHECKOUT.run_python(copy, script, app, run).printed))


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


def measure(name: str) -> Iterator[tuple[str, Times]]:
    """Yield the name and the times of each of the table's columns that one input gives."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        exports = INPUTS[name]()
        save_exports(exports, scratch)
        times, run = time_commands(exports, scratch)
        times |= time_in_process(scratch, run)
        reading = THIS_CHECKOUT.run_python(
            scratch, "-c", _READ_WITH_PANDAS, *scratch.glob("first/*")
        )
        yield name, times | {_YARDSTICK: reading.seconds}
        if name == "Small":
            fill_workspace(scratch / "workspace", run)
            listing = THIS_CHECKOUT.churnlab(scratch, "runs")
            yield "Full", {"`churnlab runs`": listing.seconds} | time_in_process(scratch, run)


def main(names: list[str]) -> None:
    """Print a row for each feature, with a column for each kind of input."""
    columns: dict[str, Times] = {}
    for name in names or INPUTS:
        columns.update(measure(name))
    print_header("Feature", *columns)
    for feature in next(iter(columns.values())):
        cells = [
            format_seconds(times[feature]) if feature in times else "–"
            for times in columns.values()
        ]
        print_row(feature, *cells)


if __name__ == "__main__":
    main(sys.argv[1:])
