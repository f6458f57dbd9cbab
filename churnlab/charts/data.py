"""The outcome rate along one column."""

import numpy as np
import pandas as pd

from churnlab.charts.frame import Chart, bar_axis, bars, compose, named_rows, plain
from churnlab.charts.style import outcome_colour, tint
from churnlab.data.schema import Column, Outcome
from churnlab.text import lower_first, percent, upper_first, with_unit

_FEWEST_DRAWN = 10


def outcome_rates(groups: pd.DataFrame, column: Column, outcome: Outcome, source: str) -> Chart:
    """`groups` is the result of `outcome_by`."""
    rate, colour = outcome.words.rate, outcome_colour(outcome)
    overall = np.average(groups["rate"], weights=groups["customers"])
    table, largest = groups.set_axis([column.label, "Customers", upper_first(rate)], axis=1), groups["customers"].max()
    # A rate among a handful of customers is noise: it is in the table, but not drawn, and never in the title.
    groups = groups[groups["customers"] >= min(_FEWEST_DRAWN, largest)]
    source += f" · groups under {_FEWEST_DRAWN} not drawn" * (len(groups) < len(table))
    trusted = groups[groups["customers"] >= min(max(30, largest / 20), largest)]
    top = trusted.loc[trusted["rate"].idxmax()]
    where = f"where {lower_first(column.label)} is “{top['group']}”"
    title = f"The {rate} is {percent(top['rate'])} {where}, against {percent(overall)} overall"
    texts = [f"{percent(row.rate)} of {row.customers:,}" for row in groups.itertuples()]
    return compose(
        "outcome-rate",
        title,
        source,
        [bars(groups["rate"], texts, [colour if value > overall else tint(colour, 0.4) for value in groups["rate"]])],
        table,
        height=380,
        xaxis=bar_axis(upper_first(rate), groups["rate"].max() * 1.45, tickformat=".1~%"),
        yaxis={
            **named_rows(groups["group"], 24 if len(groups) < 8 else 32, 2 if len(groups) < 8 else 1),
            "title": plain(with_unit(column.label, column.unit), 40, 1),
        },
    )
