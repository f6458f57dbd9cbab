"""The files that are recognised by their columns, and what their documentation says about them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from churnlab.data.known import tic
from churnlab.data.known.simulated import SAMPLE_NAME
from churnlab.data.outcome import Outcome
from churnlab.data.schema import name_key


@dataclass(frozen=True)
class KnownFile:
    """What is known about a public file, or about the simulated sample.

    Attributes
    ----------
    name
        What the dataset is called when the file is uploaded.
    signature
        The columns by which the file is recognised. It must have them all.
    outcome
        Its usual outcome.
    window_months
        How many months that outcome covers, if the documentation says so.
    monthly_value
        The column with a customer's revenue per month.
    tenure
        The column with the months that someone has been a customer.
    yearly_bands, band_amounts
        For a file without amounts: the columns that hold bands of a yearly payment, and the
        amount that each band stands for.
    currency
        The sign of the file's money.
    true_monthly_rate
        The real churn rate per month, if the file's churners were oversampled.
    labels, units, codes
        The fields of a `Column` that replace the usual ones, by the column's name.
    zero_is_unknown
        The columns of numbers in which 0 means that the value is not known.
    """

    name: str
    signature: tuple[str, ...]
    outcome: Outcome
    window_months: int | None = None
    monthly_value: str | None = None
    tenure: str | None = None
    yearly_bands: tuple[str, ...] = ()
    band_amounts: tuple[float, ...] = ()
    currency: str = "$"
    true_monthly_rate: float | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    codes: Mapping[str, dict[str, str]] = field(default_factory=dict)
    zero_is_unknown: tuple[str, ...] = ()


_CHURN_IS_YES = Outcome(column="Churn", positive="Yes", kind="loss")
# Cell2Cell's churners were oversampled. This is the rate in the part of Duke's file that was not.
_CELL2CELL_MONTHLY_RATE = 0.0196
_TELCO_WINDOW_MONTHS = 3

KNOWN_FILES = (
    KnownFile(
        name="Telco",
        signature=(
            "tenure",
            "MonthlyCharges",
            "TotalCharges",
            "Contract",
            "InternetService",
            "PaperlessBilling",
        ),
        outcome=_CHURN_IS_YES,
        window_months=_TELCO_WINDOW_MONTHS,
        monthly_value="MonthlyCharges",
        tenure="tenure",
        units={"tenure": "months", "MonthlyCharges": "$", "TotalCharges": "$"},
    ),
    KnownFile(
        name="Cell2Cell",
        signature=(
            "MonthlyRevenue",
            "MonthsInService",
            "CurrentEquipmentDays",
            "RetentionCalls",
            "PrizmCode",
        ),
        outcome=_CHURN_IS_YES,
        window_months=1,
        monthly_value="MonthlyRevenue",
        true_monthly_rate=_CELL2CELL_MONTHLY_RATE,
        zero_is_unknown=("AgeHH1", "AgeHH2", "IncomeGroup"),
        labels={
            "PercChangeMinutes": "Change in minutes",
            "PercChangeRevenues": "Change in revenue",
            "AgeHH1": "Age of first adult",
            "AgeHH2": "Age of second adult",
            "ChildrenInHH": "Children at home",
            "MaritalStatus": "Married",
            "UniqueSubs": "Subscriptions",
            "ActiveSubs": "Active subscriptions",
            "CurrentEquipmentDays": "Handset age in days",
            "PeakCallsInOut": "Peak calls",
            "OffPeakCallsInOut": "Off-peak calls",
        },
    ),
    KnownFile(
        name="Cell2Cell (Duke)",
        signature=("revenue", "mou", "recchrge", "eqpdays", "retcalls"),
        outcome=Outcome(column="churn", positive="1", kind="loss"),
        window_months=1,
        monthly_value="revenue",
        true_monthly_rate=_CELL2CELL_MONTHLY_RATE,
        zero_is_unknown=("age1", "age2", "income"),
    ),
    KnownFile(
        name="TIC",
        signature=("MOSTYPE", "MOSHOOFD", "MKOOPKLA", *tic.PREMIUM_COLUMNS),
        outcome=Outcome(column="CARAVAN", positive="1", kind="gain"),
        yearly_bands=tic.PREMIUM_COLUMNS,
        band_amounts=tic.PREMIUM_MIDPOINTS,
        currency="ƒ",
        labels=tic.LABELS,
        units=tic.UNITS,
        codes=tic.CODES,
    ),
    KnownFile(
        name=SAMPLE_NAME,
        signature=("Simulated customer", "Monthly bill", "Months as customer"),
        outcome=_CHURN_IS_YES,
        window_months=3,
        monthly_value="Monthly bill",
        tenure="Months as customer",
    ),
)

# IBM has published Telco in two more versions. They are read as any other table, but their
# outcome's window is known.
_OTHER_TELCO_SIGNATURES = (
    ("Tenure Months", "Monthly Charges", "Internet Service", "Paperless Billing", "Churn Label"),
    (
        "Tenure in Months",
        "Monthly Charge",
        "Internet Service",
        "Paperless Billing",
        "Referred a Friend",
    ),
)


def recognise_file(names: Iterable[str]) -> KnownFile | None:
    """Return the known file that has these column names, if there is one."""
    keys = {name_key(name) for name in names}
    return next((file for file in KNOWN_FILES if _has_signature(keys, file.signature)), None)


def known_window_months(names: Iterable[str]) -> int | None:
    """Return how many months the outcome covers in the file with these columns, if it is known."""
    names = list(names)
    keys = {name_key(name) for name in names}
    if any(_has_signature(keys, signature) for signature in _OTHER_TELCO_SIGNATURES):
        return _TELCO_WINDOW_MONTHS
    known_file = recognise_file(names)
    return known_file.window_months if known_file else None


def _has_signature(name_keys: set[str], signature: Iterable[str]) -> bool:
    return all(name_key(name) in name_keys for name in signature)
