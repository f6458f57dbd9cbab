"""Hold the Trends page's claims against known truths.

python -m benchmarks.trends [PART...] [--runs N] [--first-seed N]

The parts are verdicts, pockets, forecasts, club and shops.
"""

import argparse
import os
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.businesses import AS_OF
from benchmarks.histories import varied_history
from benchmarks.markdown import print_header, print_row
from churnlab import api
from churnlab.api.arguments import as_files
from churnlab.data.origin import ReadOptions
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.trends.dataset_trends import read_trends
from churnlab.workspace.store import Workspace
from tests.futures import CLUB, SHOPS, club_leavers, shop_lapses
from tests.trends.planted import PLANTED_COLUMNS, table_with_pocket

# Each kind of business, with the settings of its `varied_history`.
STEADY_KINDS: dict[str, dict[str, Any]] = {
    "Steady": {},
    "Steady, with monthly swings of 10%": {"swings": 0.1},
    "Steady, with a season of 20%": {"season": 0.2},
}
RISING_KINDS: dict[str, dict[str, Any]] = {
    f"A third higher for {months} months, {customers:,} customers": {
        "rise": 1 / 3,
        "rise_months": months,
        "customers": customers,
    }
    for customers, months in ((8000, 3), (8000, 6), (8000, 12), (2000, 6))
}
# With one trial, Auto has only its first candidate, which is a plain model.
FORECAST_KINDS: dict[str, dict[str, Any]] = {
    "Steady, Auto": {"trials": 4},
    "Steady": {},
    "Monthly swings of 15%": {"swings": 0.15},
    "A drift of 4% a month": {"drift": 0.04},
}
_FORECAST_RUNS = 100
_CLUB_QUARTERS = pd.date_range("2011-08-31", periods=9, freq="91D")
# Each real log is cut off on these days, which leave it 60 days to show who lapses.
_SHOP_WINDOW_DAYS = 60
_SHOP_CUTOFFS = {
    "CDNOW": pd.date_range("1997-07-31", periods=5, freq="61D"),
    "Complete Journey": pd.date_range("2017-06-30", periods=3, freq="61D"),
    "Online Retail": pd.date_range("2011-05-31", periods=3, freq="61D"),
}


@contextmanager
def own_workspace() -> Iterator[None]:
    """Give the block an empty workspace, and silence the API's warnings."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        os.environ["CHURNLAB_HOME"] = folder
        yield


def for_each(function: Callable[[Any], Any], items: Any) -> list[Any]:
    """Call a function for each item, on all cores."""
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(pool.map(function, items))


def verdict_of(settings: dict[str, Any], months_kept: int | None, seed: int) -> str:
    """Return the verdict on one business, which deletes its leavers after `months_kept`."""
    export = varied_history(seed, **settings).export
    if months_kept:
        export = export[~(export["cancel_date"] < AS_OF - pd.Timedelta(days=30 * months_kept))]
    with own_workspace(), as_files(Workspace(), export, ReadOptions()) as files:
        spec = DatasetSpec(files, ReadOptions(as_of=export["start_date"].max().date()))
        trend = read_trends(Workspace(), spec).trend
    assert trend is not None
    return str(trend.verdict)


def print_verdicts(seeds: range) -> None:
    """Print how often each kind of business is said to be rising or falling."""
    print_header("Businesses", "Runs", "Rising", "Falling", "Put down to the mix")
    kinds: list[tuple[str, dict[str, Any], int | None, range]]
    kinds = [(name, settings, None, seeds) for name, settings in STEADY_KINDS.items()]
    kinds.append(("Steady, with leavers deleted after 14 months", {}, 14, seeds))
    kinds += [(name, settings, None, seeds[:100]) for name, settings in RISING_KINDS.items()]
    for name, settings, months_kept, used_seeds in kinds:
        counts = Counter(for_each(partial(verdict_of, settings, months_kept), used_seeds))
        shares = [counts[verdict] / len(used_seeds) for verdict in ("rising", "falling", "mix")]
        print_row(name, str(len(used_seeds)), *(f"{share:.1%}" for share in shares))


def pockets_of(is_shuffled: bool, seed: int) -> list[set[str]]:
    """Return the columns of each pocket that is found in a table with a planted one."""
    table = table_with_pocket(seed, is_shuffled=is_shuffled)
    with own_workspace():
        pockets = api.trends(table).pockets
    return [{each["column"] for each in rule} for rule in pockets.get("conditions", [])]


def print_pockets(seeds: range) -> None:
    """Print how often a planted pocket comes first, and how often noise gives any."""
    planted = for_each(partial(pockets_of, False), seeds[:100])
    shuffled = for_each(partial(pockets_of, True), seeds[:100])
    first_count = sum(found[:1] == [PLANTED_COLUMNS] for found in planted)
    print(f"The planted pocket comes first, with just its columns, in {first_count} of 100.")
    print(f"Shuffled outcomes give a pocket in {sum(map(bool, shuffled))} of 100.")


def forecast_of(settings: dict[str, Any], seed: int) -> list[float]:
    """Return one business's forecast leavers and revenue, each as value, low, high and actual."""
    effects = {name: value for name, value in settings.items() if name != "trials"}
    history = varied_history(seed, customers=2000 * (1 + seed % 5), **effects)
    with own_workspace():
        forecast = api.forecast(
            api.train(history.export, trials=settings.get("trials", 1), as_of=AS_OF.date()).run
        )
    leaves = history.leaves_within(forecast.window_days)
    assert forecast.monthly_revenue_lost
    lost = leaves @ history.export["mrr"]
    return [*forecast.leavers, leaves.sum(), *forecast.monthly_revenue_lost, lost]


