"""A stored encoder treats a new file as it treated the training file."""

import numpy as np
import pandas as pd

from churnlab.data.encoding import TableEncoder


def typed_frame(plans, spend):
    return pd.DataFrame({"plan": pd.Categorical(plans), "spend": np.array(spend, dtype=float)})


def test_a_new_file_is_encoded_as_the_training_file_was():
    encoder = TableEncoder.fit(typed_frame(["a"] * 4 + ["b"] * 3, [1, 2, 3, np.nan, 1, 2, 3]))
    stored = TableEncoder.model_validate_json(encoder.model_dump_json())
    matrix = stored.transform(typed_frame(["B", "unseen", None], [2, np.nan, 3]))
    np.testing.assert_allclose(matrix, [[0, 1, 0, 0], [0, 0, 0, 1], [0, 0, 1.5**0.5, 0]], rtol=1e-6)
