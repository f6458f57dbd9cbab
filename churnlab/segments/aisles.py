"""What each segment of Instacart's customers buys."""

import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.record import Array, Record
from churnlab.text import upper_first

_PREFIX, _TOP = "Aisle: ", 10


class Aisle(Record):
    """The mean share of a customer's items, in percent: in one segment, and among all customers."""

    name: str
    inside: float
    overall: float


def aisle_shares(dataset: Dataset) -> pd.DataFrame:
    """For the current rows. It has no columns unless the files said what was bought."""
    names = [
        column.name
        for column in dataset.schema.features
        if column.only_for and column.name.startswith(_PREFIX)
    ]
    return dataset.features[names].iloc[dataset.current_rows]


def top_aisles(shares: pd.DataFrame, segment: Array) -> tuple[tuple[Aisle, ...], ...]:
    if shares.empty:
        return ()
    overall = shares.mean()
    return tuple(
        tuple(
            Aisle(
                name=upper_first(name.removeprefix(_PREFIX)), inside=inside, overall=overall[name]
            )
            for name, inside in means.dropna().nlargest(_TOP).items()
        )
        for _, means in shares.groupby(segment).mean().iterrows()
    )
