"""The version of the stored format, which workspace.json marks.

docs/workspace.md says what each version adds, and how to make a new one.
"""

import json
from contextlib import suppress
from pathlib import Path

from churnlab.errors import WorkspaceError
from churnlab.workspace.files import OWNER_ONLY, ScratchFolder, reading

FORMAT_VERSION = 17


def prepare_folder(folder: Path, scratch: ScratchFolder) -> None:
    """Create the workspace in `folder` if there is none, and mark it with this release's format.

    Raises
    ------
    WorkspaceError
        If a newer release wrote the workspace. It is then left untouched.
    """
    marker = folder / "workspace.json"
    current_mark = json.dumps({"format": FORMAT_VERSION})
    if not marker.exists():
        folder.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
        (folder / "datasets").mkdir(OWNER_ONLY, exist_ok=True)
        scratch.write_text(marker, current_mark)
    with reading(marker):
        version = int(json.loads(marker.read_bytes())["format"])
    if version > FORMAT_VERSION:
        raise WorkspaceError(
            f"The workspace in {folder} was written by a newer churnlab (format {version}). "
            "Upgrade churnlab, or set CHURNLAB_HOME to another folder."
        )
    if version < FORMAT_VERSION:
        # Old records are brought up to date as they are read, so only the mark changes. It keeps an
        # older release from taking newer records for damage. If the mark cannot be written, no
        # newer record can be written either.
        with suppress(OSError, WorkspaceError):
            scratch.write_text(marker, current_mark)
