"""Store a table as a dataset, and open it again."""

import re
from pathlib import PurePath

from churnlab.data.dataset import Dataset, check_usable
from churnlab.data.known import KnownFile, recognise
from churnlab.data.reading import Table, read_table
from churnlab.data.schema import Role, Schema, name_key
from churnlab.data.understanding import understand
from churnlab.text import readable, unused
from churnlab.value.assumptions import Assumptions, Period, ValueSource
from churnlab.workspace.records import Request, StoredDataset, now
from churnlab.workspace.store import Workspace, table_id

_MONEY = r"(charges?|revenue|bill|spend|fees?|premium|price|value|payment|amount)"
_VALUE_NAMES: dict[Period, str] = {
    "monthly": rf"((avg|average) )?monthly {_MONEY}|{_MONEY} (per|a) month|mrr",
    "yearly": rf"((avg|average) )?(annual|yearly) {_MONEY}|{_MONEY} (per|a) year|arr",
    "lifetime": r"(customer )?lifetime value|clv|cltv|ltv",
}
_TENURE_NAMES = r"tenure \(?(in )?months\)?|months (in service|as customer|on book)"


def add_file(workspace: Workspace, content: bytes, file_name: str) -> StoredDataset:
    table = read_table(content, file_name)
    return add_table(workspace, table, understand(table), file_name)


def add_table(workspace: Workspace, table: Table, schema: Schema, file_name: str) -> StoredDataset:
    """A table that is already stored keeps its name and the analyst's choices."""
    check_usable(schema)
    known = recognise(table.cells.columns)
    name = known.name if known else " ".join(PurePath(file_name).stem.replace("_", " ").split()) or "Customers"
    stored = StoredDataset(
        id=table_id(table),
        name=unused(name, [dataset.name for dataset in workspace.datasets()]),
        created=now(),
        rows=len(table.cells),
        decimal=table.decimal,
        notes=table.notes,
        recognised_as=known.name if known else None,
        roles=schema,
        assumptions=default_assumptions(schema),
    )
    stored = workspace.add_dataset(stored, table)
    return set_roles(workspace, stored, schema) if schema.outcome and not stored.roles.outcome else stored


def set_roles(workspace: Workspace, stored: StoredDataset, schema: Schema) -> StoredDataset:
    """A true rate and a risk cut-off belong to one outcome, so another outcome starts without them."""
    assumptions = stored.assumptions
    if schema.outcome != stored.roles.outcome:
        assumptions = assumptions.replace(true_rate=default_assumptions(schema).true_rate, risk_cutoff=None)
    return workspace.update_dataset(stored.id, roles=schema, assumptions=assumptions)


def open_dataset(workspace: Workspace, request: Request) -> Dataset:
    return Dataset(workspace.table(request.dataset), request.roles)


def default_assumptions(schema: Schema) -> Assumptions:
    """A known file's facts, or a column whose name says both that it is money and for what period. Never a guess."""
    if known := recognise(column.name for column in schema.columns):
        return _known_assumptions(known, schema)
    names = {readable(column.name).lower(): column.name for column in schema.with_role(Role.NUMBER)}
    sources = (
        ValueSource(columns=(name,), period=period)
        for period, pattern in _VALUE_NAMES.items()
        for words, name in names.items()
        if re.fullmatch(pattern, words)
    )
    tenures = (name for words, name in names.items() if re.fullmatch(_TENURE_NAMES, words))
    return Assumptions(source=next(sources, None), tenure_column=next(tenures, None))


def _known_assumptions(known: KnownFile, schema: Schema) -> Assumptions:
    columns = tuple(
        schema.column(name).name for name in ([known.monthly_value] if known.monthly_value else known.yearly_bands)
    )
    source = ValueSource(
        columns=columns, band_amounts=known.band_amounts, period="monthly" if known.monthly_value else "yearly"
    )
    tenure = schema.column(known.tenure).name if known.tenure else None
    assumptions = Assumptions(source=source, currency=known.currency, tenure_column=tenure)
    outcome = schema.outcome
    usual = outcome and outcome.kind == "loss" and name_key(outcome.column) == name_key(known.outcome.column)
    if known.true_monthly_rate and usual:
        return assumptions.replace(true_rate=known.true_monthly_rate, window_months=1)
    return assumptions
