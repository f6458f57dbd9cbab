"""Store uploaded files as a dataset, change its roles, and open it again."""

from collections.abc import Collection, Sequence

from churnlab.data.cleaning.choices import (
    confirm_numbers,
    keep_value_choices,
    with_missing_findings,
)
from churnlab.data.dataset import Dataset, check_has_features
from churnlab.data.files.input_file import InputFile
from churnlab.data.inference.infer_schema import infer_schema
from churnlab.data.intake import Upload, as_tenure_snapshots, read_upload
from churnlab.data.known.known_files import recognise_file
from churnlab.data.known.simulated import SAMPLE_NAME, SAMPLES
from churnlab.data.origin import Origin, ReadOptions
from churnlab.data.readings import distinguishing_words
from churnlab.data.schema import Schema
from churnlab.data.sources.registry import data_source
from churnlab.data.table import Table
from churnlab.models.features.history_selection import choose_history_features
from churnlab.text import unique_name, upper_first, without_file_ending
from churnlab.value.assumptions import Assumptions
from churnlab.workflows.datasets.money_defaults import (
    assumptions_for_another_outcome,
    currency_of,
    default_assumptions,
    with_number_choices,
)
from churnlab.workflows.datasets.projects import join_project
from churnlab.workflows.datasets.take_over import (
    earlier_reason_choices,
    has_choices_of_its_own,
    schema_with_outcome,
    take_over_choices,
    take_over_settings,
    with_earlier_value_choices,
)
from churnlab.workspace.identifiers import hash_table, new_id
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.requests import Request
from churnlab.workspace.store import Workspace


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
        The new dataset, or the one that already has the same table. A new export with the
        columns of an earlier dataset takes over its merged and missing values, and its choices
        about reasons.

    Raises
    ------
    InputError
        If the files cannot be used, or `AmbiguousInputError` if the analyst has to be asked.
    """
    upload = _read_files(workspace, files, read_options)
    schema = with_earlier_value_choices(workspace, _schema_of(upload))
    return add_upload(workspace, upload, schema, files)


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
    is_own_copy: bool = False,
) -> StoredDataset:
    """Store a table that has been read from `files`, with `schema` as its roles.

    A table that is already stored keeps its name and the analyst's choices. It takes the new roles
    only if they have an outcome and its own have none. If its values were never checked, it takes
    what is found in them now. With `is_own_copy`, it is instead stored again, under another ID.
    """
    check_has_features(schema)
    table = upload.table
    recognised_as = _recognised_name(table, schema)
    wanted_name = name or recognised_as or _name_from_file(_main_file_name(upload, files))
    dataset_id = hash_table(table)
    if is_own_copy and workspace.has_dataset(dataset_id):
        dataset_id += new_id()
    record = StoredDataset(
        id=dataset_id,
        name=unique_name(wanted_name, [dataset.name for dataset in workspace.datasets()]),
        created=utc_now(),
        rows=len(table.cells),
        decimal=table.decimal,
        notes=table.notes,
        recognised_as=recognised_as,
        roles=schema,
        assumptions=_first_assumptions(upload, schema),
        origin=upload.origin,
        reason_choices=earlier_reason_choices(workspace, schema),
    )
    stored = workspace.add_dataset(record, table, files)
    if upload.ledger:
        workspace.add_ledger(stored.id, upload.ledger)
    if schema.outcome and not stored.roles.outcome:
        return set_roles(workspace, stored, keep_value_choices(schema, stored.roles))
    roles = with_missing_findings(stored.roles, schema)
    return stored if roles == stored.roles else set_roles(workspace, stored, roles)


def start_project(
    workspace: Workspace, name: str, upload: Upload, schema: Schema, files: Sequence[InputFile]
) -> StoredDataset:
    """Store a table as the first dataset of a project with this name."""
    with workspace.lock():
        is_taken = bool(workspace.projects.of(hash_table(upload.table)).id)
        stored = add_upload(workspace, upload, schema, files, is_own_copy=is_taken)
        workspace.projects.update(stored.id)
        stored = workspace.update_dataset(stored.id, name=name)
        return set_roles(workspace, stored, schema)


def add_to_project(
    workspace: Workspace,
    earlier: StoredDataset,
    upload: Upload,
    schema: Schema,
    files: Sequence[InputFile],
) -> StoredDataset:
    """Store a newer export as the current dataset of `earlier`'s project, with its settings."""
    with workspace.lock():
        owner = workspace.projects.of(hash_table(upload.table))
        is_taken = bool(owner.id) and earlier.id not in owner.datasets
        stored = add_upload(workspace, upload, schema, files, is_own_copy=is_taken)
        dataset = Dataset(upload.table, schema)
        take_over_settings(workspace, stored, dataset, workspace.dataset(earlier.id))
        return join_project(workspace, stored.id, earlier.id)


def set_roles(workspace: Workspace, stored: StoredDataset, schema: Schema) -> StoredDataset:
    """Store new roles for a dataset. A new outcome drops the assumptions made for the old one."""
    assumptions = with_number_choices(stored.assumptions, schema)
    if schema.outcome != stored.roles.outcome:
        assumptions = assumptions_for_another_outcome(assumptions, schema)
    return workspace.update_dataset(stored.id, roles=schema, assumptions=assumptions)


def confirm_amounts(
    workspace: Workspace, dataset_id: str, column_name: str, amounts: Collection[float]
) -> StoredDataset:
    """Store that some amounts of a column are right, in the first file and in later ones."""
    with workspace.lock():
        stored = workspace.dataset(dataset_id)
        column = confirm_numbers(stored.roles.column(column_name), amounts)
        return set_roles(workspace, stored, stored.roles.with_column(column))


