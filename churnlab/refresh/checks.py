"""What a refresh checks about a new export, and asks a person about if it is in doubt."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from churnlab.campaigns.opt_outs import find_opt_outs
from churnlab.data.files.input_file import InputFile
from churnlab.data.files.opening import open_tables
from churnlab.data.matching import NO_MATCH, look_up_ids
from churnlab.data.origin import ReadOptions
from churnlab.data.related.renaming import lost_columns, rename_columns
from churnlab.data.schema import Role, name_key
from churnlab.data.sources.logs.dates import notes_on_holes
from churnlab.data.status import Status
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.text import quote_names
from churnlab.workflows.datasets.exports import StoredExport
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.projects.succession import check_not_before
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.projects import Project

# The setting of a question whose one answer says that a doubtful change is real.
ACCEPTED = "accepted"
# The setting of the question about a lost column. An answer that starts with "=" drops the column.
RENAMED = "renamed"

_FEATURE_ROLES = (Role.NUMBER, Role.CATEGORY)
# An export is doubted if it has under this share of the last one's customers. One with dates holds
# its leavers too, and so has no reason to shrink.
_MIN_SHARE_WITH_DATES = 0.9
_MIN_SHARE = 2 / 3
# One with dates must also have this share of the very customers who were active.
_MIN_SHARE_FOUND_WITH_DATES = 0.97
_MAX_SHARE_RETURNED = 0.5
_MIN_CUSTOMERS_IN_DOUBT = 10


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
    day = customers.dataset.known_day
    if day and day == customers.model.dataset.as_of:
        # For scoring, a file is never taken to be older than the model's own, but this one may be.
        _, by_itself = spec.read()
        day = by_itself.known_day
    check_not_before(day, earlier)
    stored = customers.workspace.later_files.undamaged(customers.model.dataset_id)
    if not customers.is_later or any(file.id == customers.table_hash for file in stored):
        raise InputError(
            "The newest data is that of an earlier export, and the project has a later one. Check "
            "that the right file was saved last."
        )


def check_complete(
    customers: ScoredCustomers, earlier: ScoredCustomers, accepted: Sequence[str] | None
) -> None:
    """Ask about an export that lacks customers, leavers or days which there should be.

    `accepted` has the doubts that are settled. None accepts all.
    """
    findings = {
        "fewer customers": _describe_fewer_customers(customers, earlier),
        "missing customers": _describe_missing_customers(customers, earlier),
        "returned leavers": _describe_returned_leavers(customers, earlier),
        "missing days": _describe_new_hole(customers, earlier),
    }
    if findings["fewer customers"]:
        del findings["missing customers"]
    for doubt, finding in findings.items():
        if finding and _is_unsettled(doubt, accepted):
            choices = {doubt: "It is complete: go on"}
            raise AmbiguousInputError(f"{finding} Is it complete?", ACCEPTED, choices)


def check_drift(customers: ScoredCustomers, accepted: Sequence[str] | None) -> None:
    """Ask about a column that no longer seems to mean what it did. See `check_complete`."""
    for drift in customers.drifts:
        if drift.state == "broken" and _is_unsettled(drift.column.name, accepted):
            raise _question_on_change(drift.sentence, drift.column.name)


def check_tables(
    new: StoredDataset, earlier: StoredDataset, accepted: Sequence[str] | None
) -> bool:
    """Ask about a table of events that has shrunk, and return whether any has.

    Missing events would pass for customers who have gone quiet. See `check_complete`.
    """
    if not (new.related and earlier.related):
        return False
    # A file's name may change from month to month, so tables are known by their columns.
    earlier_rows = {frozenset(table.columns): table.rows for table in earlier.related.tables}
    has_shrunk = False
    for table in new.related.tables:
        rows_before = earlier_rows.get(frozenset(table.columns), 0)
        if table.role != "events" or table.rows >= _MIN_SHARE * rows_before:
            continue
        if _is_unsettled(table.name, accepted):
            finding = (
                f"{quote_names([table.name])} has {table.rows:,} rows, and had {rows_before:,}."
            )
            raise _question_on_change(finding, table.name)
        has_shrunk = True
    return has_shrunk


def _is_unsettled(doubt: str, accepted: Sequence[str] | None) -> bool:
    return accepted is not None and doubt not in accepted


def _question_on_change(finding: str, doubt: str) -> AmbiguousInputError:
    return AmbiguousInputError(
        f"{finding} If that is a mistake, export the data as before. Is it real?",
        ACCEPTED,
        {doubt: "The change is real: go on, and train on it"},
    )


def _describe_fewer_customers(customers: ScoredCustomers, earlier: ScoredCustomers) -> str | None:
    count = customers.dataset.customer_count
    earlier_count = earlier.dataset.customer_count
    if customers.dataset.source.is_dated:
        min_count = _MIN_SHARE_WITH_DATES * earlier_count
    else:
        # An export may leave out those who had left by the one before.
        min_count = _MIN_SHARE * len(earlier.rows_active_as_exported)
    if count >= min_count:
        return None
    return (
        f"The newest data has {count:,} customers, and the last export had {earlier_count:,}. "
        "If it was cut short, export it again."
    )


def _describe_missing_customers(customers: ScoredCustomers, earlier: ScoredCustomers) -> str | None:
    ids = customers.dataset.ids
    if ids is None or earlier.dataset.ids is None:
        return None
    expected = earlier.dataset.ids.iloc[earlier.rows_active_as_exported].dropna()
    found = look_up_ids(expected, ids.iloc[customers.dataset.latest_rows].dropna())
    missing = np.count_nonzero(found == NO_MATCH)
    min_share = _MIN_SHARE_FOUND_WITH_DATES if customers.dataset.source.is_dated else _MIN_SHARE
    if missing < max(_MIN_CUSTOMERS_IN_DOUBT, (1 - min_share) * len(expected)):
        return None
    return (
        f"The newest data lacks {missing:,} of the last export's {len(expected):,} active "
        "customers. If their IDs have changed, export the old ones: opt-outs and campaigns know "
        "customers only by those."
    )


def _describe_returned_leavers(customers: ScoredCustomers, earlier: ScoredCustomers) -> str | None:
    ids = customers.dataset.ids
    if ids is None or earlier.dataset.ids is None:
        return None
    rows = earlier.dataset.latest_rows
    leavers = earlier.dataset.ids.iloc[rows[earlier.file_statuses[rows] == Status.LEFT]].dropna()
    found = look_up_ids(leavers, ids.iloc[customers.rows_active_as_exported].dropna())
    returned = np.count_nonzero(found != NO_MATCH)
    if returned < max(_MIN_CUSTOMERS_IN_DOUBT, _MAX_SHARE_RETURNED * len(leavers)):
        return None
    return (
        f"In the newest data, {returned:,} of the last export's {len(leavers):,} leavers are "
        "active again. Check the column that says who has left."
    )


def _describe_new_hole(customers: ScoredCustomers, earlier: ScoredCustomers) -> str | None:
    holes = notes_on_holes(customers.raw_table.notes)
    return next((note for note in holes if note not in earlier.raw_table.notes), None)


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
