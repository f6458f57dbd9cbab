"""Picking one column to look at, and the chart of the outcome rate by that column."""

from collections.abc import Sequence

from churnlab.charts.chart import window_suffix
from churnlab.charts.data.overview import plot_outcome_rates
from churnlab.data.breakdown import outcome_rate_by_group
from churnlab.data.dataset import Dataset
from churnlab.data.schema import Column
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.controls import column_labels, select_by_label
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.value.outcome_window import window_of
from churnlab.workspace.records.datasets import StoredDataset


def pick_column(label: str, columns: Sequence[Column], default_name: str) -> str:
    """Show a select box of columns, and return the name of the one that is picked."""
    return select_by_label(label, column_labels(columns), default_name)


def show_outcome_rates(
    dataset: Dataset, column_name: str, stored: StoredDataset, true_rate: float | None = None
) -> None:
    """Chart the outcome rate for each value, or range of values, of one column.

    With a `true_rate`, the rates are shifted from the file's overall rate to that one.
    """
    schema = dataset.schema
    rows = dataset.rated_rows
    groups = outcome_rate_by_group(dataset.features[column_name].iloc[rows], dataset.labels[rows])
    groups["rate"] = shift_to_true_rate(groups["rate"].to_numpy(), dataset.outcome_rate, true_rate)
    if dataset.source.is_dated and schema.tests_latest:
        which_rows = "active at the start of the latest window"
    else:
        which_rows = "rows with a known outcome"
    window = window_of(schema, stored.assumptions)
    caption = f"{stored.name} · {len(rows):,} {which_rows}{window_suffix(window)}"
    if true_rate:
        caption += " · shifted to the real rate"
    overall_rate = true_rate or dataset.outcome_rate
    column = schema.column(column_name)
    show_chart(plot_outcome_rates(groups, overall_rate, column, schema.required_outcome(), caption))
