"""The outcome rate by a column of the analyst's choice, on the Data and Results pages."""

from collections.abc import Sequence

import streamlit as st

from churnlab.charts.chart import window_suffix
from churnlab.charts.data.overview import plot_outcome_rates
from churnlab.data.breakdown import outcome_rate_by_group
from churnlab.data.dataset import Dataset
from churnlab.data.schema import Column
from churnlab.text import unique_labels
from churnlab.ui import parts
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.value.outcome_window import window_of
from churnlab.workspace.records.datasets import StoredDataset


def pick_column(label: str, columns: Sequence[Column], first: str) -> str:
    labels = unique_labels({column.name: column.label for column in columns})
    return st.selectbox(label, list(labels), list(labels).index(first), labels.__getitem__)


def by_column(
    dataset: Dataset, name: str, stored: StoredDataset, true_rate: float | None = None
) -> None:
    rows = dataset.rated_rows
    groups = outcome_rate_by_group(dataset.features[name].iloc[rows], dataset.labels[rows])
    groups["rate"] = shift_to_true_rate(groups["rate"].to_numpy(), dataset.outcome_rate, true_rate)
    latest = dataset.source.is_dated and dataset.schema.tests_latest
    which = "active at the start of the latest window" if latest else "rows with a known outcome"
    source = f"{stored.name} · {len(rows):,} {which}{window_suffix(window_of(dataset.schema, stored.assumptions))}"
    column = dataset.schema.column(name)
    parts.show_chart(
        plot_outcome_rates(
            groups,
            true_rate or dataset.outcome_rate,
            column,
            dataset.schema.required_outcome(),
            source,
        )
    )
