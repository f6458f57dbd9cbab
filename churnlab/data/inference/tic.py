"""Readable names for the codes of the CoIL Challenge 2000 insurance file (TIC), and its stand-in for money."""

_AREA = {
    "MGODRK": "Catholics",
    "MGODPR": "Protestants",
    "MGODOV": "other faiths",
    "MGODGE": "non-religious people",
    "MRELGE": "married couples",
    "MRELSA": "unmarried couples",
    "MRELOV": "other relationships",
    "MFALLEEN": "singles",
    "MFGEKIND": "childless households",
    "MFWEKIND": "households with children",
    "MOPLHOOG": "higher education",
    "MOPLMIDD": "middle education",
    "MOPLLAAG": "basic education",
    "MBERHOOG": "top jobs",
    "MBERZELF": "entrepreneurs",
    "MBERBOER": "farmers",
    "MBERMIDD": "middle managers",
    "MBERARBG": "skilled workers",
    "MBERARBO": "unskilled workers",
    **{f"MSK{grade}": f"social class {grade}" for grade in ("A", "B1", "B2", "C", "D")},
    "MHHUUR": "renters",
    "MHKOOP": "home owners",
    "MAUT1": "one-car households",
    "MAUT2": "two-car households",
    "MAUT0": "carless households",
    "MZFONDS": "public health cover",
    "MZPART": "private health cover",
    "MINKM30": "incomes under 30K",
    "MINK3045": "incomes of 30–45K",
    "MINK4575": "incomes of 45–75K",
    "MINK7512": "incomes of 75–122K",
    "MINK123M": "incomes over 123K",
}

_POLICIES = {
    "WAPART": "Private liability",
    "WABEDR": "Business liability",
    "WALAND": "Farm liability",
    "PERSAUT": "Car",
    "BESAUT": "Van",
    "MOTSCO": "Motorcycle",
    "VRAAUT": "Lorry",
    "AANHANG": "Trailer",
    "TRACTOR": "Tractor",
    "WERKT": "Farm machine",
    "BROM": "Moped",
    "LEVEN": "Life",
    "PERSONG": "Personal accident",
    "GEZONG": "Family accident",
    "WAOREG": "Disability",
    "BRAND": "Fire",
    "ZEILPL": "Surfboard",
    "PLEZIER": "Boat",
    "FIETS": "Bicycle",
    "INBOED": "Contents",
    "BYSTAND": "Social security",
}

# In the file's order.
LABELS = {
    "MOSTYPE": "Customer subtype",
    "MAANTHUI": "Number of houses",
    "MGEMOMV": "Household size",
    "MGEMLEEF": "Age band",
    "MOSHOOFD": "Customer type",
    **{code: f"Area share of {label}" for code, label in _AREA.items()},
    "MINKGEM": "Income band",
    "MKOOPKLA": "Purchasing power",
    **{f"P{code}": f"{label} premium" for code, label in _POLICIES.items()},
    **{f"A{code}": f"{label} policy count" for code, label in _POLICIES.items()},
    "CARAVAN": "Caravan policy",
}

_TYPES = (
    "Successful hedonists; Driven growers; Average families; Career loners; Living well; Cruising seniors; "
    "Retired and religious; Families with grown-ups; Conservative families; Farmers"
)
_SUBTYPES = (
    "High income, expensive child; Important provincials; High-status seniors; Affluent seniors in flats; "
    "Mixed seniors (5); Career and childcare; Double income, no children; Middle-class families; Modern families; "
    "Stable families; Family starters; Affluent young families; Young all-American families; Junior cosmopolitans; "
    "Senior cosmopolitans; Students in flats; New graduates in the city; Single youth; Suburban youth; "
    "Ethnically diverse; Young urban poor; Mixed flat dwellers; Young and rising; Young, little education; "
    "Young seniors in the city; Elderly home owners; Seniors in flats; Elderly in residences; Seniors without a yard; "
    "Religious elderly singles; Low-income Catholics; Mixed seniors (32); Large lower-class families; "
    "Large families, working child; Village families; Couples with teenagers; Mixed small-town dwellers; "
    "Traditional families; Large religious families; Large family farms; Mixed rural"
)
CODES = {
    column: {str(code): name for code, name in enumerate(names.split("; "), start=1)}
    for column, names in (("MOSHOOFD", _TYPES), ("MOSTYPE", _SUBTYPES))
}

PREMIUM_COLUMNS = tuple(f"P{code}" for code in _POLICIES)
UNITS = dict.fromkeys([*_AREA, *PREMIUM_COLUMNS, "MINKGEM"], "0–9")
# Guilders, for bands 0 to 9. The last band is open, so it counts at its lower end.
PREMIUM_MIDPOINTS = (0.0, 25.0, 74.5, 149.5, 349.5, 749.5, 2999.5, 7499.5, 14999.5, 20000.0)


def names_for(rows: list[list[str]]) -> list[str] | None:
    """The column names, if these rows are TIC as first published: codes only, with or without the outcome."""
    names = list(LABELS)[: len(rows[0])]
    if len(rows[0]) not in (len(LABELS), len(LABELS) - 1):
        return None
    small = {str(number) for number in range(13)}
    coded = all(
        cell in CODES.get(name, small)
        for row in rows
        for name, cell in zip(names, row, strict=False)
    )
    return names if coded else None
