"""How much is read. Each limit is checked before the memory is spent."""

from churnlab.errors import InputError

MAX_BYTES = 2000 * 2**20
MAX_FILES = 200
MAX_COLUMNS = 10_000
# These two hold for a table of customers, which is kept in memory. A log is not.
MAX_ROWS = 5_000_000
MAX_CELLS = 250_000_000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"takes the upload past {MAX_BYTES // 2**20:,} MB, counted unpacked, which is the most that is read. "
            "Export fewer rows or columns."
        )


def check_columns(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"has more than {MAX_COLUMNS:,} columns, which is the most that is read. Export fewer."
        )


def check_table(rows: int, columns: int) -> None:
    check_columns(columns)
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise InputError(
            f"has {rows:,} rows of {columns:,} columns. A table of customers may have {MAX_ROWS:,} rows and "
            f"{MAX_CELLS:,} cells: export a sample, or fewer columns."
        )
