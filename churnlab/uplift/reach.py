"""Find the customers who are unlike anyone in a test, of whom its effects say nothing."""

import lightgbm
import numpy as np

from churnlab.data.encoding import CategoryEncoder, TableEncoder
from churnlab.data.sampling import subsample_rows
from churnlab.record import Array

MAX_COMPARED_ROWS = 5000

# Customers are unlike the tested if their kind is this many times rarer in the test.
_MIN_RARITY = 15
# Or if a number lies this many standard deviations beyond all that were tested.
_MAX_OVERSHOOT = 1.0
_ROUNDS = 40
_CLASSIFIER = {
    "objective": "binary",
    "learning_rate": 0.25,
    "num_leaves": 6,
    "min_data_in_leaf": 30,
    "lambda_l2": 2,
    # A split must stand out from chance, or any gap in a small test would count.
    "min_gain_to_split": 8,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


def is_unlike_tested(encoder: TableEncoder, tested: Array, customers: Array) -> Array:
    """Return, for each row of a matrix of `customers`, whether the `tested` rows lack its kind.

    A classifier learns to tell the two apart. Its odds estimate how much rarer a kind is in one.
    """
    sample = customers[subsample_rows(np.arange(len(customers)), MAX_COMPARED_ROWS)]
    if not len(sample):
        return np.zeros(0, dtype=bool)
    is_tested = np.arange(len(tested) + len(sample)) < len(tested)
    smaller = min(len(tested), len(sample))
    weight = np.where(is_tested, smaller / len(tested), smaller / len(sample))
    rows = lightgbm.Dataset(np.vstack([tested, sample]), is_tested, weight=weight)
    log_odds = lightgbm.train(_CLASSIFIER, rows, _ROUNDS).predict(customers, raw_score=True)
    is_beyond = (customers < tested.min(axis=0) - _MAX_OVERSHOOT) | (
        customers > tested.max(axis=0) + _MAX_OVERSHOOT
    )
    for code, columns in zip(encoder.codes, encoder.column_slices().values(), strict=True):
        # Where the test had no rare values, a value without a column is one that it never saw.
        if isinstance(code, CategoryEncoder) and tested[:, columns].any(axis=1).all():
            is_beyond[:, columns.start] |= ~customers[:, columns].any(axis=1)
    return np.asarray((np.asarray(log_odds) < -np.log(_MIN_RARITY)) | is_beyond.any(axis=1))
