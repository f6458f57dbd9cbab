"""A shop's expected spend, against a published fit and a simulated shop."""

import numpy as np
import pandas as pd
import pytest

from churnlab.value.expected_spend import SpendModel
from churnlab.value.purchase_models import ParetoNBD, PurchaseHistories
from tests.support import real_file


def test_pareto_nbd_gives_the_published_fit_to_the_cdnow_sample():
    """The figures are those of Fader, Hardie and Lee (2005), who count time in weeks."""
    path = real_file("cdnow/CDNOW_sample.txt")
    lines = pd.read_csv(path, sep=r"\s+", header=None, dtype={2: str})
    days_ago = (pd.Timestamp("1997-09-30") - pd.to_datetime(lines[2])).dt.days
    by_customer = days_ago[days_ago >= 0].groupby(lines[1])
    histories = PurchaseHistories(
        purchases=by_customer.nunique().to_numpy(float),
        since_first=by_customer.max().to_numpy(float),
        since_last=by_customer.min().to_numpy(float),
        spend=np.zeros(by_customer.ngroups),
    )
    model = ParetoNBD.fit(histories)
    in_weeks = (model.r, model.alpha / 7, model.s, model.beta / 7)
    assert in_weeks == pytest.approx((0.553, 10.578, 0.606, 11.669), rel=0.02)


@pytest.mark.slow
def test_a_simulated_shops_future_is_forecast_for_buyers_and_for_the_silent():
    rng = np.random.default_rng(0)
    count = 20_000
    price = 40
    purchase_rate = rng.gamma(0.8, 1 / 40, count)
    lifetime = rng.exponential(1 / rng.gamma(1, 1 / 400, count))
    age = rng.integers(30, 500, count)

    # Each repeat purchase up to a year from today has a buyer, and lies so many days ahead.
    days_buying = np.minimum(lifetime, age + 365)
    buyer = np.repeat(np.arange(count), rng.poisson(purchase_rate * days_buying))
    days_ahead = rng.random(len(buyer)) * days_buying[buyer] - age[buyer]
    is_past = days_ahead < 0
    purchases = 1.0 + np.bincount(buyer[is_past], minlength=count)
    since_repeat = pd.Series(-days_ahead[is_past]).groupby(buyer[is_past]).min()
    since_last = since_repeat.reindex(range(count)).fillna(pd.Series(age)).to_numpy()
    histories = PurchaseHistories(purchases, age.astype(float), since_last, price * purchases)

    forecast = SpendModel.fit(histories).expected_spend(histories, days=365, window_days=90)

    spent = price * np.bincount(buyer[~is_past], minlength=count)
    silent = np.bincount(buyer[~is_past & (days_ahead < 90)], minlength=count) == 0
    assert forecast.silence.mean() == pytest.approx(silent.mean(), abs=0.01)
    assert forecast.total.sum() == pytest.approx(spent.sum(), rel=0.05)
    assert forecast.if_silent[silent].sum() == pytest.approx(spent[silent].sum(), rel=0.08)
    assert forecast.if_buying[~silent].sum() == pytest.approx(spent[~silent].sum(), rel=0.05)
