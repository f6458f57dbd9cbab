"""Choose the features of related tables that earn their place, and measure what each table adds.

Only development rows are looked at. A quick LightGBM model scores them out of fold from the main
table. Features are then added one at a time, each for how well it corrects those scores on folds
that its correction was not fitted on. A table stays if a quick model with its features is better.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy
from scipy.special import expit, logit

from churnlab.data.dataset import Dataset
from churnlab.data.related.history import Candidates, FeatureChoice
from churnlab.data.related.records import HistoryFeature, TableGain
from churnlab.data.sampling import subsample_rows
from churnlab.errors import InputError
from churnlab.evaluation.splits import FOLDS, split_dataset
from churnlab.models.parallel import for_each_fold
from churnlab.record import Array

# At most this many rows of each outcome are looked at. The AUC does not depend on their shares.
_MAX_ROWS_PER_CLASS = 15_000
MAX_FEATURES = 24
# A correction has one value for each of this many quantiles of a feature, and one for its blanks.
_BINS = 6
# The corrections are shrunk towards zero, as if each bin had this much more weight without error.
_SHRINKAGE = 10.0
# A table's first feature must lower the log loss by this many standard errors, and a further one by
# this many. A useless feature raises the loss of other folds, so its score is mostly below zero.
_MIN_SCORE_OF_FIRST = 2.0
_MIN_SCORE_OF_FURTHER = 0.75
# A table stays if it raises the AUC by this much, and by more than one standard error.
_MIN_GAIN = 0.001
_NORMAL_QUANTILE = 1.96
_TREES = 60
_QUICK_MODEL = {
    "objective": "binary",
    "learning_rate": 0.12,
    "num_leaves": 8,
    "min_data_in_leaf": 40,
    "lambda_l2": 10.0,
    "max_bin": 63,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}


@dataclass(frozen=True)
class _Rows:
    """Some development rows: their `labels`, their `fold` and the number of their `customer`."""

    labels: Array
    fold: Array
    customer: Array

    def standard_error_of_sum(self, values: Array) -> float:
        """Return the standard error of a sum over the rows, of which a customer's go together."""
        by_customer = np.bincount(self.customer, values - values.mean())
        return float(np.sqrt(by_customer @ by_customer))


def choose_history_features(
    dataset: Dataset, joined: Mapping[str, Sequence[str]], candidates: Candidates
) -> FeatureChoice | None:
    """Choose among the features that an upload's tables of events could give.

    Parameters
    ----------
    dataset
        The main table with its details, and with an outcome.
    joined
        The columns that it has from each table of details. They all stay, and are only measured.
    candidates
        It works out every possible feature for some rows.

    Returns
    -------
    FeatureChoice or None
        None if the customers are too few to be split.
    """
    try:
        split = split_dataset(dataset)
    except InputError:
        return None
    by_class = [np.flatnonzero(split.development & (dataset.labels == label)) for label in (0, 1)]
    positions = np.sort(np.concatenate([subsample_rows(r, _MAX_ROWS_PER_CLASS) for r in by_class]))
    customer = np.unique(split.customer[positions], return_inverse=True)[1]
    rows = _Rows(dataset.labels[positions], split.fold[positions], customer)

    names = [column.name for column in dataset.schema.model_features]
    frame = dataset.features[names].iloc[positions]
    of_details = {name for columns in joined.values() for name in columns}
    inputs = [frame[name] for name in names if name not in of_details]
    scores = _score_out_of_fold(inputs, rows)
    gains = []
    for table, columns in joined.items():
        added = [frame[name] for name in columns if name in frame]
        inputs = [*inputs, *added]
        new_scores = _score_out_of_fold(inputs, rows) if added else scores
        gains.append(_gain(table, scores, new_scores, rows))
        scores = new_scores

    values = candidates(positions)
    picked = _pick_features(values, scores, rows)
    kept = []
    for table in dict.fromkeys(feature.table for feature in [*picked, *values]):
        own = [feature for feature in picked if feature.table == table]
        added = [pd.Series(values[feature]) for feature in own]
        new_scores = _score_out_of_fold([*inputs, *added], rows) if own else scores
        gain = _gain(table, scores, new_scores, rows)
        gains.append(gain)
        standard_error = (gain.high - gain.gain) / _NORMAL_QUANTILE
        if gain.gain >= max(_MIN_GAIN, standard_error):
            kept += own
            inputs = [*inputs, *added]
            scores = new_scores
    return FeatureChoice(kept, gains)


