"""The list of all kinds of source, and the functions that pick one for a schema or an upload."""

from churnlab.data.schema import Schema, SourceKind
from churnlab.data.sources.base import DataSource
from churnlab.data.sources.built import BuiltTable
from churnlab.data.sources.exchange import ReadRequest
from churnlab.data.sources.instacart.source import InstacartSource
from churnlab.data.sources.purchases.source import PurchaseSource
from churnlab.data.sources.subscriptions.invoices.source import InvoiceSource
from churnlab.data.sources.subscriptions.source import SubscriptionSource
from churnlab.data.sources.subscriptions.tenure.source import TenureSource
from churnlab.data.sources.table.source import TableSource
from churnlab.data.table import Table

# Each kind under the name that `Schema.built_from` stores. An upload is offered to them in this
# order, so a kind that is easy to recognise comes before one that accepts more.
SOURCES: dict[SourceKind | None, DataSource] = {
    "instacart": InstacartSource(),
    "subscriptions": SubscriptionSource(),
    "purchases": PurchaseSource(),
    "invoices": InvoiceSource(),
    "tenure": TenureSource(),
    None: TableSource(),
}


def data_source(schema: Schema) -> DataSource:
    """Return the kind of source that a schema's table came from."""
    return SOURCES[schema.built_from]


def build_from_files(request: ReadRequest) -> BuiltTable | None:
    """Offer an upload's files to each kind of source, before they are loaded into memory.

    Parameters
    ----------
    request
        The opened files, and how to read them.

    Returns
    -------
    BuiltTable or None
        The table that the first kind to accept the files has built, or None if none accepts them.
    """
    for source in SOURCES.values():
        if built := source.build_from_files(request):
            return built
    return None


def build_from_table(table: Table, request: ReadRequest) -> BuiltTable | None:
    """Offer an upload that `build_from_files` passed over to each kind again, now as one table.

    Parameters
    ----------
    table
        The upload's files, combined.
    request
        The opened files, and how to read them.

    Returns
    -------
    BuiltTable or None
        The table that the first kind to accept it has built. None means that it is a plain table
        of customers.
    """
    for source in SOURCES.values():
        if built := source.build_from_table(table, request):
            return built
    return None
