"""Public files cut short, and what really happened next, all counted with plain pandas."""

from typing import NamedTuple

import pandas as pd

from tests.support import DATA

BILLING = DATA.parent / "cases/billing"
CLUB = DATA.parent / "more-data/subscriptions/club/membership_woes.csv"
INTERCONNECT = DATA.parent / "more-data/subscriptions/interconnect/contract.csv"


class Shop(NamedTuple):
    """A shop's log `file`, the `cutoff` at which it is cut, and the `days` that are forecast."""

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
    """Return the log before the cut-off, and what each who had paid by then spent afterwards."""
    log = _read_log(DATA / shop.file)
    cutoff = pd.Timestamp(shop.cutoff)
    past = log[log["date"] < cutoff]
    future = log[(log["date"] >= cutoff) & (log["date"] < cutoff + pd.Timedelta(days=shop.days))]
    payers = past.loc[past["amount"] > 0, "customer"].unique()
    return past, future.groupby("customer")["amount"].sum().reindex(payers, fill_value=0)


def club_leavers(day):
    """Count the club's members on a day who had left 90 days later."""
    members = pd.read_csv(CLUB, dtype=str)
    # The file's last two columns hold the start and the end.
    start = pd.to_datetime(members.iloc[:, -2], format="%Y%m%d")
    end = pd.to_datetime(members.iloc[:, -1], format="%Y%m%d")
    day = pd.Timestamp(day)
    return int(((start <= day) & (end > day) & (end <= day + pd.Timedelta(days=90))).sum())


def _read_log(path):
    """Read any of the three shops' logs into the columns customer, date and amount."""
    if path.suffix == ".txt":
        lines = pd.read_csv(path, sep=r"\s+", dtype={"date": str})
        customer = lines["customer_id"]
        moment = lines["date"]
        amount = lines["dollar_value"]
    elif path.suffix == ".parquet":
        lines = pd.read_parquet(path)
        customer = lines["household_id"]
        moment = lines["transaction_timestamp"]
        amount = lines["sales_value"]
    else:
        lines = pd.read_csv(path).dropna(subset="CustomerID")
        customer = lines["CustomerID"]
        moment = lines["InvoiceDate"]
        amount = (lines["Quantity"] * lines["UnitPrice"]).round(2)
    day = pd.to_datetime(moment).dt.tz_localize(None).dt.normalize()
    return pd.DataFrame({"customer": customer.astype(int), "date": day, "amount": amount})
