"""Summaries of one column count every row, and its AUC cannot memorise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from churnlab.data.breakdown import outcome_rate_by_group, single_column_auc, value_distribution


def test_outcome_rates_count_every_labelled_row_once():
    values = pd.Series([*range(60), np.nan, 5.0])
    groups = outcome_rate_by_group(values, np.array([0] * 50 + [1] * 11 + [-1]))
    assert groups["customers"].sum() == 61
    assert groups.iloc[-2:].to_numpy().tolist() == [["50 to 59", 10, 1.0], ["Empty", 1, 1.0]]


def test_a_single_columns_auc_is_near_the_plain_auc_and_cannot_memorise():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 20_000)
    values = pd.Series(labels + rng.normal(size=len(labels)))
    assert single_column_auc(values, labels) == pytest.approx(
        roc_auc_score(labels, values), abs=0.005
    )
    # Random values say nothing about the labels, so only memorising could lift this AUC.
    assert (
        single_column_auc(pd.Series(rng.integers(0, 9000, len(labels)), dtype="category"), labels)
        < 0.52
    )


def test_a_distribution_counts_every_row_in_round_steps():
    table = value_distribution(pd.Series([*range(100), 5000, np.nan], dtype=float))
    expected = {f"{n} to {n + 9}": 10 for n in range(0, 100, 10)} | {"100 or more": 1, "Empty": 1}
    assert dict(zip(table["group"], table["customers"], strict=True)) == expected
