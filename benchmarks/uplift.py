"""Measure uplift: against a plain mix, against its peers, for false alarms, and in plans.

python -m benchmarks.uplift plain-mix [SPLITS]
python -m benchmarks.uplift peers PEERS_PYTHON [SPLITS]
python -m benchmarks.uplift false-alarms [RUNS]
python -m benchmarks.uplift plans [BUSINESSES]

The public tests are found as the tests find them.
"""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.businesses import Numbers
from benchmarks.markdown import print_header, print_row
from benchmarks.uplift_cases import CASES, Case, best_share_gain, load_case, plain_mix, qini
from churnlab.evaluation.splits import NO_FOLD
from churnlab.progress import Progress
from churnlab.uplift.model import fit_uplift
from churnlab.uplift.randomised_test import Measure, RandomisedTest, arm_shares
from churnlab.workflows.campaigns.uplift import learn_from_campaigns
from churnlab.workspace.store import Workspace
from tests.support import later_customers, plan_for
from tests.uplift import churners
from tests.uplift.small_tests import KINDS, claims_a_difference

# It takes up to a minute, so it runs on the first split only.
_DEFAULT_FOREST = "EconML forest, defaults"


def churnlab_effects(case: Case) -> Numbers:
    """Return the held-out rows' effects as a plan would use them, shrunk and perhaps all alike."""
    features = case.traits.apply(
        lambda values: values.astype(float if values.dtype.kind in "if" else "category")
    )
    is_known = ~case.is_held_out
    arm = case.is_treated[is_known].astype(int)
    test = RandomisedTest(
        features=features[is_known].reset_index(drop=True),
        arm=arm,
        arm_names=("Control", "Offer"),
        propensity=arm_shares(arm, 2),
        outcome=case.outcome[is_known],
        measure=Measure(label="Outcome", is_loss=False),
        customer=np.arange(len(arm)),
    )
    model = fit_uplift(test).model
    matrix = model.encoder.transform(features[case.is_held_out])
    return model.effects(matrix, np.full(len(matrix), NO_FOLD))[:, 0]


def against_plain_mix(splits: int = 20) -> None:
    """Print the gain of the best 30% of the held-out rows, in points."""
    print_header("Test", "churnlab", "Plain mix", "Difference ± its standard error")
    for name in CASES[:2]:
        cases = (load_case(name, seed) for seed in range(splits))
        gains = pd.DataFrame(
            [best_share_gain(case, method(case)) for method in (churnlab_effects, plain_mix)]
            for case in cases
        )
        difference = gains[0] - gains[1]
        print_row(
            name, *gains.mean().round(2), f"{difference.mean():+.2f} ± {difference.sem():.2f}"
        )


def against_peers(python: str, splits: int = 4) -> None:
    """Print each method's Qini on each test, and its time as a multiple of churnlab's."""
    results = pd.DataFrame(
        {"test": name, "split": seed, "method": method, "qini": score, "seconds": seconds}
        for name in CASES
        for seed in range(splits)
        for method, score, seconds in _run_methods(python, load_case(name, seed), seed)
    )
    by_test = results.pivot_table("qini", "method", "test", sort=False)
    seconds = results.pivot_table("seconds", "method", "test", sort=False).sum(axis=1)
    by_split = results.pivot_table("qini", ["test", "split"], "method")
    print_header(
        "Method", *by_test.columns, "Mean", "Less churnlab's", "Seconds", "Times churnlab's"
    )
    for method, scores in by_test.iterrows():
        gap = (by_split[method] - by_split["churnlab"]).dropna()
        print_row(
            method,
            *(f"{score:.2f}" for score in [*scores, scores.mean()]),
            f"{gap.mean():+.2f} ± {gap.sem():.2f}",
            f"{seconds[method]:.1f}",
            f"{seconds[method] / seconds['churnlab']:.1f}",
        )


def _run_methods(python: str, case: Case, seed: int) -> list[tuple[str, float, float]]:
    """Return each method's name, Qini and seconds on one split."""
    started = time.monotonic()
    effects = churnlab_effects(case)
    results = [("churnlab", qini(case, effects), time.monotonic() - started)]
    matrix = case.matrix
    is_known = ~case.is_held_out
    with tempfile.TemporaryDirectory() as folder:
        given = Path(folder, "case.npz")
        answer = Path(folder, "predictions.npz")
        treated = case.is_treated[is_known].astype(int)
        new = matrix[case.is_held_out]
        np.savez(given, x=matrix[is_known], treated=treated, y=case.outcome[is_known], new=new)
        script = Path(__file__).with_name("uplift_peer.py")
        skipped = [_DEFAULT_FOREST] if seed else []
        subprocess.run([python, script, given, answer, *skipped], check=True, capture_output=True)
        for method, numbers in np.load(answer).items():
            results.append((method, qini(case, numbers[:-1]), numbers[-1]))
    return results


def false_alarms(runs: int = 400) -> None:
    """Print how often customers are said to differ where they do not."""
    print_header("Small tests", "A difference is claimed in")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for kind in KINDS:
            claims = list(pool.map(partial(claims_a_difference, kind), range(1000, 1000 + runs)))
            print_row(kind, f"{np.mean(claims):.1%}")


def plans(businesses: int = 10) -> None:
    """Print what plans by risk and by effect truly earn, after one campaign to 20,000 customers."""
    print_header("Business", "By risk", "By effect", "Expected by effect", "Expected over true")
    for business in range(businesses):
        seed = 100 + 3 * business
        with tempfile.TemporaryDirectory() as folder:
            workspace = Workspace(Path(folder))
            model = churners.churn_model(workspace, seed=seed)
            earlier = churners.simulate_churners(20_000, seed + 1)
            churners.run_campaign(later_customers(model, earlier.traits), earlier, seed)
            run = learn_from_campaigns(workspace, model.dataset_id, Progress())
            now = churners.simulate_churners(10_000, seed + 2)
            customers = later_customers(model, now.traits)
            both = [
                plan_for(customers, budget=30_000, uplift=run_id, **churners.COSTS)
                for run_id in (None, run.id)
            ]
        by_risk, by_effect = (now.true_profit(now.risk.index[plan.contact_rows]) for plan in both)
        expected = both[1].proposal.forecast.profit
        amounts = (f"{amount:,.0f}" for amount in (by_risk, by_effect, expected))
        print_row(business + 1, *amounts, f"{expected / by_effect:.2f}")


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    if command == "peers":
        against_peers(arguments[0], *map(int, arguments[1:]))
    else:
        commands = {"plain-mix": against_plain_mix, "false-alarms": false_alarms, "plans": plans}
        commands[command](*map(int, arguments))
