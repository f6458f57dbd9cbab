"""Columns of a new file that no longer mean what they did."""

from collections.abc import Sequence

import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.encoding import category_keys
from churnlab.data.schema import Column, Role
from churnlab.errors import InputError
from churnlab.text import listed, number

# In fewer rows, blanks and strange values can be chance.
_ENOUGH_ROWS = 10


def check_comparable(new: Dataset, old: Dataset, columns: Sequence[Column]) -> None:
    """Refuse columns that have gone empty, been recoded, or changed their unit. All are named at once."""
    changes = {column.name: _change(column, new.features[column.name], old.features[column.name]) for column in columns}
    if problems := [f"{listed([name])} {change}" for name, change in changes.items() if change]:
        raise InputError(f"The result would be wrong: {'; '.join(problems)}. Export the file like the first one.")


def _change(column: Column, new: pd.Series, old: pd.Series) -> str | None:
    if len(new) >= _ENOUGH_ROWS and new.isna().all() and old.notna().mean() > 0.5:
        return "is empty"
    new, old = new.dropna(), old.dropna()
    if min(len(new), len(old)) < _ENOUGH_ROWS or column.only_for == "segments":
        return None
    return _unit_change(new.abs(), old.abs()) if column.role is Role.NUMBER else _recoding(new, old)


def _unit_change(new: pd.Series, old: pd.Series) -> str | None:
    new, old = new[new > 0], old[old > 0]
    # A file may hold only the largest or smallest customers, so its usual value must also lie beyond all earlier ones.
    beyond = new.median() > max(old.max(), 20 * old.median()) or new.median() < min(old.min(), old.median() / 20)
    if beyond and new.nunique() > 5:
        return f"seems to be in another unit, as it is typically {number(new.median())} and was {number(old.median())}"
    return None


def _recoding(new: pd.Series, old: pd.Series) -> str | None:
    keys, positions = category_keys(new)
    if pd.Series(keys).isin(category_keys(old)[0]).to_numpy()[positions].mean() >= 0.1:
        return None
    now, before = (listed(map(str, values.value_counts().index[:2])) for values in (new, old))
    return f"has values such as {now} where there were {before}"
