"""Keep a later file beside its dataset, and set it against the first: who has moved, and how the model held up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from churnlab.campaigns.customer_tables import with_file_columns
from churnlab.data.breakdown import rank_auc
from churnlab.data.files.formats.base import InputFile
from churnlab.data.inference.outcome_values import MIN_ROWS_PER_CLASS, UNLABELLED
from churnlab.data.matching import NEW_CUSTOMER
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.intervals import Interval, bootstrap_metrics, percentile_interval
from churnlab.record import Array
from churnlab.text import quote_names, unique_name, upper_first
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.scores import read_for_scoring
from churnlab.workspace.records.datasets import LaterFile, utc_now
from churnlab.workspace.store import Workspace

NEW = "New"


def read_later_customers(
    model: ScoringModel, files: Sequence[InputFile], reading: ReadOptions
) -> ScoredCustomers:
    """The training file itself, given again, is no later one."""
    customers = model.later_customers(
        read_for_scoring(model.workspace, model.run.id, files, reading), files[0].name
    )
    return model.training_customers if customers.table_hash == model.dataset_id else customers


def open_customers(model: ScoringModel, table: str | None) -> ScoredCustomers:
    """The customers of the stored file with this hash, or else of the newest."""
    files = [
        file
        for file in oldest_first(model.workspace.later_files.all(model.dataset_id))
        if table in (None, file.id)
    ]
    if not files:
        return model.training_customers
    return model.later_customers(
        model.workspace.later_table(model.dataset_id, files[-1].id), files[-1].name, files[-1].id
    )


def oldest_first(files: Sequence[LaterFile]) -> list[LaterFile]:
    """The oldest first: by their own days where all have one, and else as they were uploaded."""
    if all(file.as_of for file in files):
        return sorted(files, key=lambda file: file.as_of or date.min)
    return list(files)


def check_drift_accepted(customers: ScoredCustomers) -> None:
    """Refuse columns that are no longer comparable, unless the analyst has vouched for this very file."""
    if not any(file.accepted for file in _stored_as(customers)):
        customers.refuse_broken()


def store_later_file(customers: ScoredCustomers, accepted: bool = False) -> None:
    """Store a later file, unless it is stored. `accepted` vouches for the changes that it shows now."""
    workspace, dataset, table = (
        customers.model.workspace,
        customers.model.dataset_id,
        customers.raw_table,
    )
    accepted = accepted and any(drift.state == "broken" for drift in customers.drifts)
    with workspace.lock():
        if (stored := _stored_as(customers)) and accepted:
            workspace.later_files.update(stored[0], accepted=True)
        elif customers.is_later and not stored:
            name = unique_name(
                customers.name, [later.name for later in workspace.later_files.all(dataset)]
            )
            about = {
                "decimal": table.decimal,
                "notes": table.notes,
                "accepted": accepted,
                "as_of": table.as_of,
            }
            later = LaterFile(
                id=customers.table_hash, dataset=dataset, name=name, created=utc_now(), **about
            )
            workspace.later_files.add(later, table.cells)


def _stored_as(customers: ScoredCustomers) -> list[LaterFile]:
    files = customers.model.workspace.later_files.undamaged(customers.model.dataset_id)
    return [file for file in files if file.id == customers.table_hash]


def delete_later_file(workspace: Workspace, later: LaterFile) -> None:
    with workspace.lock():
        if users := [
            one.name
            for one in workspace.campaigns.all(later.dataset)
            if one.proposal.table_hash == later.id
        ]:
            raise InputError(
                f"{quote_names(users)} was drawn from this file. Delete that on the Campaign page first."
            )
        workspace.later_files.delete(later)


def group_moves(customers: ScoredCustomers, before: Valuation, after: Valuation) -> pd.DataFrame:
    """By row of the later file: the group `before` and `after`, and the probability at both times."""
    gone = upper_first(customers.model.outcome.words.already)
    then, today = (
        v.value_map.group_names.mask(v.value_map.customers["already"], gone)
        for v in (before, after)
    )
    previous = customers.training_rows[today.index]
    return pd.DataFrame(
        {
            "before": then.reindex(previous)
            .set_axis(today.index)
            .mask(previous == NEW_CUSTOMER, NEW),
            "after": today,
            "probability_before": before.value_map.customers["probability"]
            .reindex(previous)
            .to_numpy(),
            "probability": after.value_map.customers["probability"],
        }
    )


def moved_customer_list(customers: ScoredCustomers, found: pd.DataFrame) -> pd.DataFrame:
    """Those who have changed group, the largest rise in probability first."""
    moved = found[(found["before"] != found["after"]) & (found["before"] != NEW)]
    moved = moved.loc[
        (moved["probability_before"] - moved["probability"]).sort_values(kind="stable").index
    ]
    names = ["Group before", "Group now", "Probability before", "Probability now"]
    return with_file_columns(customers.dataset, moved.round(4).set_axis(names, axis=1))


@dataclass(frozen=True)
class LaterPerformance:
    """`repeated` is the share of these outcomes that the training file already had."""

    scores: ScoredRows
    auc: float
    interval: Interval
    repeated_share: float = 0.0


def later_performance(customers: ScoredCustomers) -> LaterPerformance | None:
    """None without enough outcomes of both kinds."""
    return customers.memo(
        "held up", lambda: _held_up(customers), customers.model.assumptions.true_rate
    )


def missing_from_later_file(customers: ScoredCustomers) -> pd.Series:
    """By row of the first file, for those who had not had the outcome: whether this file lacks them."""
    first = customers.model.dataset
    rows = first.latest_rows[~first.is_inactive[first.latest_rows]]
    return pd.Series(np.isin(rows, customers.training_rows, invert=True), rows)


def later_performance_by_absence(customers: ScoredCustomers) -> LaterPerformance | None:
    """If an export holds only today's customers, those who are missing from it have left."""
    model = customers.model
    if not model.predicts_loss or customers.dataset.ids is None or model.dataset.ids is None:
        return None

    def tested() -> LaterPerformance | None:
        left = missing_from_later_file(customers)
        return _tested(
            left.to_numpy(int),
            model.training_customers.probability[left.index],
            np.arange(len(left)),
        )

    return customers.memo("held up by absence", tested)


