"""The limits on how much is read. Each is checked before the memory is spent.

The messages start with a verb, for ``errors_prefixed_with`` to put the file's name before them.
"""

from churnlab.errors import InputError

_MEGABYTE = 2**20

MAX_BYTES = 2000 * _MEGABYTE
MAX_FILES = 200
MAX_TABLES = 20
MAX_COLUMNS = 10_000
# These two hold for a table of customers, which is kept in memory. A log is not.
MAX_ROWS = 5_000_000
MAX_CELLS = 250_000_000


def check_bytes(size: int) -> None:
    """Raise an InputError if an upload of this unpacked size is too large."""
    if size > MAX_BYTES:
        raise InputError(
            f"takes the upload past {MAX_BYTES // _MEGABYTE:,} MB, counted unpacked, which is the "
            "most that is read. Export fewer rows or columns."
        )


def check_columns(columns: int) -> None:
    """Raise an InputError if a file has too many columns."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"has more than {MAX_COLUMNS:,} columns, which is the most that is read. Export fewer."
        )


def check_lookup_rows(rows: int) -> None:
    """Raise an InputError if a table that others refer to is too long to keep in memory."""
    if rows > MAX_ROWS:
        raise InputError(
            f"has {rows:,} rows. A table that other tables refer to may have {MAX_ROWS:,}: export "
            "a shorter history, or give those tables the customer's ID and the date."
        )


def check_table(rows: int, columns: int) -> None:
    """Raise an InputError if a table of this shape is too large to keep in memory."""
    check_columns(columns)
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise InputError(
            f"has {rows:,} rows of {columns:,} columns. A table of customers may have "
            f"{MAX_ROWS:,} rows and {MAX_CELLS:,} cells: export a sample, or fewer columns."
        )
