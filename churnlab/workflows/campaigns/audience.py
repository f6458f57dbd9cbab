"""The audience of a campaign: scored customers, with what each is worth and their segment."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.campaigns.filters import FilterColumns
from churnlab.data.status import Status
from churnlab.errors import InputError
from churnlab.models.valuation.customer_values import map_at_same_cutoffs
from churnlab.value.assumptions import Assumptions
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.later_performance import later_performance
from churnlab.workflows.scoring.segments import segment_titles
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workspace.segment_runs import open_current_segment_run
from churnlab.workspace.store import Workspace


@dataclass(frozen=True)
class Audience:
    """All customers of a file from whom a campaign may be drawn, before anyone is barred.

    Attributes
    ----------
    workspace
        Where their model is stored, and where a campaign for them is stored.
    customers
        The file, with the model that has scored it.
    valuation
        What each customer is worth.
    segments
        The title of each file row's segment, or "" where there is none.
    """

    workspace: Workspace
    customers: ScoredCustomers
    valuation: Valuation
    segments: pd.Series

    @property
    def filter_columns(self) -> FilterColumns:
        """What the analyst's filters can look at."""
        return FilterColumns(self.customers.dataset, self.valuation.value_map, self.segments)


def build_audience(customers: ScoredCustomers, assumptions: Assumptions) -> Audience:
    """Value scored customers, and look up their segments.

    Parameters
    ----------
    customers
        A model's training customers, or those of a later file.
    assumptions
        What the analyst assumes about money.

    Raises
    ------
    InputError
        If the assumptions do not say what a customer is worth.
    """
    valuation = value_scored_customers(customers, assumptions)
    return Audience(customers.workspace, customers, valuation, load_segments(customers))


def load_segments(customers: ScoredCustomers) -> pd.Series:
    """The title of each row's segment in the dataset's current segment run, or ""."""
    workspace = customers.workspace
    model = customers.model
    run = open_current_segment_run(workspace, model.dataset_id)
    later_table = customers.raw_table if customers.is_later else None
    # The analyst may choose another number of segments, or rename one, while the file is open.
    depends_on = (run.id, *run.sweep.solution(run.k).titles) if run else None
    return customers.memo(
        "segments", lambda: segment_titles(workspace, run, model.dataset, later_table), depends_on
    )


def load_test_customers(audience: Audience) -> FilterColumns:
    """The model's test rows for a backtest, valued as if all were still active."""
    model = audience.customers.model
    dataset = model.dataset
    valuation = audience.valuation
    # A purchase log's customers who had already lapsed are left out, as no plan contacts them.
    rows = np.flatnonzero(model.split.test & (dataset.statuses != Status.LAPSED))
    value_map = map_at_same_cutoffs(
        valuation,
        model.projector(valuation.assumptions),
        dataset,
        rows,
        probability=model.predictions["test_probability"].to_numpy(),
        statuses=np.full(dataset.row_count, Status.ACTIVE),
    )
    if audience.customers.is_later:
        return FilterColumns(dataset, value_map, load_segments(model.training_customers))
    return FilterColumns(dataset, value_map, audience.segments)


def warm_caches(customers: ScoredCustomers) -> None:
    """Precompute a later file's slow results, so that the analyst waits once, not on each page."""
    _ = (customers.probability, customers.drifts, customers.training_rows)
    load_segments(customers)
    customers.contact_marks()
    customers.model.training_customers.contact_marks()
    # An error is raised again, and shown, on the page that needs the result.
    with suppress(InputError):
        later_performance(customers)
