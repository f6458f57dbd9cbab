"""Gather the warnings that belong to a model's and a file's figures.

Every page, report and command that shows such a figure calls `figure_warnings`.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from churnlab.data.dataset import Dataset
from churnlab.data.inference.leaks import suspected_columns
from churnlab.data.schema import Schema
from churnlab.errors import ChurnlabError, InputError, WorkspaceError
from churnlab.evaluation.figure_warnings import (
    DoubtfulColumns,
    FigureWarning,
    warning_from_later_file,
    warning_from_test,
    warnings_from_valuation,
)
from churnlab.evaluation.later_performance import LaterPerformance
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel, open_model
from churnlab.workflows.scoring.later_files import (
    check_drift_accepted,
    open_customers,
)
from churnlab.workflows.scoring.later_performance import (
    campaigns_before,
    later_performance,
    later_performance_by_absence,
)
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workspace.leaderboard import excluded_columns
from churnlab.workspace.records.datasets import LaterFile

# The newest file may be of no use, as when its columns are in doubt, so one more is tried.
_MAX_DATED_FILES = 2


class LaterTest(NamedTuple):
    """How a model did on the later file with this name."""

    file_name: str
    performance: LaterPerformance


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
    warnings: list[FigureWarning | None] = [
        _later_file_warning(customers),
        warning_from_test(model.report.assessment, model.test_scores, _auc_losses(model)),
        *_column_warnings(model),
    ]
    if with_amounts:
        # While a question about money is open, there are no amounts to warn of.
        with suppress(InputError):
            warnings += warnings_from_valuation(
                value_scored_customers(customers, model.assumptions)
            )
    return [warning for warning in warnings if warning]


def warnings_of_other_model(model: ScoringModel, run_id: str, key: str) -> list[FigureWarning]:
    """Return the warnings of another model of the same dataset. A deleted model has none."""

    def with_roles(dataset_id: str, roles: Schema) -> Dataset:
        return Dataset(model.dataset.table, roles)

    open_other = partial(open_model, model.workspace, run_id, key, with_roles)
    try:
        other = model.training_customers.memo("other model", open_other, (run_id, key))
        return figure_warnings(other.training_customers, with_amounts=False)
    except WorkspaceError:
        return []


def decisive_later_test(customers: ScoredCustomers) -> LaterTest | None:
    """Return the later file's test by which the scores of these customers are judged, if any.

    That is the newest with a clear verdict, unless the model failed on this very file.
    """
    model = customers.model
    assessment = model.report.assessment
    if not assessment.beats_chance:
        return None
    files = _files_to_test_on(model)
    for file in files:
        if file.id == customers.table_hash:
            # Other pages then need not score this file a second time.
            _remembered_performance(customers, file)
    own = _performance(customers) if customers.is_later else None
    if own and own.verdict(assessment) == "failed":
        return LaterTest(customers.name, own)
    for name, performance in _performances_newest_first(customers, own, files):
        if performance and performance.verdict(assessment) != "unclear":
            return LaterTest(name, performance)
    return None


def _files_to_test_on(model: ScoringModel) -> list[LaterFile]:
    """Return a dataset's later files, oldest first, without those that can add nothing.

    Files with dates all test the first file's scores over the same window. So the newest will do,
    and none will before that window is nearly over.
    """
    files = model.workspace.later_files.in_order(model.dataset_id)
    as_of = model.dataset.as_of
    if not (model.dataset.source.is_dated and as_of and model.window):
        return files
    files = [file for file in files if (file.day - as_of).days > model.window.days / 2]
    return files[-_MAX_DATED_FILES:]


def _auc_losses(model: ScoringModel) -> dict[str, float]:
    schema = model.dataset.schema
    return {
        schema.column(driver.column).label: driver.auc_lost
        for driver in model.report.drivers
        if driver.column
    }


def _column_warnings(model: ScoringModel) -> Iterator[DoubtfulColumns]:
    """Yield what the dataset's current roles say against the columns that the model reads."""
    current_roles = model.stored_dataset.roles
    if current_roles.outcome != model.outcome:
        return
    left_out = excluded_columns(model.run, model.report, current_roles)
    if left_out:
        yield DoubtfulColumns(code="uses_left_out_columns", columns=left_out)
    read_names = {column.name for column in model.dataset.schema.model_features}
    suspected = [column for column in suspected_columns(current_roles) if column.name in read_names]
    if suspected:
        yield DoubtfulColumns(code="suspected_leak", columns=[column.label for column in suspected])


def _later_file_warning(customers: ScoredCustomers) -> FigureWarning | None:
    test = decisive_later_test(customers)
    if test is None:
        return None
    assessment = customers.model.report.assessment
    return warning_from_later_file(assessment, test.performance, test.file_name)


def _performances_newest_first(
    customers: ScoredCustomers, own: LaterPerformance | None, files: list[LaterFile]
) -> Iterator[tuple[str, LaterPerformance | None]]:
    """Yield each later file's name and performance. A file that is not stored is the newest."""
    if all(file.id != customers.table_hash for file in files):
        yield customers.name, own
    for file in reversed(files):
        is_open = file.id == customers.table_hash
        yield file.name, own if is_open else _remembered_performance(customers, file)


def _remembered_performance(open_file: ScoredCustomers, file: LaterFile) -> LaterPerformance | None:
    """The `_performance_on_stored_file`, which is kept with the model."""
    model = open_file.model
    measure = partial(_performance_on_stored_file, open_file, file)
    depends_on = (file, [campaign.id for campaign in campaigns_before(model, file.id)])
    return model.training_customers.memo(("later", file.id), measure, depends_on)


def _performance_on_stored_file(
    open_file: ScoredCustomers, file: LaterFile
) -> LaterPerformance | None:
    """Test the model of the open file on a stored one, which may be the same.

    A file that is damaged, or that this model cannot read, says nothing about the model.
    """
    try:
        is_open = file.id == open_file.table_hash
        customers = open_file if is_open else open_customers(open_file.model, file.id)
        performance = _performance(customers)
        if performance:
            check_drift_accepted(customers)
    except ChurnlabError:
        return None
    return performance


def _performance(customers: ScoredCustomers) -> LaterPerformance | None:
    """The performance on a later file, or None if its outcomes are too few or cannot be read."""
    try:
        performance = later_performance(customers)
    except InputError:
        return None
    has_new_outcomes = performance is not None and performance.is_fresh
    if not has_new_outcomes and customers.absent_have_left:
        return later_performance_by_absence(customers)
    return performance
