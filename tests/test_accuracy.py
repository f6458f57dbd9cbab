"""`churnlab train` then `churnlab score`, on rows that training never met."""

import pytest

from benchmarks.accuracy import measure_accuracy
from tests.support import DATA, TELCO, real_file


@pytest.mark.parametrize(
    ("name", "options", "least"),
    [("Telco", "--budget 15", 0.85), ("TIC", "--trials 3", 0.72)],
)
def test_auc_on_the_fixed_splits(name, options, least, tmp_path):
    real_file(TELCO)
    assert least <= measure_accuracy(name, DATA, tmp_path, *options.split()).auc < least + 0.04
