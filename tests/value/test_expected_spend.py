import numpy as np
import pandas as pd
import pytest

from churnlab.value.expected_spend import ParetoNBD, PurchaseHistories, SpendModel
from tests.support import real_file


def test_pareto_nbd_gives_the_published_fit_to_the_cdnow_sample():
    """Fader, Hardie and Lee (2005) have r = 0.553, alpha = 10.578, s = 0.606 and beta = 11.669, in weeks."""
    lines = pd.read_csv(
        real_file("cdnow/CDNOW_sample.txt"), sep=r"\s+", header=None, dtype={2: str}
    )
    ago = (pd.Timestamp("1997-09-30") - pd.to_datetime(lines[2])).dt.days
    days = ago[ago >= 0].groupby(lines[1]).agg(["nunique", "max", "min"]).to_numpy(float)
    fit = ParetoNBD.fit(PurchaseHistories(*days.T, np.zeros(len(days))))
    assert (fit.r, fit.alpha / 7, fit.s, fit.beta / 7) == pytest.approx(
        (0.553, 10.578, 0.606, 11.669), rel=0.02
    )


def test_a_simulated_shops_future_is_forecast_for_buyers_and_for_the_silent():
    rng = np.random.default_rng(0)
    count = 20_000
    pace, lifetime, size = (
        rng.gamma(0.8, 1 / 40, count),
        rng.exponential(1 / rng.gamma(1, 1 / 400, count)),
        40,
    )
    age = rng.integers(30, 500, count)
    who = np.repeat(np.arange(count), rng.poisson(pace * np.minimum(lifetime, age + 365)))
    ahead = rng.random(len(who)) * np.minimum(lifetime, age + 365)[who] - age[who]
    repeats = np.bincount(who[ahead < 0], minlength=count)
    since_last = (
        pd.Series(-ahead[ahead < 0])
        .groupby(who[ahead < 0])
        .min()
        .reindex(range(count))
        .fillna(pd.Series(age))
    )
    histories = PurchaseHistories(
        1.0 + repeats, age.astype(float), since_last.to_numpy(), size * (1.0 + repeats)
    )
    found = SpendModel.fit(histories).expected_spend(histories, 365, 90)
    spent = size * np.bincount(who[ahead >= 0], minlength=count)
    silent = np.bincount(who[(ahead >= 0) & (ahead < 90)], minlength=count) == 0
    assert found.silence.mean() == pytest.approx(silent.mean(), abs=0.01)
    assert found.total.sum() == pytest.approx(spent.sum(), rel=0.05)
    assert found.if_silent[silent].sum() == pytest.approx(spent[silent].sum(), rel=0.08)
    assert found.if_buying[~silent].sum() == pytest.approx(spent[~silent].sum(), rel=0.05)