def _score_out_of_fold(inputs: Sequence[pd.Series], rows: _Rows) -> Array:
    """Return each row's log-odds from a quick model that has learned from the other folds."""
    # Commands that read no related tables need not wait for this import.
    import lightgbm

    scores = np.full(len(rows.labels), logit(rows.labels.mean()))
    if not inputs:
        return scores
    is_category = [isinstance(values.dtype, pd.CategoricalDtype) for values in inputs]
    columns = [
        values.cat.codes.to_numpy() + 1 if is_coded else values.to_numpy()
        for values, is_coded in zip(inputs, is_category, strict=True)
    ]
    matrix = np.column_stack(columns).astype(np.float32)
    categories = np.flatnonzero(is_category).tolist()

    def score_fold(fold: int) -> None:
        is_held_out = rows.fold == fold
        training = lightgbm.Dataset(
            matrix[~is_held_out], rows.labels[~is_held_out], categorical_feature=categories
        )
        model = lightgbm.train(_QUICK_MODEL, training, _TREES)
        scores[is_held_out] = model.predict(matrix[is_held_out], raw_score=True, num_threads=1)

    for_each_fold(score_fold)
    return scores


def _pick_features(
    values: Mapping[HistoryFeature, Array], scores: Array, rows: _Rows
) -> list[HistoryFeature]:
    """Add, again and again, the feature that best corrects the scores so far."""
    cells = {feature: _bins(numbers) * FOLDS + rows.fold for feature, numbers in values.items()}
    picked: list[HistoryFeature] = []
    while cells and len(picked) < MAX_FEATURES:
        probability = expit(scores)
        residual = rows.labels - probability
        weight = probability * (1 - probability)
        tables = {feature.table for feature in picked}
        best = None
        best_gain = 0.0
        for feature, feature_cells in list(cells.items()):
            correction = _correction(feature_cells, residual, weight)
            # This is the fall in each row's log loss, to the second order.
            row_gains = correction * (residual - weight * correction / 2)
            gain = row_gains.sum()
            if gain <= 0:
                del cells[feature]
            elif gain > best_gain:
                needed = _MIN_SCORE_OF_FURTHER if feature.table in tables else _MIN_SCORE_OF_FIRST
                if gain >= needed * rows.standard_error_of_sum(row_gains):
                    best = feature
                    best_gain = gain
        if best is None:
            break
        scores = scores + _correction(cells.pop(best), residual, weight)
        picked.append(best)
    return picked


def _bins(numbers: Array) -> Array:
    """Number each value's bin from 0. Blanks have the last, and the lowest value one of its own."""
    known = numbers[~np.isnan(numbers)]
    lowest = known.min(initial=np.inf)
    higher = known[known > lowest]
    edges = [lowest]
    if len(higher):
        edges += np.quantile(higher, np.arange(1, _BINS) / _BINS, method="lower").tolist()
    return np.where(np.isnan(numbers), _BINS + 1, np.searchsorted(np.unique(edges), numbers))


def _correction(cells: Array, residual: Array, weight: Array) -> Array:
    """Return each row's Newton step for its bin, fitted on the other folds.

    `cells` numbers each row's pair of a bin and a fold.
    """

    def in_other_folds(values: Array) -> Array:
        totals = np.bincount(cells, values, minlength=(_BINS + 2) * FOLDS).reshape(-1, FOLDS)
        return np.asarray(totals.sum(axis=1, keepdims=True) - totals)

    return np.asarray(
        (in_other_folds(residual) / (in_other_folds(weight) + _SHRINKAGE)).ravel()[cells]
    )


def _gain(table: str, before: Array, after: Array, rows: _Rows) -> TableGain:
    """Compare the AUC of two sets of scores, with DeLong's interval over customers."""
    is_positive = rows.labels == 1
    placements_before = _placements(before, is_positive)
    changes = _placements(after, is_positive) - placements_before
    gain = changes[is_positive].mean()
    class_sizes = np.where(is_positive, is_positive.sum(), (~is_positive).sum())
    margin = _NORMAL_QUANTILE * rows.standard_error_of_sum((changes - gain) / class_sizes)
    return TableGain(
        table=table,
        auc_before=round(placements_before[is_positive].mean(), 5),
        gain=round(gain, 5),
        low=round(gain - margin, 5),
        high=round(gain + margin, 5),
    )


def _placements(scores: Array, is_positive: Array) -> Array:
    """Return, for each row, the share of the other outcome's rows against which it ranks right."""
    ranks = scipy.stats.rankdata(scores)
    placements = np.empty(len(scores))
    for in_class in (is_positive, ~is_positive):
        placements[in_class] = (ranks[in_class] - scipy.stats.rankdata(scores[in_class])) / (
            ~in_class
        ).sum()
    return np.where(is_positive, placements, 1 - placements)
