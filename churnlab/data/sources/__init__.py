"""The kinds of file that a dataset can come from. Each is a class, so nothing outside asks which kind it has.

Start with `base.py`, whose defaults are those of a plain table. `Dataset.source` is the way in.
"""

from churnlab.data.schema import Schema, SourceKind
from churnlab.data.sources.base import DataSource
from churnlab.data.sources.instacart.source import InstacartSource
from churnlab.data.sources.purchases.source import PurchaseSource
from churnlab.data.sources.subscriptions.source import (
    InvoiceSource,
    SubscriptionSource,
    TenureSource,
)
from churnlab.data.sources.table.source import TableSource

_SOURCES: dict[SourceKind | None, DataSource] = {
    None: TableSource(),
    "purchases": PurchaseSource(),
    "instacart": InstacartSource(),
    "subscriptions": SubscriptionSource(),
    "invoices": InvoiceSource(),
    "tenure": TenureSource(),
}


def data_source(schema: Schema) -> DataSource:
    """The kind of source that a schema describes."""
    return _SOURCES[schema.built_from]
