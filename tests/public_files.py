"""Every public file, with the answers that were published with it or counted with pandas."""

from dataclasses import dataclass, field

from tests.support import CATALOGUE, CELL2CELL, INSTACART, RETAIL, TELCO, TIC, WATSON


@dataclass(frozen=True)
class PublicCase:
    """`left_out` is None where it is not part of the answer. `says` is on the page and among the command's notes."""

    files: list[str]
    rows: int
    target: str | None = None
    positives: int | None = None
    kind: str | None = "loss"
    leaks: list[str] = field(default_factory=list)
    left_out: list[str] | None = field(default_factory=list)
    says: tuple[str, ...] = ()


BROKEN = ["instacart/broken_histories/orders.csv", "instacart/broken_histories/order_products.csv"]
PUBLIC_CASES = {
    "Telco": PublicCase([TELCO], 7043, "Churn", 1869),
    "Telco workbook": PublicCase(
        ["telco/Telco_customer_churn.xlsx"],
        7043,
        "Churn Label",
        1869,
        leaks=["Churn Value", "Churn Score", "Churn Reason"],
        left_out=["Count", "Country", "State", "Zip Code", "Lat Long"],
    ),
    "Telco reworked": PublicCase(
        ["telco/telco_churn_data.csv"],
        7043,
        "Churn Value",
        1869,
        leaks=["Churn Category", "Churn Reason", "Customer Satisfaction"],
        left_out=["Zip Code"],
    ),
    "Cell2Cell": PublicCase([CELL2CELL], 51047, "Churn", 14711),
    "Cell2Cell zipped": PublicCase([f"{CELL2CELL}.zip"], 51047, "Churn", 14711),
    "Duke": PublicCase(
        ["cell2cell/cell2cell_duke.csv.gz"], 71047, "churn", 20609, left_out=["calibrat"]
    ),
    "TIC": PublicCase([TIC], 5822, "CARAVAN", 348, "gain", says=("602 are exact repeats",)),
    "TIC text": PublicCase(
        ["tic/ticdata2000.txt", "tic/TicDataDescr.txt"],
        5822,
        "CARAVAN",
        348,
        "gain",
        says=("not used",),
    ),
    "TIC labels": PublicCase(
        ["tic/ticeval2000.txt", "tic/tictgts2000.txt"], 4000, "CARAVAN", 238, "gain"
    ),
    "TIC labels as CSV": PublicCase(
        ["tic/tic_2000_eval_data.csv", "tic/tic_2000_target_data.csv"], 4000, "Target", 238, "gain"
    ),
    "Caravan": PublicCase(
        ["tic/caravan-insurance-challenge.csv"], 9822, "CARAVAN", 586, "gain", left_out=["ORIGIN"]
    ),
    "BigML": PublicCase(["bigml/bigml_59c28831336c6604c800002a.csv"], 3333, "churn", 483),
    "BigML 80": PublicCase(["bigml/churn-bigml-80.csv"], 2666, "Churn", 388),
    "BigML 20": PublicCase(["bigml/churn-bigml-20.csv"], 667, "Churn", 95),
    "BigML pair": PublicCase(
        ["bigml/churn-bigml-80.csv", "bigml/churn-bigml-20.csv"], 3333, "Churn", 483
    ),
    "Watson": PublicCase([WATSON], 9134, "Response", 1308, "gain", says=("only 218 people",)),
    "KDD": PublicCase(
        ["kdd2009/orange_small_balanced_7344.csv"],
        7344,
        "churn",
        3672,
        "loss",
        ["appetency", "upselling"],
        None,
    ),
    "Santander": PublicCase(["santander/santander_sample_5000.csv.gz"], 5000, "target", 509),
    "Hillstrom": PublicCase(
        ["hillstrom/hillstrom.csv"], 64000, "visit", 9394, "gain", ["conversion", "spend"]
    ),
    "Instacart": PublicCase(
        [*INSTACART, *CATALOGUE], 64, "Paused", 16, says=("1,000 orders of 64 customers",)
    ),
    "Instacart orders": PublicCase(
        ["instacart/3105_users/orders.csv"],
        3105,
        "Paused",
        925,
        says=("49,999 orders of 3,106 customers",),
    ),
    "Instacart baskets": PublicCase(
        ["instacart/order_products__train.parquet", *CATALOGUE],
        131209,
        kind=None,
        says=("1,384,617 lines in 131,209 baskets",),
    ),
    "Instacart broken": PublicCase(
        BROKEN,
        18255,
        kind=None,
        left_out=None,
        says=("20,000 orders of 18,255 customers", "histories are incomplete"),
    ),
    "Online Retail": PublicCase(
        [RETAIL],
        1923,
        "Churned",
        613,
        left_out=["Lapsed"],
        says=(
            "541,909 lines",
            "135,080 lines without a customer",
            "10,624 lines with a negative quantity",
        ),
    ),
    # With the suggested window of 180 days. The active customers and their churners were counted with pandas.
    "CDNOW": PublicCase(
        ["cdnow/CDNOW_master.txt"], 6339, "Churned", 2924, left_out=None, says=("69,659 lines",)
    ),
    "CDNOW sample": PublicCase(
        ["cdnow/CDNOW_sample.txt"], 608, "Churned", 290, left_out=None, says=("6,919 lines",)
    ),
}
RETAIL_CUTOFF, RETAIL_WINDOW = "2011-09-01", 90
