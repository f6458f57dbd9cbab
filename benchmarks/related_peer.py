"""Work out a peer's features for the snapshots and the tables of events in the current folder.

python related_peer.py featuretools|getml

It reads snapshots.parquet and each events-*.parquet, which has the columns `customer` and `day`. It
writes features.parquet, and prints the seconds from the loaded tables to the features.
`benchmarks.related` runs this in the peers' own environment, so it imports nothing from here.
"""

import sys
import time
from pathlib import Path

import pandas as pd

_WINDOWS = (30, 90, 365)


def with_featuretools(snapshots: pd.DataFrame, events: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Run deep feature synthesis with cut-off times, once for each of three windows."""
    import featuretools

    entities = featuretools.EntitySet()
    customers = snapshots[["customer"]].drop_duplicates()
    entities.add_dataframe(customers, "customers", index="customer")
    for name, rows in events.items():
        entities.add_dataframe(rows, name, index="row", make_index=True, time_index="day")
        entities.add_relationship("customers", "customer", name, "customer")
        categories = rows.select_dtypes("category")
        values = {column: list(rows[column].cat.categories) for column in categories}
        entities.add_interesting_values(dataframe_name=name, values=values)
    entities.add_last_time_indexes()
    cutoffs = snapshots[["customer", "day"]].rename(columns={"day": "time"})
    matrices = []
    for days in _WINDOWS:
        matrix, _ = featuretools.dfs(
            entityset=entities,
            target_dataframe_name="customers",
            cutoff_time=cutoffs,
            training_window=f"{days} days",
            agg_primitives=["count", "sum", "mean", "num_unique", "time_since_last"],
            where_primitives=["count"],
            trans_primitives=[],
            max_depth=1,
        )
        matrices.append(matrix.reset_index(drop=True).add_suffix(f" {days}"))
    return pd.concat(matrices, axis=1)


def with_getml(snapshots: pd.DataFrame, events: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Fit FastProp on the development rows, with the same three windows, and transform all rows."""
    import getml

    def frame(rows: pd.DataFrame, name: str) -> "getml.DataFrame":
        categories = list(rows.select_dtypes("category"))
        others = [column for column in rows if column not in ("customer", "day", *categories)]
        table = getml.DataFrame.from_pandas(rows.astype(dict.fromkeys(categories, str)), name)
        table.set_role("customer", getml.data.roles.join_key)
        table.set_role("day", getml.data.roles.time_stamp)
        table.set_role(categories, getml.data.roles.categorical)
        table.set_role(others, "target" if others == ["label"] else "numerical")
        return table

    columns = ["customer", "day", "label"]
    everyone = frame(snapshots[columns].assign(label=0.0), "all")
    development = frame(snapshots.loc[snapshots["is_development"], columns], "development")
    tables = {name: frame(rows, name) for name, rows in events.items()}
    model = getml.data.DataModel(development.to_placeholder("snapshots"))
    for name, table in tables.items():
        for days in _WINDOWS:
            placeholder = table.to_placeholder(name)
            model.add(placeholder)
            memory = getml.data.time.days(days)
            model.population.join(placeholder, on="customer", time_stamps="day", memory=memory)
    learner = getml.feature_learning.FastProp(
        loss_function="CrossEntropyLoss", n_most_frequent=3, num_threads=2
    )
    pipeline = getml.Pipeline(data_model=model, feature_learners=[learner])
    pipeline.fit(development, tables, check=False)
    return pd.DataFrame(pipeline.transform(everyone, tables)).rename(columns=str)


def main(peer: str) -> None:
    """Write the features, and print the seconds that they took."""
    snapshots = pd.read_parquet("snapshots.parquet")
    events = {path.stem[7:]: pd.read_parquet(path) for path in sorted(Path().glob("events-*"))}
    if peer == "getml":
        import getml

        getml.engine.launch(launch_browser=False, home_directory=str(Path.cwd()))
        getml.engine.set_project("benchmark")
    else:
        import featuretools  # noqa: F401 (its import is not timed)
    try:
        started = time.perf_counter()
        features = (with_getml if peer == "getml" else with_featuretools)(snapshots, events)
        seconds = time.perf_counter() - started
    finally:
        if peer == "getml":
            getml.engine.shutdown()
    features.astype("float32").to_parquet("features.parquet")
    print(f"\n{seconds}")


if __name__ == "__main__":
    main(sys.argv[1])
