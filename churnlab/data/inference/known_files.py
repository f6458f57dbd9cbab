"""Files that are recognised by their columns, and what is known about them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from churnlab.data.inference import tic
from churnlab.data.schema import Outcome, name_key
from churnlab.data.simulated import SAMPLE_NAME

# Cell2Cell's churners were oversampled. This is the monthly rate in the part of Duke's file that was not.
_CELL2CELL_RATE = 0.0196


@dataclass(frozen=True)
class KnownFile:
    name: str
    signature: tuple[str, ...]
    outcome: Outcome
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


_CHURN = Outcome(column="Churn", positive="Yes", kind="loss")

KNOWN_FILES = (
    KnownFile(
        "Telco",
        (
            "tenure",
            "MonthlyCharges",
            "TotalCharges",
            "Contract",
            "InternetService",
            "PaperlessBilling",
        ),
        _CHURN,
        monthly_value="MonthlyCharges",
        tenure="tenure",
        units={"tenure": "months", "MonthlyCharges": "$", "TotalCharges": "$"},
    ),
    KnownFile(
        "Cell2Cell",
        (
            "MonthlyRevenue",
            "MonthsInService",
            "CurrentEquipmentDays",
            "RetentionCalls",
            "PrizmCode",
        ),
        _CHURN,
        monthly_value="MonthlyRevenue",
        true_monthly_rate=_CELL2CELL_RATE,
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
        "Cell2Cell (Duke)",
        ("revenue", "mou", "recchrge", "eqpdays", "retcalls"),
        Outcome(column="churn", positive="1", kind="loss"),
        monthly_value="revenue",
        true_monthly_rate=_CELL2CELL_RATE,
        zero_is_unknown=("age1", "age2", "income"),
    ),
    KnownFile(
        "TIC",
        ("MOSTYPE", "MOSHOOFD", "MKOOPKLA", *tic.PREMIUM_COLUMNS),
        Outcome(column="CARAVAN", positive="1", kind="gain"),
        yearly_bands=tic.PREMIUM_COLUMNS,
        band_amounts=tic.PREMIUM_MIDPOINTS,
        currency="ƒ",
        labels=tic.LABELS,
        units=tic.UNITS,
        codes=tic.CODES,
    ),
    KnownFile(
        SAMPLE_NAME,
        ("Simulated customer", "Monthly bill", "Months as customer"),
        _CHURN,
        monthly_value="Monthly bill",
        tenure="Months as customer",
    ),
)


# How many months the flag covers, in the files whose documentation says so. IBM has three versions of Telco.
_WINDOWS = (
    (KNOWN_FILES[0].signature, 3),
    (
        (
            "Tenure Months",
            "Monthly Charges",
            "Internet Service",
            "Paperless Billing",
            "Churn Label",
        ),
        3,
    ),
    (
        (
            "Tenure in Months",
            "Monthly Charge",
            "Internet Service",
            "Paperless Billing",
            "Referred a Friend",
        ),
        3,
    ),
    (KNOWN_FILES[1].signature, 1),
    (KNOWN_FILES[2].signature, 1),
    (KNOWN_FILES[4].signature, 3),
)


def known_window_months(names: Iterable[str]) -> int | None:
    """The months that a recognised file's churn flag covers."""
    keys = {name_key(name) for name in names}
    return next(
        (months for signature, months in _WINDOWS if keys >= set(map(name_key, signature))), None
    )


def recognise_file(names: Iterable[str]) -> KnownFile | None:
    keys = {name_key(name) for name in names}
    return next(
        (known for known in KNOWN_FILES if keys >= {name_key(name) for name in known.signature}),
        None,
    )
