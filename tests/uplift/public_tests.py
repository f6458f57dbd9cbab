"""The four public randomised tests, with the average effects that pandas gives for them."""

from typing import NamedTuple

import pandas as pd

from tests.support import real_file


class PublicTest(NamedTuple):
    """A test's `files`, its columns and arms, and its known `effect` with its interval, in points.

    `after` matches the columns that are not from before the offer.
    """

    files: tuple[str, ...]
    arm: str
    control: str
    treated: str
    target: str
    effect: tuple[float, float, float]
    after: str = "UNIQUE_ID"


_FOLDER = "../more-data/uplift"
PUBLIC_TESTS = {
    "information": PublicTest(
        (f"{_FOLDER}/information/train.csv.gz", f"{_FOLDER}/information/valid.csv.gz"),
        *("TREATMENT", "0", "1", "PURCHASE"),
        effect=(0.18, -0.93, 1.29),
    ),
    "karlan_list": PublicTest(
        (f"{_FOLDER}/karlan_list/charitable.csv.gz",),
        *("treatment", "0", "1", "out_gavedum"),
        effect=(0.42, 0.16, 0.67),
        after="out_.*|treat_.*|stateresponse.*",
    ),
    "gerber_green_larimer": PublicTest(
        (f"{_FOLDER}/gerber_green_larimer/social.csv.gz",),
        *("messages", "Control", "Neighbors", "primary2006"),
        effect=(8.13, 7.60, 8.66),
    ),
    "hillstrom": PublicTest(
        ("hillstrom/hillstrom.csv",),
        *("segment", "No E-Mail", "Mens E-Mail", "visit"),
        effect=(7.66, 7.00, 8.32),
        after="conversion|spend",
    ),
}


def two_arms(name, treated=None):
    """Return a test's traits, whether each customer got one offer, and their outcomes."""
    test = PUBLIC_TESTS[name]
    table = pd.concat([pd.read_csv(real_file(file)) for file in test.files], ignore_index=True)
    arm = table.pop(test.arm).astype(str)
    is_compared = arm.isin([test.control, treated or test.treated])
    outcome = table.pop(test.target)
    traits = table.loc[is_compared, ~table.columns.str.fullmatch(test.after)]
    is_treated = (arm != test.control)[is_compared].to_numpy()
    return traits.reset_index(drop=True), is_treated, outcome[is_compared].to_numpy(float)
