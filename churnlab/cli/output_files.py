"""The files that commands write: checked before any work, and written whole or not at all."""

import filecmp
import os
import shutil
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from churnlab.data.files.export import table_bytes
from churnlab.data.files.input_file import InputFile
from churnlab.errors import READ_ONLY, InputError
from churnlab.text import quote_names
from churnlab.workflows.campaigns.effects import find_uplift_run
from churnlab.workspace.store import Workspace

if TYPE_CHECKING:
    from churnlab.report.content import Report

# These endings promise a format that is not written, and CSV under such a name would not open.
_OTHER_FORMATS = {
    ".xls",
    ".xlsm",
    ".xlsb",
    ".ods",
    ".json",
    ".html",
    ".pdf",
    ".pptx",
    ".gz",
    ".zip",
}


def check_output_paths(paths: Sequence[Path | None], input_files: Sequence[InputFile]) -> None:
    """Refuse output paths that repeat each other, overwrite an input, or cannot be written.

    A command calls this before it does or stores any work. None stands for an unused option.
    """
    asked_for = [path for path in paths if path]
    if len({path.resolve() for path in asked_for}) < len(asked_for):
        raise InputError("Two of the files to write have the same name. Give each its own.")
    for path in asked_for:
        name = quote_names([path.name])
        if path.exists() and any(path.samefile(file.path) for file in input_files):
            raise InputError(f"This would overwrite {name}, which it reads. Give another name.")
        if _is_stream(path):
            continue
        folder = path.resolve().parent
        if not folder.is_dir():
            raise InputError(f"There is no folder {path.parent} to write {name} in.")
        if not os.access(folder, os.W_OK):
            raise InputError(f"The folder {folder} {READ_ONLY}")


def check_table_paths(
    paths: Sequence[Path | None],
    input_files: Sequence[InputFile],
    workspace: Workspace,
    run_id: str,
) -> None:
    """Do `check_output_paths` for tables, and also protect the customer files that a run knows."""
    check_output_paths(paths, input_files)
    uplift_run = find_uplift_run(workspace, run_id)
    dataset_id = uplift_run.dataset if uplift_run else workspace.run(run_id).request.dataset
    for path in filter(None, paths):
        check_table_format(path)
        name = quote_names([path.name])
        if path.is_file() and _is_customer_file(path, workspace, dataset_id):
            raise InputError(
                f"This would overwrite {name}, a file of this run's customers. Give another name."
            )


def report_writer(path: Path) -> Callable[["Report"], bytes]:
    """Return what writes a report in the format that a path's ending names, or refuse the path."""
    # Importing Plotly and python-pptx at the top would slow the start of every other command.
    from churnlab.report.deck import to_pptx
    from churnlab.report.html import to_html

    writers = {".html": to_html, ".pptx": to_pptx}
    if path.suffix.lower() not in writers:
        raise InputError(f"{quote_names([path.name])} must end in .html or .pptx.")
    return writers[path.suffix.lower()]


def check_table_format(path: Path) -> None:
    """Refuse a table's name if its ending promises a format that is not written."""
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"{quote_names([path.name])} must end in .csv, .xlsx, .tsv or .parquet.")


def write_tables(tables: Mapping[Path, pd.DataFrame]) -> None:
    """Write each table as `write_files` does, in the format that its file's ending names."""
    write_files({path: table_bytes(table, path.suffix) for path, table in tables.items()})


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write files under other names, and put them in place only once all are complete.

    So a full disk leaves every earlier file as it was. A replaced file keeps its permissions.
    """
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if _is_stream(path):
                path.write_bytes(content)
                continue
            # A symbolic link stays a link, and its target is replaced.
            target = path.resolve()
            draft = target.with_name(f".churnlab-{uuid.uuid4().hex}")
            drafts[target] = draft
            if target.exists():
                draft.touch()
                shutil.copymode(target, draft)
            draft.write_bytes(content)
        for target, draft in drafts.items():
            _replace(target, draft)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _replace(target: Path, draft: Path) -> None:
    try:
        draft.replace(target)
    except PermissionError:
        # Windows refuses while a spreadsheet has the file open. Its error would name the draft.
        raise InputError(f"{target} {READ_ONLY}") from None


def _is_stream(path: Path) -> bool:
    """Whether the path is a pipe or a device, such as /dev/stdout, which cannot be replaced."""
    return path.exists() and not path.is_file()


def _is_customer_file(path: Path, workspace: Workspace, dataset_id: str) -> bool:
    """Whether a file is one of a dataset's own or later files, by its name or by its content."""
    uploads = workspace.uploads(dataset_id)
    later_files = workspace.later_files.undamaged(dataset_id)
    names = {upload.name for upload in uploads} | {file.name for file in later_files}
    if path.name in names:
        return True
    return any(filecmp.cmp(path, upload.path, shallow=False) for upload in uploads)
