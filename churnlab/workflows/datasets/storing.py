"""Store uploaded files as a dataset, change its roles, and open it again."""

import re
from collections.abc import Sequence

from churnlab.data.dataset import Dataset, check_has_features
from churnlab.data.files.input_file import InputFile
from churnlab.data.inference.infer_schema import infer_schema
from churnlab.data.inference.role_changes import keep_chosen_roles
from churnlab.data.intake import Upload, as_tenure_snapshots, read_upload
from churnlab.data.known.known_files import recognise_file
from churnlab.data.known.simulated import SAMPLE_NAME, SAMPLES
from churnlab.data.origin import ReadOptions
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Schema
from churnlab.data.sources.registry import data_source
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import unique_name, upper_first
from churnlab.value.assumptions import Assumptions
from churnlab.workflows.datasets.money_defaults import (
    assumptions_for_another_outcome,
    currency_of,
    default_assumptions,
    with_number_choices,
)
from churnlab.workspace.identifiers import hash_table
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.requests import Request
from churnlab.workspace.store import Workspace

# One or two file extensions, such as ".xlsx" or ".csv.gz".
_FILE_ENDINGS = re.compile(r"(\.[A-Za-z]\w{0,6}){1,2}$")


def add_files(
    workspace: Workspace, files: Sequence[InputFile], read_options: ReadOptions
) -> StoredDataset:
    """Read uploaded files, guess their columns' roles, and store them as a dataset.

    Parameters
    ----------
    workspace : Workspace
        Where to store the dataset.
    files : sequence of InputFile
        The files, which together give one table.
    read_options : ReadOptions
        The analyst's answers about how to read them. What is left out is detected.

    Returns
    -------
    StoredDataset
        The new dataset, or the one that already has the same table.

    Raises
    ------
    InputError
        If the files cannot be used, or `AmbiguousInputError` if the analyst has to be asked.
    """
    upload = _read_files(workspace, files, read_options)
    return add_upload(workspace, upload, _schema_of(upload), files)


def add_sample(workspace: Workspace, name: str = SAMPLE_NAME) -> StoredDataset:
    """Store one of the simulated `SAMPLES`, by way of a file, just as if it had been uploaded."""
    with workspace.scratch.temporary_folder() as folder:
        path = folder / "sample"
        SAMPLES[name]().to_csv(path, index=False)
        return add_files(workspace, [InputFile(f"{name}.csv", path)], ReadOptions())


def add_upload(
    workspace: Workspace,
    upload: Upload,
    schema: Schema,
    files: Sequence[InputFile],
    name: str | None = None,
) -> StoredDataset:
    """Store a table that has been read from `files`, with `schema` as its roles.

    A table that is already stored keeps its name and the analyst's choices. It takes the new roles
    only if they have an outcome and its own have none.
    """
    check_has_features(schema)
    table = upload.table
    recognised_as = _recognised_name(table, schema)
    wanted_name = name or recognised_as or _name_from_file(files[0].name)
    record = StoredDataset(
        id=hash_table(table),
        name=unique_name(wanted_name, [dataset.name for dataset in workspace.datasets()]),
        created=utc_now(),
        rows=len(table.cells),
        decimal=table.decimal,
        notes=table.notes,
        recognised_as=recognised_as,
        roles=schema,
        assumptions=_first_assumptions(upload, schema),
        origin=upload.origin,
    )
    stored = workspace.add_dataset(record, table, files)
    if schema.outcome and not stored.roles.outcome:
        return set_roles(workspace, stored, schema)
    return stored


def set_roles(workspace: Workspace, stored: StoredDataset, schema: Schema) -> StoredDataset:
    """Store new roles for a dataset. A new outcome drops the assumptions made for the old one."""
    assumptions = with_number_choices(stored.assumptions, schema)
    if schema.outcome != stored.roles.outcome:
        assumptions = assumptions_for_another_outcome(assumptions, schema)
    return workspace.update_dataset(stored.id, roles=schema, assumptions=assumptions)


def open_dataset(workspace: Workspace, request: Request) -> Dataset:
    """Load a request's table with the request's own roles, which may not be the current ones."""
    return Dataset(workspace.table(request.dataset), request.roles)


