"""Find numbers that give the outcome away together, although none of them does alone.

The sign is an equation that holds for those who stayed, and fails for those who left. A stayer's
tenure is the time since they joined, and their total is that time multiplied by their fee. For a
leaver, both fall short. So each number is regressed on up to three others among the stayers, as it
is and as a logarithm, and the leavers are held against each close fit.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.auc import roc_auc
from churnlab.data.breakdown import single_column_auc
from churnlab.data.files.typed_columns import typed_column
from churnlab.data.inference.date_features import MIN_AUC_GAIN
from churnlab.data.inference.leaks import LeakFinding, exclude_as_leak, keep_as_suspect
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Role, Schema
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import quote_names

# The search reads at most this many stayers and as many leavers, and needs at least these.
_MAX_ROWS_PER_CLASS = 1500
_MIN_STAYERS = 30
_MIN_LEAVERS = 10
# An equation has at most this many numbers on its right side. Each must explain this share of the
# variance that is still open, and together they may leave this share unexplained.
_MAX_PREDICTORS = 3
_MIN_GAIN_PER_PREDICTOR = 0.25
_MAX_UNEXPLAINED = 0.15
# A row breaks an equation if it is further off than this share of the stayers, by this factor. The
# other stayers may have paused, or come back.
_FITTING_STAYERS = 0.95
_TOLERANCE_FACTOR = 1.25
# An equation is exact if that distance is at most this share of the standard deviation.
_MAX_EXACT_TOLERANCE = 0.2
# As a share of the standard deviation, what floating-point arithmetic may leave of a perfect fit.
_ROUNDING_ERROR = 1e-6
# A leak needs this share of the leavers to break the equation, and this share of those who break
# it to be leavers. If most leavers break it, the first is enough, as it must be where few leave.
_MIN_SHARE_OF_LEAVERS = 0.3
_MIN_PURITY = 0.9
_MOST_LEAVERS = 0.8

_FIRST_YEAR = 1900
_LAST_YEAR = 2100
_MONTHS_PER_YEAR = 12
# A year and a month written as one number, such as 202409, are this multiple of the year and more.
_YEAR_IN_YEAR_MONTH = 100


class _Term(NamedTuple):
    """A number that may stand in an equation: a column, or the time since a year and a month."""

    columns: tuple[str, ...]
    values: Array
    is_date: bool


class _BrokenEquation(NamedTuple):
    """Some terms whose equation leavers break, with the share of each class that does.

    An equation that `is_exact` among stayers is a definition, rather than a habit of theirs.
    """

    terms: list[_Term]
    leaver_share: float
    stayer_share: float
    is_exact: bool

    @property
    def columns(self) -> list[str]:
        """The names of the terms' columns, each once."""
        return list(dict.fromkeys(name for term in self.terms for name in term.columns))


def exclude_joint_leaks(table: Table, schema: Schema, labels: Array) -> Schema:
    """Leave out enough columns to undo each leak that takes several numbers to see.

    Beside a date, such as the year of joining, the number that stopped growing goes as a sure leak.
    Otherwise the one that tells most by itself goes, until the analyst says that it was known
    before. If the equation is loose, as between two months' usage, that one is only suspected.
    """
    stayers = subsample_rows(np.flatnonzero(labels == 0), _MAX_ROWS_PER_CLASS)
    leavers = subsample_rows(np.flatnonzero(labels == 1), _MAX_ROWS_PER_CLASS)
    rows = np.concatenate([stayers, leavers])
    has_left = labels[rows] == 1
    outcome_rate = float(labels[labels >= 0].mean())
    terms = _terms(table, schema, rows)

    while equation := _find_broken_equation(terms, has_left, outcome_rate):
        culprit = _find_culprit(equation, has_left)
        schema = _judge_term(schema, culprit, equation)
        terms = [term for term in terms if not set(term.columns) & set(culprit.columns)]
    return schema


