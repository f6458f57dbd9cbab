"""A million simulated subscriptions from file to list, against a plain table of the same customers. Linux only.

python -m benchmarks.million_subscriptions [ROWS]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.businesses import simulate_business


def command(*arguments: str) -> tuple[dict[str, Any], float, float]:
    """A command's JSON, its seconds, and its peak memory in GB."""
    started = time.monotonic()
    process = subprocess.Popen(
        [sys.executable, "-m", "churnlab", *arguments, "--json"], stdout=subprocess.PIPE
    )
    assert process.stdout
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"churnlab {arguments[0]} failed")
    return json.loads(output), time.monotonic() - started, usage.ru_maxrss * 1024 / 1e9


def to_list(name: str, path: Path, *options: str) -> float:
    """Prints a row of the table, and returns the seconds in all."""
    trained, training, training_peak = command("train", str(path), *options)
    made, listing, listing_peak = command(
        "campaign", trained["run"], "--spend", "200000", "--out", f"{path}.list.csv"
    )
    peak = max(training_peak, listing_peak)
    print(
        f"| {name} | {training:.0f} | {listing:.0f} | {made['contacts']:,} | {peak:.1f} |",
        flush=True,
    )
    return training + listing


def main(rows: int, folder: Path) -> None:
    business = simulate_business(rows)
    business.export.to_csv(folder / "subscriptions.csv", index=False)
    business.tenure_table().to_csv(folder / "table.csv", index=False)
    del business
    print(
        "| File | Seconds to a model | Seconds to the list | Contacts | Memory in GB |\n|---|---|---|---|---|"
    )
    os.environ["CHURNLAB_HOME"] = str(folder / "plain")
    plain = to_list("A plain table", folder / "table.csv", "--left-within", "12")
    os.environ["CHURNLAB_HOME"] = str(folder / "dated")
    dated = to_list("Subscriptions", folder / "subscriptions.csv")
    print(f"Subscriptions take {dated / plain:.2f} times as long.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(scratch))
