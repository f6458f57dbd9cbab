"""Time a million simulated subscriptions from file to contact list. This works on Linux only.

python -m benchmarks.million_subscriptions [ROWS]

They are compared with a plain table of the same customers, which needs no snapshots.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.businesses import simulate_business
from benchmarks.markdown import print_header, print_row


class CommandResult(NamedTuple):
    """A command's JSON `output`, its time in `seconds`, and its peak memory in GB."""

    output: dict[str, Any]
    seconds: float
    peak_gb: float


def run_command(*arguments: str) -> CommandResult:
    """Run a churnlab command with --json, and measure it."""
    command = [sys.executable, "-m", "churnlab", *arguments, "--json"]
    started = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    assert process.stdout
    output = process.stdout.read()
    # Unlike `process.wait`, this tells the process's peak memory, in kilobytes.
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"churnlab {arguments[0]} failed")
    seconds = time.monotonic() - started
    return CommandResult(json.loads(output), seconds, usage.ru_maxrss * 1024 / 1e9)


def time_to_list(title: str, file: Path, *train_options: str) -> float:
    """Train on a file and make a contact list. Print a row, and return the seconds in all."""
    training = run_command("train", str(file), *train_options)
    run_id = training.output["run"]
    campaign = run_command("campaign", run_id, "--spend", "200000", "--out", f"{file}.list.csv")
    print_row(
        title,
        f"{training.seconds:.0f}",
        f"{campaign.seconds:.0f}",
        f"{campaign.output['contacts']:,}",
        f"{max(training.peak_gb, campaign.peak_gb):.1f}",
    )
    return training.seconds + campaign.seconds


def _write_files(rows: int, folder: Path) -> None:
    business = simulate_business(rows)
    business.export.to_csv(folder / "subscriptions.csv", index=False)
    business.tenure_table().to_csv(folder / "table.csv", index=False)


def main(rows: int, folder: Path) -> None:
    """Print a row for each of the two files, each in a workspace of its own."""
    _write_files(rows, folder)
    print_header("File", "Seconds to a model", "Seconds to the list", "Contacts", "Memory in GB")
    os.environ["CHURNLAB_HOME"] = str(folder / "plain")
    plain_seconds = time_to_list("A plain table", folder / "table.csv", "--left-within", "12")
    os.environ["CHURNLAB_HOME"] = str(folder / "dated")
    dated_seconds = time_to_list("Subscriptions", folder / "subscriptions.csv")
    print(f"Subscriptions take {dated_seconds / plain_seconds:.2f} times as long.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(scratch))