def _held_up_since(customers: ScoredCustomers) -> LaterPerformance | None:
    """Where a later file has dates, it shows who left in the window that the first file's scores were for."""
    model = customers.model
    first = model.dataset
    if first.as_of is None or model.window is None or customers.dataset.ids is None:
        return None
    left = first.source.left_within_days(customers.dataset, first.as_of, model.window.days)
    if left is None:
        return None
    rows = np.flatnonzero(customers.carry_over_flags(~first.is_inactive))
    return _tested(
        left[rows].astype(int),
        model.training_customers.probability[customers.training_rows[rows]],
        np.arange(len(rows)),
    )


def _held_up(customers: ScoredCustomers) -> LaterPerformance | None:
    if customers.model.dataset.source.is_dated:
        return _held_up_since(customers)
    model, known, ids = customers.model, customers.labels != UNLABELLED, customers.dataset.ids
    labels, probability = customers.labels[known], customers.probability[known]
    file_rate, true_rate = model.dataset.outcome_rate, model.assumptions.true_rate
    # A later file may be oversampled like the first, or be the real population.
    if (
        true_rate
        and known.any()
        and abs(labels.mean() - true_rate) < abs(labels.mean() - file_rate)
    ):
        probability = shift_to_true_rate(probability, file_rate, true_rate)
    customer = (
        np.arange(len(labels))
        if ids is None
        else pd.factorize(ids[known], use_na_sentinel=False)[0]
    )
    found = _tested(labels, probability, customer)
    return found and replace(
        found,
        repeated_share=customers.carry_over_flags(model.dataset.is_inactive)[
            customers.labels == 1
        ].mean(),
    )


def _tested(labels: Array, probability: Array, customer: Array) -> LaterPerformance | None:
    if np.bincount(labels, minlength=2).min() < MIN_ROWS_PER_CLASS:
        return None
    draws = bootstrap_metrics(labels, probability, 0.5, customer, paired=False)["roc_auc"]
    return LaterPerformance(
        ScoredRows(labels, probability), rank_auc(labels, probability), percentile_interval(draws)
    )
