"""The matrix that one fold's classifiers see: encoded columns and, if asked, the customer's segment."""

import numpy as np
import pandas as pd

from churnlab.data.encoding import Encoder
from churnlab.record import Array, Record
from churnlab.segments.segmenter import Segmenter


class Features(Record):
    encoder: Encoder
    segmenter: Segmenter | None = None

    def spans(self) -> dict[str | None, slice]:
        """Where each source column lies in the matrix. The segment has no name in the file, so its key is None."""
        spans: dict[str | None, slice] = dict(self.encoder.spans().items())
        if self.segmenter is not None:
            spans[None] = slice(-len(self.segmenter.centres), None)
        return spans

    def transform(self, frame: pd.DataFrame) -> Array:
        matrix = self.encoder.transform(frame)
        return matrix if self.segmenter is None else np.hstack([matrix, self.segmenter.shares(frame)])
