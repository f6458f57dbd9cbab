"""Measure the time and peak memory of a call or a command, in a fresh process. Linux only."""

import json
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple


class Cost(NamedTuple):
    """What one call cost.

    Attributes
    ----------
    seconds : float
        The time of the call alone.
    peak_bytes : int
        The most memory that the whole process held.
    idle_bytes : int
        The memory that its imports had taken before the call.
    """

    seconds: float
    peak_bytes: int
    idle_bytes: int


def in_own_process(work: Callable[[Path], object], path: Path) -> Cost:
    """Call `work(path)` in a new process, so that earlier calls have left nothing in its memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure_call, work, path).result()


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


def memory_bytes(field: str) -> int:
    """Return a size from /proc/self/status: "VmRSS" is the memory in use, and "VmHWM" its peak."""
    _, _, rest = Path("/proc/self/status").read_text().partition(f"{field}:")
    kilobytes = int(rest.split()[0])
    return kilobytes * 1024


def _measure_call(work: Callable[[Path], object], path: Path) -> Cost:
    idle_bytes = memory_bytes("VmRSS")
    started = time.perf_counter()
    work(path)
    return Cost(time.perf_counter() - started, memory_bytes("VmHWM"), idle_bytes)
