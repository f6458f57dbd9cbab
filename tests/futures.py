"""Public files cut short, and what really happened next. All of it is counted with pandas."""

from typing import NamedTuple

import pandas as pd

from tests.support import DATA

BILLING = DATA.parent / "cases/billing"
CLUB = DATA.parent / "more-data/subscriptions/club/membership_woes.csv"
INTERCONNECT = DATA.parent / "more-data/subscriptions/interconnect/contract.csv"


class Shop(NamedTuple):
    file: str
    cutoff: str
    days: int


SHOPS = {
    "CDNOW": Shop("cdnow/CDNOW_master.txt", "1997-10-01", 270),
    "Complete Journey": Shop(
        "../more-data/retail/complete_journey/transactions.parquet", "2017-10-01", 90
    ),
    "Online Retail": Shop("online_retail/online_retail.csv.gz", "2011-06-10", 180),
}


def shop_future(shop):
    """The log before the cut-off, and what each who had paid by then spent in the days that followed."""
    log = _log(DATA / shop.file)
    cutoff = pd.Timestamp(shop.cutoff)
    past = log[log["date"] < cutoff]
    future = log[(log["date"] >= cutoff) & (log["date"] < cutoff + pd.Timedelta(days=shop.days))]
    payers = past.loc[past["amount"] > 0, "customer"].unique()
    return past, future.groupby("customer")["amount"].sum().reindex(payers, fill_value=0)


def _log(path):
    if path.suffix == ".txt":
        lines = pd.read_csv(path, sep=r"\s+", dtype={"date": str})
        columns = lines["customer_id"], lines["date"], lines["dollar_value"]
    elif path.suffix == ".parquet":
        lines = pd.read_parquet(path)
        columns = lines["household_id"], lines["transaction_timestamp"], lines["sales_value"]
    else:
        lines = pd.read_csv(path).dropna(subset="CustomerID")
        columns = (
            lines["CustomerID"],
            lines["InvoiceDate"],
            (lines["Quantity"] * lines["UnitPrice"]).round(2),
        )
    customer, day, amount = columns
    day = pd.to_datetime(day).dt.tz_localize(None).dt.normalize()
    return pd.DataFrame({"customer": customer.astype(int), "date": day, "amount": amount})


def club_leavers(day):
    """Of the members on that day, those who had left 90 days later."""
    members = pd.read_csv(CLUB, dtype=str)
    start, end = (pd.to_datetime(members.iloc[:, place], format="%Y%m%d") for place in (-2, -1))
    day = pd.Timestamp(day)
    return int(((start <= day) & (end > day) & (end <= day + pd.Timedelta(days=90))).sum())
