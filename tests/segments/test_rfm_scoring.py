"""The cut points of RFM groups, against hand calculations, and the truth of the groups' names."""

import re

import numpy as np
import pandas as pd
import pytest

from churnlab.data.sources.rfm_inputs import RfmColumns
from churnlab.segments.rfm.groups import RFM_GROUPS
from churnlab.segments.rfm.scoring import RfmSegmenter
from churnlab.segments.rfm.summary import RfmSummary

ONE_TO_100 = np.arange(1, 101)


def fit(recency=ONE_TO_100, frequency=ONE_TO_100, window=90):
    frame = pd.DataFrame({"R": recency, "F": frequency, "M": np.arange(len(recency))}, dtype=float)
    return RfmSegmenter.fit(frame, RfmColumns("R", "F", "M"), window), frame


def test_scores_without_ties_are_the_fifths_of_pandas():
    segmenter, frame = fit()
    scores = segmenter.scores(frame)
    assert scores["Recency score"].tolist() == pd.qcut(frame.R, 5, labels=[5, 4, 3, 2, 1]).tolist()
    assert scores["Monetary score"].tolist() == pd.qcut(frame.M, 5, labels=range(1, 6)).tolist()
    assert segmenter.frequency_cuts == (1, 40, 60, 80)


def test_one_time_buyers_all_score_1_and_a_second_purchase_makes_no_champion():
    segmenter, frame = fit(frequency=np.repeat([1, 2, 3, 9], [85, 10, 3, 2]))
    scores = segmenter.scores(frame).groupby(frame.F)["Frequency score"].agg(set)
    assert scores.to_dict() == {1: {1}, 2: {2}, 3: {3}, 9: {5}}


@pytest.mark.parametrize(
    ("recency", "window", "cuts"),
    [
        # Most have lapsed: thirds of the 30 who have not, and halves of the other 70.
        (ONE_TO_100, 30, (10, 20, 30, 65)),
        # Nearly all are recent: nobody counts as quiet before half of the window.
        (ONE_TO_100, 180, (30, 60, 90, 95)),
        (np.ones(100), 7, (1, 2, 7, 14)),
    ],
)
def test_the_border_of_going_quiet_stays_near_the_window(recency, window, cuts):
    assert fit(recency, window=window)[0].recency_cuts == cuts


def read_range(words):
    """The numbers that a half of a definition allows, read as a person would."""
    numbers = [int(number) for number in re.findall(r"\d+", words.replace(",", ""))]
    if not numbers:
        return 1, 1
    if "over" in words:
        return numbers[0] + 1, np.inf
    if "or more" in words:
        return numbers[0], np.inf
    return (1 if "in the last" in words else numbers[0]), numbers[-1]


@pytest.mark.parametrize("seed", range(30))
def test_each_definition_holds_for_the_members_of_its_group_and_nobody_else(seed):
    rng = np.random.default_rng(seed)
    window = int(rng.choice([7, 30, 90, 365]))
    recency = rng.geometric(rng.choice([0.9, 0.1, 0.002]), 500)
    frequency = rng.geometric(rng.choice([0.9, 0.4, 0.02]), 500)
    segmenter, _ = fit(recency, frequency, window)
    groups = segmenter.assign(recency, frequency)
    for number, group in enumerate(RFM_GROUPS):
        when, how_often = RfmSummary(segmenter=segmenter).definition(number).split(", ")
        fits = pd.Series(recency).between(*read_range(when))
        fits &= pd.Series(frequency).between(*read_range(how_often))
        assert (fits == (groups == number)).all(), group.name

    names = pd.Series([RFM_GROUPS[group].name for group in groups])
    is_quiet = names.isin(["At risk", "Can't lose them", "Hibernating"])
    assert (recency[~is_quiet] <= window).all()
    assert (recency[is_quiet] > window / 2).all()
    assert (frequency[names.isin(["New customers", "Promising"])] == 1).all()
    assert (frequency[names.isin(["Champions", "Loyal", "Can't lose them"])] >= 4).all()
