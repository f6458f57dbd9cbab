"""Pair a model's scores with the outcomes that a later file shows.

`evaluation.later_performance` measures and judges them.
"""

import numpy as np
import pandas as pd

from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.later_performance import (
    LaterPerformance,
    at_rate_of_later_file,
    can_be_measured,
    known_outcomes,
    measure_performance,
)
from churnlab.record import Array
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.campaigns import Campaign


def later_performance(customers: ScoredCustomers) -> LaterPerformance | None:
    """Test the model on the outcomes in a later file. It is None if there are too few."""
    model = customers.model
    measure = _performance_from_dates if model.dataset.source.is_dated else _performance_from_labels
    related = model.workspace.dataset(model.dataset_id).related
    if related and related.features and not (model.dataset.source.is_dated or related.cut_by):
        measure = _performance_from_later_flags
    campaigns = campaigns_before(model, customers.table_hash)
    depends_on = (model.assumptions.true_rate, [campaign.id for campaign in campaigns])
    return customers.memo("later performance", lambda: measure(customers, campaigns), depends_on)


def later_performance_by_absence(customers: ScoredCustomers) -> LaterPerformance | None:
    """Test the model on an export of today's customers, taking those who are missing as leavers.

    The result is None for a gain, without IDs, or with too few leavers or stayers.
    """
    model = customers.model
    if not model.predicts_loss or customers.dataset.ids is None or model.dataset.ids is None:
        return None

    campaigns = campaigns_before(model, customers.table_hash)

    def measure() -> LaterPerformance | None:
        has_left = missing_from_later_file(customers)
        return _measure_first_scores(
            model, has_left.index.to_numpy(), has_left.to_numpy(), campaigns
        )

    depends_on = [campaign.id for campaign in campaigns]
    return customers.memo("later performance by absence", measure, depends_on)


def campaigns_before(model: ScoringModel, table_hash: str) -> list[Campaign]:
    """The campaigns that may have changed the outcomes in the later file with this hash."""
    workspace = model.workspace
    files = workspace.later_files.undamaged(model.dataset_id)
    uploaded = next((file.created for file in files if file.id == table_hash), utc_now())
    return [
        campaign
        for campaign in workspace.project_campaigns(model.dataset_id)
        if campaign.created < uploaded and campaign.proposal.table_hash != table_hash
    ]


def missing_from_later_file(customers: ScoredCustomers) -> pd.Series:
    """For each active customer of the training file, by row: whether the later file lacks them."""
    rows = customers.model.training_customers.rows_active_as_exported
    return pd.Series(np.isin(rows, customers.training_rows, invert=True), rows)


def _performance_from_dates(
    customers: ScoredCustomers, campaigns: list[Campaign]
) -> LaterPerformance | None:
    """Test the training file's scores: a later file's dates show who left within their window."""
    model = customers.model
    training = model.dataset
    if training.as_of is None or model.window is None or customers.dataset.ids is None:
        return None
    has_left = training.source.left_within_days(
        customers.dataset, training.as_of, model.window.days
    )
    if has_left is None:
        return None
    rows = np.flatnonzero(customers.carry_over_flags(~training.is_inactive))
    return _measure_first_scores(model, customers.training_rows[rows], has_left[rows], campaigns)


def _performance_from_later_flags(
    customers: ScoredCustomers, campaigns: list[Campaign]
) -> LaterPerformance | None:
    """Test the training file's scores against a later file's flags.

    That file's own scores are from its events up to today, which show who has stopped.
    """
    model = customers.model
    was_active = customers.carry_over_flags(~model.dataset.is_inactive)
    rows = np.flatnonzero(was_active & (customers.labels != UNLABELLED))
    has_left = customers.labels[rows] == 1
    return _measure_first_scores(model, customers.training_rows[rows], has_left, campaigns)


def _measure_first_scores(
    model: ScoringModel, rows: Array, has_left: Array, campaigns: list[Campaign]
) -> LaterPerformance | None:
    """Test the scores of these active rows of the training file against who has left since."""
    first = model.training_customers
    scores = ScoredRows(has_left.astype(int), first.probability[rows])
    is_contacted = first.fact_loader.member_rows(campaigns, controls=False)[rows]
    return measure_performance(scores, np.zeros_like(is_contacted), is_contacted)


def _performance_from_labels(
    customers: ScoredCustomers, campaigns: list[Campaign]
) -> LaterPerformance | None:
    """Test the later file's own scores against its outcome column."""
    model = customers.model
    training = model.dataset
    is_labelled = customers.labels != UNLABELLED
    labels = customers.labels[is_labelled]
    # This spares a file without outcomes from being scored.
    if not can_be_measured(labels):
        return None
    rows = ScoredRows(labels, customers.probability[is_labelled])
    rows = at_rate_of_later_file(rows, training.outcome_rate, model.assumptions.true_rate)

    ids = customers.dataset.ids
    customer = None
    if ids is not None:
        customer, _ = pd.factorize(ids[is_labelled], use_na_sentinel=False)
    was_inactive = customers.carry_over_flags(training.is_inactive)
    is_known = known_outcomes(customers.dataset, training, was_inactive)
    is_contacted = customers.fact_loader.member_rows(campaigns, controls=False)
    return measure_performance(rows, is_known[is_labelled], is_contacted[is_labelled], customer)
