"""Check that a run's files are as they were written.

The libraries that read stored trees trust them. Given a damaged file, they may score wrongly or
crash the process.
"""

import json
import zlib
from pathlib import Path

from churnlab.workspace.files import reading

_CHECKSUMS_FILE = "checksums.json"


def write_checksums(folder: Path) -> None:
    """Store the CRC-32 of every file that is now in a run's folder, at any depth."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    checksums = {path.relative_to(folder).as_posix(): _checksum(path) for path in files}
    (folder / _CHECKSUMS_FILE).write_text(json.dumps(checksums), encoding="utf-8")


def verify_checksums(folder: Path) -> None:
    """Raise `WorkspaceError` if a file in a run's folder is missing or has changed.

    Runs stored in formats 1 to 7 have no checksums. For them, the only check is that no file of
    trees is empty, because XGBoost would crash the process on one.
    """
    checksums_file = folder / _CHECKSUMS_FILE
    with reading(folder):
        checksums = json.loads(checksums_file.read_bytes()) if checksums_file.exists() else {}
        for name, written in checksums.items():
            if _checksum(folder / name) != written:
                raise ValueError(f"{name} has changed.")
        for trees in folder.glob("*/*/*trees.*"):
            if trees.stat().st_size == 0:
                raise ValueError(f"{trees.name} is empty.")


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())
