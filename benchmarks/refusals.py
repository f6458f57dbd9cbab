"""Check that files past each size limit are refused within little memory. This needs Linux.

python -m benchmarks.refusals
"""

import gzip
import multiprocessing
import resource
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import xlsxwriter
from pyarrow import parquet

from benchmarks.markdown import print_header, print_row
from benchmarks.measure import memory_bytes
from churnlab.data.files import limits
from churnlab.data.files.input_file import InputFile
from churnlab.data.intake import read_upload
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError

# The memory that the reader may take beyond its imports. Each of the files would need far more.
HEADROOM_BYTES = 700 * 2**20
_BLOCK_BYTES = 16 * 2**20


def _write_zip_bomb(path: Path) -> None:
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("zeros.csv", "w", force_zip64=True) as member,
    ):
        for _ in range(limits.MAX_BYTES // _BLOCK_BYTES + 1):
            member.write(bytes(_BLOCK_BYTES))


def _write_gzip_bomb(path: Path) -> None:
    # The end of the file states only the size of the last block.
    path.write_bytes(gzip.compress(bytes(_BLOCK_BYTES)) * 640)


def _write_long_table(path: Path) -> None:
    path.write_bytes(b"a,b,c\n" + b"1,2,x\n" * (4 * limits.MAX_ROWS))


def _write_wide_table(path: Path) -> None:
    line = ",".join(f"c{number}" for number in range(50_000))
    path.write_text("\n".join([line] * 200))


def _write_many_cells(path: Path) -> None:
    zeros = pa.array(np.zeros(1_000_000, np.int8))
    parquet.write_table(pa.table({f"c{number}": zeros for number in range(260)}), path)


def _write_far_cell(path: Path) -> None:
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD1048576", "stray")


class OversizedFile(NamedTuple):
    """A file's `title` and `name`, the function to `write` it, and words that its `refusal` has."""

    title: str
    name: str
    write: Callable[[Path], None]
    refusal: str


OVERSIZED_FILES = (
    OversizedFile(
        "A zip that unpacks past the limit", "bomb.zip", _write_zip_bomb, "counted unpacked"
    ),
    OversizedFile(
        "A gzip of 10 GB that states 16 MB", "bomb.gz", _write_gzip_bomb, "counted unpacked"
    ),
    OversizedFile("20 million customers", "long.csv", _write_long_table, "20,000,000 rows"),
    OversizedFile("50,000 columns", "wide.csv", _write_wide_table, "10,000 columns"),
    OversizedFile(
        "Parquet with 260 million cells", "cells.parquet", _write_many_cells, "250,000,000 cells"
    ),
    OversizedFile(
        "A workbook with a cell in its last corner",
        "far.xlsx",
        _write_far_cell,
        "100 million cells",
    ),
)


def try_to_read(path: Path) -> str:
    """Return the message with which a file is refused."""
    try:
        read_upload([InputFile(path.name, path)], ReadOptions())
    except InputError as error:
        return str(error)
    return "It was read."


def cap_memory() -> None:
    """Let this process take only `HEADROOM_BYTES` more than it has now."""
    cap = memory_bytes("VmData") + HEADROOM_BYTES
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))


def main() -> None:
    """Print a row for each file, as read by a process whose memory is capped."""
    print_header("File", "Result", "Seconds")
    capped = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), cap_memory)
    with tempfile.TemporaryDirectory() as folder, capped:
        # An empty task starts the process, so that its imports are not timed.
        capped.submit(int).result()
        for file in OVERSIZED_FILES:
            path = Path(folder) / file.name
            file.write(path)
            started = time.perf_counter()
            message = capped.submit(try_to_read, path).result()
            result = "refused" if file.refusal in message else f"NOT REFUSED: {message}"
            print_row(file.title, result, f"{time.perf_counter() - started:.1f}")


if __name__ == "__main__":
    main()