def open_dataset(workspace: Workspace, request: Request) -> Dataset:
    """Load a request's table with the request's own roles, which may not be the current ones."""
    return Dataset(workspace.table(request.dataset), request.roles)


def origin_of_run(workspace: Workspace, run_id: str) -> Origin | None:
    """Return how the files of a run of any kind were read, if there is such a run."""
    if workspace.has_run(run_id):
        return workspace.dataset(workspace.run(run_id).request.dataset).origin
    tests = [run for run in workspace.uplift_runs.undamaged() if run.id == run_id]
    return workspace.dataset(tests[0].dataset).origin if tests else None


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
        choices. The earlier dataset is deleted only if nothing is lost with it: no run, job or
        other stored work, and no choice that does not fit the new table. Otherwise the new one is
        named after what sets it apart, and its `read_from` is the earlier one's ID. In a stored
        project, the new one always becomes the current dataset.
    """
    known_ids = {dataset.id for dataset in workspace.datasets()}
    upload = _read_files(workspace, files, read_options)
    if read_options.tenure and earlier.origin and earlier.origin.tenure:
        # Snapshots that were made from a tenure are made again, with the same churn flag.
        flag_schema = schema_with_outcome(upload.table, earlier.origin.tenure.flag)
        upload = as_tenure_snapshots(upload, flag_schema, read_options)
    stored = add_upload(workspace, upload, _schema_of(upload), files)
    if stored.id == earlier.id:
        # Files that change nothing yet, such as a product list, may matter with a later upload.
        return workspace.set_uploads(stored.id, files, upload.origin, upload.table.notes)
    project = workspace.projects.of(earlier.id)
    if project.id and (stored.id in project.datasets or not workspace.projects.of(stored.id).id):
        return _continue_project(workspace, stored, upload.table, earlier)
    if stored.id in known_ids:
        # On the way back, a reading that was only tried out is not left behind.
        if earlier.read_from and not _must_be_kept(workspace, earlier, stored):
            workspace.delete_dataset(earlier.id)
        return stored

    stored = take_over_choices(workspace, stored, upload.table, earlier)
    if _must_be_kept(workspace, earlier, stored):
        return _keep_beside(workspace, stored, earlier)
    workspace.delete_dataset(earlier.id)
    if earlier.read_from in known_ids:
        return _keep_beside(workspace, stored, workspace.dataset(earlier.read_from))
    return workspace.update_dataset(stored.id, name=earlier.name)


def _continue_project(
    workspace: Workspace, stored: StoredDataset, table: Table, earlier: StoredDataset
) -> StoredDataset:
    """Let a project go on with another reading of its files, so that no opt-out is left behind."""
    stored = take_over_choices(workspace, stored, table, earlier)
    stored = join_project(workspace, stored.id, earlier.id)
    if not _must_be_kept(workspace, workspace.dataset(earlier.id), stored):
        workspace.delete_dataset(earlier.id)
    return stored


def _must_be_kept(workspace: Workspace, earlier: StoredDataset, other: StoredDataset) -> bool:
    """Return whether anything would be lost if `other` took the place of `earlier`."""
    return has_work(workspace, earlier.id) or has_choices_of_its_own(workspace, earlier, other)


def _keep_beside(workspace: Workspace, stored: StoredDataset, kept: StoredDataset) -> StoredDataset:
    """Name a new dataset after its files' first reading and what sets it apart from `kept`."""
    others = {dataset.id: dataset for dataset in workspace.datasets() if dataset.id != stored.id}
    first = kept
    unvisited = dict(others)
    while first.read_from in unvisited:
        first = unvisited.pop(first.read_from)
    words = distinguishing_words(stored.origin, stored.roles, kept.origin, kept.roles)
    name = unique_name(f"{first.name} ({words})", [dataset.name for dataset in others.values()])
    return workspace.update_dataset(stored.id, name=name, read_from=kept.id)


def _read_files(
    workspace: Workspace, files: Sequence[InputFile], read_options: ReadOptions
) -> Upload:
    with workspace.scratch.temporary_folder() as scratch:
        return read_upload(files, read_options, scratch=scratch, choose=choose_history_features)


def _schema_of(upload: Upload) -> Schema:
    """Return the roles that a built table comes with, or else guess them."""
    return upload.schema or infer_schema(upload.table)


def _recognised_name(table: Table, schema: Schema) -> str | None:
    """Return the name of the well-known public file that this table comes from, if any."""
    known_file = recognise_file(table.cells.columns)
    return data_source(schema).dataset_name or (known_file.name if known_file else None)


def _main_file_name(upload: Upload, files: Sequence[InputFile]) -> str:
    """Return the name of the first file or, among related tables, of the main table's."""
    related = upload.origin.related
    is_one_of_several = related is not None and len(files) > 1 and len(related.tables) > 1
    return upload.origin.files[0].name if is_one_of_several else files[0].name


def _name_from_file(file_name: str) -> str:
    """Turn "march_export.csv.gz" into "March export"."""
    words = without_file_ending(file_name).replace("_", " ").split()
    return upper_first(" ".join(words)) or "Customers"


def _first_assumptions(upload: Upload, schema: Schema) -> Assumptions:
    """Return the default assumptions. If they name no currency, the file's own is taken."""
    defaults = default_assumptions(schema)
    currency = (
        defaults.currency
        or upload.origin.currency_symbol
        or currency_of(defaults.source, upload.table)
    )
    return with_number_choices(defaults.replace(currency=currency), schema)


def has_work(workspace: Workspace, dataset_id: str) -> bool:
    """Return whether anything, even a damaged run, would be deleted along with the dataset."""
    return bool(
        workspace.runs(dataset_id)
        or workspace.damaged_folders(dataset_id)
        or workspace.jobs.recent(dataset_id)
        or any(repository.folders(dataset_id) for repository in workspace.repositories)
    )