def _terms(table: Table, schema: Schema, rows: Array) -> list[_Term]:
    """Return the numbers in use, with years and months turned into the time since then."""
    terms = []
    years = {}
    months = {}
    for column in schema.with_role(Role.NUMBER):
        values = typed_column(table, column, schema.as_of).to_numpy()[rows]
        known = values[~np.isnan(values)]
        if len(known) < _MIN_STAYERS or np.ptp(known) == 0:
            continue
        if column.dates:
            terms.append(_Term((column.name,), values, is_date=True))
        elif _are_years(known):
            years[column.name] = values
            terms.append(_time_since((column.name,), values))
        elif _are_years(known // _YEAR_IN_YEAR_MONTH) and _are_months(known % _YEAR_IN_YEAR_MONTH):
            year, month = np.divmod(values, _YEAR_IN_YEAR_MONTH)
            terms.append(_time_since((column.name,), _MONTHS_PER_YEAR * year + month))
        else:
            terms.append(_Term((column.name,), values, is_date=False))
            if _are_months(known) and known.max() == _MONTHS_PER_YEAR:
                months[column.name] = values

    for year_name, year in years.items():
        for month_name, month in months.items():
            terms.append(_time_since((year_name, month_name), _MONTHS_PER_YEAR * year + month))
    return terms


def _are_years(numbers: Array) -> bool:
    return bool(np.isin(numbers, np.arange(_FIRST_YEAR, _LAST_YEAR)).all())


def _are_months(numbers: Array) -> bool:
    return bool(np.isin(numbers, np.arange(1, _MONTHS_PER_YEAR + 1)).all())


def _time_since(columns: tuple[str, ...], periods: Array) -> _Term:
    """Count years or months back from the latest, which is 1, so that all have a logarithm."""
    return _Term(columns, np.nanmax(periods) + 1 - periods, is_date=True)


def _find_broken_equation(
    terms: list[_Term], has_left: Array, outcome_rate: float
) -> _BrokenEquation | None:
    """Return the leaking equation that the most leavers break, if there is one."""
    if len(terms) < 2 or (~has_left).sum() < _MIN_STAYERS:
        return None
    plain = np.column_stack([term.values for term in terms])
    logarithms = np.log(np.where(plain > 0, plain, np.nan))
    broken = []
    for matrix in (plain, logarithms):
        for positions in _close_fits(matrix[~has_left]):
            members = [terms[position] for position in positions]
            equation = _test_equation(members, matrix[:, positions], has_left, outcome_rate)
            if equation:
                broken.append(equation)
    return max(broken, key=lambda equation: equation.leaver_share, default=None)


def _close_fits(stayers: Array) -> Iterator[list[int]]:
    """Yield the position of each column that a few others explain, followed by theirs.

    This is forward selection, which needs only the correlation matrix.
    """
    correlations = _correlations(stayers)
    for target in range(len(correlations)):
        # The covariances with the target, and the variances, that the predictors leave open.
        covariances = correlations[target].copy()
        variances = correlations.diagonal().copy()
        factors: list[Array] = []
        positions = [target]
        while len(positions) <= _MAX_PREDICTORS and variances[target] > _ROUNDING_ERROR:
            gains = covariances**2 / np.where(variances > _ROUNDING_ERROR, variances, np.inf)
            gains[positions] = 0
            best = int(gains.argmax())
            if gains[best] < _MIN_GAIN_PER_PREDICTOR * variances[target]:
                break
            open_part = correlations[best] - sum(factor * factor[best] for factor in factors)
            factors.append(open_part / np.sqrt(variances[best]))
            covariances -= factors[-1] * factors[-1][target]
            variances -= factors[-1] ** 2
            positions.append(best)
        if len(positions) > 1 and variances[target] <= _MAX_UNEXPLAINED:
            yield positions


def _correlations(matrix: Array) -> Array:
    """Return the correlations of the columns, each over the rows that have both, or else 0."""
    frame = pd.DataFrame(matrix)
    standardised = ((frame - frame.mean()) / frame.std(ddof=0)).to_numpy()
    is_known = np.isfinite(standardised)
    filled = np.where(is_known, standardised, 0)
    shared_rows = is_known.T.astype(float) @ is_known
    return np.asarray(filled.T @ filled / np.maximum(shared_rows, _MIN_STAYERS)).clip(-1, 1)


def _test_equation(
    terms: list[_Term], matrix: Array, has_left: Array, outcome_rate: float
) -> _BrokenEquation | None:
    """Fit the first column of `matrix` to the others among stayers, and see if leavers break it."""
    is_complete = ~np.isnan(matrix).any(axis=1)
    is_leaver = has_left[is_complete]
    if is_leaver.sum() < _MIN_LEAVERS or (~is_leaver).sum() < _MIN_STAYERS:
        return None
    errors = _fitting_errors(matrix[is_complete], ~is_leaver)
    tolerance = _TOLERANCE_FACTOR * np.quantile(errors[~is_leaver], _FITTING_STAYERS)
    spread = matrix[is_complete, 0].std()
    breaks = errors > tolerance + _ROUNDING_ERROR * spread
    leaver_share = breaks[is_leaver].sum() / has_left.sum()
    stayer_share = breaks[~is_leaver].sum() / (~has_left).sum()
    if leaver_share < _MIN_SHARE_OF_LEAVERS or breaks[is_leaver].sum() < _MIN_LEAVERS:
        return None

    # The sample has other proportions than the file.
    breaking_leavers = outcome_rate * leaver_share
    purity = breaking_leavers / (breaking_leavers + (1 - outcome_rate) * stayer_share)
    if purity < _MIN_PURITY and leaver_share < _MOST_LEAVERS:
        return None
    # One strong column breaks every equation that it stands in, and has been judged by itself.
    best_alone = max(_auc_alone(term, has_left) for term in terms)
    if roc_auc(is_leaver.astype(int), errors) < best_alone + MIN_AUC_GAIN:
        return None
    is_exact = bool(tolerance <= _MAX_EXACT_TOLERANCE * spread)
    return _BrokenEquation(terms, float(leaver_share), float(stayer_share), is_exact)


def _fitting_errors(matrix: Array, is_stayer: Array) -> Array:
    """Return each row's absolute error in a regression of the first column among the stayers."""
    centred = matrix - matrix[is_stayer].mean(axis=0)
    actual = centred[:, 0]
    predictors = np.column_stack([np.ones(len(matrix)), centred[:, 1:]])

    def errors_when_fitted_to(rows: Array) -> Array:
        coefficients, *_ = np.linalg.lstsq(predictors[rows], actual[rows])
        return np.asarray(np.abs(actual - predictors @ coefficients))

    # The second fit leaves out the few stayers who would pull the first one off.
    errors = errors_when_fitted_to(is_stayer)
    fits_well = errors <= np.quantile(errors[is_stayer], _FITTING_STAYERS)
    return errors_when_fitted_to(is_stayer & fits_well)


def _find_culprit(equation: _BrokenEquation, has_left: Array) -> _Term:
    """Return the term that stops on leaving. Beside a date, it is the one that grows with it."""
    dates = [term for term in equation.terms if term.is_date]
    numbers = [term for term in equation.terms if not term.is_date]
    if not dates or not numbers:
        return max(equation.terms, key=lambda term: _auc_alone(term, has_left))
    stayers = np.column_stack([term.values[~has_left] for term in (dates[0], *numbers)])
    return numbers[int(np.abs(_correlations(stayers)[0, 1:]).argmax())]


def _auc_alone(term: _Term, has_left: Array) -> float:
    return single_column_auc(pd.Series(term.values), has_left.astype(int))


def _judge_term(schema: Schema, culprit: _Term, equation: _BrokenEquation) -> Schema:
    """Leave out or suspect the columns of one term, with its equation as the evidence."""
    for name in culprit.columns:
        others = [other for other in equation.columns if other != name]
        partners = quote_names(schema.column(other).label for other in others)
        evidence = (
            f"it is out of step with {partners} in {equation.leaver_share:.0%} of the rows with "
            f"the outcome, and in {equation.stayer_share:.0%} of the others"
        )
        column = schema.column(name)
        if any(term.is_date for term in equation.terms):
            column = exclude_as_leak(column, LeakFinding("sure", evidence))
        elif equation.is_exact:
            column = exclude_as_leak(column, LeakFinding("doubtful", evidence))
        else:
            column = keep_as_suspect(column, LeakFinding(None, evidence))
        schema = schema.with_column(column)
    return schema
