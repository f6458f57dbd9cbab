"""Measure the time and peak memory of one call, in a fresh process. This works on Linux only."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple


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
