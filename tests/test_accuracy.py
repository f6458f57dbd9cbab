"""`churnlab train` then `churnlab score`, with defaults, on rows that training never met."""

import pytest

from benchmarks.accuracy import measure
from tests.support import DATA, TELCO, real_file


@pytest.mark.parametrize(("name", "least"), [("Telco", 0.85), ("Cell2Cell", 0.67), ("TIC", 0.72)])
def test_auc_on_the_fixed_splits(name, least, tmp_path):
    real_file(TELCO)
    assert least <= measure(name, DATA, tmp_path).auc < least + 0.04
