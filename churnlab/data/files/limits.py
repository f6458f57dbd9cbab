"""How much is read. Each limit is checked before the memory is spent."""

from churnlab.errors import InputError

MOST_BYTES = 2000 * 2**20
MOST_FILES = 200
MOST_COLUMNS = 10_000
# These two hold for a table of customers, which is kept in memory. A log is not.
MOST_ROWS = 5_000_000
MOST_CELLS = 250_000_000


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"takes the upload past {MOST_BYTES // 2**20:,} MB, counted unpacked, which is the most that is read. "
            "Export fewer rows or columns."
        )


def check_columns(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"has more than {MOST_COLUMNS:,} columns, which is the most that is read. Export fewer.")


def check_table(rows: int, columns: int) -> None:
    check_columns(columns)
    if rows > MOST_ROWS or rows * columns > MOST_CELLS:
        raise InputError(
            f"has {rows:,} rows of {columns:,} columns. A table of customers may have {MOST_ROWS:,} rows and "
            f"{MOST_CELLS:,} cells: export a sample, or fewer columns."
        )
