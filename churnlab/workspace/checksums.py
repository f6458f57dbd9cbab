"""Whether a run's files are as they were written. Given damaged trees, their libraries may score wrongly or crash."""

import json
import zlib
from pathlib import Path

from churnlab.workspace.files import opening

_NAME = "checksums.json"


def write_checksums(folder: Path) -> None:
    """Of the files that are there now."""
    files = sorted(filter(Path.is_file, folder.rglob("*")))
    sums = {path.relative_to(folder).as_posix(): zlib.crc32(path.read_bytes()) for path in files}
    (folder / _NAME).write_text(json.dumps(sums), encoding="utf-8")


def verify(folder: Path) -> None:
    """Formats 1 to 7 have no checksums. There it finds only empty trees, at which XGBoost would end the process."""
    with opening(folder):
        sums = json.loads((folder / _NAME).read_bytes()) if (folder / _NAME).exists() else {}
        changed = any(
            zlib.crc32((folder / name).read_bytes()) != written for name, written in sums.items()
        )
        if changed or any(path.stat().st_size == 0 for path in folder.glob("*/*/trees.*")):
            raise ValueError("A file has changed.")
