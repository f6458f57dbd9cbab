"""Find whether a file writes decimals with a point or with a comma.

It matters for a value such as 1,234 in a column that shows nothing clearer.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files.cells import DecimalMark, DistinctValues, matches_pattern
from churnlab.errors import AmbiguousInputError
from churnlab.text import quote_names

# Anything beside a number's own characters is taken for a currency.
_CURRENCY_CHARACTER = r"[^\d\s.%()+-]"


def find_decimal_mark(columns: dict[str, DistinctValues], comma_separated: bool) -> DecimalMark:
    """Let the values of all columns vote on the mark.

    Raises
    ------
    AmbiguousInputError
        If a column's values could be read either way, and the rest of the file does not settle it.
    """
    if not _could_have_decimal_commas(columns):
        return "."
    evidence = {name: values.decimal_evidence() for name, values in columns.items()}
    point_lead = sum(column.point_lead for column in evidence.values())
    if point_lead < 0:
        return ","

    # A file with commas between its cells has decimal points, unless its values say otherwise.
    is_undecided = point_lead == 0 and not comma_separated
    for name, (column_lead, example) in evidence.items():
        if column_lead != 0 or example is None:
            continue
        if is_undecided or _has_points_for_thousands(columns[name], example):
            raise _decimal_question(name, example)
    return "."


def _could_have_decimal_commas(columns: dict[str, DistinctValues]) -> bool:
    """Return whether any value has a comma beside a digit, or a point before three digits.

    One look at all values spares a wide file the vote of each column.
    """
    text = pa.chunked_array([values.text for values in columns.values()], pa.large_string())
    sign = r"\pN\pZ*[,，]|[,，]\pZ*\pN|[.．]\pZ*\pN{3}(?:\PN|$)"
    return bool(pc.any(pc.match_substring_regex(text.combine_chunks(), sign)).as_py())


def _has_points_for_thousands(values: DistinctValues, example: str) -> bool:
    """Return whether a column's points seem to mark thousands, whatever the other columns do.

    They do if the `example` has a currency, as no price has three decimals. They also do if the
    whole numbers' median is over five times that of the others: among 720 and 950, 2.337 is 2,337.
    """
    if "." not in example:
        return False
    if re.search(_CURRENCY_CHARACTER, example):
        return True
    numbers = values.numbers(".")
    has_point = matches_pattern(values.text, r".*\..*")
    whole_numbers = numbers[~has_point & ~np.isnan(numbers)]
    if len(whole_numbers) < 3:
        return False
    return bool(np.median(whole_numbers) > 5 * np.nanmedian(numbers[has_point]))


def _decimal_question(column_name: str, example: str) -> AmbiguousInputError:
    values = DistinctValues([example])
    choices = {
        "point": f"A point: it is {values.numbers('.')[0]:g}",
        "comma": f"A comma: it is {values.numbers(',')[0]:g}",
    }
    question = (
        f"has {quote_names([example])} in {quote_names([column_name])}, and nothing shows whether "
        "that mark is for thousands or for decimals. Which is the decimal mark?"
    )
    return AmbiguousInputError(question, "decimal", choices)
