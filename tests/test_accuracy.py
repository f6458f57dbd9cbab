"""`churnlab train` then `churnlab score`, on rows that training never met."""

import pytest

from benchmarks.accuracy import measure_accuracy
from tests.support import DATA, TELCO, real_file

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "options", "min_auc"),
    [("Telco", "--budget 15", 0.85), ("TIC", "--trials 3", 0.72)],
)
def test_auc_on_the_fixed_splits(name, options, min_auc, tmp_path):
    real_file(TELCO)
    auc = measure_accuracy(name, DATA, tmp_path, *options.split()).auc
    assert auc >= min_auc
    # No honest model comes near this on either file, so it would mean that the outcome has leaked.
    assert auc < min_auc + 0.1
