"""Store uploaded files as a dataset, and open it again."""

import re
from collections.abc import Sequence
from contextlib import suppress

from churnlab.data.dataset import Dataset, check_usable
from churnlab.data.files.grid import File
from churnlab.data.intake import Upload, by_tenure, read_upload
from churnlab.data.known import recognise
from churnlab.data.origin import Reading
from churnlab.data.sample import SAMPLE_NAME, SAMPLES
from churnlab.data.schema import Schema
from churnlab.data.sources import data_source
from churnlab.data.table import Table
from churnlab.data.understanding import understand, with_choices
from churnlab.errors import InputError
from churnlab.text import unused, upper_first
from churnlab.workflows.money_defaults import currency_of, default_assumptions, for_another_outcome
from churnlab.workspace.records import Request, StoredDataset, now
from churnlab.workspace.store import Workspace, table_id


def add_files(workspace: Workspace, files: Sequence[File], reading: Reading) -> StoredDataset:
    return add_upload(workspace, *_read(workspace, files, reading), files)


def _read(
    workspace: Workspace, files: Sequence[File], reading: Reading, earlier: StoredDataset | None = None
) -> tuple[Upload, Schema]:
    """A table that was read by tenure `earlier` is read so again, with the same flag."""
    with workspace.scratch.place() as scratch:
        upload = read_upload(files, reading, scratch=scratch)
    if reading.tenure and earlier and earlier.origin and earlier.origin.tenure:
        flag = earlier.origin.tenure.flag
        upload = by_tenure(upload, understand(upload.table, flag.column, flag.positive, flag.kind, flag.also), reading)
    return upload, upload.schema or understand(upload.table)


def add_sample(workspace: Workspace, name: str = SAMPLE_NAME) -> StoredDataset:
    with workspace.scratch.place() as folder:
        SAMPLES[name]().to_csv(folder / "sample", index=False)
        return add_files(workspace, [File(f"{name}.csv", folder / "sample")], Reading())


def add_upload(
    workspace: Workspace, upload: Upload, schema: Schema, files: Sequence[File], name: str | None = None
) -> StoredDataset:
    """A table that is already stored keeps its name and the analyst's choices."""
    check_usable(schema)
    table, known = upload.table, recognise(upload.table.cells.columns)
    recognised = data_source(schema).name or (known.name if known else None)
    usual = default_assumptions(schema)
    stored = StoredDataset(
        id=table_id(table),
        name=unused(
            name or recognised or _plain_name(files[0].name), [dataset.name for dataset in workspace.datasets()]
        ),
        created=now(),
        rows=len(table.cells),
        decimal=table.decimal,
        notes=table.notes,
        recognised_as=recognised,
        roles=schema,
        assumptions=usual.replace(currency=usual.currency or currency_of(usual.source, table)),
        origin=upload.origin,
    )
    stored = workspace.add_dataset(stored, table, files)
    return set_roles(workspace, stored, schema) if schema.outcome and not stored.roles.outcome else stored


def read_again(workspace: Workspace, earlier: StoredDataset, files: Sequence[File], reading: Reading) -> StoredDataset:
    """The new table takes over the analyst's choices, and replaces the earlier one unless work rests on that."""
    known = {dataset.id for dataset in workspace.datasets()}
    upload, schema = _read(workspace, files, reading, earlier)
    stored = add_upload(workspace, upload, schema, files)
    if stored.id == earlier.id:
        # Files that change nothing yet, such as a catalogue, may be needed with the next one.
        return workspace.set_uploads(stored.id, files, upload.origin, upload.table.notes)
    if stored.id in known:
        return stored
    stored = _with_choices_of(workspace, stored, upload.table, earlier)
    shelves = (workspace.campaigns, workspace.do_not_contact, workspace.later_files, workspace.replications)
    work = [*workspace.runs(earlier.id), *workspace.damaged(earlier.id), *workspace.jobs.recent(earlier.id)]
    if work or any(shelf.folders(earlier.id) for shelf in shelves):
        return stored
    workspace.delete_dataset(earlier.id)
    return workspace.update_dataset(stored.id, name=earlier.name)


def _with_choices_of(
    workspace: Workspace, stored: StoredDataset, table: Table, earlier: StoredDataset
) -> StoredDataset:
    """Read in another way, a table may no longer hold a chosen column or value. The other choices stay."""
    schema, outcome, kept = stored.roles, earlier.roles.outcome, earlier.assumptions
    if outcome and outcome != schema.outcome and not (data_source(schema).built or data_source(earlier.roles).built):
        with suppress(InputError):
            schema = understand(table, outcome.column, outcome.positive, outcome.kind, outcome.also)
    schema, fresh = with_choices(table, schema, earlier.roles), default_assumptions(schema)
    if kept.source is None or not set(kept.source.columns) <= set(table.cells):
        kept = kept.replace(source=fresh.source, currency=kept.currency or fresh.currency)
    if kept.tenure_column not in table.cells:
        kept = kept.replace(tenure_column=fresh.tenure_column)
    if schema.outcome_days != earlier.roles.outcome_days or schema.outcome != outcome:
        kept = for_another_outcome(kept, schema)
    return workspace.update_dataset(stored.id, roles=schema, assumptions=kept, brief=earlier.brief.replace(filters=()))


def _plain_name(file_name: str) -> str:
    stem = re.sub(r"(\.[A-Za-z]\w{0,6}){1,2}$", "", file_name)
    return upper_first(" ".join(stem.replace("_", " ").split())) or "Customers"


def set_roles(workspace: Workspace, stored: StoredDataset, schema: Schema) -> StoredDataset:
    assumptions = stored.assumptions
    if schema.outcome != stored.roles.outcome:
        assumptions = for_another_outcome(assumptions, schema)
    return workspace.update_dataset(stored.id, roles=schema, assumptions=assumptions)


def open_dataset(workspace: Workspace, request: Request) -> Dataset:
    return Dataset(workspace.table(request.dataset), request.roles)
