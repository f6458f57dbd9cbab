"""The features of Instacart's customers that models read, from their order histories.

The SQL here aggregates a customer's orders, which have these columns:

- `gap`: the days since the customer's previous order. It is NULL for the first.
- `weekday`, `hour`: when the order was placed.
- `back`: how many orders back it is. It is 1 for the latest order that counts.
- `items`, `reordered`: its items, and those bought before. They are NULL if its lines are unknown.
"""

from churnlab.data.sources.logs.features import SqlFeature, sequence_features

# Instacart caps the gap between orders at 30 days, so a gap of 30 means "30 or more".
PAUSE_DAYS = 30

ORDERS = "Orders"
DAYS_AS_CUSTOMER = "Days as a customer"
ORDERS_A_MONTH = "Orders a month"
ITEMS_A_MONTH = "Items a month"

_ORDERS_A_MONTH_SQL = "30 / if(avg(gap) < 1, 1, avg(gap))"
_RECENT_GAP_SQL = "avg(if(back <= 3, gap, NULL))"
_REORDERED_MEANING = "Items that the customer had bought before"

_ORDER_FEATURES = (
    SqlFeature(ORDERS, "count(*)", "So far"),
    SqlFeature(
        DAYS_AS_CUSTOMER, "coalesce(sum(gap), 0)", f"A gap counts for {PAUSE_DAYS} days at most"
    ),
    SqlFeature(ORDERS_A_MONTH, _ORDERS_A_MONTH_SQL, "From the average gap"),
    SqlFeature("Days between orders", "avg(gap)", "On average"),
    SqlFeature("Last gap in days", "max(if(back = 1, gap, NULL))", "Before the latest order"),
    SqlFeature("Recent gaps in days", _RECENT_GAP_SQL, "The average of the last three"),
    SqlFeature(
        "Change in gaps", f"{_RECENT_GAP_SQL} - avg(gap)", "Trend: recent gaps less the average"
    ),
    SqlFeature(
        "Spread of gaps", "stddev_samp(gap)", "Regularity: their standard deviation, in days"
    ),
    SqlFeature(
        "Percent long gaps",
        f"100 * avg((gap >= {PAUSE_DAYS})::INT)",
        f"Gaps of {PAUSE_DAYS} days or more",
    ),
    SqlFeature("Usual hour", "avg(hour)", "The average hour of ordering"),
    SqlFeature(
        "Percent on days 0 and 1",
        "100 * avg((weekday <= 1)::INT)",
        "The two busiest days of the week",
    ),
)
_ITEM_FEATURES = (
    SqlFeature("Items per order", "avg(items)", "On average"),
    SqlFeature(ITEMS_A_MONTH, f"avg(items) * {_ORDERS_A_MONTH_SQL}", "From the average gap"),
    SqlFeature(
        "Items in last order", "arg_min(items, back)", "The latest order whose lines are known"
    ),
    SqlFeature("Percent reordered", "100 * sum(reordered) / sum(items)", _REORDERED_MEANING),
)
# The features of a single order, for an upload that does not say whose orders they are.
BASKET_FEATURES = (
    SqlFeature("Items", "items", "In the basket"),
    SqlFeature("Percent reordered", "100 * reordered / items", _REORDERED_MEANING),
)


def customer_features(has_lines: bool) -> list[SqlFeature]:
    """Return the features of a customer. Those of items need the upload to have order lines."""
    features = list(_ORDER_FEATURES)
    measures = {"gap": "gap"}
    if has_lines:
        features += _ITEM_FEATURES
        measures["items"] = "items"
    return features + sequence_features("order", measures)
