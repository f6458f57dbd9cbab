"""Features of a customer that SQL works out from their lines in a log."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from churnlab.text import readable_name

_SEQUENCE_LENGTH = 8


class SqlFeature(NamedTuple):
    """A number for each customer.

    Attributes
    ----------
    name
        The name of its column in the built table. It is stored, so it must not change.
    sql
        The expression that works it out, usually an aggregate over the customer's rows.
    meaning
        What the Data page says about it.
    order_lag
        For a feature of a single order, how many orders back that is. The latest is 1.
    depends_on_log_length
        Whether a longer log may give other values even if customers behave the same, as it does
        for a total. Such a feature is not checked for drift between logs of purchases.
    """

    name: str
    sql: str
    meaning: str
    order_lag: int | None = None
    depends_on_log_length: bool = True


def sequence_features(noun: str, sql_by_measure: Mapping[str, str]) -> list[SqlFeature]:
    """Return features of each of a customer's last orders, the sequence for recurrent networks.

    Parameters
    ----------
    noun
        The word for an order in the features' names.
    sql_by_measure
        The expression for each thing that is measured of an order. The rows that it is applied to
        must have a column `back`, which is 1 for the latest order.

    Returns
    -------
    list of SqlFeature
        A feature for each order and measure, the latest order first.
    """
    meaning = f"Of the last {_SEQUENCE_LENGTH} {noun}s, which only recurrent networks read"
    features = []
    for back in range(1, _SEQUENCE_LENGTH + 1):
        for measure, sql in sql_by_measure.items():
            name = f"{readable_name(measure)}, {noun} {back} back"
            features.append(SqlFeature(name, f"max(if(back = {back}, {sql}, NULL))", meaning, back))
    return features


def select_list(features: Sequence[SqlFeature]) -> str:
    """Return the part of a SELECT statement that works out these features.

    They are rounded, so that the table is the same in whatever order DuckDB takes its sums.
    """
    return ", ".join(
        f'round(({feature.sql})::DOUBLE, 2) AS "{feature.name}"' for feature in features
    )
