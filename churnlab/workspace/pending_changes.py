"""Apply many changes to the workspace so that a crash leaves either none of them or all.

The new files are gathered in one folder, with a list of where each belongs. Renaming that folder
to `pending` decides the matter. Whoever next takes the write lock finishes what is left to move.
"""

import json
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath

PENDING = "pending"
_MOVES_FILE = "moves.json"


def gather_changes(changes: Mapping[PurePosixPath, Path | None], folder: Path) -> None:
    """Move new files and folders into a new `folder`, and list their places in the workspace.

    A place whose content is None is to be deleted. The changes are applied in their order.
    """
    folder.mkdir()
    moves = []
    for number, (place, content) in enumerate(changes.items()):
        if content:
            content.replace(folder / str(number))
        moves.append({"place": str(place), "is_deleted": content is None})
    (folder / _MOVES_FILE).write_text(json.dumps(moves), encoding="utf-8")


def apply_pending_changes(workspace: Path, rename: Callable[[Path, Path], None]) -> None:
    """Finish the pending changes, if there are any. The caller holds the write lock."""
    folder = workspace / PENDING
    if not folder.exists():
        return
    moves_file = folder / _MOVES_FILE
    # Without its list, the folder is only what was left when it was being cleared away.
    moves = json.loads(moves_file.read_bytes()) if moves_file.exists() else []
    for number, move in enumerate(moves):
        target = workspace / move["place"]
        content = folder / str(number)
        if move["is_deleted"] and target.exists():
            rename(target, content)
        elif not move["is_deleted"] and content.exists():
            if target.is_dir():
                # A page may have made the same folder of derived files since a crash.
                rename(target, folder / f"replaced-{number}")
            rename(content, target)
    moves_file.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
