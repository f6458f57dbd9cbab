"""Work out what the customers that a stored model has scored are worth.

The rules are in `churnlab.models.valuation`, and the formulas, such as that for lifetime value, are
in `churnlab.value`.
"""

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

    def compute() -> Valuation:
        projector = customers.model.projector(assumptions)
        if not customers.is_later:
            return value_training_customers(projector, customers.probability)
        training_valuation = value_scored_customers(customers.model.training_customers, assumptions)
        return value_later_customers(
            training_valuation,
            projector,
            customers.dataset,
            customers.probability,
            customers.statuses,
        )

    return customers.memo("valuation", compute, assumptions)
