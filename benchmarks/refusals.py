"""Files past each limit, read by a process whose memory is capped. Linux only.

python -m benchmarks.refusals
"""

import gzip
import multiprocessing
import resource
import tempfile
import time
import zipfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import xlsxwriter
from pyarrow import parquet

from benchmarks.measure import memory
from churnlab.data.files import limits
from churnlab.data.files.formats.base import InputFile
from churnlab.data.intake import read_upload
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError

# On top of what the imports take. Each of the files would need far more.
HEADROOM = 700 * 2**20


def oversized(folder: Path) -> Iterator[tuple[str, Path, str]]:
    """Each file, and the words that its refusal must hold."""
    with (
        zipfile.ZipFile(
            path := folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as archive,
        archive.open("zeros.csv", "w", force_zip64=True) as member,
    ):
        for _ in range(limits.MAX_BYTES // 2**24 + 1):
            member.write(bytes(2**24))
    yield "A zip that unpacks past the limit", path, "counted unpacked"
    (path := folder / "bomb.gz").write_bytes(gzip.compress(bytes(2**24)) * 640)
    yield "A gzip of 10 GB that states 16 MB", path, "counted unpacked"
    (path := folder / "long.csv").write_bytes(b"a,b,c\n" + b"1,2,x\n" * (4 * limits.MAX_ROWS))
    yield "20 million customers", path, "20,000,000 rows"
    (path := folder / "wide.csv").write_text(
        "\n".join([",".join(f"c{n}" for n in range(50_000))] * 200)
    )
    yield "50,000 columns", path, "10,000 columns"
    zeros = pa.array(np.zeros(1_000_000, np.int8))
    parquet.write_table(
        pa.table({f"c{n}": zeros for n in range(260)}), path := folder / "cells.parquet"
    )
    yield "Parquet with 260 million cells", path, "250,000,000 cells"
    with xlsxwriter.Workbook(path := folder / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD1048576", "stray")
    yield "A workbook with a cell in its last corner", path, "100 million cells"


def refusal(path: Path) -> str:
    try:
        read_upload([InputFile(path.name, path)], ReadOptions())
    except InputError as error:
        return str(error)
    return "It was read."


def cap_memory() -> None:
    cap = memory("VmData") + HEADROOM
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))


def main() -> None:
    print("| File | Result | Seconds |\n|---|---|---|")
    capped = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), cap_memory)
    with tempfile.TemporaryDirectory() as folder, capped:
        capped.submit(int).result()
        for title, path, words in oversized(Path(folder)):
            started, said = time.perf_counter(), capped.submit(refusal, path).result()
            result = "refused" if words in said else f"NOT REFUSED: {said}"
            print(f"| {title} | {result} | {time.perf_counter() - started:.1f} |", flush=True)


if __name__ == "__main__":
    main()
