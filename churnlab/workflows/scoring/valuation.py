"""Work out what the customers that a stored model has scored are worth.

The rules are in `churnlab.models.valuation`, and the formulas, such as that for lifetime value, are
in `churnlab.value`.
"""

import numpy as np

from churnlab.models.valuation.customer_values import (
    true_rate_is_file_rate,
    value_later_customers,
    value_training_customers,
)
from churnlab.value.assumptions import Assumptions
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customers import ScoredCustomers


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
    # A true rate that rounds to the file's own says that the file is not oversampled. Shifting the
    # probabilities to it would only add the rounding error.
    if true_rate_is_file_rate(assumptions, customers.model.dataset.outcome_rate):
        assumptions = assumptions.replace(true_rate=None)

    training_customers = customers.model.training_customers
    statuses = customers.statuses

    def value_as_uploaded() -> Valuation:
        projector = customers.model.projector(assumptions)
        return value_training_customers(projector, training_customers.probability)

    def compute() -> Valuation:
        # The cut-offs are those of the training file as it was uploaded, so that nobody changes
        # quadrant because others are known to have left since.
        as_uploaded = training_customers.memo(
            "valuation as uploaded", value_as_uploaded, assumptions
        )
        if not customers.is_later and np.array_equal(statuses, customers.dataset.statuses):
            return as_uploaded
        projector = customers.model.projector(assumptions)
        return value_later_customers(
            as_uploaded, projector, customers.dataset, customers.probability, statuses
        )

    return customers.memo("valuation", compute, (assumptions, statuses.astype(np.int8).tobytes()))
