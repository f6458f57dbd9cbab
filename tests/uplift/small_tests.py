"""Small simulated tests in which the offer's effect is the same for everyone."""

import numpy as np
import pandas as pd

from churnlab.uplift.model import fit_uplift
from churnlab.uplift.randomised_test import Measure, RandomisedTest, arm_shares

KINDS = ("Shuffled arms", "One effect for everyone", "One effect on an amount", "Three offers")


def claims_a_difference(kind, seed):
    """Return whether customers are said to differ, in a test of 300 to 2,000 of them."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    count = int(rng.integers(300, 2000))
    x = rng.normal(size=(count, 6))
    arm_count = 4 if kind == "Three offers" else 2
    control_share = rng.choice([0.2, 0.5]) if arm_count == 2 else 0.25
    arm = np.where(rng.random(count) < control_share, 0, rng.integers(1, arm_count, count))
    effect = 0 if kind == "Shuffled arms" else 0.1
    chance = 0.12 + 0.25 * (x[:, 0] > 0) + 0.2 * np.tanh(x[:, 1]) ** 2
    outcome = (rng.random(count) < chance + effect * (arm > 0)).astype(float)
    is_amount = kind == "One effect on an amount"
    if is_amount:
        outcome = rng.exponential(100 * chance) + 10 * arm
    test = RandomisedTest(
        features=pd.DataFrame(x).add_prefix("x"),
        arm=arm,
        arm_names=("Control", "A", "B", "C")[:arm_count],
        propensity=arm_shares(arm, arm_count),
        outcome=outcome,
        measure=Measure(label="Outcome", is_loss=False, is_amount=is_amount),
        customer=np.arange(count),
    )
    return any(blend.slope for blend in fit_uplift(test).model.blends)
