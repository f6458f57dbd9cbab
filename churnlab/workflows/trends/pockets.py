"""A dataset's pockets with their money, the customers in one, and its use in a campaign."""

import numpy as np
import pandas as pd

from churnlab.campaigns.customer_tables import with_file_columns
from churnlab.campaigns.marks import CONTACT_COLUMN, contact_column
from churnlab.campaigns.status import ContactStatus
from churnlab.data.status import Status
from churnlab.trends.pockets import Pocket, PocketList, ValuedPocket, find_pockets
from churnlab.workflows.scoring.customer_facts import FactLoader
from churnlab.workflows.training.runs import stored_split
from churnlab.workflows.trends.dataset_trends import DatasetTrends
from churnlab.workflows.trends.ledgers import has_monthly_amounts, revenue_projector
from churnlab.workspace.store import Workspace


def list_pockets(trends: DatasetTrends) -> PocketList:
    """Find a dataset's pockets, or raise InputError if it has no outcome or too few rows."""
    dataset = trends.dataset
    outcome = dataset.schema.required_outcome()
    found = dataset.memo(
        "pockets",
        lambda: find_pockets(
            dataset, stored_split(trends.workspace, trends.stored.id, dataset), trends.true_rate
        ),
        trends.true_rate,
    )
    assumptions = trends.stored.assumptions
    amounts = None
    if found.pockets and has_monthly_amounts(assumptions):
        amounts = np.nan_to_num(revenue_projector(dataset, assumptions).amounts(dataset)).clip(0)
    is_active = _facts(trends).known_statuses(dataset.statuses) == Status.ACTIVE

    valued = []
    for pocket in found.pockets:
        rows = pocket.rows[is_active[pocket.rows]]
        revenue = None if amounts is None else float(amounts[rows].sum())
        at_risk = None
        if revenue is not None and trends.window and outcome.stated_kind == "loss":
            at_risk = revenue * pocket.rate
        valued.append(ValuedPocket(pocket, rows, revenue, at_risk))
    return PocketList(tuple(valued), found.rate, found.test_rows)


def pocket_customers(
    trends: DatasetTrends, pocket: ValuedPocket, limit: int | None = None
) -> pd.DataFrame:
    """List a pocket's active customers, or the first `limit`. Those who are barred come last."""
    marks = _facts(trends).contact_marks(trends.dataset.statuses)
    is_barred = marks[pocket.rows] != ContactStatus.ACTIVE
    rows = pocket.rows[np.argsort(is_barred, kind="stable")][:limit]
    figures = pd.DataFrame({CONTACT_COLUMN: contact_column(marks[rows])}, index=rows)
    return with_file_columns(trends.dataset, figures, readable=True)


def use_as_campaign_filter(workspace: Workspace, dataset_id: str, pocket: Pocket) -> None:
    """Make a pocket's conditions the filters of the dataset's next campaign, in place of others."""
    with workspace.lock():
        settings = workspace.dataset(dataset_id).campaign_settings
        workspace.update_dataset(
            dataset_id, campaign_settings=settings.replace(filters=pocket.rule)
        )


def _facts(trends: DatasetTrends) -> FactLoader:
    dataset_id = trends.stored.id
    return FactLoader(trends.workspace, dataset_id, trends.dataset, trends.dataset, dataset_id)
