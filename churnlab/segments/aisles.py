"""What each segment of Instacart's customers buys."""

import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.record import Array, Record
from churnlab.text import upper_first

# `data.sources.instacart` gives this prefix to the name of each column that holds an aisle's share
# of a customer's items. Those names are stored, so it never changes.
_AISLE_PREFIX = "Aisle: "
_TOP_AISLES = 10


class Aisle(Record):
    """How much of their shopping one segment's customers do in one aisle.

    Attributes
    ----------
    name : str
        The aisle's name, as a page shows it.
    inside : float
        The aisle's mean share of a customer's items within the segment, in percent.
    overall : float
        The same share among all customers.
    """

    name: str
    inside: float
    overall: float


def aisle_shares(dataset: Dataset) -> pd.DataFrame:
    """Return each aisle's share of each current customer's items.

    The result has no columns unless the Instacart upload included the products of each order.
    """
    names = [
        column.name
        for column in dataset.schema.features
        if column.only_for and column.name.startswith(_AISLE_PREFIX)
    ]
    return dataset.features[names].iloc[dataset.current_rows]


def top_aisles(shares: pd.DataFrame, segments: Array) -> tuple[tuple[Aisle, ...], ...]:
    """Return each segment's ten largest aisles, given the segment of each row of `shares`."""
    if shares.empty:
        return ()
    overall_means = shares.mean()
    segment_means = shares.groupby(segments).mean()
    return tuple(_largest_aisles(means, overall_means) for _, means in segment_means.iterrows())


def _largest_aisles(segment_means: pd.Series, overall_means: pd.Series) -> tuple[Aisle, ...]:
    return tuple(
        Aisle(
            name=upper_first(column.removeprefix(_AISLE_PREFIX)),
            inside=share,
            overall=overall_means[column],
        )
        for column, share in segment_means.dropna().nlargest(_TOP_AISLES).items()
    )
