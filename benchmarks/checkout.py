"""Run the code of this checkout of churnlab or of another, so that one run can compare the two."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Finished(NamedTuple):
    """What a program has `printed`, and the `seconds` from its start to its end."""

    printed: bytes
    seconds: float


class Checkout(NamedTuple):
    """A `folder` with churnlab's code. If it has a .venv, that environment runs it."""

    folder: Path

    @property
    def python(self) -> str:
        """The interpreter that has this checkout's libraries."""
        own = self.folder / ".venv/bin/python"
        return str(own) if own.exists() else sys.executable

    def environment(self, scratch: Path) -> dict[str, str]:
        """The variables that select this code, a workspace in `scratch`, and no cluster."""
        return {
            "PYTHONPATH": str(self.folder),
            "CHURNLAB_HOME": str(scratch / "workspace"),
            "CHURNLAB_CLUSTER": "",
        }

    def run_python(self, scratch: Path, *arguments: object) -> Finished:
        """Run Python in the folder `scratch`, and raise an error with its messages if it fails."""
        started = time.monotonic()
        result = subprocess.run(
            [self.python, *map(str, arguments)],
            cwd=scratch,
            env=os.environ | self.environment(scratch),
            capture_output=True,
        )
        if result.returncode:
            raise RuntimeError(result.stderr.decode())
        return Finished(result.stdout, time.monotonic() - started)

    def churnlab(self, scratch: Path, *arguments: object) -> Finished:
        """Run a `churnlab` command in the folder `scratch`."""
        return self.run_python(scratch, "-m", "churnlab", *arguments)


THIS_CHECKOUT = Checkout(Path(__file__).parents[1])


def format_seconds(seconds: float) -> str:
    """Write a time with two significant digits or more."""
    return f"{seconds:.1f}" if seconds >= 1 else f"{seconds:.2f}"


def with_ratio(seconds: float, other_seconds: float) -> str:
    """Write a time, and in brackets its ratio to the other checkout's."""
    return f"{format_seconds(seconds)} ({seconds / other_seconds:.2f})"
