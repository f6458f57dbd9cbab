"""A short, wide table takes quicker ways through reading and storing, to the same values."""

import numpy as np
import pandas as pd
import pytest

from churnlab.workflows.datasets.storing import open_dataset
from tests.support import csv_bytes, store_dataset, train_request_for


@pytest.mark.slow
@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}])
def test_the_stored_numbers_are_those_of_the_file(workspace, customers, dialect):
    amounts = np.random.default_rng(0).lognormal(3, 1, size=(200, 120)).round(2)
    amounts[::7, ::3] = np.nan
    wide = pd.DataFrame(amounts).add_prefix("Amount ")
    stored = store_dataset(workspace, csv_bytes(customers.head(200).join(wide), **dialect))
    features = open_dataset(workspace, train_request_for(stored)).features
    np.testing.assert_array_equal(features[list(wide)], amounts)
    assert features["Contract"].tolist() == customers["Contract"].head(200).tolist()
