"""The outcome rate by a column of the analyst's choice, on the Data and Results pages."""

from collections.abc import Sequence

import streamlit as st

from churnlab.charts.data import outcome_rates
from churnlab.charts.frame import within
from churnlab.data.breakdown import outcome_by
from churnlab.data.dataset import Dataset
from churnlab.data.schema import Column
from churnlab.text import distinct_names
from churnlab.ui import parts
from churnlab.value.lifetime import at_true_rate
from churnlab.workflows.windows import window_of
from churnlab.workspace.records import StoredDataset


def pick_column(label: str, columns: Sequence[Column], first: str) -> str:
    labels = distinct_names({column.name: column.label for column in columns})
    return st.selectbox(label, list(labels), list(labels).index(first), labels.__getitem__)


def by_column(dataset: Dataset, name: str, stored: StoredDataset, true_rate: float | None = None) -> None:
    rows = dataset.rated_rows
    groups = outcome_by(dataset.features[name].iloc[rows], dataset.labels[rows])
    groups["rate"] = at_true_rate(groups["rate"].to_numpy(), dataset.rate, true_rate)
    latest = dataset.source.dated and dataset.schema.tests_latest
    which = "active at the start of the latest window" if latest else "rows with a known outcome"
    source = f"{stored.name} · {len(rows):,} {which}{within(window_of(dataset.schema, stored.assumptions))}"
    column = dataset.schema.column(name)
    parts.show(outcome_rates(groups, true_rate or dataset.rate, column, dataset.schema.required_outcome(), source))
