"""Gather the warnings that belong to a model's and a file's figures.

Every page, report and command that shows such a figure calls `figure_warnings`.
"""

from collections.abc import Iterator
from functools import partial

from churnlab.errors import ChurnlabError, InputError
from churnlab.evaluation.figure_warnings import (
    DoubtfulColumns,
    FigureWarning,
    warning_from_later_file,
    warning_from_test,
)
from churnlab.evaluation.later_performance import LaterPerformance
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.later_files import (
    check_drift_accepted,
    oldest_first,
    open_customers,
)
from churnlab.workflows.scoring.later_performance import later_performance
from churnlab.workspace.records.datasets import LaterFile


def figure_warnings(customers: ScoredCustomers, with_amounts: bool = True) -> list[FigureWarning]:
    """Return what must be said beside the figures of these customers, the gravest first.

    What is slow to find is remembered with the model, so a page may call this at every click.

    Parameters
    ----------
    customers
        The file, with its model. For a model alone, pass its `training_customers`.
    with_amounts
        Whether money is shown, and so whether the warnings about amounts belong too.
    """
    model = customers.model
    warnings = [
        _later_file_warning(customers),
        warning_from_test(model.report.assessment, model.test_scores, _auc_losses(model)),
        _left_out_columns_warning(model),
    ]
    return [warning for warning in warnings if warning]


def _auc_losses(model: ScoringModel) -> dict[str, float]:
    schema = model.dataset.schema
    return {
        schema.column(driver.column).label: driver.auc_lost
        for driver in model.report.drivers
        if driver.column
    }


def _left_out_columns_warning(model: ScoringModel) -> FigureWarning | None:
    roles = model.run.request.roles
    read_columns = roles.columns_in_use if model.report.findings.orders else roles.features
    current_roles = model.stored_dataset.roles
    if current_roles.outcome != model.outcome:
        return None
    names_in_use = {column.name for column in current_roles.columns_in_use}
    labels = tuple(column.label for column in read_columns if column.name not in names_in_use)
    return DoubtfulColumns(code="uses_left_out_columns", columns=labels) if labels else None


def _later_file_warning(customers: ScoredCustomers) -> FigureWarning | None:
    """Go by the newest file with a clear verdict, unless the model failed on this very file."""
    assessment = customers.model.report.assessment
    if not assessment.beats_chance:
        return None
    own = _performance(customers) if customers.is_later else None
    if own and own.verdict(assessment) == "failed":
        return warning_from_later_file(assessment, own, customers.name)
    for name, performance in _performances_newest_first(customers, own):
        if performance and performance.verdict(assessment) != "unclear":
            return warning_from_later_file(assessment, performance, name)
    return None


def _performances_newest_first(
    customers: ScoredCustomers, own: LaterPerformance | None
) -> Iterator[tuple[str, LaterPerformance | None]]:
    """Yield each later file's name and performance. A file that is not stored is the newest."""
    model = customers.model
    files = oldest_first(model.workspace.later_files.undamaged(model.dataset_id))
    if all(file.id != customers.table_hash for file in files):
        yield customers.name, own
    for file in reversed(files):
        if file.id == customers.table_hash:
            yield file.name, own
        else:
            measure = partial(_performance_on_stored_file, model, file)
            yield file.name, model.training_customers.memo(("later", file.id), measure, file)


def _performance_on_stored_file(model: ScoringModel, file: LaterFile) -> LaterPerformance | None:
    """A file that is damaged, or that this model cannot read, says nothing about the model."""
    try:
        customers = open_customers(model, file.id)
        performance = _performance(customers)
        if performance:
            check_drift_accepted(customers)
    except ChurnlabError:
        return None
    return performance


def _performance(customers: ScoredCustomers) -> LaterPerformance | None:
    """The performance on a later file, or None if its outcomes are too few or cannot be read."""
    try:
        return later_performance(customers)
    except InputError:
        return None
