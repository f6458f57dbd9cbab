"""Work out what the customers that a stored model has scored are worth.

The rules are in `churnlab.models.valuation`, and the formulas, such as that for lifetime value, are
in `churnlab.value`.
"""

import numpy as np

from churnlab.models.valuation.customer_values import (
    value_later_customers,
    value_training_customers,
)
from churnlab.value.assumptions import Assumptions
from churnlab.value.base_rate import without_copied_rate
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel


def value_scored_customers(customers: ScoredCustomers, assumptions: Assumptions) -> Valuation:
    """Value the customers of the training file, or of a later file, which is scored after training.

    Parameters
    ----------
    customers
        The customers, with the model that has scored them.
    assumptions
        What the analyst assumes about money.

    Returns
    -------
    Valuation
        A later file keeps the training file's cut-offs, so that a move between quadrants means
        that the customer has changed.
    """
    statuses = customers.statuses

    def compute() -> Valuation:
        # The cut-offs are those of the training file as it was uploaded, so that nobody changes
        # quadrant because others are known to have left since.
        as_uploaded = value_as_uploaded(customers.model, assumptions)
        rows = customers.dataset.latest_rows
        is_as_uploaded = np.array_equal(statuses[rows], customers.dataset.statuses[rows])
        if is_as_uploaded and not customers.is_later:
            return as_uploaded
        projector = customers.model.projector(as_uploaded.assumptions)
        return value_later_customers(
            as_uploaded, projector, customers.dataset, customers.probability, statuses
        )

    return customers.memo("valuation", compute, (assumptions, statuses.astype(np.int8).tobytes()))


def value_as_uploaded(model: ScoringModel, assumptions: Assumptions) -> Valuation:
    """Value the training customers as their own file describes them, whoever has left since."""
    assumptions = without_copied_rate(assumptions, model.dataset.outcome_rate)
    customers = model.training_customers

    def compute() -> Valuation:
        return value_training_customers(model.projector(assumptions), customers.probability)

    return customers.memo("valuation as uploaded", compute, assumptions)
