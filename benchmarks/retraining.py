"""Forecasts of a model that has learned from months with campaigns, against the known truth.

    python -m benchmarks.retraining [--seeds N]

A simulated business contacts its riskiest customers every quarter for a year, and then trains
again. Its forecast is held against what the true risks give without another campaign.
"""

import argparse
import os
import tempfile
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.markdown import print_header, print_row
from benchmarks.moving_business import MovingBusiness, simulate_moving_business
from churnlab import api
from churnlab.workspace.store import Workspace

_WINDOW_DAYS = 90
_PROJECT = "Club"


class Retrained(NamedTuple):
    """The true number of expected leavers, and the forecasts of two models of the same export.

    One model was trained `in_project`, and knows the campaigns. The other was trained `alone`.
    """

    truth: float
    in_project: api.Forecasted
    alone: api.Forecasted


def retrain_after_campaigns(
    customers: int, acceptance: float, seed: int, quarters: int = 4
) -> Retrained:
    """Run a campaign in each quarter, in the workspace that `CHURNLAB_HOME` names, and train again.

    The offer keeps the share `acceptance` of the contacts who would have left in the window.
    """
    business = simulate_moving_business(customers, seed=seed)
    rng = np.random.default_rng(seed)
    # These models are quick ones, as only their lists matter.
    for month in range(0, 3 * quarters, 3):
        trained = api.train(business.export(month), model="logistic", trials=1, project=_PROJECT)
        contacts = api.campaign(trained.run, contact_cost=1, offer_cost=0, spend=customers / 10)
        business = _with_offer(business, contacts["customer_id"], month, acceptance, rng)
        _release_campaigns()

    month = 3 * quarters
    export = business.export(month)
    active = business.active(business.day(month))
    truth = -np.expm1(-business.daily_hazard(active) * _WINDOW_DAYS).sum()
    in_project = api.train(export, trials=3, project=_PROJECT)
    # Under other IDs, the same customers are strangers to the campaigns.
    alone = api.train(export.assign(customer_id="X" + export["customer_id"]), trials=3)
    return Retrained(truth, api.forecast(in_project.run), api.forecast(alone.run))


def _with_offer(
    business: MovingBusiness,
    ids: pd.Series,
    month: int,
    acceptance: float,
    rng: np.random.Generator,
) -> MovingBusiness:
    """Keep those contacts who accept until the window ends. Their own risk then goes on."""
    truth = business.truth.copy()
    window_end = business.day(month) + pd.Timedelta(days=_WINDOW_DAYS)
    accepts = truth["customer_id"].isin(ids) & (rng.random(len(truth)) < acceptance)
    is_kept = accepts & (truth["cancel_date"] <= window_end)
    more_days = np.ceil(rng.exponential(1 / business.daily_hazard(truth[is_kept])))
    truth.loc[is_kept, "cancel_date"] = window_end + pd.to_timedelta(more_days, "D")
    return MovingBusiness(truth)


def _release_campaigns() -> None:
    campaigns = Workspace().campaigns
    for campaign in campaigns.all():
        campaigns.update(campaign, released=True)


def main() -> None:
    """Print the forecasts divided by the truth, and how many intervals hold it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=6)
    seeds = parser.parse_args().seeds
    print_header("The offer keeps", "Trained", "Mean", "Range", "Intervals that hold the truth")
    for acceptance in (0.5, 0.2, 0):
        results = []
        for seed in range(seeds):
            with tempfile.TemporaryDirectory() as home:
                os.environ["CHURNLAB_HOME"] = home
                results.append(retrain_after_campaigns(10_000, acceptance, seed))
        truths = [each.truth for each in results]
        _print_forecasts(
            acceptance, "In the project", [each.in_project for each in results], truths
        )
        _print_forecasts(acceptance, "Alone", [each.alone for each in results], truths)


def _print_forecasts(
    acceptance: float, way: str, forecasts: list[api.Forecasted], truths: list[float]
) -> None:
    values, lows, highs = np.array([forecast.leavers for forecast in forecasts]).T / truths
    held = np.count_nonzero((lows <= 1) & (highs >= 1))
    spread = f"{values.min():.2f} to {values.max():.2f}"
    print_row(f"{acceptance:.0%}", way, f"{values.mean():.2f}", spread, f"{held} of {len(truths)}")


if __name__ == "__main__":
    main()
