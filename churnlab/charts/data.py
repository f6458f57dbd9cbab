"""The outcome rate along one column."""

import numpy as np
import pandas as pd

from churnlab.charts.frame import Chart, bar_axis, bars, compose, named_rows
from churnlab.charts.style import outcome_colour, tint
from churnlab.data.schema import Outcome
from churnlab.text import lower_first, percent, upper_first


def outcome_rates(groups: pd.DataFrame, label: str, outcome: Outcome, source: str) -> Chart:
    """`groups` is the result of `outcome_by`."""
    rate, colour = outcome.words.rate, outcome_colour(outcome)
    overall = np.average(groups["rate"], weights=groups["customers"])
    # The title speaks only of groups large enough to trust.
    trusted = groups[groups["customers"] >= min(30, groups["customers"].max())]
    top = trusted.loc[trusted["rate"].idxmax()]
    where = f"where {lower_first(label)} is “{top['group']}”"
    title = f"The {rate} is {percent(top['rate'])} {where}, against {percent(overall)} overall"
    texts = [f"{percent(row.rate)} of {row.customers:,}" for row in groups.itertuples()]
    return compose(
        "outcome-rate",
        title,
        source,
        [bars(groups["rate"], texts, [colour if value > overall else tint(colour, 0.4) for value in groups["rate"]])],
        groups.set_axis([label, "Customers", upper_first(rate)], axis=1),
        height=380,
        xaxis=bar_axis(upper_first(rate), groups["rate"].max() * 1.45, tickformat=".1~%"),
        yaxis=named_rows(groups["group"], 24),
    )
