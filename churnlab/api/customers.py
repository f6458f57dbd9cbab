"""What the API's functions share about scored customers: reading them, and their warnings."""

import warnings

from churnlab.api.arguments import Data, ReadSettings, as_files, checked_read_options
from churnlab.errors import ChurnlabWarning
from churnlab.report.wording.warning_words import describe_warning
from churnlab.workflows.scoring import later_files
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.figure_warnings import figure_warnings


def read_customers(
    model: ScoringModel, data: Data, accept_changes: bool, read: ReadSettings | None
) -> ScoredCustomers:
    """Read a file to score. Unless changes are accepted, refuse it if a column looks broken."""
    options = checked_read_options(read)
    if origin := model.stored_dataset.origin:
        options = origin.with_same_tables(options)
    with as_files(model.workspace, data, options) as files:
        customers = later_files.read_later_customers(model, files, options)
    if not accept_changes:
        later_files.check_drift_accepted(customers)
    return customers


def warn_about_figures(customers: ScoredCustomers, with_amounts: bool = True) -> None:
    """Issue what the pages say beside these customers' figures as Python's own warnings."""
    words = customers.model.outcome.words
    for warning in figure_warnings(customers, with_amounts):
        # Level 3 is the line that called the API.
        warnings.warn(describe_warning(warning, words).paragraph, ChurnlabWarning, stacklevel=3)
