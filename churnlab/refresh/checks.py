"""What a refresh checks about a new export, and asks a person about if it is in doubt."""

from collections.abc import Sequence
from pathlib import Path

from churnlab.campaigns.opt_outs import find_opt_outs
from churnlab.data.files.input_file import InputFile
from churnlab.data.files.opening import open_tables
from churnlab.data.origin import ReadOptions
from churnlab.data.related.renaming import lost_columns, rename_columns
from churnlab.data.schema import Role, name_key
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.text import format_date, quote_names
from churnlab.workflows.datasets.exports import StoredExport
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workspace.records.projects import Project

# The setting of a question whose one answer says that a doubtful change is real.
ACCEPTED = "accepted"
# The setting of the question about a lost column. An answer that starts with "=" drops the column.
RENAMED = "renamed"

_FEWER_CUSTOMERS = "fewer customers"
_FEATURE_ROLES = (Role.NUMBER, Role.CATEGORY)
# An export is doubted if it has under this share of the last one's customers. One with dates holds
# its leavers too, and so has no reason to shrink.
_MIN_SHARE_WITH_DATES = 0.9
_MIN_SHARE = 2 / 3


def check_columns(
    files: Sequence[InputFile],
    options: ReadOptions,
    earlier: StoredExport,
    earlier_customers: ScoredCustomers,
    project: Project,
    scratch: Path,
) -> None:
    """Ask what became of a column that the last export had, unless nothing depends on it."""
    if not earlier.files:
        return
    origin = earlier_customers.model.stored_dataset.origin
    earlier_options = earlier.options if earlier.later_file or not origin else origin.reading
    before = open_tables(earlier.files, earlier_options, _new_folder(scratch, "before")).tables
    now = open_tables(files, options, _new_folder(scratch, "now")).tables
    rename_columns([*before, *now], options.renamed or ())
    harmless = _unneeded_columns(earlier_customers) | set(map(name_key, project.dropped_columns))
    for lost in lost_columns(before, now):
        if name_key(lost.name) in harmless:
            continue
        choices = {
            renaming: f"It is now called {quote_names([new_name])}"
            for new_name, renaming in lost.renamings.items()
        }
        choices[f"={lost.name}"] = "It is no longer exported: go on without it"
        question = (
            f"{quote_names([lost.file_name])} lacks the column {quote_names([lost.name])}, which "
            "the last export had. What has become of it?"
        )
        raise AmbiguousInputError(question, RENAMED, choices)


def check_not_older(customers: ScoredCustomers, spec: DatasetSpec, earlier: StoredExport) -> None:
    """Refuse an export that is older than the last one, or that has been stored before.

    `spec` reads the export as a dataset of its own.
    """
    as_of = customers.dataset.as_of if customers.dataset.source.is_dated else None
    if as_of and as_of == customers.model.dataset.as_of:
        # For scoring, a file is never taken to be older than the model's own, but this one may be.
        _, by_itself = spec.read()
        as_of = by_itself.as_of
    if as_of and as_of < earlier.day:
        raise InputError(
            f"The newest data ends on {format_date(as_of)}, and the project has data up to "
            f"{format_date(earlier.day)}. Check that the export is complete."
        )
    stored = customers.workspace.later_files.undamaged(customers.model.dataset_id)
    if not customers.is_later or any(file.id == customers.table_hash for file in stored):
        raise InputError(
            "The newest data is that of an earlier export, and the project has a later one. Check "
            "that the right file was saved last."
        )


def check_size(
    customers: ScoredCustomers, earlier: ScoredCustomers, accepted: Sequence[str] | None
) -> None:
    """Ask about an export that has lost many customers, as one that was cut short has.

    `accepted` has the doubts that are settled. None accepts all.
    """
    source = customers.dataset.source
    count = customers.dataset.customer_count
    earlier_count = earlier.dataset.customer_count
    min_share = _MIN_SHARE_WITH_DATES if source.is_dated else _MIN_SHARE
    # An export may leave out those who had left by the one before.
    earlier_active = (~earlier.was_inactive[earlier.dataset.latest_rows]).sum()
    is_in_doubt = count < min_share * (earlier_count if source.is_dated else earlier_active)
    if is_in_doubt and accepted is not None and _FEWER_CUSTOMERS not in accepted:
        raise AmbiguousInputError(
            f"The newest data has {count:,} customers, and the last export had {earlier_count:,}. "
            "If it was cut short, export it again. Is it complete?",
            ACCEPTED,
            {_FEWER_CUSTOMERS: "It is complete: go on"},
        )


def check_drift(customers: ScoredCustomers, accepted: Sequence[str] | None) -> None:
    """Ask about a column that no longer seems to mean what it did. See `check_size`."""
    for drift in customers.drifts:
        if drift.state == "broken" and accepted is not None and drift.column.name not in accepted:
            raise AmbiguousInputError(
                f"{drift.sentence} If that is a mistake, export the data as before. Is it real?",
                ACCEPTED,
                {drift.column.name: "The change is real: go on, and train on it"},
            )


def _unneeded_columns(customers: ScoredCustomers) -> set[str]:
    """Return the keys of the columns that an export may lack without changing any result."""
    model = customers.model
    stored = model.stored_dataset
    needed = {stored.roles.id_column, model.assumptions.tenure_column}
    needed |= {column.name for column in model.input_columns}
    needed |= set(model.assumptions.source.columns if model.assumptions.source else ())
    needed |= {condition.column for condition in stored.campaign_settings.filters}
    needed |= find_opt_outs(customers.dataset).keys() - set(stored.campaign_settings.not_opt_outs)
    if stored.origin:
        needed |= {value for _, value in stored.origin.used if isinstance(value, str)}
    for stored_list in customers.workspace.do_not_contact.undamaged():
        needed |= set(customers.workspace.do_not_contact.table(stored_list)["column"].unique())
    unused = [column for column in stored.roles.columns if column.role not in _FEATURE_ROLES]
    return {name_key(column.name) for column in unused if column.name not in needed}


def _new_folder(parent: Path, name: str) -> Path:
    (parent / name).mkdir()
    return parent / name
