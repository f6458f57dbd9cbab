"""The public files that the tests use, with answers that were published or counted with pandas.

The folder of public data may hold other files too. No test looks at those.
"""

from dataclasses import dataclass, field

from tests.support import BIGML, CATALOGUE, CELL2CELL, INSTACART, RETAIL, TELCO, TIC, WATSON


@dataclass(frozen=True, kw_only=True)
class PublicCase:
    """Some public files that are uploaded together, and what churnlab must find in them.

    Attributes
    ----------
    files : list of str
        The files' paths in the folder of public data.
    rows : int
        The number of customers.
    target, positives, kind
        The outcome's column, the number of customers who have the outcome, and whether it is a
        "loss" or a "gain". All three are None if there is no outcome.
    leaks : list of str
        The columns that are left out because they give the outcome away.
    left_out : list of str or None
        The other columns that are left out, or None if that is not part of the answer.
    says : tuple of str
        Words that the Data page and the command's notes must contain.
    """

    files: list[str]
    rows: int
    target: str | None = None
    positives: int | None = None
    kind: str | None = "loss"
    leaks: list[str] = field(default_factory=list)
    left_out: list[str] | None = field(default_factory=list)
    says: tuple[str, ...] = ()


PUBLIC_CASES = {
    "Telco": PublicCase(files=[TELCO], rows=7043, target="Churn", positives=1869),
    "Telco workbook": PublicCase(
        files=["telco/Telco_customer_churn.xlsx"],
        rows=7043,
        target="Churn Label",
        positives=1869,
        leaks=["Churn Value", "Churn Score", "Churn Reason"],
        left_out=["Count", "Country", "State", "Zip Code", "Lat Long"],
    ),
    "Telco reworked": PublicCase(
        files=["telco/telco_churn_data.csv"],
        rows=7043,
        target="Churn Value",
        positives=1869,
        leaks=["Churn Category", "Churn Reason", "Customer Satisfaction"],
        left_out=["Zip Code"],
    ),
    "Cell2Cell": PublicCase(files=[CELL2CELL], rows=51047, target="Churn", positives=14711),
    "Cell2Cell zipped": PublicCase(
        files=[f"{CELL2CELL}.zip"], rows=51047, target="Churn", positives=14711
    ),
    "Duke": PublicCase(
        files=["cell2cell/cell2cell_duke.csv.gz"],
        rows=71047,
        target="churn",
        positives=20609,
        left_out=["calibrat"],
    ),
    "TIC": PublicCase(
        files=[TIC],
        rows=5822,
        target="CARAVAN",
        positives=348,
        kind="gain",
        says=("602 are exact repeats",),
    ),
    "TIC text": PublicCase(
        files=["tic/ticdata2000.txt", "tic/TicDataDescr.txt"],
        rows=5822,
        target="CARAVAN",
        positives=348,
        kind="gain",
        says=("not used",),
    ),
    "TIC labels": PublicCase(
        files=["tic/ticeval2000.txt", "tic/tictgts2000.txt"],
        rows=4000,
        target="CARAVAN",
        positives=238,
        kind="gain",
    ),
    "TIC labels as CSV": PublicCase(
        files=["tic/tic_2000_eval_data.csv", "tic/tic_2000_target_data.csv"],
        rows=4000,
        target="Target",
        positives=238,
        kind="gain",
    ),
    "Caravan": PublicCase(
        files=["tic/caravan-insurance-challenge.csv"],
        rows=9822,
        target="CARAVAN",
        positives=586,
        kind="gain",
        left_out=["ORIGIN"],
    ),
    "BigML": PublicCase(files=[BIGML], rows=3333, target="churn", positives=483),
    "BigML 80": PublicCase(
        files=["bigml/churn-bigml-80.csv"], rows=2666, target="Churn", positives=388
    ),
    "BigML 20": PublicCase(
        files=["bigml/churn-bigml-20.csv"], rows=667, target="Churn", positives=95
    ),
    "BigML pair": PublicCase(
        files=["bigml/churn-bigml-80.csv", "bigml/churn-bigml-20.csv"],
        rows=3333,
        target="Churn",
        positives=483,
    ),
    "Watson": PublicCase(
        files=[WATSON],
        rows=9134,
        target="Response",
        positives=1308,
        kind="gain",
        says=("only 218 people",),
    ),
    "KDD": PublicCase(
        files=["kdd2009/orange_small_balanced_7344.csv"],
        rows=7344,
        target="churn",
        positives=3672,
        kind="loss",
        leaks=["appetency", "upselling"],
        left_out=None,
    ),
    "Santander": PublicCase(
        files=["santander/santander_sample_5000.csv.gz"], rows=5000, target="target", positives=509
    ),
    "Hillstrom": PublicCase(
        files=["hillstrom/hillstrom.csv"],
        rows=64000,
        target="visit",
        positives=9394,
        kind="gain",
        leaks=["conversion", "spend"],
        left_out=["segment"],
    ),
    "Instacart": PublicCase(
        files=[*INSTACART, *CATALOGUE],
        rows=64,
        target="Paused",
        positives=16,
        says=("1,000 orders of 64 customers",),
    ),
    "Instacart orders": PublicCase(
        files=["instacart/3105_users/orders.csv"],
        rows=3105,
        target="Paused",
        positives=925,
        says=("49,999 orders of 3,106 customers",),
    ),
    "Instacart baskets": PublicCase(
        files=["instacart/order_products__train.parquet", *CATALOGUE],
        rows=131209,
        kind=None,
        says=("1,384,617 lines in 131,209 baskets",),
    ),
    "Instacart broken": PublicCase(
        files=[
            "instacart/broken_histories/orders.csv",
            "instacart/broken_histories/order_products.csv",
        ],
        rows=18255,
        kind=None,
        left_out=None,
        says=("20,000 orders of 18,255 customers", "histories are incomplete"),
    ),
    "Online Retail": PublicCase(
        files=[RETAIL],
        rows=1923,
        target="Churned",
        positives=613,
        left_out=["Lapsed"],
        says=(
            "541,909 lines",
            "135,080 lines without a customer",
            "10,624 lines with a negative quantity",
        ),
    ),
    # These two have the suggested window of 180 days. Their active customers and churners were
    # counted with pandas.
    "CDNOW": PublicCase(
        files=["cdnow/CDNOW_master.txt"],
        rows=6339,
        target="Churned",
        positives=2924,
        left_out=None,
        says=("69,659 lines",),
    ),
    "CDNOW sample": PublicCase(
        files=["cdnow/CDNOW_sample.txt"],
        rows=608,
        target="Churned",
        positives=290,
        left_out=None,
        says=("6,919 lines",),
    ),
}
# The options under which "Online Retail" has the answers above.
RETAIL_CUTOFF = "2011-09-01"
RETAIL_WINDOW = 90
