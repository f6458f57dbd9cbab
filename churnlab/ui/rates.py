"""The outcome rate by a column of the analyst's choice, on the Data and Results pages."""

from collections.abc import Sequence

import streamlit as st

from churnlab.charts.data import outcome_rates
from churnlab.data.breakdown import outcome_by
from churnlab.data.dataset import Dataset
from churnlab.data.schema import Column
from churnlab.text import distinct_names
from churnlab.ui import parts


def pick_column(label: str, columns: Sequence[Column], first: str) -> str:
    labels = distinct_names({column.name: column.label for column in columns})
    return st.selectbox(label, list(labels), list(labels).index(first), labels.__getitem__)


def by_column(dataset: Dataset, name: str, dataset_name: str) -> None:
    outcome = dataset.schema.required_outcome()
    groups = outcome_by(dataset.features[name], dataset.labels)
    source = f"{dataset_name} · all {groups['customers'].sum():,} rows with a known outcome"
    parts.show(outcome_rates(groups, dataset.schema.column(name), outcome, source))