def reread_dataset(
    workspace: Workspace,
    earlier: StoredDataset,
    files: Sequence[InputFile],
    read_options: ReadOptions,
) -> StoredDataset:
    """Read a dataset again, with other options or other files.

    Parameters
    ----------
    workspace : Workspace
        The dataset's workspace.
    earlier : StoredDataset
        The dataset as it has been read so far.
    files : sequence of InputFile
        All the files to read, usually `workspace.uploads(earlier.id)` and perhaps some more.
    read_options : ReadOptions
        How to read them this time.

    Returns
    -------
    StoredDataset
        The dataset with the table that the files now give. A new table takes over the analyst's
        choices, and the earlier dataset is deleted unless it has runs, jobs or other stored work.
    """
    known_ids = {dataset.id for dataset in workspace.datasets()}
    upload = _read_files(workspace, files, read_options)
    if read_options.tenure and earlier.origin and earlier.origin.tenure:
        # Snapshots that were made from a tenure are made again, with the same churn flag.
        flag_schema = _schema_with_outcome(upload.table, earlier.origin.tenure.flag)
        upload = as_tenure_snapshots(upload, flag_schema, read_options)
    stored = add_upload(workspace, upload, _schema_of(upload), files)
    if stored.id == earlier.id:
        # Files that change nothing yet, such as a product list, may matter with a later upload.
        return workspace.set_uploads(stored.id, files, upload.origin, upload.table.notes)
    if stored.id in known_ids:
        return stored
    stored = _take_over_choices(workspace, stored, upload.table, earlier)
    if _has_work(workspace, earlier.id):
        return stored
    workspace.delete_dataset(earlier.id)
    return workspace.update_dataset(stored.id, name=earlier.name)


def _read_files(
    workspace: Workspace, files: Sequence[InputFile], read_options: ReadOptions
) -> Upload:
    with workspace.scratch.temporary_folder() as scratch:
        return read_upload(files, read_options, scratch=scratch)


def _schema_of(upload: Upload) -> Schema:
    """Return the roles that a built table comes with, or else guess them."""
    return upload.schema or infer_schema(upload.table)


def _schema_with_outcome(table: Table, outcome: Outcome) -> Schema:
    """Guess a table's roles, given its outcome."""
    return infer_schema(table, outcome.column, outcome.positive, outcome.kind, outcome.also)


def _recognised_name(table: Table, schema: Schema) -> str | None:
    """Return the name of the well-known public file that this table comes from, if any."""
    known_file = recognise_file(table.cells.columns)
    return data_source(schema).dataset_name or (known_file.name if known_file else None)


def _name_from_file(file_name: str) -> str:
    """Turn "march_export.csv.gz" into "March export"."""
    words = _FILE_ENDINGS.sub("", file_name).replace("_", " ").split()
    return upper_first(" ".join(words)) or "Customers"


def _first_assumptions(upload: Upload, schema: Schema) -> Assumptions:
    """Return the default assumptions. If they name no currency, the file's own is taken."""
    defaults = default_assumptions(schema)
    currency = (
        defaults.currency
        or upload.origin.currency_symbol
        or currency_of(defaults.source, upload.table)
    )
    return defaults.replace(currency=currency)


def _has_work(workspace: Workspace, dataset_id: str) -> bool:
    """Return whether anything, even a damaged run, would be deleted along with the dataset."""
    return bool(
        workspace.runs(dataset_id)
        or workspace.damaged_folders(dataset_id)
        or workspace.jobs.recent(dataset_id)
        or any(repository.folders(dataset_id) for repository in workspace.repositories)
    )


def _take_over_choices(
    workspace: Workspace, stored: StoredDataset, table: Table, earlier: StoredDataset
) -> StoredDataset:
    """Give a new dataset the choices that the analyst made for an earlier reading of its files.

    Read in another way, a table may no longer hold a chosen column or value. Such choices are
    dropped, and so are all campaign filters.
    """
    guessed = _with_earlier_outcome(table, stored.roles, earlier.roles)
    schema = keep_chosen_roles(table, guessed, earlier.roles)
    assumptions = _assumptions_that_fit(table, earlier.assumptions, default_assumptions(guessed))
    currency = stored.origin.currency_symbol if stored.origin else ""
    if currency and earlier.origin and currency != earlier.origin.currency_symbol:
        assumptions = assumptions.replace(currency=currency)
    has_same_outcome = (
        schema.outcome == earlier.roles.outcome
        and schema.outcome_days == earlier.roles.outcome_days
    )
    if not has_same_outcome:
        assumptions = assumptions_for_another_outcome(assumptions, schema)
    return workspace.update_dataset(
        stored.id,
        roles=schema,
        assumptions=assumptions,
        campaign_settings=earlier.campaign_settings.replace(filters=()),
    )


def _with_earlier_outcome(table: Table, schema: Schema, earlier: Schema) -> Schema:
    """Return roles with the earlier outcome if the table still has it, and else `schema` itself."""
    if earlier.outcome is None or earlier.outcome == schema.outcome:
        return schema
    # A built table's outcome follows from its dates, and is nobody's choice.
    if data_source(schema).is_built or data_source(earlier).is_built:
        return schema
    try:
        return _schema_with_outcome(table, earlier.outcome)
    except InputError:
        return schema


def _assumptions_that_fit(table: Table, earlier: Assumptions, defaults: Assumptions) -> Assumptions:
    """Return the earlier assumptions, with defaults in place of columns that the table lacks."""
    kept = earlier
    if kept.source is None or not set(kept.source.columns) <= set(table.cells):
        kept = kept.replace(source=defaults.source, currency=kept.currency or defaults.currency)
    if kept.tenure_column not in table.cells:
        kept = kept.replace(tenure_column=defaults.tenure_column)
    return kept
