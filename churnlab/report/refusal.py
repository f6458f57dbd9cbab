"""The refusal of a contact list from scores that are of no use, for the commands and the API."""

from churnlab.errors import InputError
from churnlab.evaluation.figure_warnings import blocking_warning
from churnlab.report.wording.warning_words import describe_warning
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.figure_warnings import figure_warnings


def check_scores_usable(
    customers: ScoredCustomers, accept_changes: bool, how_to_accept: str = "add --accept-changes"
) -> None:
    """Raise InputError if no list should be made from these scores.

    `accept_changes` excuses a failure on a later file, but not a model that never beat guessing.
    `how_to_accept` tells the user how to set it.
    """
    warning = blocking_warning(figure_warnings(customers, with_amounts=False))
    if warning is None:
        return
    message = describe_warning(warning, customers.model.outcome.words).paragraph
    if warning.code != "failed_on_later_file":
        raise InputError(message)
    if not accept_changes:
        raise InputError(f"{message} To use the scores regardless, {how_to_accept}.")
