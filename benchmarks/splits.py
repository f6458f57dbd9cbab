"""Six public customer tables, each with a fixed split, and without its IDs and leaking columns.

Nothing here uses churnlab, so that other systems get exactly the same rows.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from sklearn.model_selection import StratifiedKFold


class PublicTable(NamedTuple):
    """A public file, and how it is used.

    Attributes
    ----------
    file : str
        Its path in the folder of public data.
    target, positive : str
        The outcome's column, and the value in it that marks the outcome.
    dropped : tuple of str
        The columns that no system gets.
    """

    file: str
    target: str
    positive: str
    dropped: tuple[str, ...] = ()


PUBLIC_TABLES = {
    "Telco": PublicTable(
        "telco/WA_Fn-UseC_-Telco-Customer-Churn.csv", "Churn", "Yes", ("customerID",)
    ),
    "Cell2Cell": PublicTable("cell2cell/cell2celltrain.csv", "Churn", "Yes", ("CustomerID",)),
    "TIC": PublicTable("tic/tic_2000_train_data.csv", "CARAVAN", "1"),
    "BigML": PublicTable("bigml/churn-bigml-80.csv", "Churn", "True"),
    "KDD": PublicTable(
        "kdd2009/orange_small_balanced_7344.csv", "churn", "1", ("appetency", "upselling")
    ),
    "Santander": PublicTable("santander/santander_sample_5000.csv.gz", "target", "1"),
}


class TrainTestSplit(NamedTuple):
    """A public `table`'s `train` and `test` rows, with every cell as text."""

    table: PublicTable
    train: pd.DataFrame
    test: pd.DataFrame

    def write(self, folder: Path) -> pd.Series:
        """Write train.csv, and test.csv without its outcomes. Return those outcomes."""
        self.train.to_csv(folder / "train.csv", index=False)
        self.test.drop(columns=self.table.target).to_csv(folder / "test.csv", index=False)
        return self.test[self.table.target] == self.table.positive

    def folds(self) -> Iterator["TrainTestSplit"]:
        """Split the training rows three times, for a comparison that never sees the test rows."""
        splitter = StratifiedKFold(3, shuffle=True, random_state=0)
        for train_rows, test_rows in splitter.split(self.train, self.train[self.table.target]):
            yield TrainTestSplit(
                self.table, self.train.iloc[train_rows], self.train.iloc[test_rows]
            )


def fixed_split(name: str, data: Path) -> TrainTestSplit:
    """Read one of `PUBLIC_TABLES` from the folder `data`, and split it.

    TIC and BigML come with a split. In the others, the data rows 3, 7, 11 and so on, counted from
    0, are the test rows.
    """
    table = PUBLIC_TABLES[name]

    def read(file: str) -> pd.DataFrame:
        rows = pd.read_csv(data / file, dtype=str, keep_default_na=False)
        return rows.drop(columns=list(table.dropped))

    rows = read(table.file)
    if name == "TIC":
        test = read("tic/tic_2000_eval_data.csv")
        test[table.target] = read("tic/tic_2000_target_data.csv")["Target"]
        return TrainTestSplit(table, rows, test)
    if name == "BigML":
        return TrainTestSplit(table, rows, read("bigml/churn-bigml-20.csv"))
    is_test = rows.index % 4 == 3
    return TrainTestSplit(table, rows[~is_test], rows[is_test])
