"""Time how a simulated Instacart of full size becomes a customer table, against plain pandas.

python -m benchmarks.instacart
"""

import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks import simulated_instacart
from benchmarks.markdown import print_header, print_row
from benchmarks.measure import Cost, in_own_process
from churnlab.data.files.input_file import InputFile
from churnlab.data.intake import read_upload
from churnlab.data.origin import ReadOptions
from churnlab.workflows.datasets.storing import add_files
from churnlab.workspace.store import Workspace

_ROUNDS = 3
# Instacart records no gap between orders as longer than this. Such a gap counts as a pause.
_LONG_GAP_DAYS = 30
_LATEST_ORDERS = 8


def with_churnlab(folder: Path) -> None:
    """Build the customer table from the files in a folder."""
    read_upload(_input_files(folder), ReadOptions())


def with_churnlab_and_stored(folder: Path) -> None:
    """Build the customer table, and store it with its files in a new workspace."""
    with tempfile.TemporaryDirectory() as home:
        add_files(Workspace(Path(home)), _input_files(folder), ReadOptions())


def _input_files(folder: Path) -> list[InputFile]:
    return [InputFile(path.name, path) for path in folder.glob("*.csv")]


def with_pandas(folder: Path) -> pd.DataFrame:
    """Build the same table with pandas alone. A test holds it against churnlab's.

    Each customer has two rows. The first describes them before their last order, and says whether
    they `Paused` before it. The second describes them now, and has -1 for that outcome.
    """
    orders, lines = _read_orders_and_lines(folder)
    past_parts = [_order_features(orders[~orders["last"]])]
    now_parts = [_order_features(orders)]
    for kind in ("department", "aisle"):
        names = kind.capitalize() + ": " + pd.read_csv(folder / f"{kind}s.csv", index_col=0)[kind]
        counts = lines.groupby(["last", "user_id", f"{kind}_id"]).size().unstack(fill_value=0)
        counts = counts.rename(columns=names)
        past_parts.append(_percent_of_row(counts.loc[False]))
        now_parts.append(_percent_of_row(counts.groupby("user_id").sum()))
    last_gap = orders[orders["last"]].set_index("user_id")["gap"]
    past = pd.concat(past_parts, axis=1).assign(Paused=(last_gap >= _LONG_GAP_DAYS).astype(int))
    now = pd.concat(now_parts, axis=1).assign(Paused=-1)
    return pd.concat([past, now])


def _read_orders_and_lines(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read and merge only the columns that are needed, so that the comparison is fair to pandas."""
    orders = pd.read_csv(folder / "orders.csv").rename(columns={"days_since_prior_order": "gap"})
    line_columns = ["order_id", "product_id", "reordered"]
    line_files = folder.glob("order_products*")
    lines = pd.concat(pd.read_csv(path, usecols=line_columns) for path in line_files)
    product_columns = ["product_id", "aisle_id", "department_id"]
    products = pd.read_csv(folder / "products.csv", usecols=product_columns)

    last_number = orders.groupby("user_id")["order_number"].transform("max")
    orders["last"] = orders["order_number"] == last_number
    baskets = lines.groupby("order_id")["reordered"].agg(items="size", reordered="sum")
    orders = orders.join(baskets, on="order_id")
    lines = lines.merge(orders[["order_id", "user_id", "last"]], on="order_id").merge(
        products, on="product_id"
    )
    return orders, lines


def _percent_of_row(counts: pd.DataFrame) -> pd.DataFrame:
    return 100 * counts.div(counts.sum(axis=1), axis=0)


def _order_features(orders: pd.DataFrame) -> pd.DataFrame:
    """Describe each customer by these orders, under churnlab's names for the columns."""
    orders = orders.assign(
        long_gap=(orders["gap"] >= _LONG_GAP_DAYS).where(orders["gap"].notna()).astype(float),
        busy_day=orders["order_dow"] <= 1,
    )
    by_customer = orders.groupby("user_id")
    mean_gap = by_customer["gap"].mean()
    mean_items = by_customer["items"].mean()
    recent_gap = by_customer.tail(3).groupby("user_id")["gap"].mean()
    features = {
        "Orders": by_customer.size().astype(float),
        "Days as a customer": by_customer["gap"].sum(),
        "Orders a month": 30 / mean_gap.clip(1),
        "Days between orders": mean_gap,
        "Last gap in days": by_customer["gap"].last(),
        "Recent gaps in days": recent_gap,
        "Change in gaps": recent_gap - mean_gap,
        "Spread of gaps": by_customer["gap"].std(),
        "Percent long gaps": 100 * by_customer["long_gap"].mean(),
        "Usual hour": by_customer["order_hour_of_day"].mean(),
        "Percent on days 0 and 1": 100 * by_customer["busy_day"].mean(),
        "Items per order": mean_items,
        "Items a month": mean_items * 30 / mean_gap.clip(1),
        "Items in last order": by_customer["items"].last(),
        "Percent reordered": 100 * by_customer["reordered"].sum() / by_customer["items"].sum(),
    }
    numbered = orders.assign(back=by_customer.cumcount(ascending=False) + 1)
    latest = numbered[numbered["back"] <= _LATEST_ORDERS].set_index(["user_id", "back"])
    for (measure, back), values in latest[["gap", "items"]].astype(float).unstack().items():
        features[f"{measure.capitalize()}, order {back} back"] = values
    return pd.DataFrame(features)


WAYS: dict[str, Callable[[Path], object]] = {
    "pandas": with_pandas,
    "churnlab": with_churnlab,
    "churnlab, and stored in the workspace": with_churnlab_and_stored,
}


def main() -> None:
    """Print each way's median time and its peak memory."""
    costs: dict[str, list[Cost]] = {title: [] for title in WAYS}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        in_own_process(simulated_instacart.write, folder)
        for _ in range(_ROUNDS):
            for title, build in WAYS.items():
                costs[title].append(in_own_process(build, folder))
    seconds = {title: statistics.median(cost.seconds for cost in costs[title]) for title in WAYS}
    print_header("Way", "Seconds", "Times faster than pandas", "Peak memory in GB")
    for title in WAYS:
        speed_up = seconds["pandas"] / seconds[title]
        peak_gb = max(cost.peak_bytes for cost in costs[title]) / 1e9
        print_row(title, f"{seconds[title]:.1f}", f"{speed_up:.1f}", f"{peak_gb:.2f}")


if __name__ == "__main__":
    main()
