"""Public files cut short, and what really happened next, all counted with plain pandas."""

from typing import NamedTuple

import pandas as pd

from tests.support import DATA, real_file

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


def shop_lapses(shop, day, days):
    """Return a shop's log up to a day, and how many of its recent buyers then bought nothing.

    Both "recent" and "then" are so many `days` long.
    """
    log = _read_log(DATA / shop.file)
    span = pd.Timedelta(days=days)
    purchases = log[log["amount"] > 0]

    def buyers(after):
        return set(purchases["customer"][purchases["date"].between(after, after + span, "right")])

    return log[log["date"] <= day], len(buyers(day - span) - buyers(day))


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


class RelatedCase(NamedTuple):
    """A folder of related tables, with the structure that its publisher describes.

    Attributes
    ----------
    folder : str
        Its place in more-data.
    customers : int
        The number of customers.
    roles : dict
        What each table is for.
    links : dict
        The share of rows that match on each link, counted with pandas.
    says : tuple of str
        Words that the notes must contain.
    """

    folder: str
    customers: int
    roles: dict[str, str]
    links: dict[str, float]
    says: tuple[str, ...] = ()


RELATED_TABLES = {
    "Complete Journey": RelatedCase(
        "retail/complete_journey",
        customers=2469,
        roles={
            "Transactions": "main",
            "Demographics": "details",
            "Campaigns": "events",
            "Coupon redemptions": "events",
            "Campaign descriptions": "lookup",
            "Products": "lookup",
            "Coupons": "unused",
        },
        links={
            "Transactions.product_id > Products": 1,
            "Demographics.household_id > Transactions": 1,
            "Campaigns.household_id > Transactions": 1,
            "Campaigns.campaign_id > Campaign descriptions": 1,
            "Coupon redemptions.household_id > Transactions": 1,
            "Coupon redemptions.campaign_id > Campaign descriptions": 1,
            "Coupons.campaign_id > Campaign descriptions": 1,
            "Coupons.product_id > Products": 1,
        },
    ),
    "RavenStack": RelatedCase(
        "subscriptions/ravenstack",
        customers=500,
        roles={
            "Accounts": "main",
            "Subscriptions": "events",
            "Feature usage": "events",
            "Support tickets": "events",
            "Churn events": "unused",
        },
        links={
            "Subscriptions.account_id > Accounts": 1,
            "Feature usage.subscription_id > Subscriptions": 1,
            "Support tickets.account_id > Accounts": 1,
            "Churn events.account_id > Accounts": 1,
        },
        says=(
            "19,142 rows dated before",
            "110 in “Accounts”, 352 in “Churn events” and 312 in “Subscriptions”",
        ),
    ),
    "Interconnect": RelatedCase(
        "subscriptions/interconnect",
        customers=7043,
        roles={
            "Contract": "main",
            "Internet": "details",
            "Personal": "details",
            "Phone": "details",
        },
        links={
            "Internet.customerID > Contract": 1,
            "Personal.customerID > Contract": 1,
            "Phone.customerID > Contract": 1,
        },
        says=("It has nothing for 1,526 rows",),
    ),
    "Olist": RelatedCase(
        "retail/olist_10k",
        # Of the 9,920 people, the others have only orders that were cancelled or unavailable.
        customers=9768,
        roles={
            "Orders": "main",
            "Customers": "details",
            "Order items": "events",
            "Products": "lookup",
            "Product category name translation": "lookup",
        },
        links={
            "Orders.customer_id > Customers": 1,
            "Order items.order_id > Orders": 1,
            "Order items.product_id > Products": 1,
            "Products.product_category_name > Product category name translation": 0.98,
        },
        says=("An order's amount is the sum of “price”",),
    ),
}


def related_files(case):
    """Return the paths of a case's files, or skip the test if they are missing."""
    return sorted(real_file(f"../more-data/{case.folder}").iterdir())
