"""The hazard's final rise is its slope, however short the history."""

import numpy as np
import pytest

from churnlab.models.survival.hazard import _final_rise
from churnlab.models.survival.hazard_terms import smooth_terms


@pytest.mark.parametrize("longest", [12, 24, 60])
def test_a_straight_rise_is_measured_as_its_slope(longest):
    months = np.arange(1, 61)
    curve = np.linalg.lstsq(smooth_terms(months), 0.02 * months, rcond=None)[0]
    assert _final_rise(curve, longest) == pytest.approx(0.02, rel=0.05)
