import io

import numpy as np
import pandas as pd

from churnlab.data.breakdown import outcome_rate_by_group
from churnlab.data.encoding import TableEncoder
from churnlab.data.files.export import to_csv


def frame(plans, spend):
    return pd.DataFrame({"plan": pd.Categorical(plans), "spend": np.array(spend, dtype=float)})


def test_a_new_file_is_encoded_as_the_training_file_was():
    encoder = TableEncoder.fit(frame(["a"] * 4 + ["b"] * 3, [1, 2, 3, np.nan, 1, 2, 3]))
    stored = TableEncoder.model_validate_json(encoder.model_dump_json())
    matrix = stored.transform(frame(["B", "unseen", None], [2, np.nan, 3]))
    np.testing.assert_allclose(matrix, [[0, 1, 0, 0], [0, 0, 0, 1], [0, 0, 1.5**0.5, 0]], rtol=1e-6)


def test_outcome_by_counts_every_labelled_row_once():
    values = pd.Series([*range(60), np.nan, 5.0])
    groups = outcome_rate_by_group(values, np.array([0] * 50 + [1] * 11 + [-1]))
    assert groups["customers"].sum() == 61
    assert groups.iloc[-2:].to_numpy().tolist() == [["50 to 59", 10, 1.0], ["Empty", 1, 1.0]]


def test_exports_defuse_formulas_and_keep_numbers():
    table = pd.DataFrame({"=head": ["=1+1", "@x", "-5", "007", "Zoë"], "n": [-1.5, 2, 3, 4, 5]})
    back = pd.read_csv(io.BytesIO(to_csv(table)), dtype=str)
    assert back["'=head"].tolist() == ["'=1+1", "'@x", "-5", "007", "Zoë"]
    assert back["n"][0] == "-1.5"
