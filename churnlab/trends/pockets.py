"""Pockets: groups that a short rule describes, in which the outcome is far more common than usual.

They are found on development rows, and measured on the test rows.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from churnlab.data.dataset import Dataset
from churnlab.data.files.typed_columns import typed_column, typed_columns
from churnlab.data.sampling import subsample_rows
from churnlab.data.sources.subscriptions.snapshots.layout import TENURE_YEARS
from churnlab.evaluation.splits import Split
from churnlab.record import Array
from churnlab.trends.rates import rates_with_intervals
from churnlab.trends.rule_search import Rule, find_rules
from churnlab.trends.rule_words import describe_rule
from churnlab.value.base_rate import shift_to_true_rate

_MAX_SEARCHED_ROWS = 60_000
_MAX_SEARCHED_CELLS = 3_000_000
# A pocket is listed only if chance would give its test rows so high a rate less often than this.
_CONFIRMATION_LEVEL = 0.05


@dataclass(frozen=True)
class Pocket:
    """A group of customers with a high rate of the outcome.

    Attributes
    ----------
    name
        The rule in the file's own words, such as "Month-to-month, fibre, tenure up to 6".
    rule
        Its conditions, which a campaign can take as its filters.
    test_rows, test_outcomes
        How many test rows meet the rule, and how many of those had the outcome.
    rate, low, high
        The share of those, with its 95% interval, at the true rate if the file is oversampled.
    lift
        That rate as a multiple of the rate among all test rows.
    rows
        The rows of the customers who meet the rule today and are active.
    """

    name: str
    rule: Rule
    test_rows: int
    test_outcomes: int
    rate: float
    low: float
    high: float
    lift: float
    rows: Array


@dataclass(frozen=True)
class Pockets:
    """What `find_pockets` gives: a `PocketList` that is still without customers' money."""

    pockets: tuple[Pocket, ...]
    rate: float
    test_rows: int


@dataclass(frozen=True)
class ValuedPocket:
    """A `pocket` with its customers of today.

    Attributes
    ----------
    pocket
        The rule, and what was measured on the test rows.
    rows
        The rows of its customers who are active, by all that is stored.
    monthly_revenue
        What they pay a month, if that is known.
    at_risk
        That amount times the pocket's rate. It needs a loss whose window is known.
    """

    pocket: Pocket
    rows: Array
    monthly_revenue: float | None
    at_risk: float | None


@dataclass(frozen=True)
class PocketList:
    """A dataset's `pockets`, the strongest first, and the `rate` among all of its `test_rows`."""

    pockets: tuple[ValuedPocket, ...]
    rate: float
    test_rows: int


def find_pockets(dataset: Dataset, split: Split, true_rate: float | None) -> Pockets:
    """Find a dataset's pockets on its development rows, and keep those that its test rows confirm.

    Parameters
    ----------
    dataset
        A dataset with an outcome.
    split
        Its development rows and its test rows.
    true_rate
        The outcome's rate in the real population, if the file is oversampled.
    """
    # Whole years only repeat the months as a customer, and would read badly beside them.
    columns = [column for column in dataset.schema.features if column.name != TENURE_YEARS]
    max_rows = min(_MAX_SEARCHED_ROWS, _MAX_SEARCHED_CELLS // len(columns))
    searched = subsample_rows(_independent_rows(dataset, split, split.development), max_rows)
    features = typed_columns(dataset.take(searched).table, columns, dataset.schema.as_of)
    rules = find_rules(features, dataset.labels[searched])

    test_rows = _independent_rows(dataset, split, split.test)
    test_labels = dataset.labels[test_rows]
    file_rate = float(test_labels.mean())

    def at_true_rate(rates: Array) -> Array:
        return shift_to_true_rate(rates, dataset.outcome_rate, true_rate)

    overall_rate = float(at_true_rate(np.array(file_rate)))
    active_rows = dataset.active_rows
    pockets = []
    for rule in rules:
        is_inside = meets_rule(dataset, rule)
        labels = test_labels[is_inside[test_rows]]
        if (
            not labels.any()
            or bdtrc(labels.sum() - 1, len(labels), file_rate) > _CONFIRMATION_LEVEL
        ):
            continue
        measured = rates_with_intervals(np.array([labels.sum()]), np.array([len(labels)]))
        rate, low, high = at_true_rate(measured.to_numpy()[0]).tolist()
        pocket = Pocket(
            name=describe_rule(rule, dataset.schema, features),
            rule=rule,
            test_rows=len(labels),
            test_outcomes=int(labels.sum()),
            rate=rate,
            low=low,
            high=high,
            lift=rate / overall_rate,
            rows=active_rows[is_inside[active_rows]],
        )
        # A pocket of the past, such as that of a plan which is no longer sold, is of no use now.
        if len(pocket.rows) or not dataset.source.is_built:
            pockets.append(pocket)
    return Pockets(tuple(pockets), overall_rate, len(test_rows))


def meets_rule(dataset: Dataset, rule: Rule) -> Array:
    """Return, for each row, whether it meets all of a rule's conditions."""
    is_inside = np.ones(dataset.row_count, dtype=bool)
    for condition in rule:
        column = dataset.schema.column(condition.column)
        is_inside &= condition.matches(typed_column(dataset.table, column, dataset.schema.as_of))
    return is_inside


def _independent_rows(dataset: Dataset, split: Split, is_wanted: Array) -> Array:
    """Return wanted rows in which nobody's outcome counts twice, as that would overstate evidence.

    These are the snapshots whose windows do not overlap, or else one row of each set of copies.
    """
    rows = np.flatnonzero(is_wanted)
    if dataset.period_ranks is not None:
        ranks = dataset.period_ranks[rows]
        return np.asarray(rows[(ranks.max() - ranks) % (dataset.schema.embargo + 1) == 0])
    if dataset.source.is_built:
        # In snapshots by tenure, a leaver has a row for each month of the window.
        window_months = max(round((dataset.schema.outcome_days or 0) / 30), 1)
        return subsample_rows(rows, len(rows) // window_months)
    return np.asarray(rows[~pd.Series(split.customer[rows]).duplicated().to_numpy()])
