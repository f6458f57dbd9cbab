"""Carry the analyst's choices over to another reading of some files, or to a newer export."""

from churnlab.campaigns.settings import CampaignSettings
from churnlab.data.cleaning.choices import keep_value_choices, value_choices_of
from churnlab.data.dataset import Dataset
from churnlab.data.inference.infer_schema import infer_schema
from churnlab.data.inference.role_changes import change_role, keep_chosen_roles
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Role, Schema, name_key
from churnlab.data.sources.registry import data_source
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.explain.reason_choices import ReasonChoices
from churnlab.value.assumptions import Assumptions
from churnlab.workflows.datasets.money_defaults import (
    assumptions_for_another_outcome,
    default_assumptions,
    with_number_choices,
)
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.store import Workspace


def take_over_choices(
    workspace: Workspace, stored: StoredDataset, table: Table, earlier: StoredDataset
) -> StoredDataset:
    """Give a new dataset the choices that the analyst made for an earlier reading of its files.

    Read in another way, a table may no longer hold a chosen column or value. Such choices are
    dropped, and so are all campaign filters.
    """
    guessed = _with_earlier_outcome(table, stored.roles, earlier.roles)
    schema = keep_chosen_roles(table, guessed, earlier.roles)
    unfiltered = earlier.replace(campaign_settings=earlier.campaign_settings.replace(filters=()))
    return take_over_settings(workspace, stored, Dataset(table, schema), unfiltered)


def take_over_settings(
    workspace: Workspace, stored: StoredDataset, dataset: Dataset, earlier: StoredDataset
) -> StoredDataset:
    """Store the roles of `dataset`, with an earlier dataset's assumptions and campaign settings."""
    table = dataset.table
    schema = dataset.schema
    assumptions = _assumptions_that_fit(table, earlier.assumptions, default_assumptions(schema))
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
        assumptions=with_number_choices(assumptions, schema),
        campaign_settings=earlier.campaign_settings,
        reason_choices=earlier.reason_choices,
    )


def keep_earlier_roles(table: Table, schema: Schema, earlier: Schema) -> Schema:
    """Give a newer export the roles that were chosen for an earlier one.

    A column that gave the outcome away stays out, even if this export would not show that. The
    customers keep their ID, by which opt-outs and campaigns know them.
    """
    schema = keep_chosen_roles(table, schema, earlier)
    for column in earlier.columns:
        own = schema.find_column(column.name)
        if column.leak == "sure" and own and own in schema.features and not column.chosen_by_user:
            schema = schema.with_column(column.replace(name=own.name))
    id_column = schema.find_column(earlier.id_column) if earlier.id_column else None
    if id_column and schema.id_column != id_column.name and not data_source(schema).is_built:
        schema = change_role(table, schema, id_column.name, Role.ID)
        schema = schema.replace(id_column=id_column.name)
    return schema


def with_earlier_value_choices(workspace: Workspace, schema: Schema) -> Schema:
    """Give a new table what was said about the values of the last dataset with the same columns."""
    earlier = _last_with_same_columns(workspace, schema)
    return keep_value_choices(schema, earlier.roles) if earlier else schema


def earlier_reason_choices(workspace: Workspace, schema: Schema) -> ReasonChoices:
    """Return what was said about the reasons of the last dataset with the same columns."""
    earlier = _last_with_same_columns(workspace, schema)
    return earlier.reason_choices.spelled_as_in(schema) if earlier else ReasonChoices()


def has_choices_of_its_own(
    workspace: Workspace, earlier: StoredDataset, other: StoredDataset
) -> bool:
    """Return whether the analyst has chosen something for `earlier` that `other` does not have."""
    schema = earlier.roles
    for column in schema.columns:
        counterpart = other.roles.find_column(column.name)
        if column.chosen_by_user and (counterpart is None or counterpart.role is not column.role):
            return True
    other_choices = value_choices_of(other.roles)
    if any(other_choices.get(name) != said for name, said in value_choices_of(schema).items()):
        return True
    if earlier.campaign_settings not in (other.campaign_settings, CampaignSettings()):
        return True
    if earlier.reason_choices not in (other.reason_choices, ReasonChoices()):
        return True
    if _has_assumptions_of_its_own(earlier, other):
        return True
    if data_source(schema).is_built:
        return False
    # An outcome or a leak has no mark of being chosen, so it is compared with a fresh guess.
    guessed = infer_schema(workspace.table(earlier.id))
    if schema.outcome not in (guessed.outcome, other.roles.outcome):
        return True
    return bool(
        _confirmed_leaks(schema) - _confirmed_leaks(guessed) - _confirmed_leaks(other.roles)
    )


def schema_with_outcome(table: Table, outcome: Outcome) -> Schema:
    """Guess a table's roles, given its outcome."""
    return infer_schema(table, outcome.column, outcome.positive, outcome.stated_kind, outcome.also)


def _has_assumptions_of_its_own(earlier: StoredDataset, other: StoredDataset) -> bool:
    defaults = dict(default_assumptions(earlier.roles))
    others = dict(other.assumptions)
    # The currency is usually read from the file, and is read again on the way back.
    return any(
        value not in (defaults[name], others[name])
        for name, value in earlier.assumptions
        if name != "currency"
    )


def _confirmed_leaks(schema: Schema) -> set[str]:
    return {column.name for column in schema.columns if column.leak == "sure"}


def _last_with_same_columns(workspace: Workspace, schema: Schema) -> StoredDataset | None:
    names = _column_keys(schema)
    matches = (stored for stored in workspace.datasets() if _column_keys(stored.roles) == names)
    return next(matches, None)


def _column_keys(schema: Schema) -> set[str]:
    return {name_key(column.name) for column in schema.columns}


def _with_earlier_outcome(table: Table, schema: Schema, earlier: Schema) -> Schema:
    """Return roles with the earlier outcome if the table still has it, and else `schema` itself."""
    if earlier.outcome is None or earlier.outcome == schema.outcome:
        return schema
    # A built table's outcome follows from its dates, and is nobody's choice.
    if data_source(schema).is_built or data_source(earlier).is_built:
        return schema
    try:
        return schema_with_outcome(table, earlier.outcome)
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
