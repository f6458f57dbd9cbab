"""The files that a refresh writes, and their delivery to the project's folder.

Drafts are written beside their targets before the refresh is committed, and renamed after. Their
names hold the refresh's ID. So after a crash, the next refresh can tell whether to finish renaming
them or to delete them.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from churnlab.data.files.export import table_bytes
from churnlab.data.schema import name_key
from churnlab.errors import READ_ONLY, InputError
from churnlab.report.builder import build_report
from churnlab.report.deck import to_pptx
from churnlab.report.html import to_html
from churnlab.text import quote_names
from churnlab.workflows.campaigns.contact_list import campaign_list
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.scores import score_table
from churnlab.workspace.records.campaigns import Campaign
from churnlab.workspace.records.projects import OutputSettings, Project


class Outputs(NamedTuple):
    """The `contents` of some files by their names, and churnlab's names for their `columns`."""

    contents: dict[str, bytes]
    columns: tuple[str, ...]


def make_outputs(
    customers: ScoredCustomers,
    day: date,
    campaign: Campaign | None,
    is_new: bool,
    settings: OutputSettings,
) -> Outputs:
    """Make the scores and the report, and the list of a `campaign` that `is_new`.

    A list's name has the export's `day` and its campaign's ID, so that none is taken for another.
    """
    # A CRM wants one score for each customer, and not one for each of their periods.
    tables = {"scores": score_table(customers).loc[customers.dataset.current_rows]}
    if campaign and is_new:
        contacts = campaign_list(customers.workspace, campaign, customers.dataset)
        tables[f"contacts-{day}-{campaign.id}"] = contacts
    ending = f".{settings.table_format}"
    contents = {
        name + ending: table_bytes(with_column_names(table, settings.column_names), ending)
        for name, table in tables.items()
    }
    write_report = to_pptx if settings.report_format == "pptx" else to_html
    contents[f"report.{settings.report_format}"] = write_report(build_report(customers, campaign))
    return Outputs(contents, distinct_columns(name for table in tables.values() for name in table))


def distinct_columns(names: Iterable[str]) -> tuple[str, ...]:
    """Return some names without those that `with_column_names` takes for an earlier one."""
    by_key: dict[str, str] = {}
    for name in names:
        by_key.setdefault(name_key(name), name)
    return tuple(by_key.values())


def with_column_names(table: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    """Rename a table's columns, whose case does not matter, and drop those renamed to ""."""
    new_names = {name_key(old): new for old, new in names.items()}
    renamed = table.rename(columns=lambda name: new_names.get(name_key(name), name))
    renamed = renamed.loc[:, renamed.columns != ""]
    if repeated := list(renamed.columns[renamed.columns.duplicated()]):
        raise InputError(
            f"Two columns would be called {quote_names(repeated)}. Give each a name of its own."
        )
    if renamed.columns.empty:
        raise InputError("Every column is left out of the outputs. Give at least one a name.")
    return renamed


def check_folder(folder: Path) -> None:
    """Refuse a folder for outputs that is missing or cannot be written to."""
    if not folder.is_dir():
        raise InputError(
            f"There is no folder {folder} for the outputs. Make it, or choose another."
        )
    if not os.access(folder, os.W_OK):
        raise InputError(f"The folder {folder} {READ_ONLY}")


def write_drafts(project: Project, contents: Mapping[str, bytes]) -> None:
    """Write the outputs of a project's last refresh beside their targets, under other names."""
    refresh = project.last_refresh
    if refresh is None or refresh.folder is None:
        return
    for name, content in contents.items():
        target = Path(refresh.folder) / name
        with _draft_of(target, project).open("wb") as draft:
            if target.exists():
                # Windows refuses this while a spreadsheet has the file open, like the rename.
                target.open("r+b").close()
                shutil.copymode(target, draft.name)
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())


def deliver(project: Project) -> bool:
    """Put the drafts of a project's last refresh in place, and return whether there were any.

    The drafts of any other refresh of the project are deleted, as that was never committed.
    """
    refresh = project.last_refresh
    delivered = False
    if refresh and refresh.folder:
        for name in refresh.files:
            target = Path(refresh.folder) / name
            if _draft_of(target, project).exists():
                _draft_of(target, project).replace(target)
                delivered = True
    if project.outputs.folder:
        for draft in Path(project.outputs.folder).glob(f".churnlab-{project.id}-*"):
            draft.unlink()
    return delivered


def _draft_of(target: Path, project: Project) -> Path:
    assert project.last_refresh
    # The ending keeps a program that picks up every CSV file away from the draft.
    return target.with_name(f".churnlab-{project.id}-{project.last_refresh.id}-{target.name}.tmp")
