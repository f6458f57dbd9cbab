"""Write aside, then rename: a reader meets the old state or the new one, never a half-written one."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_ABANDONED_AFTER = 24 * 3600


class Scratch:
    """A folder on the same disk as the workspace, so that a rename out of it is atomic."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def write_text(self, target: Path, text: str) -> None:
        with self.aside(target) as draft:
            draft.write_text(text, encoding="utf-8")

    @contextmanager
    def aside(self, target: Path) -> Iterator[Path]:
        """Yield a path at which to build a file or a folder. It becomes `target` if the block succeeds."""
        with self._place() as draft:
            yield draft
            for path in [draft] if draft.is_file() else filter(Path.is_file, draft.rglob("*")):
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            draft.replace(target)

    def remove(self, target: Path) -> None:
        with self._place() as grave:
            target.replace(grave)

    @contextmanager
    def _place(self) -> Iterator[Path]:
        place = self._folder / f"{int(time.time())}-{uuid.uuid4().hex}"
        place.mkdir(parents=True)
        try:
            yield place / "item"
        finally:
            # A killed process leaves its drafts behind, and they may hold customer data.
            cutoff = str(int(time.time()) - _ABANDONED_AFTER)
            for stale in [place, *(other for other in self._folder.iterdir() if other.name < cutoff)]:
                shutil.rmtree(stale, ignore_errors=True)
