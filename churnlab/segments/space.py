"""The space in which customers are compared, made from mixed columns."""

import numpy as np
import pandas as pd

from churnlab.data.encoding import Encoder, NumberCode
from churnlab.record import Array

# In standard deviations. Without a limit, a handful of extreme customers takes a cluster of its own.
_LIMIT = 3.0


def embed(encoder: Encoder, frame: pd.DataFrame) -> Array:
    """Two customers in different categories are as far apart as two typical customers are on one number."""
    matrix = encoder.transform(frame)
    # Gaps are filled, not marked: customers should not form a segment because the same cells are empty.
    keep = np.ones(matrix.shape[1], dtype=bool)
    for code, span in zip(encoder.codes, encoder.spans().values(), strict=True):
        keep[span.start + 1 : span.stop] = not isinstance(code, NumberCode)
    return matrix[:, keep].clip(-_LIMIT, _LIMIT)
