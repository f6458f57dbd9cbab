"""How each column of a new file differs from the file that a run learned from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from churnlab.data.dataset import Dataset
from churnlab.data.encoding import category_keys
from churnlab.data.matching import NEW_CUSTOMER, match_customers
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Column, Role
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_number, format_percent, quote_names

# In fewer rows, blanks and strange values can be chance.
_ENOUGH_ROWS = 10
# More rows would not show another change that matters.
_MOST_ROWS = 100_000
# An alarm needs a population stability index this large, and a difference that chance gives in one file of so many.
NOTABLE_PSI, _ONE_FILE_IN = 0.05, 1000
# Growth, a price rise or a longer log can double a column. From this factor on, the same shape means another unit.
_UNIT_FACTOR = 3

State = Literal["steady", "shifted", "broken"]


@dataclass(frozen=True)
class ColumnDrift:
    """`index` is the population stability index. A `broken` column no longer means what it did.

    `rows` are those that were compared, in the old file and in the new one.
    """

    column: Column
    psi: float
    state: State
    description: str
    compared_rows: tuple[Array, Array] = field(compare=False)

    @property
    def severity(self) -> tuple[int, float]:
        return ("steady", "shifted", "broken").index(self.state), self.psi

    @property
    def sentence(self) -> str:
        return f"{quote_names([self.column.label])} {self.description}."


def find_drift(new: Dataset, old: Dataset, columns: Sequence[Column]) -> list[ColumnDrift]:
    """Where the first file has several sets of rows to compare with, the nearest counts."""
    source = old.source
    rows = source.drift_row_sets(new)[0]
    references = source.drift_row_sets(old)
    rows, references = (
        subsample_rows(rows, _MOST_ROWS),
        [subsample_rows(part, _MOST_ROWS) for part in references],
    )
    by_id = new.ids is not None and old.ids is not None and not source.is_built
    previous = match_customers(new, old)[rows] if by_id else np.full(len(rows), NEW_CUSTOMER)
    found, earlier = [], subsample_rows(np.arange(old.row_count), _MOST_ROWS)
    for column in columns:
        now, before = new.column_values(column).iloc[rows], old.column_values(column)
        drift = ColumnDrift(
            column, 0.0, "steady", "changes with time, and is not compared", (references[0], rows)
        )
        if (
            column.dates
            and now.isna().all()
            and len(now) >= _ENOUGH_ROWS
            and before.notna().mean() > 0.5
        ):
            drift = replace(drift, state="broken", description="is empty, or holds no dates")
        elif not (column.dates or source.changes_with_time(column)):
            one_in = _ONE_FILE_IN * len(columns)
            each = (
                ColumnDrift(column, *_shift(column, now, before.iloc[part], one_in), (part, rows))
                for part in references
            )
            drift = min(each, key=lambda one: one.severity)
            if broken := _fault(column, now, before.iloc[earlier]) or _own_change(
                now, before, previous
            ):
                drift = replace(drift, state="broken", description=broken)
        found.append(drift)
    return found


def raise_if_broken(drifts: Sequence[ColumnDrift], otherwise: str = "") -> None:
    if problems := [
        f"{quote_names([one.column.name])} {one.description}"
        for one in drifts
        if one.state == "broken"
    ]:
        repair = f"Export the file like the first one{otherwise}."
        raise InputError(f"The result would be wrong: {'; '.join(problems)}. {repair}")


def _shift(column: Column, new: pd.Series, old: pd.Series, one_in: int) -> tuple[float, State, str]:
    index, chance = _distance(new, old)
    if index < NOTABLE_PSI or chance > 1 / one_in:
        return index, "steady", "has not clearly changed"
    return index, "shifted", _described(column, new, old)


def _distance(new: pd.Series, old: pd.Series) -> tuple[float, float]:
    """The stability index, and the chance of such a difference between two samples of one population."""
    if not (len(new) and len(old)):
        return 0.0, 1.0
    counts = _counts(new, old).to_numpy().T
    # The test needs five expected customers in each group, so rarer ones are pooled.
    rare = counts.sum(axis=0) * min(len(new), len(old)) / counts.sum() < 5
    counts = np.column_stack([counts[:, ~rare], counts[:, rare].sum(axis=1)])
    counts = counts[:, counts.sum(axis=0) * min(len(new), len(old)) / counts.sum() >= 2]
    if counts.shape[1] < 2 or not counts.sum(axis=1).all():
        return 0.0, 1.0
    now, before = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
    return float(((now - before) * np.log(now / before)).sum()), float(
        chi2_contingency(counts).pvalue
    )


def _counts(new: pd.Series, old: pd.Series) -> pd.DataFrame:
    """Customers by category, or by tenth of the old numbers. Blanks are a group of their own."""
    if pd.api.types.is_float_dtype(old):
        known = old.dropna().to_numpy()
        edges = np.unique(known)
        edges = (
            edges
            if len(edges) <= 10
            else np.unique(np.quantile(known, np.arange(1, 10) / 10, method="nearest"))
        )
        groups = [
            np.where(values.isna(), -1, np.searchsorted(edges, values)) for values in (new, old)
        ]
    else:
        groups = [keys[positions] for keys, positions in map(category_keys, (new, old))]
    return pd.concat(
        [pd.Series(group).value_counts() for group in groups], axis=1, keys=["new", "old"]
    ).fillna(0)


def _described(column: Column, new: pd.Series, old: pd.Series) -> str:
    if abs(new.isna().mean() - old.isna().mean()) > 0.05:
        return f"is empty for {format_percent(new.isna().mean())} of customers, and was for {format_percent(old.isna().mean())}"
    if column.role is Role.NUMBER:
        if (factor := _factor(new, old)) and not 1 / 1.4 < factor < 1.4:
            return f"is {format_number(factor)} times what it was, which may be another unit"
        if abs(new.mean() - old.mean()) < 0.05 * old.std():
            return "is spread differently"
        return f"averages {format_number(new.mean())}, and averaged {format_number(old.mean())}"
    shares = _counts(new, old) / [len(new), len(old)]
    key = (shares["new"] - shares["old"]).idxmax()
    keys, (now, before) = category_keys(new)[0], shares.loc[key]
    value = quote_names([str(new.cat.categories[list(keys).index(key) - 1])]) if key else "empty"
    return f"is {value} for {format_percent(now)} of customers, " + (
        f"and was for {format_percent(before)}" if before else "a new value"
    )


def _fault(column: Column, new: pd.Series, old: pd.Series) -> str | None:
    if len(new) >= _ENOUGH_ROWS and new.isna().all() and old.notna().mean() > 0.5:
        return "is empty"
    new, old = new.dropna(), old.dropna()
    if min(len(new), len(old)) < _ENOUGH_ROWS or column.only_for == "segments":
        return None
    return _unit_change(new.abs(), old.abs()) if column.role is Role.NUMBER else _recoding(new, old)


def _factor(new: pd.Series, old: pd.Series) -> float | None:
    """The factor between two columns of the same shape."""
    new, old = new[new > 0], old[old > 0]
    if min(len(new), len(old)) < 3 * _ENOUGH_ROWS or new.nunique() <= 5:
        return None
    ratios = new.quantile([0.25, 0.5, 0.75, 0.9]) / old.quantile([0.25, 0.5, 0.75, 0.9])
    # The looser bound allows for a file without its leavers, and for the noise in a small one.
    return float(ratios.median()) if ratios.max() / ratios.min() < 1.8 else None


def _unit_change(new: pd.Series, old: pd.Series) -> str | None:
    new, old = new[new > 0], old[old > 0]
    # A file may hold only the largest or smallest customers. It then has another shape, within the earlier range.
    beyond = new.median() > max(old.max(), 20 * old.median()) or new.median() < min(
        old.min(), old.median() / 20
    )
    outside = (~new.between(old.min(), old.max())).mean() > 0.02
    scaled = (
        outside and (factor := _factor(new, old)) and not 1 / _UNIT_FACTOR < factor < _UNIT_FACTOR
    )
    if (beyond or scaled) and new.nunique() > 5:
        return f"seems to be in another unit, as it is typically {format_number(new.median())} and was {format_number(old.median())}"
    if (far := new > 10 * old.max()).sum() >= max(5, len(new) / 100):
        return f"seems to mix two units, as {format_percent(far.mean())} of its values are over ten times the earlier largest"
    return None


def _own_change(new: pd.Series, old: pd.Series, previous: Array) -> str | None:
    """Customers who are in both files show a change of unit that stays within the earlier range."""
    if not pd.api.types.is_float_dtype(new):
        return None
    ratios = new.to_numpy() / old.where(old > 0).to_numpy()[previous]
    ratios = ratios[(previous != NEW_CUSTOMER) & (ratios > 0)]
    if len(ratios) < 3 * _ENOUGH_ROWS or 1 / _UNIT_FACTOR < np.median(ratios) < _UNIT_FACTOR:
        return None
    return f"seems to be in another unit, as the same customers have {format_number(np.median(ratios))} times what they had"


def _recoding(new: pd.Series, old: pd.Series) -> str | None:
    """One new value for everyone is a new category, such as a tariff that all have moved to."""
    keys, positions = category_keys(new)
    if (
        new.nunique() < 2
        or pd.Series(keys).isin(category_keys(old)[0]).to_numpy()[positions].mean() >= 0.1
    ):
        return None
    now, before = (quote_names(map(str, values.value_counts().index[:2])) for values in (new, old))
    return f"has values such as {now} where there were {before}"
