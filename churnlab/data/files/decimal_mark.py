"""Which mark a file uses for decimals. It matters for values such as 1,234, in columns that show nothing clearer."""

import re

import numpy as np

from churnlab.data.files.cells import DecimalMark, DistinctValues, matches_pattern
from churnlab.errors import AmbiguousInputError
from churnlab.text import quote_names


def find_decimal_mark(columns: dict[str, DistinctValues], comma_separated: bool) -> DecimalMark:
    evidence = {name: values.decimal_evidence() for name, values in columns.items()}
    votes = sum(own for own, _ in evidence.values())
    for name, (own, examples) in evidence.items():
        if own or not examples or votes < 0:
            continue
        # Commas between cells go with decimal points.
        if (votes == 0 and not comma_separated) or _points_for_thousands(
            columns[name], examples[0]
        ):
            point, comma = (DistinctValues(examples).numbers(mark)[0] for mark in (".", ","))
            raise AmbiguousInputError(
                f"has {quote_names(examples)} in {quote_names([name])}, and nothing shows whether that mark is for thousands "
                "or for decimals. Which is the decimal mark?",
                "decimal",
                {"point": f"A point: it is {point:g}", "comma": f"A comma: it is {comma:g}"},
            )
    return "," if votes < 0 else "."


def _points_for_thousands(values: DistinctValues, example: str) -> bool:
    """No price has three decimals, and 2.337 does not belong among 720 and 950."""
    if "." not in example:
        return False
    numbers, dotted = values.numbers("."), matches_pattern(values.text, r".*\..*")
    whole = numbers[~dotted & ~np.isnan(numbers)]
    priced = re.search(r"[^\d\s.%()+-]", example)
    return bool(
        priced or (len(whole) >= 3 and np.median(whole) > 5 * np.nanmedian(numbers[dotted]))
    )
