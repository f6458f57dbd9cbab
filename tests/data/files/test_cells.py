"""Text cells are read as the numbers and categories that people meant."""

import numpy as np
import pandas as pd
import pytest

from churnlab.data.files.cells import to_categories, to_numbers


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["1,234.5", "1,234", "(20)", "7-", "−3", "1e3", "12%"],
            [1234.5, 1234, -20, -7, -3, 1000, 12],
        ),
        (["1.234,5", "1.234", "0,125", "9 €", "1 000"], [1234.5, 1234, 0.125, 9, 1000]),
        (["1", "", "n/a", "inf", "about 3", "1e999"], [1, *[np.nan] * 5]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    np.testing.assert_array_equal(to_numbers(pd.Series(cells), "."), expected)


def test_spellings_of_one_category_merge_and_only_blanks_are_missing():
    values = to_categories(pd.Series(["yes", "Yes", "Yes", "None", "NA", "", "1", "1.0"]))
    assert values.value_counts().to_dict() == {"Yes": 3, "1": 2, "None": 1, "NA": 1}
