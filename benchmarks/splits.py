"""Six public customer tables, each with a fixed split, and without its IDs and the columns that leak."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from sklearn.model_selection import StratifiedKFold


class Public(NamedTuple):
    file: str
    target: str
    positive: str
    dropped: tuple[str, ...] = ()


FILES = {
    "Telco": Public("telco/WA_Fn-UseC_-Telco-Customer-Churn.csv", "Churn", "Yes", ("customerID",)),
    "Cell2Cell": Public("cell2cell/cell2celltrain.csv", "Churn", "Yes", ("CustomerID",)),
    "TIC": Public("tic/tic_2000_train_data.csv", "CARAVAN", "1"),
    "BigML": Public("bigml/churn-bigml-80.csv", "Churn", "True"),
    "KDD": Public(
        "kdd2009/orange_small_balanced_7344.csv", "churn", "1", ("appetency", "upselling")
    ),
    "Santander": Public("santander/santander_sample_5000.csv.gz", "target", "1"),
}


class Split(NamedTuple):
    about: Public
    train: pd.DataFrame
    test: pd.DataFrame

    def write(self, folder: Path) -> pd.Series:
        """Write train.csv, and test.csv without its outcomes, which are returned."""
        self.train.to_csv(folder / "train.csv", index=False)
        self.test.drop(columns=self.about.target).to_csv(folder / "test.csv", index=False)
        return self.test[self.about.target] == self.about.positive

    def folds(self) -> Iterator["Split"]:
        """Three of the training rows."""
        for learn, held in StratifiedKFold(3, shuffle=True, random_state=0).split(
            self.train, self.train[self.about.target]
        ):
            yield Split(self.about, self.train.iloc[learn], self.train.iloc[held])


def fixed_split(name: str, data: Path) -> Split:
    """TIC and BigML come with theirs. In the others, data rows 3, 7, 11 and so on, counted from 0, are test rows."""

    def read(file: str) -> pd.DataFrame:
        return pd.read_csv(data / file, dtype=str, keep_default_na=False).drop(
            columns=list(about.dropped)
        )

    about = FILES[name]
    table = read(about.file)
    if name == "TIC":
        outcomes = read("tic/tic_2000_target_data.csv")["Target"]
        return Split(
            about, table, read("tic/tic_2000_eval_data.csv").assign(**{about.target: outcomes})
        )
    if name == "BigML":
        return Split(about, table, read("bigml/churn-bigml-20.csv"))
    return Split(about, table[table.index % 4 != 3], table[table.index % 4 == 3])
