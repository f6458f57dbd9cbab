"""Time and peak memory of one call, in a fresh process. Linux only."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    """`peak_bytes` is the whole process's, and `idle_bytes` what its imports had taken before the call."""

    seconds: float
    peak_bytes: int
    idle_bytes: int


def in_own_process(work: Callable[[Path], object], path: Path) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, work, path).result()


def memory(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024


def _measured(work: Callable[[Path], object], path: Path) -> Cost:
    idle, started = memory("VmRSS"), time.perf_counter()
    work(path)
    return Cost(time.perf_counter() - started, memory("VmHWM"), idle)
