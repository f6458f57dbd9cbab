"""A later file against the first: which columns changed, how, and who moved between groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from churnlab.charts.chart import (
    Chart,
    bar_axis,
    build_chart,
    column_axis,
    escape_text,
    heatmap,
    horizontal_bars,
    row_axis,
)
from churnlab.charts.style import BLUE, HEATMAP_SCALE, ORANGE, PALE, RED
from churnlab.data.breakdown import group_values
from churnlab.explain.drift import NOTABLE_PSI, ColumnDrift
from churnlab.text import format_count, format_percent, quote_names, with_unit

_MOST_BARS = 10
_LOOKS = {
    "steady": ("No clear change", PALE),
    "shifted": ("Shifted", ORANGE),
    "broken": ("Not comparable", RED),
}


def plot_drift(drifts: Sequence[ColumnDrift], source: str) -> Chart:
    """`drifts` has the worst first."""
    rows = [
        (one.column.label, round(one.psi, 4), _LOOKS[one.state][0], one.sentence) for one in drifts
    ]
    table = pd.DataFrame(rows, columns=["Column", "Stability index", "Finding", "Change"])
    shown, changed = (
        drifts[:_MOST_BARS],
        [one.column.label for one in drifts if one.state != "steady"],
    )
    verb = "has" if len(changed) == 1 else "have"
    values = [one.psi for one in shown]
    texts = [
        f"{one.psi:.2f}" + f" · {_LOOKS[one.state][0].lower()}" * (one.state != "steady")
        for one in shown
    ]
    return build_chart(
        "drift",
        f"{quote_names(changed, max_names=2)} {verb} changed"
        if changed
        else "No column has clearly changed",
        f"{source} · under {NOTABLE_PSI} is no change",
        [horizontal_bars(values, texts, [_LOOKS[one.state][1] for one in shown])],
        table,
        xaxis=bar_axis(
            "Size of the change (population stability index)", max(*values, 4 * NOTABLE_PSI) * 1.7
        ),
        yaxis=row_axis((one.column.label for one in shown), 30, 1),
    )


def plot_column_change(
    found: ColumnDrift, before: pd.Series, after: pd.Series, source: str
) -> Chart:
    numeric = pd.api.types.is_float_dtype(before)
    groups = group_values(
        pd.Series(
            np.append(before, after) if numeric else union_categoricals([before, after], True)
        )
    )
    sides = {"First file": groups.iloc[: len(before)], "Later file": groups.iloc[len(before) :]}
    shares = pd.DataFrame(
        {name: side.value_counts(normalize=True, sort=False) for name, side in sides.items()}
    )
    shares = shares[shares.any(axis=1)].rename(index=str)
    later, first = shares["Later file"], shares["First file"]
    return build_chart(
        "then-and-now",
        found.sentence.removesuffix("."),
        f"{source} · blue: the later file; grey: the first",
        [
            horizontal_bars(later, map(format_percent, later), BLUE),
            horizontal_bars(first, map(format_percent, first), PALE),
        ],
        shares.rename_axis(index="Value", columns=None).reset_index(),
        height=max(430, 130 + 42 * len(shares)),
        bargap=0.25,
        xaxis=bar_axis("Share of customers", shares.max().max() * 1.2, tickformat=".0%"),
        yaxis={
            **row_axis(shares.index, 26),
            "title": escape_text(with_unit(found.column.label, found.column.unit), 30, 1),
        },
    )


def plot_group_transitions(found: pd.DataFrame, groups: Sequence[str], source: str) -> Chart:
    """`found` has each customer's group `before` and `after`. `groups` start with the most urgent."""
    counts = found.groupby(["before", "after"]).size().unstack(fill_value=0)
    rows, columns = (
        list(dict.fromkeys([*groups, *side])) for side in (counts.index, counts.columns)
    )
    counts = counts.reindex(index=rows, columns=columns, fill_value=0)
    into, out = (
        side[list(groups[1:])].sum() for side in (counts[groups[0]], counts.loc[groups[0]])
    )
    texts = [[f"{count:,}" if count else "" for count in row] for row in counts.to_numpy().tolist()]
    return build_chart(
        "moves",
        f"{format_count(into, 'customer')} moved into “{groups[0]}” from other groups, and {out:,} moved out to them",
        f"{source} · the first file's cut-offs",
        [heatmap(counts.to_numpy() ** 0.5, texts, HEATMAP_SCALE, 0, counts.max().max() ** 0.5)],
        counts.rename_axis(index="Group before", columns=None).reset_index(),
        height=400,
        span=2,
        xaxis={**column_axis(columns), "title": "Group in the later file"},
        yaxis={**row_axis(rows), "title": "Group in the first file"},
    )