def print_forecasts(seeds: range) -> None:
    """Print how often the intervals cover what happens, and how much narrower they could be.

    The last figure is the factor by which all intervals would have to be stretched, to cover
    exactly 95 of 100. Under 1, they are wider than they need be.
    """
    print_header("Businesses", "Figure", "Covered", "Half-width", "Stretch for 95%")
    for name, settings in FORECAST_KINDS.items():
        results = np.array(for_each(partial(forecast_of, settings), seeds[:_FORECAST_RUNS]))
        for figure, columns in zip(("Leavers", "Revenue"), np.hsplit(results, 2), strict=True):
            value, low, high, actual = columns.T
            needed = np.abs(actual - value) / np.where(actual > value, high - value, value - low)
            half_width = np.median((high - low) / 2 / value)
            print_row(
                name,
                figure,
                f"{(needed <= 1).sum()} of {len(needed)}",
                f"{half_width:.0%}",
                f"{np.quantile(needed, 0.95):.2f}",
            )


def club_forecast(day: pd.Timestamp) -> list[float]:
    """Return the forecast for the real club cut off on a day, and how many really left."""
    with own_workspace():
        forecast = api.forecast(api.train(CLUB, trials=3, as_of=day.date(), window=90).run)
    return [*forecast.leavers, club_leavers(day)]


def print_club(_: range) -> None:
    """Print the club's forecasts for nine quarters, each from the file as it was then."""
    print_header("Cut off on", "Forecast", "95% interval", "Left")
    for day, result in zip(_CLUB_QUARTERS, for_each(club_forecast, _CLUB_QUARTERS), strict=True):
        value, low, high, actual = result
        print_row(f"{day:%Y-%m-%d}", f"{value:.0f}", f"{low:.0f} to {high:.0f}", str(actual))


def shop_forecast(name: str, day: pd.Timestamp) -> list[float]:
    """Return the forecast for a real shop cut off on a day, and how many really lapsed."""
    log, lapses = shop_lapses(SHOPS[name], day, _SHOP_WINDOW_DAYS)
    with own_workspace():
        trained = api.train(log, trials=3, as_of=day.date(), window=_SHOP_WINDOW_DAYS)
        return [*api.forecast(trained.run).leavers, lapses]


def print_shops(_: range) -> None:
    """Print three real shops' forecasts, each from the log as it was then."""
    print_header("Log", "Cut off on", "Forecast", "95% interval", "Lapsed")
    for name, days in _SHOP_CUTOFFS.items():
        for day, result in zip(days, for_each(partial(shop_forecast, name), days), strict=True):
            value, low, high, actual = result
            print_row(name, f"{day:%Y-%m-%d}", f"{value:.0f}", f"{low:.0f} to {high:.0f}", actual)


PARTS = {
    "verdicts": print_verdicts,
    "pockets": print_pockets,
    "forecasts": print_forecasts,
    "club": print_club,
    "shops": print_shops,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](range(arguments.first_seed, arguments.first_seed + arguments.runs))
