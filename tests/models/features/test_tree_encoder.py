"""The matrix for trees keeps gaps and categories, and target encoding tells no row's outcome."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from churnlab.models.features.combinations import Combination, LabelledRows, RateTable, value_keys
from churnlab.models.features.tree_encoder import TreeEncoder


def encode(frame, labels, customer=None, combinations=()):
    customer = np.arange(len(frame)) if customer is None else customer
    rows = LabelledRows(np.asarray(labels), customer)
    return TreeEncoder.fit_transform(frame, list(frame), rows, combinations=combinations)


def test_numbers_keep_their_gaps_and_a_category_is_one_column_in_the_order_of_its_rates():
    frame = pd.DataFrame(
        {
            "Bill": [10.5, np.nan, 30, 40, 50, 60],
            "Plan": pd.Categorical(["Basic", "Gold", "Basic", "Gold", None, None]),
        }
    )
    encoder, matrix = encode(frame, [1, 0, 1, 0, 1, 0])
    np.testing.assert_array_equal(matrix[:, 0], frame["Bill"])
    assert matrix[:, 1].tolist() == [2, 0, 2, 0, 1, 1]
    assert encoder.categories == (1,)

    later = pd.DataFrame({"Plan": pd.Categorical(["GOLD", "Platinum"]), "Bill": [1.0, 2.0]})
    np.testing.assert_array_equal(encoder.transform(later), [[1, 0], [2, np.nan]])


def test_formulas_by_hand():
    frame = pd.DataFrame({"a": [6.0, 1, 0, np.nan], "b": [3.0, 0, 0, 1]})
    operations = ("difference", "sum", "product", "ratio")
    combinations = [Combination(operation=name, columns=("a", "b")) for name in operations]
    encoder, matrix = encode(frame, [0, 1, 0, 1], combinations=combinations)
    expected = [[3, 9, 18, 2], [1, 1, 0, 1e30], [0, 0, 0, np.nan], [np.nan] * 4]
    np.testing.assert_allclose(matrix[:, 2:], expected, rtol=1e-6)
    np.testing.assert_array_equal(encoder.transform(frame), matrix)


def test_a_rate_by_hand_and_after_storing():
    keys = value_keys(np.array([[1], [1], [1], [np.nan]], np.float32))
    table, own = RateTable.fit_transform(keys, LabelledRows(np.array([1, 1, 0, 0]), np.arange(4)))
    # Around the mean of a half, the first key's rows add up to 0.5. The prior has 15 rows.
    assert own.ravel() == pytest.approx([0, 2, 0, 2, 1 / 17, 2, 0, 0])
    stored = RateTable.model_validate_json(table.model_dump_json())
    later = value_keys(np.array([[1], [-np.nan], [2]], np.float32))
    assert stored.transform(later).ravel() == pytest.approx([0.5 / 18, 3, -0.5 / 16, 1, 0, 0])


def test_target_encoding_does_not_pass_a_customers_outcome_to_their_other_rows():
    rng = np.random.default_rng(0)
    customer = np.repeat(np.arange(2000), 3)
    labels = rng.integers(2, size=2000)[customer]
    frame = pd.DataFrame(
        {"Street": pd.Categorical(rng.integers(900, size=2000)[customer].astype(str))}
    )
    encoder, matrix = encode(frame, labels, customer)
    # The stored table does know these customers, which is what the training rows must not use.
    assert roc_auc_score(labels, encoder.transform(frame)[:, 1]) > 0.8
    assert roc_auc_score(labels, matrix[:, 1]) == pytest.approx(0.5, abs=0.05)
