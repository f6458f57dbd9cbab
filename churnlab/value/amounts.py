"""What each customer pays, read from the columns or the constant that the analyst named."""

import numpy as np

from churnlab.record import Array
from churnlab.value.assumptions import AmountSource


def customer_amounts(source: AmountSource, columns: Array) -> Array:
    """Return each customer's amount for one of the source's periods, before any margin.

    Parameters
    ----------
    source
        Where the amounts come from.
    columns
        A matrix with a row for each customer and a column for each of `source.columns`.

    Returns
    -------
    Array
        The sum of each row, in money. It is NaN for a customer whose cells are all empty.
    """
    if source.constant is not None:
        return np.full(len(columns), source.constant)
    if source.band_amounts:
        band_numbers = np.arange(len(source.band_amounts))
        columns = np.interp(columns, band_numbers, source.band_amounts)
    is_unknown = np.isnan(columns).all(axis=1)
    totals = np.where(is_unknown, np.nan, np.nansum(columns, axis=1))
    return totals * (source.price or 1.0)
