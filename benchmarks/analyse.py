"""Time the work behind the Analyse button on Telco, in this checkout against another one.

python -m benchmarks.analyse OTHER_CHECKOUT

That work is to find segments and then to train Auto.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support import DATA, ROOT, TELCO

_ROUNDS = 3


def seconds_in(checkout: Path) -> float:
    """Time both commands with a checkout's code, in an empty workspace."""
    with tempfile.TemporaryDirectory() as workspace:
        environment = {**os.environ, "CHURNLAB_HOME": workspace}
        started = time.monotonic()
        for name in ("segment", "train"):
            command = [sys.executable, "-m", "churnlab", name, str(DATA / TELCO)]
            subprocess.run(command, cwd=checkout, env=environment, check=True, capture_output=True)
        return time.monotonic() - started


def main(other_checkout: Path) -> None:
    """Print the median times. The checkouts take turns, so that a busy spell slows both."""
    times_here = []
    times_there = []
    for _ in range(_ROUNDS):
        times_here.append(seconds_in(ROOT))
        times_there.append(seconds_in(other_checkout))
    here = statistics.median(times_here)
    there = statistics.median(times_there)
    print(f"{here:.1f} s here and {there:.1f} s there: {here / there:.2f} times as long.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
