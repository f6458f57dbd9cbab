"""Sixteen public tables, each with a fixed split, and without its IDs and leaking columns.

Nothing here uses churnlab, so that other systems get exactly the same rows.
"""

from pathlib import Path
from typing import NamedTuple

import pandas as pd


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
    separator : str
        What stands between two cells.
    """

    file: str
    target: str
    positive: str
    dropped: tuple[str, ...] = ()
    separator: str = ","


_MORE = "../more-data/benchmark"
# The name that pandas gives to a first column without a heading, which holds the row's number.
_ROW_NUMBER = "Unnamed: 0"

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
    "Motor lapses": PublicTable(f"{_MORE}/eudirectlapse/eudirectlapse.csv", "lapse", "1"),
    "Online shoppers": PublicTable(
        f"{_MORE}/online_shoppers/online_shoppers_intention.csv", "Revenue", "TRUE", separator=";"
    ),
    "Card default": PublicTable(
        f"{_MORE}/credit_card_default/UCI_Credit_Card.csv.zip",
        "default.payment.next.month",
        "1",
        ("ID",),
    ),
    "Amazon access": PublicTable(f"{_MORE}/amazon_access/train.csv", "ACTION", "0"),
    "HELOC": PublicTable(f"{_MORE}/heloc/heloc_dataset_v1.csv", "RiskPerformance", "Bad"),
    "Adult": PublicTable(f"{_MORE}/adult/income.csv.gz", "income >50K", "1"),
    "Good customer": PublicTable(
        f"{_MORE}/good_customer/Is-this-a-good-customer.csv", "bad_client_target", "1"
    ),
    "Job change": PublicTable(
        f"{_MORE}/hr_job_change/aug_train.csv", "target", "1", ("enrollee_id",)
    ),
    "Travel insurance": PublicTable(
        f"{_MORE}/travel_insurance/TravelInsurancePrediction.csv",
        "TravelInsurance",
        "1",
        (_ROW_NUMBER,),
    ),
    "Give me credit": PublicTable(
        f"{_MORE}/give_me_some_credit/cs-training.csv.zip", "SeriousDlqin2yrs", "1", (_ROW_NUMBER,)
    ),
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


def fixed_split(name: str, data: Path) -> TrainTestSplit:
    """Read one of `PUBLIC_TABLES` from the folder `data`, and split it.

    TIC and BigML come with a split. In the others, the data rows 3, 7, 11 and so on, counted from
    0, are the test rows.
    """
    table = PUBLIC_TABLES[name]

    def read(file: str) -> pd.DataFrame:
        rows = pd.read_csv(data / file, sep=table.separator, dtype=str, keep_default_na=False)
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
