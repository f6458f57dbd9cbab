"""Store uploaded files as a dataset, and open it again."""

import re
from collections.abc import Sequence
from contextlib import suppress

from churnlab.data.dataset import Dataset, check_has_features
from churnlab.data.files.formats.base import InputFile
from churnlab.data.inference.infer_schema import infer_schema, keep_chosen_roles
from churnlab.data.inference.known_files import recognise_file
from churnlab.data.intake import Upload, as_tenure_snapshots, read_upload
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Schema
from churnlab.data.simulated import SAMPLE_NAME, SAMPLES
from churnlab.data.sources import data_source
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import unique_name, upper_first
from churnlab.workflows.datasets.money_defaults import (
    assumptions_for_another_outcome,
    currency_of,
    default_assumptions,
)
from churnlab.workspace.records.datasets import Request, StoredDataset, utc_now
from churnlab.workspace.store import Workspace, hash_table


def add_files(
    workspace: Workspace, files: Sequence[InputFile], read_options: ReadOptions
) -> StoredDataset:
    return add_upload(workspace, *_read(workspace, files, read_options), files)


def _read(
    workspace: Workspace,
    files: Sequence[InputFile],
    reading: ReadOptions,
    earlier: StoredDataset | None = None,
) -> tuple[Upload, Schema]:
    """A table that was read by tenure `earlier` is read so again, with the same flag."""
    with workspace.scratch.temporary_folder() as scratch:
        upload = read_upload(files, reading, scratch=scratch)
    if reading.tenure and earlier and earlier.origin and earlier.origin.tenure:
        flag = earlier.origin.tenure.flag
        upload = as_tenure_snapshots(
            upload,
            infer_schema(upload.table, flag.column, flag.positive, flag.kind, flag.also),
            reading,
        )
    return upload, upload.schema or infer_schema(upload.table)


def add_sample(workspace: Workspace, name: str = SAMPLE_NAME) -> StoredDataset:
    with workspace.scratch.temporary_folder() as folder:
        SAMPLES[name]().to_csv(folder / "sample", index=False)
        return add_files(workspace, [InputFile(f"{name}.csv", folder / "sample")], ReadOptions())


def add_upload(
    workspace: Workspace,
    upload: Upload,
    schema: Schema,
    files: Sequence[InputFile],
    name: str | None = None,
) -> StoredDataset:
    """A table that is already stored keeps its name and the analyst's choices."""
    check_has_features(schema)
    table, known = upload.table, recognise_file(upload.table.cells.columns)
    recognised = data_source(schema).dataset_name or (known.name if known else None)
    usual = default_assumptions(schema)
    stored = StoredDataset(
        id=hash_table(table),
        name=unique_name(
            name or recognised or _plain_name(files[0].name),
            [dataset.name for dataset in workspace.datasets()],
        ),
        created=utc_now(),
        rows=len(table.cells),
        decimal=table.decimal,
        notes=table.notes,
        recognised_as=recognised,
        roles=schema,
        assumptions=usual.replace(currency=usual.currency or currency_of(usual.source, table)),
        origin=upload.origin,
    )
    stored = workspace.add_dataset(stored, table, files)
    return (
        set_roles(workspace, stored, schema)
        if schema.outcome and not stored.roles.outcome
        else stored
    )


def reread_dataset(
    workspace: Workspace,
    earlier: StoredDataset,
    files: Sequence[InputFile],
    read_options: ReadOptions,
) -> StoredDataset:
    """The new table takes over the analyst's choices, and replaces the earlier one unless work rests on that."""
    known = {dataset.id for dataset in workspace.datasets()}
    upload, schema = _read(workspace, files, read_options, earlier)
    stored = add_upload(workspace, upload, schema, files)
    if stored.id == earlier.id:
        # Files that change nothing yet, such as a catalogue, may be needed with the next one.
        return workspace.set_uploads(stored.id, files, upload.origin, upload.table.notes)
    if stored.id in known:
        return stored
    stored = _with_choices_of(workspace, stored, upload.table, earlier)
    shelves = (
        workspace.campaigns,
        workspace.do_not_contact,
        workspace.later_files,
        workspace.replications,
    )
    work = [
        *workspace.runs(earlier.id),
        *workspace.damaged_folders(earlier.id),
        *workspace.jobs.recent(earlier.id),
    ]
    if work or any(shelf.folders(earlier.id) for shelf in shelves):
        return stored
    workspace.delete_dataset(earlier.id)
    return workspace.update_dataset(stored.id, name=earlier.name)


def _with_choices_of(
    workspace: Workspace, stored: StoredDataset, table: Table, earlier: StoredDataset
) -> StoredDataset:
    """Read in another way, a table may no longer hold a chosen column or value. The other choices stay."""
    schema, outcome, kept = stored.roles, earlier.roles.outcome, earlier.assumptions
    if (
        outcome
        and outcome != schema.outcome
        and not (data_source(schema).is_built or data_source(earlier.roles).is_built)
    ):
        with suppress(InputError):
            schema = infer_schema(
                table, outcome.column, outcome.positive, outcome.kind, outcome.also
            )
    schema, fresh = keep_chosen_roles(table, schema, earlier.roles), default_assumptions(schema)
    if kept.source is None or not set(kept.source.columns) <= set(table.cells):
        kept = kept.replace(source=fresh.source, currency=kept.currency or fresh.currency)
    if kept.tenure_column not in table.cells:
        kept = kept.replace(tenure_column=fresh.tenure_column)
    if schema.outcome_days != earlier.roles.outcome_days or schema.outcome != outcome:
        kept = assumptions_for_another_outcome(kept, schema)
    return workspace.update_dataset(
        stored.id,
        roles=schema,
        assumptions=kept,
        campaign_settings=earlier.campaign_settings.replace(filters=()),
    )


def _plain_name(file_name: str) -> str:
    stem = re.sub(r"(\.[A-Za-z]\w{0,6}){1,2}$", "", file_name)
    return upper_first(" ".join(stem.replace("_", " ").split())) or "Customers"


def set_roles(workspace: Workspace, stored: StoredDataset, schema: Schema) -> StoredDataset:
    assumptions = stored.assumptions
    if schema.outcome != stored.roles.outcome:
        assumptions = assumptions_for_another_outcome(assumptions, schema)
    return workspace.update_dataset(stored.id, roles=schema, assumptions=assumptions)


def open_dataset(workspace: Workspace, request: Request) -> Dataset:
    return Dataset(workspace.table(request.dataset), request.roles)
