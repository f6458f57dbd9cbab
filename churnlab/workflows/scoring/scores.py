"""Read a new file for a stored run, and lay out a model's scores as tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pandas as pd

from churnlab.campaigns.customer_tables import id_columns
from churnlab.campaigns.marks import contact_labels
from churnlab.data.files.input_file import InputFile
from churnlab.data.intake import Upload, read_upload
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Schema
from churnlab.data.sources.exchange import LaterFiles
from churnlab.data.sources.registry import data_source
from churnlab.data.status import status_labels
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import unique_name
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.workflows.scoring.customer_reasons import top_reasons
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workspace.records.requests import SegmentRequest
from churnlab.workspace.store import Workspace


def read_for_scoring(
    workspace: Workspace, run_id: str, files: Sequence[InputFile], read_options: ReadOptions
) -> Table:
    """Read new files in the way that a run's own files were read.

    Parameters
    ----------
    workspace, run_id
        A run of a model or of segments, and where it is stored.
    files, read_options
        The new files, and how to read them.

    Returns
    -------
    Table
        Their customers. A file with dates gives them as of its last day.
    """
    request = workspace.run(run_id).request
    roles = request.roles
    for_segments = isinstance(request, SegmentRequest)
    columns = request.used_columns if isinstance(request, SegmentRequest) else roles.columns_in_use
    needed = [column.name for column in columns]
    with open_later_files(workspace, request.dataset, roles, files, read_options, needed) as later:
        return data_source(roles).read_later_table(later, for_segments)


@contextmanager
def open_later_files(
    workspace: Workspace,
    dataset_id: str,
    roles: Schema,
    files: Sequence[InputFile],
    read_options: ReadOptions,
    needed_columns: Sequence[str] = (),
) -> Iterator[LaterFiles]:
    """Gather what a dataset's `DataSource` needs to read later files, with a scratch folder.

    Of the columns that came from related tables, only the `needed_columns` are worked out again.
    """
    target = roles.outcome.column if roles.outcome else None
    origin = workspace.dataset(dataset_id).origin
    first_tables = origin.related.limited_to(needed_columns) if origin and origin.related else None
    with workspace.scratch.reading_folder() as scratch:

        def read(some_files: Sequence[InputFile], options: ReadOptions) -> Upload:
            return read_upload(
                some_files,
                options,
                target,
                scratch,
                for_training=False,
                earliest_as_of=roles.as_of,
                first_tables=first_tables,
            )

        yield LaterFiles(files, read_options, read, workspace.uploads(dataset_id), origin, roles)


def score_table(customers: ScoredCustomers, with_reasons: bool = False) -> pd.DataFrame:
    """The scores as the `score` command and the Python API give them.

    Returns
    -------
    DataFrame
        A row for each input row, in order, or for each customer of a log. After the IDs comes the
        `probability`, and then, where each is known, `probability_at_true_rate`, `window_days`,
        `value` and `status`. Then `may_contact` says who is barred from lists. `with_reasons` adds
        the columns of `top_reasons`, which are empty for those who are not active.
    """
    model = customers.model
    dataset = customers.dataset
    probability = np.where(customers.is_unscored, np.nan, customers.probability)
    scores: dict[str, Any] = {"probability": probability}
    true_rate = model.assumptions.true_rate
    if true_rate:
        file_rate = model.dataset.outcome_rate
        scores["probability_at_true_rate"] = shift_to_true_rate(probability, file_rate, true_rate)
    window = model.window
    if window:
        scores["window_days"] = window.whole_days

    # Without an amount or a readable outcome, the value or the status is just left out.
    with suppress(InputError):
        values = value_scored_customers(customers, model.assumptions).value_map.customers["value"]
        scores["value"] = values.reindex(np.arange(dataset.row_count)).round(2)
    with suppress(InputError):
        scores["status"] = status_labels(customers.statuses)
    scores["may_contact"] = contact_labels(customers.contact_marks())
    if with_reasons:
        is_explained = ~(customers.is_inactive | customers.is_unscored)
        rows = dataset.latest_rows if dataset.source.is_built else np.arange(dataset.row_count)
        reasons = top_reasons(customers, rows[is_explained[rows]]).table
        scores.update(reasons.reindex(np.arange(dataset.row_count), fill_value="").items())

    ids = id_columns(dataset, "row").rename(columns=lambda name: unique_name(name, scores))
    table = ids.assign(**scores)
    return table.iloc[dataset.latest_rows] if dataset.source.is_built else table
