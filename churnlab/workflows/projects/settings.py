"""Store what a project's refresh writes, and where."""

from pathlib import Path
from typing import Any

from churnlab.data.schema import name_key
from churnlab.errors import InputError
from churnlab.text import quote_names
from churnlab.workspace.records.projects import Project
from churnlab.workspace.store import Workspace


def set_outputs(workspace: Workspace, dataset_id: str, **changes: Any) -> Project:
    """Set some fields of a project's `OutputSettings`. A `folder` of "" is none.

    Raises
    ------
    InputError
        If the folder does not exist, or two columns would have one name.
    """
    if "folder" in changes:
        changes["folder"] = _checked_folder(changes["folder"])
    if "column_names" in changes:
        changes["column_names"] = _checked_names(changes["column_names"])
    return workspace.projects.change(
        dataset_id, lambda project: project.replace(outputs=project.outputs.replace(**changes))
    )


def _checked_folder(text: str | None) -> str | None:
    # Windows' "Copy as path" adds quotation marks.
    typed = (text or "").strip().strip('"')
    if not typed:
        return None
    folder = Path(typed).expanduser().absolute()
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Make it, or choose another.")
    return str(folder)


def _checked_names(names: dict[str, str]) -> dict[str, str]:
    """Keep the last name given to each column, and drop those that rename nothing."""
    by_key = {name_key(ours): (ours, theirs) for ours, theirs in names.items()}
    renamed = {ours: theirs for ours, theirs in by_key.values() if ours != theirs}
    new_names = [name for name in renamed.values() if name]
    if repeated := sorted({name for name in new_names if new_names.count(name) > 1}):
        raise InputError(
            f"Two columns would be called {quote_names(repeated)}. Give each a name of its own."
        )
    return renamed
