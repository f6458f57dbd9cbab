"""A simulated Instacart of full size becomes a customer table: by churnlab, and by plain pandas.

python -m benchmarks.instacart
"""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import simulated_instacart
from benchmarks.measure import in_own_process
from churnlab.data.files.formats.base import InputFile
from churnlab.data.intake import read_upload
from churnlab.data.origin import ReadOptions
from churnlab.workflows.datasets.storing import add_files
from churnlab.workspace.store import Workspace


def with_churnlab(folder: Path) -> None:
    read_upload([InputFile(path.name, path) for path in folder.glob("*.csv")], ReadOptions())


def stored_too(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        add_files(
            Workspace(Path(home)),
            [InputFile(path.name, path) for path in folder.glob("*.csv")],
            ReadOptions(),
        )


def with_pandas(folder: Path) -> pd.DataFrame:
    """The same table, which a test holds against churnlab's. Only the columns that it needs are read and merged."""
    orders = pd.read_csv(folder / "orders.csv").rename(columns={"days_since_prior_order": "gap"})
    wanted = ["order_id", "product_id", "reordered"]
    lines = pd.concat(pd.read_csv(path, usecols=wanted) for path in folder.glob("order_products*"))
    products = pd.read_csv(
        folder / "products.csv", usecols=["product_id", "aisle_id", "department_id"]
    )
    orders["last"] = orders["order_number"] == orders.groupby("user_id")["order_number"].transform(
        "max"
    )
    orders = orders.join(
        lines.groupby("order_id")["reordered"].agg(items="size", reordered="sum"), on="order_id"
    )
    lines = lines.merge(orders[["order_id", "user_id", "last"]], on="order_id").merge(
        products, on="product_id"
    )
    past, now = [_history(orders[~orders["last"]])], [_history(orders)]
    for kind in ("department", "aisle"):
        names = kind.capitalize() + ": " + pd.read_csv(folder / f"{kind}s.csv", index_col=0)[kind]
        counts = (
            lines.groupby(["last", "user_id", f"{kind}_id"])
            .size()
            .unstack(fill_value=0)
            .rename(columns=names)
        )
        for parts, items in ((past, counts.loc[False]), (now, counts.groupby("user_id").sum())):
            parts.append(100 * items.div(items.sum(axis=1), axis=0))
    paused = (orders[orders["last"]].set_index("user_id")["gap"] >= 30).astype(int)
    return pd.concat(
        [pd.concat(past, axis=1).assign(Paused=paused), pd.concat(now, axis=1).assign(Paused=-1)]
    )


def _history(orders: pd.DataFrame) -> pd.DataFrame:
    orders = orders.assign(
        long=(orders["gap"] >= 30).where(orders["gap"].notna()).astype(float),
        busy=orders["order_dow"] <= 1,
    )
    by = orders.groupby("user_id")
    gap, items, recent = (
        by["gap"].mean(),
        by["items"].mean(),
        by.tail(3).groupby("user_id")["gap"].mean(),
    )
    figures = {
        "Orders": by.size().astype(float),
        "Days as a customer": by["gap"].sum(),
        "Orders a month": 30 / gap.clip(1),
        "Days between orders": gap,
        "Last gap in days": by["gap"].last(),
        "Recent gaps in days": recent,
        "Change in gaps": recent - gap,
        "Spread of gaps": by["gap"].std(),
        "Percent long gaps": 100 * by["long"].mean(),
        "Usual hour": by["order_hour_of_day"].mean(),
        "Percent on days 0 and 1": 100 * by["busy"].mean(),
        "Items per order": items,
        "Items a month": items * 30 / gap.clip(1),
        "Items in last order": by["items"].last(),
        "Percent reordered": 100 * by["reordered"].sum() / by["items"].sum(),
    }
    last = (
        orders.assign(back=by.cumcount(ascending=False) + 1)
        .query("back <= 8")
        .set_index(["user_id", "back"])
    )
    for (measure, back), values in last[["gap", "items"]].astype(float).unstack().items():
        figures[f"{measure.capitalize()}, order {back} back"] = values
    return pd.DataFrame(figures)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        in_own_process(simulated_instacart.write, folder := Path(name))
        rounds = [
            [in_own_process(work, folder) for work in (with_pandas, with_churnlab, stored_too)]
            for _ in range(3)
        ]
    print("| Way | Seconds | Times faster than pandas | Peak memory in GB |\n|---|---|---|---|")
    table = pd.DataFrame([[cost.seconds for cost in costs] for costs in rounds]).median()
    for way, title in enumerate(["pandas", "churnlab", "churnlab, and stored in the workspace"]):
        peak = max(costs[way].peak_bytes for costs in rounds) / 1e9
        print(f"| {title} | {table[way]:.1f} | {table[0] / table[way]:.1f} | {peak:.2f} |")


if __name__ == "__main__":
    main()
