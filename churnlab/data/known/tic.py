"""What the codes of the CoIL Challenge 2000 insurance file (TIC) mean.

The file has Dutch abbreviations for names and small numbers for values. It has no amounts either,
so the bands of its premiums stand in for money.
"""

# These columns describe the customer's postal area: the share of it that is in each group.
_AREA_GROUPS = {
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

# Each kind of policy has two columns: P... is the band of the premium, and A... the count.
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

# The label of every column, in the file's order.
LABELS = {
    "MOSTYPE": "Customer subtype",
    "MAANTHUI": "Number of houses",
    "MGEMOMV": "Household size",
    "MGEMLEEF": "Age band",
    "MOSHOOFD": "Customer type",
    **{code: f"Area share of {label}" for code, label in _AREA_GROUPS.items()},
    "MINKGEM": "Income band",
    "MKOOPKLA": "Purchasing power",
    **{f"P{code}": f"{label} premium" for code, label in _POLICIES.items()},
    **{f"A{code}": f"{label} policy count" for code, label in _POLICIES.items()},
    "CARAVAN": "Caravan policy",
}

# The names of the codes 1, 2, 3 and so on.
_CUSTOMER_TYPES = (
    "Successful hedonists",
    "Driven growers",
    "Average families",
    "Career loners",
    "Living well",
    "Cruising seniors",
    "Retired and religious",
    "Families with grown-ups",
    "Conservative families",
    "Farmers",
)
_CUSTOMER_SUBTYPES = (
    "High income, expensive child",
    "Important provincials",
    "High-status seniors",
    "Affluent seniors in flats",
    "Mixed seniors (5)",
    "Career and childcare",
    "Double income, no children",
    "Middle-class families",
    "Modern families",
    "Stable families",
    "Family starters",
    "Affluent young families",
    "Young all-American families",
    "Junior cosmopolitans",
    "Senior cosmopolitans",
    "Students in flats",
    "New graduates in the city",
    "Single youth",
    "Suburban youth",
    "Ethnically diverse",
    "Young urban poor",
    "Mixed flat dwellers",
    "Young and rising",
    "Young, little education",
    "Young seniors in the city",
    "Elderly home owners",
    "Seniors in flats",
    "Elderly in residences",
    "Seniors without a yard",
    "Religious elderly singles",
    "Low-income Catholics",
    "Mixed seniors (32)",
    "Large lower-class families",
    "Large families, working child",
    "Village families",
    "Couples with teenagers",
    "Mixed small-town dwellers",
    "Traditional families",
    "Large religious families",
    "Large family farms",
    "Mixed rural",
)
CODES = {
    "MOSHOOFD": {str(code): name for code, name in enumerate(_CUSTOMER_TYPES, start=1)},
    "MOSTYPE": {str(code): name for code, name in enumerate(_CUSTOMER_SUBTYPES, start=1)},
}
# Every other column holds one of these.
_SMALL_CODES = {str(number) for number in range(13)}

PREMIUM_COLUMNS = tuple(f"P{code}" for code in _POLICIES)
UNITS = dict.fromkeys([*_AREA_GROUPS, *PREMIUM_COLUMNS, "MINKGEM"], "0–9")
# The guilders that the bands 0 to 9 stand for. The last band is open, so its lower end is used.
PREMIUM_MIDPOINTS = (0.0, 25.0, 74.5, 149.5, 349.5, 749.5, 2999.5, 7499.5, 14999.5, 20000.0)


def header_for(rows: list[list[str]]) -> list[str] | None:
    """Return the column names if these rows are TIC as first published, which has no header.

    The outcome, which is the last column, may be absent.
    """
    width = len(rows[0])
    if width not in (len(LABELS), len(LABELS) - 1):
        return None
    names = list(LABELS)[:width]
    for row in rows:
        for name, cell in zip(names, row, strict=False):
            if cell not in CODES.get(name, _SMALL_CODES):
                return None
    return names
