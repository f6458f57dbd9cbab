"""What the tests of the example workspaces share."""

import pandas as pd

from churnlab.data.origin import ReadOptions
from churnlab.workflows.scoring.scores import read_for_scoring


def assert_same_scores(scores, expected):
    """Compare only the expected columns, as a later release may add some, such as the value."""
    pd.testing.assert_frame_equal(scores[expected.columns], expected, atol=1e-6)


def reread_uploads(workspace, run):
    """Read the files of a run's own dataset again, as a file to score."""
    uploads = workspace.uploads(run.request.dataset)
    return read_for_scoring(workspace, run.id, uploads, ReadOptions())
