"""Each customer's value as one column, by which `published.routed_classifier` picks their model."""

import numpy as np
import pandas as pd

from churnlab.data.schema import Role, Schema
from churnlab.record import Array, Record
from churnlab.value.amounts import customer_amounts
from churnlab.value.assumptions import AmountSource

# The matrix has single precision, in which a much larger value would become infinite.
_MAX_VALUE = 1e30


class ValueEncoder(Record):
    """Gives the number that ranks customers by value.

    Attributes
    ----------
    source
        Where a customer's amount comes from, if that is known.
    tenure
        The name of a column by which the amount is multiplied, to give the revenue so far.
    numbers
        The numeric columns. Without a source, the value is the stand-in from the routing paper:
        the mean of a row's numbers, times their standard deviation.
    """

    source: AmountSource | None = None
    tenure: str | None = None
    numbers: tuple[str, ...] = ()

    def transform(self, frame: pd.DataFrame) -> Array:
        """Return the values as a matrix of one column. An unknown value is 0."""
        if self.source is None:
            numbers = frame[list(self.numbers)].astype(float)
            value = numbers.mean(axis=1) * numbers.std(axis=1, ddof=0)
        else:
            value = customer_amounts(self.source, frame[list(self.source.columns)].to_numpy(float))
        if self.tenure:
            value = value * frame[self.tenure]
        return np.nan_to_num(np.asarray(value)).clip(-_MAX_VALUE, _MAX_VALUE)[:, None]


def make_value_encoder(
    schema: Schema, source: AmountSource | None, tenure: str | None
) -> ValueEncoder:
    """Return the encoder for a dataset, which reads only columns that models may read.

    A column that was left out could give the outcome away.

    Parameters
    ----------
    schema
        The dataset's column roles.
    source
        Where a customer's amount comes from. If models may not read it, the stand-in is used.
    tenure
        The column to multiply the amount by. It is ignored if the amount is already a lifetime's.
    """
    numbers = [column.name for column in schema.model_features if column.role is Role.NUMBER]
    if not (source and source.columns and set(source.columns) <= set(numbers)):
        return ValueEncoder(numbers=numbers)
    uses_tenure = tenure in numbers and source.period != "lifetime"
    return ValueEncoder(source=source, tenure=tenure if uses_tenure else None)
