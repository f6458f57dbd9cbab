"""The features of a shop's customers, including recency, frequency and monetary value (RFM).

A purchase is all that a customer bought on one day. The SQL here aggregates a customer's rows of
the table `days` (see `logs/lines.py`), to which `cutoffs.py` adds three columns:

- `ago`: how many days ago the row's day is. It is 1 for the last day that counts.
- `gap`: the days since the customer's previous purchase.
- `back`: how many purchases back this one is. It is 1 for the latest.
"""

from churnlab.data.origin import ReadOptions
from churnlab.data.sources.logs.features import SqlFeature, sequence_features
from churnlab.window import MONTH_DAYS

DAYS_SINCE_LAST_PURCHASE = "Days since last purchase"
SPEND_A_MONTH = "Spend a month"
DAYS_SINCE_FIRST_PURCHASE = "Days since first purchase"
PURCHASES = "Purchases"
TOTAL_SPEND = "Total spend"

# The inputs of a forecast of spend, in the order of `value.purchase_models.PurchaseHistories`.
SPEND_MODEL_COLUMNS = (
    PURCHASES,
    DAYS_SINCE_FIRST_PURCHASE,
    DAYS_SINCE_LAST_PURCHASE,
    TOTAL_SPEND,
)
_BACKTEST_SUFFIX = " before the backtest"
# The same figures as they were at the start of the forecast's backtest.
SPEND_BACKTEST_COLUMNS = tuple(name + _BACKTEST_SUFFIX for name in SPEND_MODEL_COLUMNS)
_DAYS_AGO = {"days_ago": "ago"}
# How many days ago each of a customer's last purchases was, the latest first.
DAYS_AGO_COLUMNS = tuple(feature.name for feature in sequence_features("purchase", _DAYS_AGO))

_TIMING_FEATURES = (
    SqlFeature(DAYS_SINCE_LAST_PURCHASE, "min(ago) FILTER (bought)", "Recency"),
    SqlFeature(
        DAYS_SINCE_FIRST_PURCHASE,
        "max(ago) FILTER (bought)",
        "Counted from the start of the log at most",
    ),
    SqlFeature(PURCHASES, "count_if(bought)", "Frequency: the days on which something was bought"),
    SqlFeature(
        "Purchases in 30 days",
        "count_if(bought AND ago <= 30)",
        "In the last 30 days",
        depends_on_log_length=False,
    ),
    SqlFeature(
        "Purchases in 90 days",
        "count_if(bought AND ago <= 90)",
        "In the last 90 days",
        depends_on_log_length=False,
    ),
    SqlFeature(
        "Change in purchases",
        "count_if(bought AND ago <= 90) - count_if(bought AND ago BETWEEN 91 AND 180)",
        "Trend: the last 90 days less the 90 before",
    ),
    SqlFeature("Days between purchases", "avg(gap)", "On average; empty after a single purchase"),
    SqlFeature(
        "Irregularity", "stddev_samp(gap) / avg(gap)", "The spread of the gaps, over their average"
    ),
    SqlFeature(
        "Usual gaps gone by",
        "min(ago) FILTER (bought) / avg(gap)",
        "Days since the last purchase, over the average gap",
    ),
)
_MONEY_FEATURES = (
    SqlFeature(TOTAL_SPEND, "sum(spent - refunded)", "Less returns"),
    SqlFeature(
        SPEND_A_MONTH,
        f"sum(spent - refunded) * {MONTH_DAYS} / greatest(max(ago) FILTER (bought), 90)",
        "Since the first purchase, over 90 days at least",
    ),
    SqlFeature(
        "Average purchase",
        "avg(spent) FILTER (bought)",
        "Spend on a day with a purchase",
        depends_on_log_length=False,
    ),
    SqlFeature(
        "Last purchase",
        "arg_min(spent, ago) FILTER (bought)",
        "Spend on the last such day",
        depends_on_log_length=False,
    ),
    SqlFeature(
        "Spend in 90 days",
        "sum(if(ago <= 90, spent, 0))",
        "In the last 90 days",
        depends_on_log_length=False,
    ),
    SqlFeature(
        "Change in spend",
        "sum(if(ago <= 90, spent, if(ago <= 180, -spent, 0)))",
        "Trend: the last 90 days less the 90 before",
    ),
    SqlFeature("Returns", "count_if(returned)", "The days with a return or a refund"),
    SqlFeature(
        "Percent returned",
        "least(100 * sum(refunded) / greatest(sum(spent), 0.01), 100)",
        "Of all that was spent",
    ),
)
_ITEM_FEATURES = (
    SqlFeature(
        "Items per purchase",
        "avg(items) FILTER (bought)",
        "On average",
        depends_on_log_length=False,
    ),
)

# The columns that can be compared between logs of different lengths.
COMPARABLE_COLUMNS = frozenset(
    feature.name
    for feature in (*_TIMING_FEATURES, *_MONEY_FEATURES, *_ITEM_FEATURES)
    if not feature.depends_on_log_length
)


def purchase_features(options: ReadOptions) -> list[SqlFeature]:
    """Return the features that a log gives, which depend on its having amounts and quantities."""
    features = list(_TIMING_FEATURES)
    if options.amount:
        features += _MONEY_FEATURES
    if options.quantity:
        features += _ITEM_FEATURES

    measures = dict(_DAYS_AGO)
    if options.amount:
        measures["spend"] = "spent"
    elif options.quantity:
        measures["items"] = "items"
    return features + sequence_features("purchase", measures)


def backtest_features(days_ago: int) -> list[SqlFeature]:
    """Return the SPEND_BACKTEST_COLUMNS: the inputs of a forecast as they were `days_ago`."""
    earlier_purchases = f"FILTER (bought AND ago > {days_ago})"
    sql_by_column = {
        PURCHASES: f"count(*) {earlier_purchases}",
        DAYS_SINCE_FIRST_PURCHASE: f"max(ago) {earlier_purchases} - {days_ago}",
        DAYS_SINCE_LAST_PURCHASE: f"min(ago) {earlier_purchases} - {days_ago}",
        TOTAL_SPEND: f"sum(spent - refunded) FILTER (ago > {days_ago})",
    }
    return [
        SqlFeature(name + _BACKTEST_SUFFIX, sql_by_column[name], "Kept for the backtest")
        for name in SPEND_MODEL_COLUMNS
    ]
