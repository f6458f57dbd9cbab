"""Customers' reasons in the file's words, how each column moves the score, and what a change would do to it."""

import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from churnlab.data.breakdown import mean_by_group
from churnlab.data.dataset import Dataset
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Column, Role
from churnlab.explain.reasons import DERIVED_FEATURES, Contributions, ensemble_contributions
from churnlab.models.training.folds import PARALLEL_FOLDS
from churnlab.record import Array
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel

REASONS_PER_CUSTOMER = 3
ProgressCallback = Callable[[float], object]
_TYPICAL_ROWS, _AT_ONCE, _SAMPLE_ROWS = 500, 500, 600
# A column that adds less than this share of the score is no reason.
_LEAST_SHARE = 0.005


def explain_scores(
    customers: ScoredCustomers, rows: Array, true_rate: float | None
) -> Contributions:
    """Indexed by file row."""
    model, frame = customers.model, customers.dataset.features
    typical = model.dataset.features.iloc[
        subsample_rows(np.flatnonzero(model.split.development), _TYPICAL_ROWS)
    ]
    found = ensemble_contributions(model.ensemble, frame.iloc[rows], customers.fold[rows], typical)
    unnamed = [name for name in found.by_column if name not in frame]
    parts = found.by_column.drop(columns=unnamed).assign(
        **{DERIVED_FEATURES: found.by_column[unnamed].sum(axis=1)}
    )
    return Contributions(found.base_value, parts).transformed(
        lambda p: shift_to_true_rate(p, model.dataset.outcome_rate, true_rate)
    )


def top_reasons(
    customers: ScoredCustomers, rows: Array, on_progress: ProgressCallback = lambda done: None
) -> pd.DataFrame:
    """For each row, the columns that raise its score most. Where fewer do, the rest are ""."""
    found = np.full((len(rows), REASONS_PER_CUSTOMER), "", dtype=object)

    def fill(first: int) -> None:
        batch = rows[first : first + _AT_ONCE]
        parts = explain_scores(customers, batch, None).by_column
        texts = np.column_stack([describe_values(customers.dataset, name, batch) for name in parts])
        texts[parts.to_numpy() < _LEAST_SHARE * customers.probability[batch, None]] = ""
        best = np.argsort(-parts.to_numpy(), axis=1, kind="stable")[:, :REASONS_PER_CUSTOMER]
        found[first : first + _AT_ONCE, : best.shape[1]] = np.take_along_axis(texts, best, axis=1)

    starts, pool = range(0, len(rows), _AT_ONCE), ThreadPoolExecutor(PARALLEL_FOLDS)
    try:
        for first, batch in [(first, pool.submit(fill, first)) for first in starts]:
            on_progress(first / len(rows))
            batch.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return pd.DataFrame(
        found,
        index=rows,
        columns=[f"reason_{n + 1}" for n in range(REASONS_PER_CUSTOMER)],
        dtype="str",
    )


def describe_values(dataset: Dataset, name: str, rows: Array) -> Array:
    """Such as "Tenure: 2 months"."""
    if name == DERIVED_FEATURES:
        return np.full(len(rows), "Segment, and other columns together", dtype=object)
    column, values = dataset.schema.column(name), dataset.features[name].iloc[rows]
    typed = dataset.table.cells[name].iloc[rows] if column.role is Role.NUMBER else values
    if column.dates:
        typed = values.map("{:,.0f}".format)
    said = [
        _with_unit(text, column) if known else "not known"
        for text, known in zip(typed, values.notna(), strict=True)
    ]
    return np.array([f"{column.label}: {text}" for text in said], dtype=object)


def _with_unit(text: str, column: Column) -> str:
    if column.role is not Role.NUMBER or column.unit in text:
        return text
    if column.unit == "$":
        return "$" + re.sub(r"([.,]\d)$", r"\g<1>0", text)
    if not column.unit.isalpha():
        return f"{text} ({column.unit})"
    return f"{text} {column.unit.removesuffix('s') if text == '1' else column.unit}"


def driver_effects(model: ScoringModel) -> dict[str, pd.DataFrame]:
    """For each column, the strongest first: its `group`s of values, their `customers` and their mean `effect`."""
    rows = model.dataset.current_rows
    # Those who have lapsed or left would drown the rest, and nothing is at stake with them.
    active = rows[~model.dataset.is_inactive[rows]] if model.dataset.source.is_built else rows
    rows = subsample_rows(active if len(active) else rows, _SAMPLE_ROWS)
    parts = explain_scores(
        model.training_customers, rows, model.assumptions.true_rate
    ).by_column.drop(columns=DERIVED_FEATURES)
    values, strongest = (
        model.dataset.features.iloc[rows],
        parts.abs().mean().nlargest(parts.shape[1]).index,
    )
    return {
        name: mean_by_group(values[name], parts[name].to_numpy(), "effect") for name in strongest
    }


def what_if_probability(
    customers: ScoredCustomers,
    row: int,
    changes: Mapping[str, float | str | None],
    true_rate: float | None,
) -> float:
    frame = customers.dataset.features.iloc[[row]].copy()
    for name, value in changes.items():
        numeric = pd.api.types.is_float_dtype(frame[name])
        frame[name] = pd.Series([value], frame.index, float if numeric else "str").astype(
            float if numeric else "category"
        )
    probability = customers.model.ensemble.predict(frame, customers.fold[[row]])
    return float(
        shift_to_true_rate(probability, customers.model.dataset.outcome_rate, true_rate)[0]
    )
