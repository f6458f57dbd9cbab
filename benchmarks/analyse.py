"""The work behind Analyse on Telco, segments and then Auto, in this checkout against another one.

python -m benchmarks.analyse OTHER_CHECKOUT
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
    with tempfile.TemporaryDirectory() as workspace:
        environment = {**os.environ, "CHURNLAB_HOME": workspace}
        started = time.monotonic()
        for command in ("segment", "train"):
            arguments = [sys.executable, "-m", "churnlab", command, str(DATA / TELCO)]
            subprocess.run(
                arguments, cwd=checkout, env=environment, check=True, capture_output=True
            )
        return time.monotonic() - started


if __name__ == "__main__":
    rounds = [(seconds_in(ROOT), seconds_in(Path(sys.argv[1]))) for _ in range(_ROUNDS)]
    here, there = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"{here:.1f} s here and {there:.1f} s there: {here / there:.2f} times as long.")
