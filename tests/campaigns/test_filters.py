"""The analyst's filters: whom they keep, which slips they catch, and how they are worded."""

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.filters import CustomerFilter
from churnlab.campaigns.settings import CampaignSettings
from churnlab.errors import InputError

REGIONS = pd.Series(["North", "East", None], dtype="category")


def test_values_match_in_any_case_and_limits_include_their_ends():
    by_value = CustomerFilter(column="Region", values=["north"])
    assert by_value.matches(REGIONS).tolist() == [True, False, False]
    by_limits = CustomerFilter(column="Lines", low=0, high=2)
    lines = pd.Series([-1, 0, 2, 3, np.nan])
    assert by_limits.matches(lines).tolist() == [False, True, True, False, False]


def test_a_filter_that_does_not_fit_its_column_is_refused():
    with pytest.raises(InputError, match="“Region” never holds “Nrth”"):
        CustomerFilter(column="Region", values=["East", "Nrth"]).check(REGIONS)
    with pytest.raises(InputError, match="“Region” does not hold numbers"):
        CustomerFilter(column="Region", low=0).check(REGIONS)


def test_a_filter_in_words():
    by_value = CustomerFilter(column="region", values=["North", "East"])
    assert by_value.describe("Region") == "Region is “North” or “East”"
    by_limits = CustomerFilter(column="bill", low=0, high=1500.5)
    assert by_limits.describe("Bill") == "Bill is at least 0 and at most 1,500.5"


def test_a_filter_without_a_condition_is_no_part_of_the_settings():
    at_least_zero = CustomerFilter(column="Lines", low=0)
    settings = CampaignSettings(filters=[CustomerFilter(column="Region"), at_least_zero])
    assert settings.without_empty_filters().filters == (at_least_zero,)
